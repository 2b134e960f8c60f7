"""Which of the files that a conversation edited have changed since."""

import os

from hive_brain.conversations.model import Conversation
from hive_brain.conversations.store import HistoryStore

# A formatter, a commit hook or the editor may still write a file just after the last turn.
_SETTLING_SECONDS = 120


def changed_since(history: HistoryStore, conversation: Conversation) -> list[str]:
    """The files that a later conversation edited, or that are newer or gone in its checkout."""
    later = history.edited_later(conversation)
    is_there = os.path.isdir(conversation.folder)
    return [
        file
        for file, was_edited in later.items()
        if was_edited or (is_there and _is_newer(conversation, file))
    ]


def _is_newer(conversation: Conversation, file: str) -> bool:
    try:
        modified = os.stat(os.path.join(conversation.folder, file)).st_mtime
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError)
    return modified > conversation.ended + _SETTLING_SECONDS

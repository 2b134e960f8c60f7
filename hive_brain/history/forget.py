"""Removes conversations from every store: those that a person names, or the settings rule out."""

from collections.abc import Collection

from hive_brain.conversations.model import Sighting
from hive_brain.core.state import forget_touches
from hive_brain.corrections.learn import forget_remarks
from hive_brain.history.backlog import import_lock
from hive_brain.history.browse import full_id
from hive_brain.history.commands import forget_commands
from hive_brain.history.consent import Bounds, history_settings
from hive_brain.history.journal.erase import erase_from_vault
from hive_brain.history.requests import ForgetConversationRequest, ForgottenConversation
from hive_brain.hive import Hive
from hive_brain.memory.purge.purge import refuse_partial_purge


def forget_conversation(hive: Hive, request: ForgetConversationRequest) -> ForgottenConversation:
    """Remove a conversation from history for good. The agent's own transcript stays."""
    id = full_id(hive, request.id)
    refuse_partial_purge(hive)
    with import_lock(hive):
        forget_remarks(hive, id, (t.text for t in hive.history.turns(id) if t.kind == "prompt"))
        hive.history.forget(id)
        try:
            left = erase_from_vault(hive, [id])
        finally:
            _erase_traces(hive, [id])
    return ForgottenConversation(id, left)


def remove_ruled_out(hive: Hive, conversations: list[Sighting]) -> None:
    """Remove these until the settings allow them again. Age alone takes no note from the vault."""
    excluded = filter(Bounds(history_settings(hive)).excludes, conversations)
    hive.history.remove(ids := [each.id for each in conversations])
    _erase_traces(hive, ids)
    erase_from_vault(hive, {each.id for each in excluded})


def _erase_traces(hive: Hive, ids: Collection[str]) -> None:
    """Erase what is left of conversations that history's store no longer has."""
    forget_commands(hive.state, ids)
    forget_touches(hive.hook_state, ids)
    hive.feed.clear()
    for database in (hive.history, hive.state, hive.hook_state):
        database.scrub()
    hive.index_history(scrub=not hive.indexer.is_spare)

"""Removes conversations from every store: those that a person names, or the settings rule out.

History's store notes each removal until its traces are erased, so one that is cut short goes on.
"""

from collections.abc import Collection

from hive_brain.conversations.model import Sighting
from hive_brain.core.errors import HiveError
from hive_brain.core.state import forget_touches
from hive_brain.corrections.learn import forget_remarks
from hive_brain.history.backlog import import_lock
from hive_brain.history.browse import full_id
from hive_brain.history.commands import forget_calls, forget_commands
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
        _remove_from_state(hive, [id])
        with hive.history.writing():
            hive.history.forget(id)
            hive.history.add_erasures({id: True})
        return ForgottenConversation(id, erase_traces(hive))


def remove_ruled_out(hive: Hive, conversations: list[Sighting]) -> None:
    """Remove these until the settings allow them again. Age alone takes no note from the vault."""
    bounds = Bounds(history_settings(hive))
    erasures = {each.id: bounds.excludes(each) for each in conversations}
    _remove_from_state(hive, erasures)
    with hive.history.writing():
        hive.history.remove([*erasures])
        hive.history.add_erasures(erasures)
    erase_traces(hive)


def erase_traces(hive: Hive) -> list[str]:
    """Erase removed conversations from the vault and all files. Gives the notes that stay."""
    erasures = hive.history.erasures()
    if not hive.is_daemon:  # The index tells where a journal note was moved to.
        hive.wait_until_current(for_lessons=True)
    try:
        # The vault comes first, since the state has a record of what was written there.
        left = erase_from_vault(hive, [id for id, from_vault in erasures.items() if from_vault])
    except HiveError:
        _scrub(hive, erasures)
        raise
    _scrub(hive, erasures)
    return left


def _remove_from_state(hive: Hive, ids: Collection[str]) -> None:
    """Delete what hooks kept of these. Their turns tell what that is, so history must have them."""
    calls: list[str] = []
    for id in ids:
        turns = hive.history.tracked_turns(id)
        forget_remarks(hive, id, (turn.text for turn in turns if turn.kind == "prompt"))
        calls += (turn.call for turn in turns if turn.kind == "command")
    forget_calls(hive.state, hive.history.forks(), calls)
    forget_commands(hive.state, ids)
    forget_touches(hive.hook_state, ids)


def _scrub(hive: Hive, ids: Collection[str]) -> None:
    hive.feed.clear()
    for database in (hive.history, hive.state, hive.hook_state):
        database.scrub()
    hive.index_history(scrub=not hive.indexer.is_spare)
    if not (hive.indexer.is_spare or hive.indexer.vault_is_missing):
        hive.history.drop_erasures(ids)

"""Removes conversations from every store: those that a person names, or the settings rule out."""

from collections.abc import Collection

from msgspec import Struct

from hive_brain.core.fields import Line
from hive_brain.core.locks import Lock
from hive_brain.history.browse import full_id
from hive_brain.history.commands import forget_commands
from hive_brain.history.consent import Bounds, history_settings
from hive_brain.hive import Hive
from hive_brain.memory.purge.purge import refuse_partial_purge


class ForgetRequest(Struct, forbid_unknown_fields=True):
    # Or a start of it that no other has.
    id: Line


class ForgottenConversation(Struct):
    id: str


def forget_conversation(hive: Hive, request: ForgetRequest) -> ForgottenConversation:
    """Remove a conversation from history for good. The agent's own transcript stays."""
    id = full_id(hive, request.id)
    refuse_partial_purge(hive)
    with import_lock(hive):
        hive.history.forget(id)
        _erase_traces(hive, [id])
    return ForgottenConversation(id)


def ruled_out(hive: Hive) -> list[str]:
    """The stored conversations that the settings exclude, or that are too old."""
    settings = history_settings(hive)
    if not (settings.exclude or settings.max_age):
        return []
    return [each.id for each in filter(Bounds(hive).forbids, hive.history.newest())]


def apply_limits(hive: Hive) -> None:
    """Remove what the settings rule out."""
    if ids := ruled_out(hive):
        hive.history.remove(ids)
        _erase_traces(hive, ids)


def import_lock(hive: Hive) -> Lock:
    """The lock of whoever reads transcripts into history."""
    return Lock(hive.dirs.file("import.lock"))


def _erase_traces(hive: Hive, ids: Collection[str]) -> None:
    forget_commands(hive.state, ids)
    hive.feed.clear()
    for database in (hive.history, hive.state):
        database.scrub()
    hive.index_history(scrub=not hive.indexer.is_spare)

"""The state of a vault's indexes, and bringing them up to date on request."""

import os
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from hive_brain import __version__
from hive_brain.core.daemon import TOKEN_FILE
from hive_brain.core.errors import HiveError
from hive_brain.core.fields import NoFields
from hive_brain.core.settings import load_settings
from hive_brain.history.backlog import Backlog
from hive_brain.hive import VAULT_IS_MISSING, Hive
from hive_brain.index.memory.conflicts import open_conflicts
from hive_brain.index.memory.graph import Graph
from hive_brain.index.memory.links import original_first
from hive_brain.index.stores import Stores
from hive_brain.lessons.book import Book
from hive_brain.semantic.progress import model_in_use, state_at_rest
from hive_brain.vault.problem import Problem


class IndexRequest(Struct, forbid_unknown_fields=True):
    rebuild: bool = False


class Status(Struct):
    running: bool
    url: str | None
    token_file: str
    pid: int | None
    version: str
    vault: str
    vault_missing: bool
    state_folder: str
    notes: int
    memories: int
    conflicts: int
    # In history, with agents' memory files.
    conversations: int
    passages: int
    pending: int
    pending_embeddings: int
    semantic: bool
    # What the embedding side is busy with, or why it is off.
    embeddings: str | None
    model: str | None
    size_on_disk: int
    problems: list[Problem]


def status(hive: Hive, request: NoFields) -> Status:
    """Counts, progress and the files that need attention."""
    hive.wait_for_edits()
    # Read in the order in which work flows, so that none slips between the two counts.
    pending = hive.indexer.pending + Backlog.of(hive).pending + hive.indexer.history.pending
    if hive.vectors:
        embedding = hive.vectors.state()
    else:
        embedding = state_at_rest(hive.dirs, hive.settings.embeddings, hive.indexer)
    return Status(
        running=hive.is_daemon,
        url=hive.daemon.url if hive.daemon else None,
        token_file=hive.dirs.file(TOKEN_FILE),
        pid=os.getpid() if hive.is_daemon else None,
        version=__version__,
        vault=hive.dirs.vault,
        vault_missing=hive.indexer.vault_is_missing,
        state_folder=hive.dirs.state,
        notes=hive.catalog.count_notes(),
        memories=hive.catalog.count_memories(),
        conflicts=len(open_conflicts(hive.stores)),
        conversations=hive.history.count(),
        passages=hive.catalog.count_passages(),
        pending=pending,
        pending_embeddings=embedding.pending,
        semantic=embedding.semantic,
        embeddings=embedding.detail,
        model=model_in_use(hive.dirs) if embedding.semantic else None,
        size_on_disk=_size_of(hive.dirs.state),
        problems=_vault_problems(hive) + hive.problems(),
    )


def reindex(hive: Hive, request: IndexRequest) -> Status:
    """Compare the vault with the index now. Returns when keywords match; vectors follow."""
    if request.rebuild:
        hive.indexer.rebuild()
    else:
        hive.indexer.update()
    if hive.vectors:
        hive.vectors.refresh(rebuild=request.rebuild)
    return status(hive, NoFields())


def settings_problems(hive: Hive) -> list[Problem]:
    """A problem if `config.toml` has changed or broken since this process read it."""
    try:
        # History reads its own settings anew.
        if replace(load_settings(hive.dirs.home), history=hive.settings.history) == hive.settings:
            return []
    except HiveError as error:
        return [Problem(".", str(error))]
    reason = "config.toml has changed; stop and start the daemon to apply it"
    return [Problem(".", reason, is_routine=True)]


def _vault_problems(hive: Hive) -> list[Problem]:
    reasons = []
    if hive.indexer.vault_is_missing:
        reasons.append(
            f"{VAULT_IS_MISSING}; the index is kept and writes are refused until it is back "
            "(`hive-brain index --rebuild` accepts an empty folder)"
        )
    if hive.dirs.state.startswith(f"{hive.dirs.vault}/"):
        reasons.append(
            "the state folder is inside the vault, where sync would copy and corrupt it; "
            "point HIVE_BRAIN_HOME elsewhere"
        )
    reasons += filter(None, [hive.history.damage()])
    cycle = hive.catalog.notes(Graph.of(hive.stores).cycle())
    typed = [Problem(s.note.path, "depends_on leads back to it; remove a link") for s in cycle]
    typed += _copies(hive.stores)
    return [Problem(".", reason, "place") for reason in reasons] + typed + Book.of(hive).problems


def _copies(stores: Stores) -> Iterator[Problem]:
    """A problem for each note that has the id of another memory."""
    for identifier, paths in stores.memo("shared ids", stores.catalog.shared_ids).items():
        original, *copies = original_first(paths, identifier)
        for path in copies:
            yield Problem(path, f"it has the same id as {original}; delete it, or its `id` line")


def _size_of(folder: str) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # Indexes replace their files as they go.
                size += os.stat(f"{parent}/{name}").st_size
    return size

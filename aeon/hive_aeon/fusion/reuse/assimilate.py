"""Looks for what exists already and could be reused for a task. It copies and runs nothing."""

from collections.abc import Iterator, Mapping
from itertools import chain, zip_longest
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from hive_aeon.fusion.reuse.finding import (
    Finding,
    FindingOrigin,
    SavedSearches,
    Searched,
    SearchResult,
)
from hive_aeon.fusion.reuse.local import licence_of, search_folder, search_index, search_vault
from hive_aeon.lookup.files import project_root
from hive_aeon.lookup.matching import TaskText, telling_words
from hive_brain.core.errors import UsageError
from hive_brain.core.fields import AbsolutePath
from hive_brain.core.secrets import MASK, mask_new_lines
from hive_brain.hive import Hive

_REJECTED = "rejected"
_ON_DISK = ("pinned", "workspace", "project")


class AssimilateRequest(Struct, forbid_unknown_fields=True):
    task: TaskText
    limit: Annotated[int, Meta(ge=1, le=50)] = 10
    # The caller's working folder. The repository around it is the workspace.
    cwd: AbsolutePath | None = None
    # Sends the task's main words to GitHub.
    github: bool = False
    # Paths and addresses that turned out not to help with this task, and why.
    reject: tuple[str, ...] = ()
    reason: str = "no reason given"
    # Forget what was searched and rejected for this task.
    afresh: bool = False


class Assimilation(Struct):
    files: list[Finding]
    searched: list[Searched]
    # Reasons, by path.
    rejected: dict[str, str]


def assimilate(hive: Hive, request: AssimilateRequest) -> Assimilation:
    """Existing files to reuse for a task, each with a reason and its licence."""
    task, reason = (mask_new_lines(t)[0] for t in (request.task, request.reason))
    if not (wanted := telling_words(task.replace(MASK, " "))):
        raise UsageError("the task has no word to search for; name what is to be built")
    # The same words in another order or form are the same task.
    saved = SavedSearches(hive.state, " ".join(sorted(wanted)))
    if request.afresh:
        saved.clear()
    rejected = saved.load(_REJECTED, dict[str, str]) or {}
    if request.reject:
        rejected |= dict.fromkeys(request.reject, reason)
        saved.save(_REJECTED, rejected)
    results = list(_search_here(hive, request, wanted, saved))
    if request.github:
        from hive_aeon.fusion.reuse.github import search_github

        sources = hive.settings.sources
        results.append(search_github(sources, wanted, saved, rejected, request.limit))
    files = _best_of_each(results, rejected, request.limit)
    for file in files:
        if file.origin in _ON_DISK:
            file.licence = licence_of(Path(file.path))
    return Assimilation(files, [result.searched for result in results], rejected)


def _search_here(
    hive: Hive, request: AssimilateRequest, wanted: Mapping[str, str], saved: SavedSearches
) -> Iterator[SearchResult]:
    """Search this machine's sources in order of trust, each file under the first that has it."""
    sources, taken = hive.settings.sources, {hive.dirs.vault}

    def folder(origin: FindingOrigin, path: str | Path) -> SearchResult:
        root = Path(path).expanduser().resolve()
        result = search_folder(origin, root, wanted, saved, taken)
        taken.add(str(root))
        return result

    yield from (folder("pinned", path) for path in sources.pinned)
    yield search_vault(hive, request.task, wanted)
    # Being in the home folder, or above it, is no request to read all of it.
    if request.cwd and not Path.home().is_relative_to(workspace := project_root(request.cwd)):
        yield folder("workspace", workspace)
    yield from (folder("project", path) for path in sources.project_roots)
    yield from (search_index(Path(path).expanduser(), wanted) for path in sources.indexes)


def _best_of_each(
    results: list[SearchResult], rejected: dict[str, str], limit: int
) -> list[Finding]:
    """The best findings. Sources take turns, so that a large one cannot crowd out the rest."""
    offers = ([f for f in result.findings if f.path not in rejected] for result in results)
    return [finding for finding in chain(*zip_longest(*offers)) if finding][:limit]

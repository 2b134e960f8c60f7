"""Which notes and conversations a request's filters let through."""

from collections.abc import Iterator
from functools import partial, reduce

from msgspec.structs import replace

from hive_brain.conversations.projects import projects_at, projects_called
from hive_brain.core.dates import read_period
from hive_brain.core.errors import UsageError
from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog
from hive_brain.index.engine import Selection
from hive_brain.index.entry import facet_value
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.index.memory.links import subjects_of_bookkeeping
from hive_brain.index.stores import Stores
from hive_brain.notes.model import BOOKKEEPING_TYPE, REPORT_TYPE, fold
from hive_brain.projects.names import canonical_project, folder_in, project_names, repository_root
from hive_brain.recall.requests import Filters, Question


def select(
    stores: Stores, filters: Filters, left_out: set[int], *, with_retired: bool = False
) -> Selection:
    """The notes that pass the filters, without `left_out`, retired memories and our own records."""
    as_of = read_period("as_of", filters.as_of)[1] if filters.as_of else None
    sets = list(_passing(stores, filters, as_of))
    if with_retired or any(_split(condition)[0] == "status" for condition in filters.where):
        without: set[int] = set()  # Asking for a status is asking to see it.
    else:
        without = out_of_force(stores, as_of)
    # The record of a settled conflict names the losing claim.
    for kind in {"conflict", REPORT_TYPE, BOOKKEEPING_TYPE}.difference(map(fold, filters.type)):
        left_out = left_out | stores.memo(kind, partial(stores.catalog.having, ".type", kind))
    if left_out:
        without = without | left_out
    return Selection(set.intersection(*sets) - without if sets else None, without)


def select_history(hive: Hive, question: Question) -> Selection | None:
    """The exchanges that a question is about, or None if there are none.

    Asked from within a project, they are that project's, unless the question names another.
    """
    if question.scope not in ("tiered", "history"):
        return None
    hive.indexer.history.wait_until_open()
    projects = None
    if question.project:
        projects = projects_called(hive.history, question.project)
    elif question.cwd and repository_root(question.cwd):
        projects = projects_at(hive.history, question.cwd)
    return select_exchanges(hive, replace(question, project=None), projects)


def select_exchanges(
    hive: Hive, filters: Filters, projects: list[str] | None, but_for: str = ""
) -> Selection | None:
    """Those that pass the filters, of these projects or of all, `but_for` one conversation's."""
    if not (stores := hive.indexer.history.stores) or projects == []:
        return None
    as_of = read_period("as_of", filters.as_of)[1] if filters.as_of else None
    sets = list(_passing(stores, filters, as_of))
    if projects:
        find = partial(_with_any, stores.catalog, ".project", tuple(projects))
        sets.append(stores.memo(f"in {projects}", find))
    only = reduce(set.intersection, sets) if sets else None
    without = _with_any(stores.catalog, ".conversation", (but_for,)) if but_for else set()
    return None if only == set() else Selection(only, without)


def _passing(stores: Stores, filters: Filters, as_of: float | None) -> Iterator[set[int]]:
    catalog = stores.catalog
    if filters.type:
        yield _with_any(catalog, ".type", filters.type)
    if filters.project:
        cwd = filters.cwd if isinstance(filters, Question) else None
        yield _with_any(catalog, ".project", _stored_names(stores, filters.project, cwd))
    for tag in filters.tag:
        subjects = subjects_of_bookkeeping(stores)  # Another machine may have added the tag.
        yield {subjects.get(note) or note for note in catalog.having_tag(fold(tag.strip("#/ ")))}
    for key, value in map(_split, filters.where):
        yield _with_any(catalog, f".{key}", (value,))
    if filters.folder:
        prefixes = tuple(map(_folder_key, filters.folder))
        folders = stores.memo("folders", lambda: _notes_by_folder(catalog))
        yield {
            note for name, notes in folders.items() if name.startswith(prefixes) for note in notes
        }
    if filters.since or filters.until:
        start = read_period("since", filters.since)[0] if filters.since else float("-inf")
        end = read_period("until", filters.until)[1] if filters.until else float("inf")
        yield catalog.dated(start, end)
    if as_of is not None:
        # A file's modification time does not say when its note began, so undated notes pass.
        yield catalog.dated(float("-inf"), as_of, or_undated=True)


def _stored_names(stores: Stores, project: str, cwd: str | None) -> tuple[str, ...]:
    """The spellings of a project in the vault. The one in `cwd` has its earlier names too."""
    stored = stores.memo("projects", lambda: stores.catalog.values_of(".project"))
    wanted = canonical_project(facet_value(project))
    here = set(map(canonical_project, project_names(cwd)))
    names = here if wanted in here else {wanted}
    # Nobody types the whole of `oak@3f9a1c07`.
    return tuple(n for n in stored if canonical_project(n) in names or folder_in(n) == wanted)


def _with_any(catalog: Catalog, facet: str, values: tuple[str, ...]) -> set[int]:
    return catalog.having_any(facet, map(facet_value, values))


def _notes_by_folder(catalog: Catalog) -> dict[str, list[int]]:
    folders: dict[str, list[int]] = {}
    for note, path in catalog.paths().items():
        folders.setdefault(path[: path.rfind("/") + 1], []).append(note)
    folded: dict[str, list[int]] = {}
    for folder, notes in folders.items():
        folded.setdefault(_folder_key(folder), []).extend(notes)
    return folded


def _folder_key(folder: str) -> str:
    return "".join(f"{part}/" for part in fold(folder).split("/") if part not in ("", "."))


def _split(condition: str) -> tuple[str, str]:
    key, equals, value = condition.partition("=")
    if not equals or not key.strip():
        raise UsageError(f"where: write {condition!r} as KEY=VALUE")
    return fold(key.strip()), value

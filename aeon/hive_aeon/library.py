"""The workflows that the vault holds."""

from collections import Counter

import msgspec

from hive_aeon.workflow import Workflow, read_workflow
from hive_brain.errors import HiveError, NotFoundError
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.notes.model import fold, stem_of
from hive_brain.vault.files import UnreadableError, read_file


def workflow_notes(hive: Hive) -> set[int]:
    return hive.catalog.having(".type", "workflow")


def load_workflows(hive: Hive) -> list[Workflow]:
    """Every workflow by name, faulty ones too."""
    workflows = [_load(hive, stored) for stored in hive.catalog.notes(workflow_notes(hive))]
    uses = Counter(fold(workflow.name) for workflow in workflows)
    shared = "another workflow has the same name; give one of them a `name` property"
    return [
        msgspec.structs.replace(w, problem=shared) if uses[fold(w.name)] > 1 else w
        for w in sorted(workflows, key=lambda workflow: (fold(workflow.name), workflow.path))
    ]


def find_workflow(hive: Hive, name: str) -> Workflow:
    """The workflow of this name, if it can run."""
    for workflow in load_workflows(hive):
        if fold(workflow.name) == fold(name):
            if workflow.problem:
                raise HiveError(f"{workflow.path}: {workflow.problem}")
            return workflow
    raise NotFoundError(f"there is no workflow {name!r}; `hive-brain workflow list` shows them")


def _load(hive: Hive, stored: Stored) -> Workflow:
    note = stored.note
    try:
        return read_workflow(note, read_file(hive.place.vault, note.path).data)
    except UnreadableError as error:
        return Workflow(stem_of(note.path), note.path, problem=str(error))

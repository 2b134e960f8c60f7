"""The workflows that the vault holds, each linked to those that it calls."""

import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from hive_aeon.workflows.plan import MAX_STEPS, TOO_MANY_STEPS, Step, with_defaults
from hive_aeon.workflows.step import Kinds
from hive_aeon.workflows.workflow import Workflow, json_digest, read_workflow
from hive_brain.core.errors import HiveError, NotFoundError, UsageError
from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.notes.model import Note, fold, stem_of
from hive_brain.vault.files import UnreadableError, read_file

MAX_CALL_DEPTH = 8


class WorkflowInfo(NamedTuple):
    """What a workflow's note says of it, as indexed. Its steps are not checked."""

    name: str
    path: str
    summary: str
    # The command that runs it.
    invoke: str
    # The note from its first code block on.
    source: str


def workflow_notes(catalog: Catalog) -> set[int]:
    """The catalog's ids of the notes of type `workflow`."""
    return catalog.having(".type", "workflow")


def load_workflows(hive: Hive, kinds: Kinds) -> list[Workflow]:
    """Every workflow by name, faulty ones too."""
    return _link(
        [_load(hive, kinds, stored) for stored in hive.catalog.notes(workflow_notes(hive.catalog))]
    )


def find_workflow(hive: Hive, kinds: Kinds, name: str) -> Workflow:
    """The workflow of this name, if it can run."""
    hive.wait_until_current()
    with suppress(NotFoundError):
        return _pick(load_workflows(hive, kinds), name)
    hive.indexer.update()  # It may have been saved this instant, ahead of the watcher.
    return _pick(load_workflows(hive, kinds), name)


def describe_workflows(catalog: Catalog) -> list[WorkflowInfo]:
    """The name, summary and command of each workflow, from the index alone."""
    return [_describe(s.note) for s in catalog.notes(sorted(workflow_notes(catalog)))]


def as_if_saved(hive: Hive, kinds: Kinds, path: str, text: str) -> Workflow:
    """The workflow that this note would be among the others, if it could run."""
    new = read_workflow(path, text.encode(), kinds)
    others = [workflow for workflow in load_workflows(hive, kinds) if workflow.path != path]
    return _pick(_link([*others, new]), new.name)


def _pick(workflows: list[Workflow], name: str) -> Workflow:
    """The workflow of this name. Raises if there is none, or if it is faulty."""
    for workflow in workflows:
        if workflow.key == fold(name):
            if workflow.problem:
                raise HiveError(f"{workflow.path}: {workflow.problem}")
            return workflow
    raise NotFoundError(f"there is no workflow {name!r}; `hive-brain workflow list` shows them")


def _link(workflows: list[Workflow]) -> list[Workflow]:
    """These workflows by name, with their callees, and with the faults that lie between them."""
    uses = Counter(workflow.key for workflow in workflows)
    shared = "another workflow has the same name; give one of them a `name` property"
    workflows = [replace(w, problem=shared) if uses[w.key] > 1 else w for w in workflows]
    by_key = {workflow.key: workflow for workflow in workflows}
    linked = []
    for workflow in sorted(workflows, key=lambda workflow: (workflow.key, workflow.path)):
        try:
            _check_after(workflow, by_key)
            linked.append(_with_callees(workflow, by_key, (), count(1)))
        except ValueError as error:
            linked.append(replace(workflow, problem=str(error)))
    return linked


def _with_callees(
    workflow: Workflow, by_key: dict[str, Workflow], callers: tuple[str, ...], steps: Iterator[int]
) -> Workflow:
    """The workflow linked to those that it calls. `steps` counts the steps of them all."""
    if workflow.problem:
        raise ValueError(workflow.problem)
    callees: dict[str, Workflow] = {}
    for step in workflow.steps:
        if next(steps) > MAX_STEPS:
            raise ValueError(TOO_MANY_STEPS)
        if step.kind == "workflow":
            try:
                callee = _callee(step, by_key, (*callers, workflow.key), steps)
            except (ValueError, UsageError) as error:
                name = step.arguments["name"]
                raise ValueError(f"line {step.line}: workflow {name!r}: {error}") from error
            callees[callee.key] = callee
    if not callees:
        return workflow
    digest = json_digest([workflow.digest, *(callee.digest for callee in callees.values())])
    return replace(workflow, callees=callees, digest=digest)


def _callee(
    step: Step, by_key: dict[str, Workflow], callers: tuple[str, ...], steps: Iterator[int]
) -> Workflow:
    if not (callee := by_key.get(fold(step.arguments["name"]))):
        raise ValueError("there is none of that name; write it, or correct the name")
    if callee.key in callers or len(callers) > MAX_CALL_DEPTH:
        raise ValueError(f"calls go in a circle or over {MAX_CALL_DEPTH} deep; remove one")
    callee = _with_callees(callee, by_key, callers, steps)
    with_defaults(callee.plan, step.arguments.get("inputs", {}))
    return callee


def _check_after(workflow: Workflow, by_key: dict[str, Workflow]) -> None:
    if workflow.after and fold(workflow.after) not in by_key.keys() - {workflow.key}:
        missing = f"there is no other workflow {workflow.after!r}; correct the name"
        raise ValueError(f"line {workflow.after_line}: after: {missing}")


def _load(hive: Hive, kinds: Kinds, stored: Stored) -> Workflow:
    note = stored.note
    try:
        return read_workflow(note.path, read_file(hive.dirs.vault, note.path).data, kinds)
    except UnreadableError as error:
        return Workflow(stem_of(note.path), note.path, problem=str(error))


def _describe(note: Note) -> WorkflowInfo:
    name = note.first("name") or stem_of(note.path)
    text = "\n".join(passage.text for passage in note.passages if not passage.is_properties)
    prose, _, source = text.partition("```")
    summary = " ".join((note.first("description") or prose).split()) or name
    invoke = shlex.join(["hive-brain", "workflow", "run", name])
    return WorkflowInfo(name, note.path, summary, invoke, source)

"""Saves the workflow that is planned for a goal, and shows what a run would do. It runs nothing."""

import re
import shlex
from typing import Literal

import yaml
from msgspec import Struct

from hive_aeon.fusion.files import project_root
from hive_aeon.fusion.matching import Task, intents_of, telling_words
from hive_aeon.fusion.planner import Planner
from hive_aeon.fusion.review import gates_of, missing_inputs
from hive_aeon.runs.dry_run import Preview, preview
from hive_aeon.workflows.library import as_if_saved
from hive_brain.core.errors import UsageError, WriteRefusedError
from hive_brain.core.fields import AbsolutePath
from hive_brain.core.secrets import mask_new_lines
from hive_brain.hive import Hive
from hive_brain.notes.model import stem_of
from hive_brain.vault.journal import Act
from hive_brain.vault.names import portable_name

_WORDS_IN_A_NAME = 6
_TIMING = re.compile(
    r"(?i)^(?:every|each) (?:\d+ )?(?:\w*day|night|morning|evening|minute|hour|week|month)s?\b"
    r"(?: at [\d:]+(?: ?[ap]m)?)?,? *(?=\w)"
)


class FuseWorkflowRequest(Struct, forbid_unknown_fields=True):
    goal: Task
    name: str | None = None
    # The caller's working folder. Programs run in the repository around it.
    cwd: AbsolutePath | None = None


class FusedWorkflow(Struct):
    name: str
    path: str
    outcome: Literal["created", "unchanged"]
    dry_run: Preview
    gates: list[str]
    missing: list[str]


def fuse_workflow(hive: Hive, request: FuseWorkflowRequest) -> FusedWorkflow:
    """Compose a saved workflow for a goal from existing parts."""
    goal = " ".join(mask_new_lines(request.goal)[0].split())
    work = _TIMING.sub("", goal)
    if not telling_words(work):
        raise UsageError("the goal names nothing to do; give its steps in order, in plain words")
    intents = intents_of(work)
    title = request.name or " ".join(re.findall(r"[\w']+", intents[0])[:_WORDS_IN_A_NAME])
    path = hive.writer.resolve(f"Workflows/{portable_name(title[:1].upper() + title[1:])}.md")
    name = stem_of(path)
    planner = Planner(hive, name, project_root(request.cwd) if request.cwd else None)
    for intent in intents:
        planner.add(intent)
    text = _note(goal, planner)
    if (old := hive.writer.read(path)) and old.text != text:
        raise WriteRefusedError(f"{path} exists already, and is left alone; choose another --name")
    # Checked among the others before it is saved, so that a faulty one never is.
    shown = preview(hive, as_if_saved(hive, path, text))
    if not old:
        hive.writer.create(path, text, Act.new("workflow fuse"))
    missing = planner.missing + missing_inputs(shown)
    if work != goal:
        missing.append(f"its schedule: hive-brain aeon fuse {shlex.quote(name)} --schedule CRON")
    gates = gates_of(shown)
    return FusedWorkflow(name, path, "unchanged" if old else "created", shown, gates, missing)


def _note(goal: str, planner: Planner) -> str:
    plan = ({"inputs": planner.inputs} if planner.inputs else {}) | {"steps": planner.steps}
    block = yaml.safe_dump(plan, sort_keys=False, allow_unicode=True, width=10_000)
    return f"---\ntype: workflow\n---\nGoal: {goal}\n\n```yaml\n{block}```\n"

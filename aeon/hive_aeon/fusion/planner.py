"""Composes a workflow for a goal from existing parts, and saves it. It runs nothing."""

import re
import shlex
from pathlib import Path
from typing import Literal

import yaml
from msgspec import Struct

from hive_aeon.fusion.capabilities import best_parts
from hive_aeon.fusion.parts.agents import project_commands
from hive_aeon.fusion.parts.index import vault_parts
from hive_aeon.fusion.parts.part import Part
from hive_aeon.fusion.recipes import IntentContext, StepFields, literal, program_step, recipe_for
from hive_aeon.lookup.files import project_root
from hive_aeon.lookup.matching import TaskText, intents_of, telling_words
from hive_aeon.runs.dry_run import Preview, gates_of, missing_inputs, preview
from hive_aeon.steps import KINDS
from hive_aeon.workflows.library import as_if_saved, find_workflow
from hive_brain.core.errors import HiveError, UsageError, WriteRefusedError
from hive_brain.core.fields import AbsolutePath
from hive_brain.core.secrets import mask_new_lines
from hive_brain.hive import Hive
from hive_brain.llm.ask import has_model
from hive_brain.notes.model import fold, stem_of
from hive_brain.vault.journal import Act
from hive_brain.vault.names import portable_name

_WORDS_IN_A_NAME = 6
_TIMING = re.compile(
    r"(?i)^(?:every|each) (?:\d+ )?(?:\w*day|night|morning|evening|minute|hour|week|month)s?\b"
    r"(?: at [\d:]+(?: ?[ap]m)?)?,? *(?=\w)"
)

_GIVES_TEXT = {"recall", "answer", "run", "http", "llm", "agent"}
# The share of their words that an intent and a workflow's summary have in common, if they agree.
_SAME_PURPOSE = 0.6


class FuseWorkflowRequest(Struct, forbid_unknown_fields=True):
    goal: TaskText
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
    shown = preview(hive, as_if_saved(hive, KINDS, path, text))
    if not old:
        hive.writer.create(path, text, Act.new("workflow fuse"))
    missing = planner.missing + missing_inputs(shown)
    if work != goal:
        missing.append(f"its schedule: hive-brain aeon fuse {shlex.quote(name)} --schedule CRON")
    gates = gates_of(shown)
    return FusedWorkflow(name, path, "unchanged" if old else "created", shown, gates, missing)


class Planner:
    """Chooses an existing part for each intent of a goal, and joins them up as steps."""

    def __init__(self, hive: Hive, name: str, project: Path | None) -> None:
        self.steps: list[StepFields] = []
        # Those that called workflows need; they are passed through.
        self.inputs: dict[str, str] = {}
        self.missing: list[str] = []
        self._hive = hive
        self._context = IntentContext(
            name, "", None, str(project) if project else None, has_model(hive)
        )
        usable = [p for p in vault_parts(hive) if p.kind != "agent"]
        self._parts = [p for p in usable if (p.kind, fold(p.name)) != ("workflow", fold(name))]
        self._parts += project_commands(project) if project else []

    def add(self, intent: str) -> None:
        """Add the step for an intent. If none fits, a gate asks a person to do it."""
        context = self._context._replace(intent=intent)
        try:
            step = self._named_workflow(intent) or recipe_for(context) or self._nearest(context)
        except HiveError as error:
            # The run stops here, rather than pass over a part of the goal in silence.
            self.missing.append(f"{intent}: {error}")
            step = {"gate": {"message": literal(f"Do this by hand: {intent}")}}
        (kind,) = step
        if kind in _GIVES_TEXT:
            name = f"{kind}_{len(self.steps) + 1}"
            step = {"id": name, **step}
            # A model's text stands in for what it was given.
            texts = [None if kind == "llm" else context.previous, f"{{{{ steps.{name}.text }}}}"]
            self._context = context._replace(previous="\n\n".join(filter(None, texts)))
        self.steps.append(step)

    def _named_workflow(self, intent: str) -> StepFields | None:
        """A call of the workflow that the intent names or restates, if there is one."""
        said = set(telling_words(intent))
        for part in self._parts:
            if part.kind == "workflow":
                name, purpose = set(telling_words(part.name)), set(telling_words(part.summary))
                is_named = name and name <= said and len(said - name) <= 2 and "`" not in intent
                if is_named or len(said & purpose) > _SAME_PURPOSE * len(said | purpose):
                    return self._call(part)
        return None

    def _nearest(self, context: IntentContext) -> StepFields:
        """The step that uses the best-fitting part. Raises HiveError if none can be used."""
        part, _ = best_parts(self._hive, context.intent, self._parts)
        if not part:
            raise HiveError("nothing saved does this; write a step for it, or name a `command`")
        if part.kind == "workflow":
            return self._call(part)
        if part.kind == "command":
            return program_step(context, part.invoke)
        if not (context.has_model and context.project):
            raise HiveError(f"{part.path} says how, but following it takes a model or a person")
        task = f"{context.intent}. Recall the skill {part.name}, and follow it."
        return {"agent": {"task": literal(task), "folder": literal(context.project)}}

    def _call(self, part: Part) -> StepFields:
        inputs = find_workflow(self._hive, KINDS, part.name).plan.inputs
        needed = [name for name, default in inputs.items() if default is None]
        self.inputs |= dict.fromkeys(needed, "")
        passed = {"inputs": {name: f"{{{{ inputs.{name} }}}}" for name in needed}} if needed else {}
        return {"workflow": {"name": part.name, **passed}}


def _note(goal: str, planner: Planner) -> str:
    plan = ({"inputs": planner.inputs} if planner.inputs else {}) | {"steps": planner.steps}
    block = yaml.safe_dump(plan, sort_keys=False, allow_unicode=True, width=10_000)
    return f"---\ntype: workflow\n---\nGoal: {goal}\n\n```yaml\n{block}```\n"

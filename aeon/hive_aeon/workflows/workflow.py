"""A workflow, read from its note."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from threading import Lock
from typing import Any

import msgspec
from cachetools import LRUCache, cached
from markdown_it import MarkdownIt
from msgspec import Struct, field
from pathspec import GitIgnoreSpec

from hive_aeon.workflows.plan import Plan, Step, read_plan, with_defaults
from hive_aeon.workflows.step import Kinds
from hive_aeon.workflows.templating import SWITCH
from hive_aeon.workflows.timing import Timing, read_timing, read_zone
from hive_brain.core.errors import UsageError
from hive_brain.notes.frontmatter import Frontmatter, split_frontmatter
from hive_brain.notes.hidden import drop_hidden, drop_payloads
from hive_brain.notes.inline import link_target
from hive_brain.notes.model import first_value, fold, stem_of
from hive_brain.notes.parse import readable_text
from hive_brain.notes.structure import limit_work

_MARKDOWN = MarkdownIt().disable("inline").use(limit_work)
_CACHED_NOTES = 4096


class Workflow(Struct):
    """A workflow's plan and triggers. A faulty one has a `problem` instead."""

    name: str
    path: str
    plan: Plan = field(default_factory=Plan)
    # The kinds of step that it was read with.
    kinds: Kinds = {}
    timing: Timing | None = None
    on_change: tuple[str, ...] = ()
    after: str | None = None
    after_line: int = 1
    timezone: str | None = None
    machine: str | None = None
    enabled: bool = True
    # Of its content and, once the library has linked them, that of the workflows it calls.
    digest: str = ""
    # By folded name.
    callees: dict[str, "Workflow"] = {}
    # Why it cannot run.
    problem: str | None = None

    @property
    def steps(self) -> list[Step]:
        return self.plan.steps

    @property
    def key(self) -> str:
        """Its name folded, as it is looked up and stored."""
        return fold(self.name)

    @property
    def is_duty(self) -> bool:
        """Whether it runs by itself: on a schedule, on a change or after another."""
        return bool(self.timing or self.on_change or self.after)

    def arguments_of(self, kind: str) -> list[dict[str, Any]]:
        """The arguments of each step of this kind, as typed."""
        return [step.arguments for step in self.steps if step.kind == kind]

    def now(self) -> datetime:
        return datetime.now(read_zone(self.timezone))

    def callee(self, step: Step) -> "Workflow | None":
        """The workflow that a step calls, if it calls one."""
        return self.callees[fold(step.arguments["name"])] if step.kind == "workflow" else None

    def with_callees(self) -> dict[str, "Workflow"]:
        """Itself and all that it calls, directly or not, by folded name."""
        found = {self.key: self}
        for callee in self.callees.values():
            found |= callee.with_callees()
        return found

    def watched(self, paths: list[str]) -> list[str]:
        """Those of the paths that its `on_change` matches."""
        patterns = _patterns(self.on_change)
        return [path for path in paths if path != self.path and patterns.match_file(fold(path))]


def json_digest(content: object) -> str:
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()


# The result holds on to `kinds`, so their id is not reused while it is cached.
@cached(LRUCache(_CACHED_NOTES), lambda path, data, kinds: (path, data, id(kinds)), Lock())
def read_workflow(path: str, data: bytes, kinds: Kinds) -> Workflow:
    """Parse a workflow's note. A fault is not raised, but kept as its `problem`."""
    text = readable_text(data, [])
    front = split_frontmatter(text)
    workflow = Workflow(first_value(front.properties, "name") or stem_of(path), path, kinds=kinds)
    try:
        if front.problem:
            raise ValueError(front.problem)
        _read_triggers(workflow, front, text)
        source, line = _yaml_block(front)
        _refuse_payloads(data, line, source.count("\n"))
        workflow.plan = read_plan(source, line, kinds)
        if workflow.is_duty:
            with_defaults(workflow.plan, {})
    except UsageError as error:
        return Workflow(workflow.name, path, kinds=kinds, problem=f"line {line}: {error}")
    except ValueError as error:
        return Workflow(workflow.name, path, kinds=kinds, problem=str(error))
    # Pausing and resuming are the only edits that keep an approval.
    properties = {key: value for key, value in front.properties.items() if key != "enabled"}
    workflow.digest = json_digest([properties, front.body])
    return workflow


def _read_triggers(workflow: Workflow, front: Frontmatter, text: str) -> None:
    schedule, every, after, enabled, workflow.timezone, workflow.machine = (
        first_value(front.properties, key)
        for key in ("schedule", "every", "after", "enabled", "timezone", "machine")
    )
    with _at_property("timezone", text):
        read_zone(workflow.timezone)
    with _at_property("schedule" if schedule else "every", text):
        workflow.timing = read_timing(schedule, every, workflow.timezone)
    with _at_property("on_change", text):
        workflow.on_change = tuple(front.properties.get("on_change", ()))
        _patterns(workflow.on_change)
    with _at_property("enabled", text):
        if (switch := SWITCH.get((enabled or "true").lower())) is None:
            raise ValueError("enabled: write true or false")
    workflow.enabled, workflow.after_line = switch, _line_of("after", text)
    workflow.after = stem_of(link_target(after)) if after and after.startswith("[[") else after


@contextmanager
def _at_property(name: str, text: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, re.error) as error:
        raise ValueError(f"line {_line_of(name, text)}: {error}") from error


def _line_of(name: str, text: str) -> int:
    found = re.search(rf"""(?im)^[ "']*{name}\b""", text)
    return text.count("\n", 0, found.start() if found else 0) + 1


@lru_cache(maxsize=_CACHED_NOTES)
def _patterns(globs: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(map(fold, globs))


def _yaml_block(front: Frontmatter) -> tuple[str, int]:
    """The first `yaml` code block, and the line on which its content starts."""
    for token in _MARKDOWN.parse(drop_hidden(front.body)):
        if token.type == "fence" and token.map and token.info.strip().lower() in ("yaml", "yml"):
            return token.content, front.body_line + token.map[0] + 1
    raise ValueError(f"line {front.body_line}: it has no `yaml` code block with its steps")


def _refuse_payloads(data: bytes, first_line: int, lines: int) -> None:
    """Refuse base64 in the steps. Reading a note drops it, which would change their values."""
    typed = b"\n".join(data.splitlines()[first_line - 1 :][:lines]).decode(errors="replace")
    if drop_payloads(typed) != typed:
        raise ValueError(f"line {first_line}: base64 cannot stand in the steps; keep it in a file")

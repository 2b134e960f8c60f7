"""A workflow, read from its note. Faults are found here, when it is saved, not when it runs."""

from typing import Any

import msgspec
import yaml
from jinja2 import TemplateSyntaxError
from markdown_it import MarkdownIt
from msgspec import Struct

from hive_aeon.steps import KINDS
from hive_aeon.templating import compile_template, strings_in
from hive_aeon.timing import Timing, read_timing
from hive_brain.errors import UsageError
from hive_brain.notes.hidden import drop_hidden
from hive_brain.notes.model import Note, stem_of
from hive_brain.notes.parse import readable_text
from hive_brain.notes.properties import describe_yaml_error, load_yaml, split_frontmatter
from hive_brain.operations import read_request

_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Step(Struct):
    kind: str
    id: str | None
    # As typed, with templates not yet filled in.
    arguments: dict[str, Any]


class Workflow(Struct):
    name: str
    path: str
    steps: list[Step] = []
    timing: Timing | None = None
    enabled: bool = True
    # Why it cannot run.
    problem: str | None = None


def read_workflow(note: Note, data: bytes) -> Workflow:
    name = note.first("name") or stem_of(note.path)
    try:
        timing = read_timing(note.first("schedule"), note.first("every"), note.first("timezone"))
        if (enabled := _SWITCH.get((note.first("enabled") or "true").lower())) is None:
            raise ValueError("enabled: write true or false")
        return Workflow(name, note.path, _read_steps(*_yaml_block(data)), timing, enabled)
    except ValueError as error:
        return Workflow(name, note.path, problem=str(error))


def _yaml_block(data: bytes) -> tuple[str, int]:
    """The first `yaml` code block, and the line on which its content starts."""
    front = split_frontmatter(readable_text(data, []))
    for token in MarkdownIt().parse(drop_hidden(front.body)):
        if token.type == "fence" and token.map and token.info.strip().lower() in ("yaml", "yml"):
            return token.content, front.body_line + token.map[0] + 1
    raise ValueError("it has no `yaml` code block with its steps")


def _read_steps(source: str, first_line: int) -> list[Step]:
    try:
        document = load_yaml(source)
    except yaml.YAMLError as error:
        raise ValueError(describe_yaml_error(error, first_line)) from error
    items = document.get("steps") if isinstance(document, dict) else None
    if not isinstance(items, list) or not items:
        raise ValueError(f"line {first_line}: the block needs a `steps:` list")
    root: Any = yaml.compose(source, yaml.CBaseLoader)  # Nodes know their lines.
    nodes = {key.value: value for key, value in root.value}
    steps = []
    for item, node in zip(items, nodes["steps"].value, strict=True):
        try:
            steps.append(_read_step(item))
        except (ValueError, UsageError, TemplateSyntaxError) as error:
            raise ValueError(f"line {first_line + node.start_mark.line}: {error}") from error
    return steps


def _read_step(item: object) -> Step:
    fields = dict(item) if isinstance(item, dict) else {}
    step_id = fields.pop("id", None)
    if len(fields) != 1 or (kind := next(iter(fields))) not in KINDS:
        found = f", not {', '.join(fields)}" if fields else ""
        raise ValueError(f"a step is one of {', '.join(KINDS)}{found}")
    if not isinstance(arguments := fields[kind], dict):
        raise ValueError(f"write the step as `{kind}: {{name: value}}`")
    if step_id is not None and not str(step_id).isidentifier():
        raise ValueError(f"id: {step_id!r} must be letters, digits and _, to fit in a template")
    for text in strings_in(arguments):
        compile_template(text)
    _check_arguments(KINDS[kind].arguments, arguments)
    return Step(kind, step_id, arguments)


def _check_arguments(kind: type[Struct], arguments: dict[str, Any]) -> None:
    known = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    if unknown := arguments.keys() - known.keys():
        raise ValueError(f"{', '.join(sorted(unknown))} is not one of {', '.join(known)}")
    if missing := [name for name, f in known.items() if f.required and name not in arguments]:
        raise ValueError(f"the step needs {', '.join(missing)}")
    # The type of a filled-in value is known only when the step runs.
    if not any("{{" in text or "{%" in text for text in strings_in(arguments)):
        read_request(kind, arguments)

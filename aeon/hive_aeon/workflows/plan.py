"""Reads a workflow's `yaml` block. Faults are found when it is saved, not when it runs."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
import yaml
from jinja2 import TemplateError
from msgspec import Meta, Struct

from hive_aeon.workflows.step import Kind, Kinds
from hive_aeon.workflows.templating import bare_expression, check_template, is_template, strings_in
from hive_brain.core.dates import parse_duration
from hive_brain.core.errors import UsageError
from hive_brain.notes.frontmatter import describe_yaml_error, load_yaml
from hive_brain.service.operations import read_request

DEFAULT_TIMEOUT = "1h"
MAX_STEPS = 1000
TOO_MANY_STEPS = f"a workflow may have {MAX_STEPS:,} steps, with those it calls; use `for_each`"
_SECTIONS = ("inputs", "timeout", "steps")


class _Options(Struct):
    """What may stand beside a step's kind."""

    id: str | None = None
    condition: str | None = msgspec.field(default=None, name="if")
    for_each: str | list[Any] | None = None
    retries: Annotated[int, Meta(ge=0, le=10)] = 0
    retry_delay: str = "1s"
    timeout: str | None = None


class Step(Struct):
    """One checked step of a workflow."""

    kind: str
    id: str | None
    # As typed, with templates not yet filled in.
    arguments: dict[str, Any]
    line: int
    condition: str | None
    # An expression, or a list as typed.
    for_each: str | list[Any] | None
    retries: int
    # In seconds.
    retry_delay: float
    timeout: float | None


class Plan(Struct):
    """A workflow's steps, inputs and time limit."""

    steps: list[Step] = []
    # Their defaults; None for one that must be given.
    inputs: dict[str, str | None] = {}
    timeout: float = 0
    source: str = ""


def read_plan(source: str, first_line: int, kinds: Kinds) -> Plan:
    """Parse and check a `yaml` block. Raises ValueError, naming the note's line and the cause."""
    try:
        with _at(first_line):
            document = load_yaml(source)
    except yaml.YAMLError as error:
        raise ValueError(describe_yaml_error(error, first_line)) from error
    _refuse_aliases(source, first_line)
    if not isinstance(document, dict) or not isinstance(items := document.get("steps"), list):
        raise ValueError(f"line {first_line}: the block needs a `steps:` list")
    if len(items) > MAX_STEPS:
        raise ValueError(f"line {first_line}: {TOO_MANY_STEPS}")
    root: Any = yaml.compose(source, yaml.CBaseLoader)  # Nodes know their lines.
    lines = {key.value: first_line + key.start_mark.line for key, _ in root.value}
    for section in document.keys() - _SECTIONS:
        raise ValueError(f"line {lines[section]}: {section} is not one of {', '.join(_SECTIONS)}")
    with _at(lines.get("inputs", first_line)):
        inputs = _read_inputs(document.get("inputs") or {})
    with _at(lines.get("timeout", first_line)):
        timeout = _seconds(str(document.get("timeout", DEFAULT_TIMEOUT)))
    nodes = {key.value: value for key, value in root.value}["steps"].value
    steps: list[Step] = []
    for item, node in zip(items, nodes, strict=True):
        with _at(line := first_line + node.start_mark.line):
            step = _read_step(item, line, kinds)
            _check_names(step, inputs, [earlier.id for earlier in steps if earlier.id])
        steps.append(step)
    if not steps:
        raise ValueError(f"line {lines['steps']}: the list of steps is empty")
    return Plan(steps, inputs, timeout, source)


def with_defaults(plan: Plan, given: dict[str, str]) -> dict[str, str]:
    """All of a plan's inputs. Raises UsageError for one that is unknown or missing."""
    for name in sorted(given.keys() - plan.inputs.keys()):
        raise UsageError(f"there is no input {name}; it takes {', '.join(plan.inputs) or 'none'}")
    inputs = {name: value for name, value in plan.inputs.items() if value is not None} | given
    for name in sorted(plan.inputs.keys() - inputs.keys()):
        raise UsageError(f"the input {name} has no value; pass one, or give it a default")
    return inputs


@contextmanager
def _at(line: int) -> Iterator[None]:
    """Put the note's line into any error that the block raises."""
    try:
        yield
    except (RecursionError, SyntaxError) as error:
        raise ValueError(f"line {line}: a template nests too deeply; simplify it") from error
    except (ValueError, UsageError, TemplateError) as error:
        raise ValueError(f"line {line}: {error}") from error


def _refuse_aliases(source: str, first_line: int) -> None:
    """Refuse YAML aliases: with them a step could differ from what its approver reads."""
    for token in yaml.scan(source, yaml.CBaseLoader):
        if isinstance(token, yaml.AliasToken) and token.start_mark:
            line = first_line + token.start_mark.line
            raise ValueError(f"line {line}: a value that starts with * needs quotes")


def _read_inputs(typed: object) -> dict[str, str | None]:
    if not isinstance(typed, dict) or not all(isinstance(v, str) for v in typed.values()):
        raise ValueError("inputs: write `name: default`, or `name:` for one that must be given")
    return {_identifier(name): default or None for name, default in typed.items()}


def _read_step(item: object, line: int, kinds: Kinds) -> Step:
    fields = dict(item) if isinstance(item, dict) else {}
    named = [name for name in fields if name not in _Options.__struct_encode_fields__]
    if len(named) != 1 or named[0] not in kinds:
        found = f", not {' and '.join(named)}" if named else ""
        raise ValueError(f"a step is one of {', '.join(kinds)}{found}")
    options = read_request(_Options, fields)
    for_each = options.for_each
    return Step(
        kind=named[0],
        id=options.id and _identifier(options.id),
        arguments=_read_arguments(named[0], kinds[named[0]], fields[named[0]]),
        line=line,
        condition=None if options.condition is None else bare_expression(options.condition),
        for_each=bare_expression(for_each) if isinstance(for_each, str) else for_each,
        retries=options.retries,
        retry_delay=_seconds(options.retry_delay),
        timeout=None if options.timeout is None else _seconds(options.timeout),
    )


def _read_arguments(name: str, kind: Kind, typed: object) -> dict[str, Any]:
    if isinstance(typed, dict):
        arguments = typed
    elif not typed:
        arguments = {}
    elif kind.shorthand:
        arguments = {kind.shorthand: typed}
    else:
        raise ValueError(f"write the step as `{name}: {{name: value}}`")
    _check_arguments(kind, arguments)
    return arguments


def _check_arguments(kind: Kind, arguments: dict[str, Any]) -> None:
    known = {field.encode_name: field for field in msgspec.structs.fields(kind.arguments)}
    if unknown := arguments.keys() - known.keys():
        raise ValueError(f"{', '.join(sorted(unknown))} is not one of {', '.join(known)}")
    if missing := [name for name, f in known.items() if f.required and name not in arguments]:
        raise ValueError(f"the step needs {', '.join(missing)}")
    kind.check(arguments)
    # The type of a filled-in value is known only when the step runs.
    if not any(map(is_template, strings_in(arguments))):
        read_request(kind.arguments, arguments)


def _check_names(step: Step, inputs: Collection[str], earlier: list[str]) -> None:
    """Refuse a repeated id, and templates that name what is not known at this step."""
    if step.id in earlier:
        raise ValueError(f"id: an earlier step is {step.id} too; choose another")
    plain = dict.fromkeys(("today", "now", "machine", "changed"))
    known = {**plain, "inputs": inputs, "steps": earlier}
    templates = strings_in(step.arguments)
    if step.condition is not None:
        templates.append(f"{{{{ {step.condition} }}}}")
    if (items := step.for_each) is not None:
        for text in [f"{{{{ {items} }}}}"] if isinstance(items, str) else strings_in(items):
            check_template(text, known)
        known["item"] = None
    for text in filter(is_template, templates):
        check_template(text, known)


def _identifier(name: str) -> str:
    if not name.isidentifier() or name.startswith("_"):
        raise ValueError(f"{name!r} must be a letter and then letters, digits or _, for templates")
    return name


def _seconds(duration: str) -> float:
    return parse_duration(duration).total_seconds()

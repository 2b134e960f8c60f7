"""`{{ … }}` in a step's values. What is filled in stays text: it is never read as a template."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from itertools import count
from types import SimpleNamespace
from typing import Any, Literal, NoReturn
from urllib.parse import quote

from jinja2 import StrictUndefined, Template, meta, nodes, pass_context
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from hive_brain.vault.names import portable_name

MAX_CHARACTERS = 2_000_000
MAX_TURNS = 100_000
SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Role = Literal["text", "path", "address"]


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox hides Python, but would work out `9 ** 9 ** 9`, and at compile time."""

    intercepted_binops = frozenset(("*", "**"))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" or not all(isinstance(side, int | float) for side in (left, right)):
            _refuse("a template cannot raise to a power or repeat a text")
        return left * right


def _refuse(reason: str) -> NoReturn:
    raise SecurityError(reason)


@pass_context
def _counted(context: Context, items: Iterable[Any]) -> Iterator[Any]:
    """Every loop goes through this, since nothing can stop a template from outside."""
    for item in items:
        if next(context["_turns"]) > MAX_TURNS:
            _refuse(f"a template may loop {MAX_TURNS:,} times; narrow it down")
        yield item


def _address_part(value: object) -> str:
    if (text := str(value)) in (".", ".."):
        _refuse(f"{text!r} would lead to another address")
    return quote(text, safe="")


_TEXT = _Sandbox(undefined=StrictUndefined, keep_trailing_newline=True)
_TEXT.globals.clear()
_TEXT.filters["_counted"] = _counted
# In a path, a value is one part of one name, so that it cannot choose another folder.
_PATH = _TEXT.overlay(finalize=lambda value: portable_name(str(value)))
_BY_ROLE = {"text": _TEXT, "path": _PATH, "address": _TEXT.overlay(finalize=_address_part)}


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def check_template(source: str, known: Mapping[str, Collection[str] | None]) -> None:
    """Raises for bad syntax and unknown names. `known` has each variable's fields, if fixed."""
    tree = _TEXT.parse(source)
    recurses = any(loop.recursive for loop in tree.find_all(nodes.For))
    if recurses or tree.find(nodes.Macro) or tree.find(nodes.Block):
        raise ValueError("a template cannot define macros or recurse; use `for_each`")
    for name in sorted(meta.find_undeclared_variables(tree) - known.keys()):
        raise ValueError(f"{name} is not one of {', '.join(known)}")
    for node in tree.find_all(nodes.Getattr):
        owner = node.node.name if isinstance(node.node, nodes.Name) else ""
        if (fields := known.get(owner)) is not None and node.attr not in fields:
            have = ", ".join(fields) or "none so far"
            raise ValueError(f"there is no {owner}.{node.attr}; the {owner} are: {have}")


def variables_at(moment: datetime, inputs: Mapping[str, str]) -> dict[str, Any]:
    """Those that are known before the first step."""
    today, now = moment.date().isoformat(), moment.isoformat(timespec="seconds")
    return {"today": today, "now": now, "inputs": SimpleNamespace(**inputs)}


def render(value: Any, variables: Mapping[str, Any], role: Role = "text") -> Any:
    """`value` with every string in it filled in."""
    match value:
        case str() if is_template(value):
            return _bounded(_compile(value, role), variables)
        case list():
            return [render(item, variables, role) for item in value]
        case dict():
            return {name: render(item, variables, role) for name, item in value.items()}
    return value


def bare_expression(text: str) -> str:
    """`if` and `for_each` may be written with or without braces."""
    text = text.strip()
    return text[2:-2] if text.startswith("{{") and text.endswith("}}") else text


def evaluate(expression: str, variables: Mapping[str, Any]) -> Any:
    return _compile_expression(expression)(variables)


def holds(condition: str, variables: Mapping[str, Any]) -> bool:
    """Inputs are text, so the text `false` has to be false."""
    value = evaluate(condition, variables)
    return SWITCH.get(value.lower(), bool(value)) if isinstance(value, str) else bool(value)


def strings_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    return [text for item in items for text in strings_in(item)]


@lru_cache(maxsize=2048)
def _compile(source: str, role: Role) -> Template:
    tree = _TEXT.parse(source)
    for loop in list(tree.find_all(nodes.For)):
        loop.iter = nodes.Filter(loop.iter, "_counted", [], [], None, None, lineno=loop.lineno)
    return _BY_ROLE[role].from_string(tree)


@lru_cache(maxsize=2048)
def _compile_expression(source: str) -> Callable[..., Any]:
    return _TEXT.compile_expression(source, undefined_to_none=False)


def _bounded(template: Template, variables: Mapping[str, Any]) -> str:
    pieces, size = [], 0
    for piece in template.generate(variables, _turns=count()):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_CHARACTERS:
            _refuse(f"a template may give {MAX_CHARACTERS:,} characters; ask for less")
    return "".join(pieces)

"""Fills in `{{ … }}` in a step's values. What is filled in is never read as a template."""

import re
from collections.abc import Collection, Mapping
from datetime import datetime
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, Literal
from urllib.parse import quote

from jinja2 import Template, meta, nodes

from hive_aeon.workflows.template_limits import Sandbox, allowance, refuse
from hive_brain.vault.names import portable_name

SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Role = Literal["text", "path", "folder", "address"]


def _address_part(value: object) -> str:
    if (text := str(value)) in (".", ".."):
        refuse(f"{text!r} would lead to another address")
    return quote(text, safe="")


def _name_part(value: object) -> str:
    """One part of one name, so that a value cannot choose another folder."""
    return portable_name(str(value))


def _folder_part(value: object) -> str:
    return re.sub("^~", "_", _name_part(value))  # It would stand for a home folder.


_TEXT = Sandbox()
_BY_ROLE = {
    "text": _TEXT,
    "path": _TEXT.overlay(finalize=_name_part),
    "folder": _TEXT.overlay(finalize=_folder_part),
    "address": _TEXT.overlay(finalize=_address_part),
}


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def check_template(source: str, known: Mapping[str, Collection[str] | None]) -> None:
    """Raises for bad syntax and unknown names. `known` has each variable's fields, if fixed."""
    tree = _TEXT.metered(source)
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


def variables_at(moment: datetime, machine: str, inputs: Mapping[str, str]) -> dict[str, Any]:
    """The template variables that are known before the first step."""
    today, now = moment.date().isoformat(), moment.isoformat(timespec="seconds")
    return {"today": today, "now": now, "machine": machine, "inputs": SimpleNamespace(**inputs)}


def render(value: Any, variables: Mapping[str, Any], role: Role = "text") -> Any:
    """`value` with every string in it filled in."""

    def filled(value: Any) -> Any:
        match value:
            case str() if is_template(value):
                return _compile(value, role).render(variables)
            case list():
                return list(map(filled, value))
            case dict():
                return {name: filled(item) for name, item in value.items()}
        return value

    with allowance():
        return filled(value)


def bare_expression(text: str) -> str:
    """An `if` or `for_each` expression without the braces that it may be written in."""
    text = text.strip()
    return text[2:-2] if text.startswith("{{") and text.endswith("}}") else text


def evaluate(expression: str, variables: Mapping[str, Any]) -> Any:
    template = _compile(f"{{% set value = ({expression}) %}}", "text")
    with allowance():
        return vars(template.make_module(dict(variables)))["value"]


def holds(condition: str, variables: Mapping[str, Any]) -> bool:
    """Whether an `if` condition is true. Inputs are text, so the text `false` is false."""
    value = evaluate(condition, variables)
    return SWITCH.get(value.lower(), bool(value)) if isinstance(value, str) else bool(value)


def strings_in(value: Any) -> list[str]:
    """Every string in a value, through its lists and mappings."""
    if isinstance(value, str):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    return [text for item in items for text in strings_in(item)]


@lru_cache(maxsize=2048)
def _compile(source: str, role: Role) -> Template:
    return _BY_ROLE[role].from_string(_TEXT.metered(source))

"""`{{ … }}` in a step's values. What is filled in stays text: it is never read as a template."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from hive_brain.vault.names import portable_name

_TEXT = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
# In a path, a value is one part of one name, so that it cannot choose another folder.
_PATH = _TEXT.overlay(finalize=lambda value: portable_name(str(value)))


@lru_cache(maxsize=2048)
def compile_template(source: str, *, is_path: bool = False) -> Template:
    return (_PATH if is_path else _TEXT).from_string(source)


def render(value: Any, variables: Mapping[str, Any], key: str = "") -> Any:
    """`value` with every string in it filled in."""
    match value:
        case str():
            return compile_template(value, is_path=key == "path").render(variables)
        case list():
            return [render(item, variables, key) for item in value]
        case dict():
            return {name: render(item, variables, name) for name, item in value.items()}
    return value


def strings_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    return [text for item in items for text in strings_in(item)]

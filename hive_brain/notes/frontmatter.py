"""Frontmatter, read as the text that was typed: `no`, `0123` and `12:30` stay what they are."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from hive_brain.notes.merge_markers import MERGE_PROBLEM, merge_sides
from hive_brain.notes.model import Properties, first_value, fold

MAX_DEPTH = 64
MAX_ALIASED_CHARACTERS = 1_000_000
TOO_DEEP = f"it nests deeper than {MAX_DEPTH} levels; flatten it"

# A note without this property is in format 1.
FORMAT_PROPERTY, FORMAT = "hive_format", 2
_KNOWN_FORMATS = [str(number) for number in range(1, FORMAT + 1)]
MAX_FRONTMATTER_CHARACTERS = 256_000
MAX_VALUES = 20_000
# With the names of the properties that it stands under.
MAX_NAME_CHARACTERS = 2000

# The library's own boundary swallows blank lines, which would shift line numbers.
_HANDLER = YAMLHandler(fm_boundary=re.compile(r"^---[ \t]*$", re.MULTILINE))
_LOOKS_LIKE_PROPERTIES = re.compile(r"^[^\s:#][^:\n]*:", re.MULTILINE)
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)
_HEAD_CHARACTERS = 10_000
_EMPTY = {"", "null", "~"}


class Frontmatter(NamedTuple):
    """A note split into its properties and its body."""

    properties: Properties
    body: str
    body_line: int = 1
    # For a block that does not parse: its text, and why.
    unparsed: str = ""
    problem: str | None = None
    # Nothing is read of such a note: its words may not mean what they did, or be for everyone.
    is_newer: bool = False


def read_frontmatter(text: str) -> Frontmatter:
    """Split a file's text as it is on disk, with any line ends, into properties and body."""
    return split_frontmatter(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))


def split_frontmatter(text: str) -> Frontmatter:
    """Split a text with `\\n` line ends into properties and body.

    Where a merge left markers in the frontmatter, it has the values of every side.
    """
    front = _split(text)
    sides = list(map(_split, merge_sides(text))) if front.problem or not front.properties else []
    if not any(side.properties or side.is_newer for side in sides):
        return front
    if newer := [side for side in sides if side.is_newer]:
        return newer[0]
    properties: Properties = {}
    for side in sides:
        for name, values in side.properties.items():
            properties[name] = list(dict.fromkeys(properties.get(name, []) + values))
    body = "\n".join(dict.fromkeys(side.body for side in sides))
    line = text.count("\n", 0, max(text.find(sides[0].body), 0)) + 1
    return Frontmatter(properties, body, max(line, sides[0].body_line), problem=MERGE_PROBLEM)


def head_before_code(text: str) -> str:
    """The start of a note, where damaged frontmatter would be. An example in code is none."""
    return _FENCE.split(text[:_HEAD_CHARACTERS], 1)[0]


def load_yaml(text: str) -> object:
    """Parse YAML of bounded size into dicts, lists and strings."""
    if len(text) > MAX_FRONTMATTER_CHARACTERS:
        raise ValueError(f"it is longer than {MAX_FRONTMATTER_CHARACTERS:,} characters")
    check_yaml(text)
    return _HANDLER.load(text, Loader=yaml.CBaseLoader)


def check_yaml(text: str) -> None:
    """Raise ValueError or YAMLError for YAML that is broken, too deep or too large once expanded.

    It reads the parser's events, which come without recursion or copying.
    """
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    size = aliased = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        size += 1
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value)
            size += len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            if len(opened) > MAX_DEPTH:
                raise ValueError(TOO_DEEP)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 0)
            if aliased > MAX_ALIASED_CHARACTERS:
                limit = f"{MAX_ALIASED_CHARACTERS:,} characters"
                raise ValueError(f"its aliases expand to more than {limit}; use fewer")


def describe_yaml_error(error: Exception, first_line: int = 1) -> str:
    """A YAML error as one line for a person, counting lines from `first_line`."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        problem = error.problem
        if problem == "found unhashable key":
            problem = "a value that starts with {{ needs quotes"
        elif problem == "exceeded maximum nesting depth":  # The scanner reads ahead.
            problem = TOO_DEEP
        elif re.search("alias|cannot start any token", f"{error.context} {problem}"):
            problem = "a value that starts with *, @, % or ` needs quotes, and tabs cannot indent"
        return f"line {error.problem_mark.line + first_line}: {problem}"
    return " ".join(str(error).split())


def _split(text: str) -> Frontmatter:
    try:
        block, body = _HANDLER.split(text) if _HANDLER.detect(text) else ("", text)
    except ValueError:
        unclosed = _LOOKS_LIKE_PROPERTIES.match(text, text.find("\n") + 1)
        return Frontmatter({}, text, problem=unclosed and "frontmatter has no closing ---")
    body_line = block.count("\n") + 1
    try:
        data = load_yaml(block) if block.strip() else None
        if not isinstance(data, dict | None):
            raise ValueError("it is not a set of `name: value` lines")
        properties = _collect(data or {})
    except (yaml.YAMLError, ValueError) as error:
        if not _LOOKS_LIKE_PROPERTIES.search(block):
            return Frontmatter({}, text)  # Prose between two rules.
        problem = f"frontmatter does not parse: {describe_yaml_error(error)}"
        return Frontmatter({}, body, body_line, block, problem)
    if (declared := first_value(properties, FORMAT_PROPERTY) or "1") not in _KNOWN_FORMATS:
        problem = (
            f"it is in format {declared[:20]}, and this hive-brain knows format {FORMAT}, "
            "so it is neither read nor changed: upgrade hive-brain"
        )
        return Frontmatter({}, "", body_line, problem=problem, is_newer=True)
    return Frontmatter(properties, body, body_line)


def _collect(data: dict[str, object]) -> Properties:
    properties: Properties = {}
    for count, (key, value) in enumerate(_flatten("", data, 0)):
        if count >= MAX_VALUES:
            raise ValueError(f"it holds more than {MAX_VALUES:,} values")
        if value not in _EMPTY:
            properties.setdefault(key, []).append(value)
    return properties


def _flatten(key: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if depth > MAX_DEPTH:  # Through aliases.
        raise ValueError(TOO_DEEP)
    if len(key) > MAX_NAME_CHARACTERS:
        raise ValueError(f"a property's name is longer than {MAX_NAME_CHARACTERS:,} characters")
    match value:
        case [[str(target)]]:  # An unquoted [[link]].
            yield key, f"[[{target}]]"
        case list():
            for item in value:
                yield from _flatten(key, item, depth + 1)
        case dict():
            for name, item in value.items():
                yield from _flatten(f"{key}.{fold(name)}" if key else fold(name), item, depth + 1)
        case _:
            # A YAML escape can spell half a surrogate pair, which no index could store.
            yield key, str(value).strip().encode(errors="replace").decode()

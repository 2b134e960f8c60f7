"""Changes properties by splicing their lines, so that every other byte of the note stays."""

import json
import re
from collections.abc import Collection, Mapping
from textwrap import dedent

import yaml

from hive_brain.core.errors import WriteRefusedError
from hive_brain.notes.frontmatter import FORMAT_PROPERTY, Frontmatter, read_frontmatter
from hive_brain.notes.merge_markers import MERGE_PROBLEM, merge_sides
from hive_brain.notes.model import MACHINE_ID, fold

# None removes the property.
Value = str | int | float | list[str] | None

_BLOCK = re.compile(
    r"\A\ufeff?---[ \t]*(\r\n|\n|\r)(.*?)(?<=[\r\n])---[ \t]*(?=[\r\n]|\Z)", re.DOTALL
)
_UNSAFE = "its frontmatter cannot be changed safely; edit it by hand"
# Git cannot merge lines that are added at one place. People add theirs at the end, so what any
# machine may add goes before the status, and the bookkeeping of the note's own before its id.
_GOES_BEFORE = dict.fromkeys(("earlier_status", "despite"), "status") | dict.fromkeys((
    "confirmations", "confirmed", "confirmed_by", "confirmed_from", "restated_as", "updated",
    "superseded_by", "merged_into", "lost", "compatible_with", "contradictions", "contradicted_by",
    "decided_by", "signature",
), MACHINE_ID)  # fmt: skip
_LINE_END = re.compile(r"\r\n|\n|\r|\Z")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z?")
_PLAIN = re.compile(r"\w[\w./@ -]*(?<! )")
# YAML takes these for line breaks or refuses them; JSON leaves them as they are.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class UnmergedError(WriteRefusedError):
    """The sides of a merge differ in more than the change would settle."""


def render_properties(values: Mapping[str, Value]) -> str:
    """A frontmatter block, in the style that Obsidian writes. Empty values are left out."""
    lines = [_render(key, value, "\n") for key, value in values.items() if value not in (None, [])]
    return "\n".join(["---", *lines, "---\n"])


def set_properties(text: str, values: Mapping[str, Value]) -> str:
    """A note's text with these properties set, or removed where the value is None.

    Raises WriteRefusedError for frontmatter that does not parse or cannot be changed safely.
    """
    before = _read(text)
    if not _BLOCK.match(text):
        bom = "\ufeff" * text.startswith("\ufeff")
        block = render_properties(values).replace("\n", "\r\n" if "\r\n" in text else "\n")
        return bom + block + text.removeprefix(bom)
    if before.body_line == 1:  # Prose between two rules, or YAML that the reader gave up on.
        raise WriteRefusedError(_UNSAFE)
    for key, value in values.items():
        text = _splice(text, key, value)
    after, changed = _read(text), set(map(fold, values))
    untouched = [
        {k: v for k, v in read.properties.items() if k.partition(".")[0] not in changed}
        for read in (before, after)
    ]
    if untouched[0] != untouched[1]:  # Through a YAML anchor, say.
        raise WriteRefusedError(_UNSAFE)
    return text


def set_on_each_side(text: str, values: Mapping[str, Value]) -> str:
    """Set properties in a note that holds merge markers.

    The markers go if its sides then agree. If not they stay, and only a line that every side has
    can be changed.
    """
    sides = merge_sides(text)
    if len(merged := {set_properties(side, values) for side in sides}) == 1:
        return merged.pop()
    for key, value in values.items():
        line = re.compile(rf"^{key}:[^\r\n]*", re.MULTILINE | re.IGNORECASE)
        if not isinstance(value, str) or any(len(line.findall(side)) != 1 for side in sides):
            raise UnmergedError("it holds merge markers; keep one side first")
        text = line.sub(_render(key, value, "").replace("\\", "\\\\"), text)
    return text


def other_properties(text: str, names: Collection[str]) -> str:
    """The lines of a note's frontmatter, as they were typed, without those of these properties."""
    if read_frontmatter(text).problem == MERGE_PROBLEM:
        return other_properties(merge_sides(text)[0], names)
    block = _BLOCK.match(set_properties(text, dict.fromkeys(names)))
    return dedent(re.sub(r"\r\n?", "\n", block[2])) if block else ""


def refuse_newer_format(text: str) -> None:
    """Raise WriteRefusedError for a note in a format that this version does not know."""
    if FORMAT_PROPERTY in text.lower() and (front := read_frontmatter(text)).is_newer:
        raise WriteRefusedError(front.problem)


def _read(text: str) -> Frontmatter:
    refuse_newer_format(text)
    front = read_frontmatter(text)
    if front.problem:
        raise WriteRefusedError(f"{front.problem}; fix it first")
    return front


def _splice(text: str, key: str, value: Value) -> str:
    """The text with one property's lines added, replaced or removed."""
    match = _BLOCK.match(text)
    assert match
    newline, block = match.groups()
    try:
        root = yaml.compose(block, yaml.CBaseLoader)  # The reader's own: Python's refuses tabs.
    except yaml.YAMLError as error:
        raise WriteRefusedError(_UNSAFE) from error
    if root is not None and (not isinstance(root, yaml.MappingNode) or root.flow_style):
        raise WriteRefusedError("its frontmatter is not one property a line; edit it by hand")
    pairs = root.value if root else []
    indent = " " * (pairs[0][0].start_mark.column if pairs else 0)
    found = [pair for pair in pairs if fold(pair[0].value) == fold(key)]
    if not found and value not in (None, []):
        later = [name for name, _ in pairs if fold(name.value) == _GOES_BEFORE.get(key)]
        at = later[0].start_mark.index - len(indent) if later else len(block)
        line = indent + _render(key, value, newline + indent) + newline
        block = block[:at] + line + block[at:]
    for name, node in reversed(found):
        start, end = name.start_mark.index, _end_of(node, block)
        if value in (None, []) or name is not found[0][0]:
            line_end = _LINE_END.search(block, end)
            block = block[: start - len(indent)] + block[line_end.end() if line_end else end :]
        else:  # A comment after the value stays.
            block = block[:start] + _render(name.value, value, newline + indent) + block[end:]
    return text[: match.start(2)] + block + text[match.end(2) :]


def _end_of(node: yaml.Node, block: str) -> int:
    """Where a value's text ends. A block list's own end lies past any comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(block[: node.end_mark.index].rstrip(" \t\r\n"))


def _render(key: str, value: Value, newline: str) -> str:
    if isinstance(value, list):
        return f"{key}:" + "".join(f"{newline}  - {_scalar(item)}" for item in value)
    return f"{key}: {_scalar(value) if isinstance(value, str) else json.dumps(value)}"


def _scalar(text: str) -> str:
    """A text as YAML: quoted unless every reader would take it for this text, or for this time."""
    resolved = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))
    is_text = resolved.endswith(":str") and not re.fullmatch(r"\d+[eE]\d+|0o\d+", text)
    if _TIME.fullmatch(text) or (is_text and _PLAIN.fullmatch(text)):
        return text
    return _UNPRINTABLE.sub(lambda m: f"\\u{ord(m[0]):04x}", json.dumps(text, ensure_ascii=False))

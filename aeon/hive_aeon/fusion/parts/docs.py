"""Parts in registered docs: pages of markdown, OpenAPI operations and lists of MCP tools."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct

from hive_aeon.fusion.parts.part import Part, credential_names, parts_in, skill_part
from hive_aeon.lookup.files import text_of
from hive_aeon.skills.install import SKILL_FILE
from hive_aeon.skills.library import read_skill
from hive_brain.notes.frontmatter import check_yaml
from hive_brain.notes.parse import parse_note
from hive_brain.projects.files import files_under

_READING_METHODS = ("get", "head")
_METHODS = (*_READING_METHODS, "post", "put", "patch", "delete")


class _Tool(Struct, rename="camel"):
    name: str
    description: str = ""
    input_schema: dict[str, Any] = {}
    annotations: dict[str, Any] = {}


class _Operation(Struct):
    summary: str = ""
    description: str = ""
    security: list[dict[str, Any]] | None = None


class _Document(Struct):
    """An OpenAPI document, or an MCP server's reply to `tools/list`."""

    paths: dict[str, dict[str, Any]] = {}
    security: list[dict[str, Any]] = []
    tools: list[_Tool] = []


def doc_parts(registered: Iterable[str]) -> list[Part]:
    files = (file for path in registered for file in files_under(Path(path).expanduser()))
    return [part for file in files for part in parts_in(file, read_doc)]


def read_doc(file: Path) -> list[Part]:
    """The parts in one file: a skill, a page, API operations or MCP tools."""
    if file.name == SKILL_FILE:
        return [skill_part(read_skill(file), str(file))]
    if file.suffix in (".md", ".mdx", ".rst", ".txt"):
        return [_page(file)]
    if file.suffix not in (".json", ".yaml", ".yml"):
        return []
    decode = msgspec.json.decode if file.suffix == ".json" else msgspec.yaml.decode
    text = text_of(file)
    try:
        if file.suffix != ".json":
            check_yaml(text)
        document = decode(text, type=_Document)
        return [*(_tool(file, tool) for tool in document.tools), *_operations(file, document)]
    except (msgspec.DecodeError, yaml.YAMLError, ValueError, RecursionError):
        return []  # A folder of docs holds other data too.


def _page(file: Path) -> Part:
    note = parse_note(file.name, text_of(file).encode())
    texts = [passage.text for passage in note.passages]
    return Part(
        "doc",
        f"{note.title} ({file.parent.name}/{file.name})",
        note.first("description") or texts[0],
        f"read {file}",
        str(file),
        credential_names("\n".join(texts)),
        keywords=" ".join(dict.fromkeys(passage.heading for passage in note.passages)),
    )


def _tool(file: Path, tool: _Tool) -> Part:
    needed = ", ".join(map(str, tool.input_schema.get("required") or ()))
    return Part(
        "mcp",
        f"{file.stem}/{tool.name}",
        tool.description,
        f"call {tool.name}({needed}) on the MCP server {file.stem}",
        str(file),
        credential_names(tool.description),
        gates=() if tool.annotations.get("readOnlyHint") else ("not marked read-only: ask first",),
    )


def _operations(file: Path, document: _Document) -> list[Part]:
    parts = []
    for path, item in document.paths.items():
        for method in filter(item.__contains__, _METHODS):
            operation = msgspec.convert(item[method], _Operation)
            security = document.security if operation.security is None else operation.security
            schemes = tuple(name for choice in security for name in choice)
            call = f"{method.upper()} {path}"
            gate = "uses the network" if method in _READING_METHODS else "changes a remote service"
            summary = operation.summary or operation.description
            invoke = f"{call}, as described in {file}"
            name = f"{file.stem} {call}"
            # A scheme is no environment variable, so whether it is at hand cannot be told.
            parts.append(Part("route", name, summary, invoke, str(file), (), schemes, (gate,)))
    return parts

"""Turns what any agent sends into the fields of a `HookEvent`."""

from __future__ import annotations

import json
import os
import re

from hive_brain.agents.table import AGENTS, EDIT_EVENTS, Agent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# The agents' names for one thing never clash, so one list of each serves them all.
_CONVERSATION = ("conversation_id", "session_id", "sessionId", "trajectory_id")
_ARGUMENTS = ("tool_input", "toolArgs", "tool_info")
_PATH = ("file_path", "filePath", "path", "notebook_path")
_OLD = ("old_string", "oldString", "old_str")
_NEW = ("new_string", "newString", "new_str", "content", "contents", "file_text", "new_source")
_PATCH = ("command", "input", "patch", "patchText")
_PATCHED_FILE = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def read_payload(data: bytes) -> dict[str, Any]:
    """Parses a hook's stdin. Junk gives {}: a session with no details still gets its rules."""
    return _object(data.decode("utf-8-sig", errors="replace"))


def running_agent(named: Agent, payload: dict[str, Any]) -> Agent:
    """The agent that really calls. Cursor and Copilot also run the hooks of Claude Code."""
    if named.name != "claude-code":
        return named
    if "cursor_version" in payload:
        return AGENTS["cursor"]
    is_copilot = "timestamp" in payload and "transcript_path" not in payload
    return AGENTS["copilot"] if is_copilot else named


def event_fields(agent: Agent, event: str, payload: dict[str, Any]) -> dict[str, Any]:
    """The request for the hook's operation, from an agent's payload."""
    given = next((payload[key] for key in _ARGUMENTS if key in payload), payload)
    arguments = _object(given) or {"patch": given}
    cwd = os.path.abspath(_text(payload, "cwd") or _workspace(payload))
    edits = [*_edits(arguments)] or _bare_edit(agent, payload, arguments)
    return {
        "agent": agent.name,
        "event": event,
        "conversation": _text(payload, *_CONVERSATION),
        "cwd": cwd,
        "source": _text(payload, "source").replace("new", "startup"),
        "prompt": _without_hook_context(
            _text(payload, "prompt") or _text(arguments, "user_prompt")
        ),
        "edits": [
            {"path": os.path.normpath(os.path.join(cwd, path)), "old": old, "new": new}
            for path, old, new in (edits if event in EDIT_EVENTS else ())
        ],
        "transcript": _text(arguments | payload, "transcript_path", "transcriptPath") or None,
        "takes_context": event not in agent.deaf_at,
    }


def _without_hook_context(prompt: str) -> str:
    """Removes what Gemini puts before a prompt: our own rules, which nobody typed."""
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2].lstrip()
    return prompt


def _workspace(payload: dict[str, Any]) -> str:
    match payload.get("workspace_roots"):
        case [str(first), *_]:
            return first
    return os.environ.get("DEVIN_PROJECT_DIR", ".")


def _edits(arguments: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """The path, old text and new text of each change. Tools that only read have none."""
    if not (path := _text(arguments, *_PATH)):
        yield from _patched(_text(arguments, *_PATCH))
        return
    several = arguments.get("edits")
    for change in map(_object, several) if isinstance(several, list) else [arguments]:
        if any(key in change for key in (*_OLD, *_NEW)):
            yield path, _text(change, *_OLD), _text(change, *_NEW)


def _bare_edit(
    agent: Agent, payload: dict[str, Any], arguments: dict[str, Any]
) -> list[tuple[str, str, str]]:
    """An edit whose text is missing or has an unknown name, since its file still has rules."""
    tool, path = _text(payload, "tool_name", "toolName"), _text(arguments, *_PATH)
    is_edit = tool and re.fullmatch(agent.edit_tools, tool) and arguments.get("command") != "view"
    return [(path, "", "")] if path and is_edit else []


def _patched(patch: str) -> Iterator[tuple[str, str, str]]:
    """Each hunk of an `apply_patch` call, with its unchanged lines on both sides."""
    hunks: list[tuple[str, list[str]]] = []
    body = patch.partition("*** Begin Patch")[2].partition("\n*** End Patch")[0]
    for line in body.replace("\r\n", "\n").split("\n"):
        if line.startswith(_PATCHED_FILE):
            hunks.append((line.partition(": ")[2].strip(), []))
        elif hunks and line.startswith("@@"):
            if hunks[-1][1]:
                hunks.append((hunks[-1][0], []))
        elif hunks and not line.startswith("***"):
            hunks[-1][1].append(line)
    for path, lines in hunks:
        old, new = ("".join(f"{x[1:]}\n" for x in lines if x[:1] != sign) for sign in "+-")
        yield path, old, new


def _object(value: object) -> dict[str, Any]:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def _text(fields: dict[str, Any], *keys: str) -> str:
    """The first string under one of the keys that is not empty, or ""."""
    found = next((value for key in keys if isinstance(value := fields.get(key), str) and value), "")
    # An agent that cuts text by UTF-16 units can leave half a surrogate pair.
    return found.encode(errors="replace").decode()

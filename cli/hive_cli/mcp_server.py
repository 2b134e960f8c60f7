"""The MCP tools. A method's docstring is what the model is told, in every conversation.

Nothing here looks for the vault or imports an index before a tool is called, so the handshake
is quick and cannot fail.
"""

import os
import uuid
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from hive_aeon.routes import CAPABILITIES
from hive_brain import __version__
from hive_brain.client import call
from hive_brain.conversations.model import PATH_PREFIX
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import (
    ANSWER,
    CONVERSATION,
    DELIVERED,
    HANDOFF,
    HISTORY,
    PROPOSE,
    READ_NOTE,
    RECALL,
    REMEMBER,
    RULES,
    Route,
)
from hive_brain.core.text import hanging_indent, shortened
from hive_brain.hooks.quoting import as_quoted, with_sources
from hive_brain.location.find import find_vault
from hive_brain.notes.model import MemoryType
from hive_brain.projects.names import repository_root, short_name
from hive_brain.recall.requests import Scope

_INSTRUCTIONS = (
    "The team's shared memory. Call get_team_rules before you edit, unless you were given the "
    "rules, and answer before work that may rest on earlier decisions."
)
_MOST_LISTED, _MOST_REASONS = 15, 3
# The turn that was asked for is given at greater length than those around it.
_LONGEST_TURN, _LONGEST_NEIGHBOUR = 8000, 1000


def create_server(vault: str | None, agent: str | None) -> MCPServer:
    """Builds the server. Memories are written in the name of `agent`, or else the client's."""
    server = MCPServer(
        "hive-brain", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools = Tools(vault, agent)
    readers = tools.search_memory, tools.answer, tools.read_note, tools.get_team_rules
    history = tools.handoff, tools.list_conversations
    writers = tools.remember, tools.propose_memory
    for tool in (*readers, *history, tools.capabilities, *writers):
        hints = ToolAnnotations(
            read_only_hint=tool not in writers, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(tool, annotations=hints, structured_output=False)
    return server


class Tools:
    """The tools of one connection, which counts as one conversation."""

    def __init__(self, vault: str | None, agent: str | None) -> None:
        self._vault = vault
        self._agent = agent
        self._cwd = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
        self._conversation = uuid.uuid4().hex

    def search_memory(
        self,
        query: str,
        limit: int = 5,
        type: str | None = None,
        tag: str | None = None,
        folder: str | None = None,
        since: str | None = None,
        scope: Scope = "tiered",
    ) -> str:
        """List matching notes and past conversations. since: a date, or an age like 7d."""
        filters = {"type": type, "tag": tag, "folder": folder, "since": since, "scope": scope}
        reply = self._call(RECALL, q=query, limit=limit, cwd=self._cwd, **filters)
        hits = "\n\n".join(map(_describe_hit, reply["hits"]))
        return self._deliver_search(as_quoted(hits) if hits else "No note matches.", reply)

    def answer(self, query: str, budget: int = 500, scope: Scope = "tiered") -> str:
        """The best cited evidence for a question, within a budget of tokens. Try this first."""
        reply = self._call(ANSWER, q=query, budget=budget, scope=scope, cwd=self._cwd)
        if reply["is_handoff"]:
            return self._deliver_search(reply["text"], reply)
        sources = [(source["path"], source["line"]) for source in reply["sources"]]
        text = with_sources(reply["text"], sources) if sources else reply["text"]
        return self._deliver_search(text, reply, (path for path, _ in sources))

    def read_note(self, path: str, line: int = 1) -> str:
        """Read a note from a line on, or the turns of history:ID around that line."""
        if path.startswith(PATH_PREFIX):
            return self._deliver(
                _describe_turns(self._call(CONVERSATION, id=path, around=line), line)
            )
        reply = self._call(READ_NOTE, path=path, line=line)
        more = f"\nIt goes on at line {reply['next_line']}." if reply["next_line"] else ""
        return self._deliver(as_quoted(reply["text"]) + more)

    def handoff(self) -> str:
        """Where earlier work stands in this project and branch."""
        text = self._call(HANDOFF, cwd=self._cwd)["text"]
        return self._deliver(text) if text else "History has no work in this project."

    def list_conversations(
        self, file: str | None = None, since: str | None = None, project: str | None = None
    ) -> str:
        """This project's past conversations, or those that changed a file, and why."""
        if not project and repository_root(self._cwd):
            project = self._cwd
        fields = {"file": file, "since": since, "project": project, "limit": _MOST_LISTED}
        listed = self._call(HISTORY, cwd=self._cwd, **fields)
        text = "\n".join(map(_describe_conversation, listed))
        return self._deliver(as_quoted(text), is_search=True) if text else "None was found."

    def remember(
        self,
        context: Context,
        content: str,
        type: MemoryType = "fact",
        title: str | None = None,
        key: str | None = None,
        tags: tuple[str, ...] = (),
    ) -> str:
        """Save one lasting claim as a note in your name. It replaces any with the same key."""
        fields = {"content": content, "type": type, "title": title, "key": key, "tag": tags}
        reply = self._call(REMEMBER, agent=self._agent_name(context), cwd=self._cwd, **fields)
        verb = "Remembered" if reply["outcome"] == "created" else "Already known; confirmed"
        remarks = {
            "It replaces": reply["supersedes"],
            "Masked and not stored": reply["masked"],
            "Tell the person that it is in conflict": reply["conflicts"],
        }
        lines = [f"{remark}: {', '.join(items)}" for remark, items in remarks.items() if items]
        return "\n".join([f"{verb} {reply['id']} in {reply['path']}", *lines])

    def get_team_rules(
        self, file: str | None = None, task: str | None = None, cwd: str | None = None
    ) -> str:
        """The rules that people approved: for the project in cwd, or for one file or task."""
        text = self._call(RULES, cwd=cwd or self._cwd, file=file, task=task)["text"]
        return self._deliver(text) if text else "No team rules apply here."

    def propose_memory(
        self,
        context: Context,
        text: str,
        scope: str | None = None,
        files: tuple[str, ...] = (),
        words: str | None = None,
        cwd: str | None = None,
    ) -> str:
        """Propose a team rule for a person to approve. files: globs. words: what the user said."""
        fields = {"text": text, "scope": scope, "files": files, "words": words, "source": "mcp"}
        reply = self._call(PROPOSE, agent=self._agent_name(context), cwd=cwd or self._cwd, **fields)
        return f"Lesson {reply['id']} is {reply['status']}. Only a person can approve a lesson."

    def capabilities(self, task: str) -> str:
        """Find the skills, workflows, commands and tools that fit a task."""
        reply = self._call(CAPABILITIES, task=task, cwd=self._cwd)
        return self._deliver(as_quoted(reply["text"]), is_search=True)

    def _call(self, route: Route, **fields: object) -> Any:
        try:
            return call(find_vault(self._vault), route, fields)
        except (HiveError, OSError) as error:
            raise ToolError(str(error)) from error

    def _agent_name(self, context: Context) -> str:
        client = context.session.client_params
        return self._agent or (client and client.client_info.name) or "an MCP client"

    def _deliver_search(self, text: str, reply: Any, notes: Iterable[str] = ()) -> str:
        notice = f"\n({reply['notice']})" if reply["notice"] else ""
        return self._deliver(text + notice, is_search=True, notes=list(notes))

    def _deliver(self, text: str, **more: object) -> str:
        """Counts the text as delivered to this conversation, and returns it."""
        with suppress(ToolError):  # The agent needs its answer more than we need the count.
            self._call(DELIVERED, conversation=self._conversation, cwd=self._cwd, text=text, **more)
        return text


def _describe_hit(hit: dict[str, Any]) -> str:
    facts = [hit["type"], hit["agent"] and f"by {hit['agent']}", hit["date"]]
    if hit["conversation"]:
        changed = ", ".join(hit["changed_files"])
        facts += (f"in {short_name(hit['project'])}", changed and f"changed since: {changed}")
    facts += (mark for mark in ("stale", "disputed") if hit[mark])
    return f"{hit['path']}:{hit['line']} ({', '.join(filter(None, facts))})\n{hit['excerpt']}"


def _describe_conversation(listed: dict[str, Any]) -> str:
    facts = f"by {listed['agent']}, {listed['ended'][:10]}, in {short_name(listed['project'])}"
    reasons = listed.get("why", [])[-_MOST_REASONS:]
    lines = (f"  line {reason['turn']}: {reason['prompt']}" for reason in reasons)
    return "\n".join([f"{PATH_PREFIX}{listed['id']} ({facts}) {listed['title']}", *lines])


def _describe_turns(shown: dict[str, Any], line: int) -> str:
    lines = [_describe_conversation(shown)]
    for turn in shown["turns"]:
        longest = _LONGEST_TURN if turn["number"] == line else _LONGEST_NEIGHBOUR
        failure = f"\nfailed: {turn['errors']}" if turn["is_ok"] is False else ""
        text = hanging_indent(shortened(turn["text"], longest) + failure)
        lines.append(f"{turn['number']} {turn['kind']}: {text}")
    more = f"\nIt goes on at line {shown['next_turn']}." if shown["next_turn"] else ""
    return as_quoted("\n".join(lines)) + more

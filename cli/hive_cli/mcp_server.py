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
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import (
    ANSWER,
    DELIVERED,
    PROPOSE,
    READ_NOTE,
    RECALL,
    REMEMBER,
    RULES,
    Route,
)
from hive_brain.hooks.quoting import as_quoted, with_sources
from hive_brain.location.find import find_vault
from hive_brain.notes.model import MemoryType

_INSTRUCTIONS = (
    "The team's shared memory. Call get_team_rules before you edit, unless you were given the "
    "rules, and answer before work that may rest on earlier decisions."
)


def create_server(vault: str | None, agent: str | None) -> MCPServer:
    """Builds the server. Memories are written in the name of `agent`, or else the client's."""
    server = MCPServer(
        "hive-brain", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools = Tools(vault, agent)
    readers = tools.search_memory, tools.answer, tools.read_note, tools.get_team_rules
    writers = tools.remember, tools.propose_memory
    for tool in (*readers, tools.capabilities, *writers):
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
    ) -> str:
        """List the notes that match a query, with excerpts. since: a date, or an age like 7d."""
        filters = {"type": type, "tag": tag, "folder": folder, "since": since}
        reply = self._call(RECALL, q=query, limit=limit, cwd=self._cwd, **filters)
        hits = "\n\n".join(map(_describe_hit, reply["hits"]))
        return self._deliver_search(as_quoted(hits) if hits else "No note matches.", reply)

    def answer(self, query: str, budget: int = 500) -> str:
        """The best cited evidence for a question, within a budget of tokens. Try this first."""
        reply = self._call(ANSWER, q=query, budget=budget, cwd=self._cwd)
        sources = [(source["path"], source["line"]) for source in reply["sources"]]
        text = with_sources(reply["text"], sources) if sources else reply["text"]
        return self._deliver_search(text, reply, (path for path, _ in sources))

    def read_note(self, path: str, line: int = 1) -> str:
        """Read a note by its path in the vault, a page at a time, from a line on."""
        reply = self._call(READ_NOTE, path=path, line=line)
        more = f"\nIt goes on at line {reply['next_line']}." if reply["next_line"] else ""
        return self._deliver(as_quoted(reply["text"]) + more)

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
    marks = [mark for mark in ("stale", "disputed") if hit[mark]]
    facts = filter(None, (hit["type"], hit["agent"] and f"by {hit['agent']}", hit["date"], *marks))
    return f"{hit['path']}:{hit['line']} ({', '.join(facts)})\n{hit['excerpt']}"

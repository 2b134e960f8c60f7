"""The tools. A struct is a tool's schema, and its docstring is what the model is told."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

import msgspec
from msgspec import Meta, Struct

from hive_aeon.agent.folder import Folder
from hive_aeon.agent.messages import HANDLE_PREFIX, LongResults, as_data
from hive_aeon.agent.programs import run_program
from hive_aeon.agent.task import ToolError
from hive_aeon.workflows.step import Context
from hive_brain.core.errors import HiveError
from hive_brain.core.secrets import MASK
from hive_brain.llm.chat import ToolSpec
from hive_brain.llm.model import without_secrets
from hive_brain.recall.operations import answer
from hive_brain.recall.requests import MAX_QUERY_CHARACTERS, AnswerRequest
from hive_brain.vault.writer import Written

_MOST_LINES = 2000
_Positive = Annotated[int, Meta(ge=1)]


class ToolEnvironment(NamedTuple):
    """What a tool works with."""

    context: Context
    folder: Folder
    results: LongResults

    def masked(self, text: str) -> str:
        # A file's name need not be valid UTF-8.
        return without_secrets(self.context.hive.settings, text.encode(errors="replace").decode())


class Tool(Struct, forbid_unknown_fields=True):
    changes_files: ClassVar[bool] = False

    def reach(self, folder: Folder) -> Path:
        """The file or folder that the call depends on."""
        return folder.locate(getattr(self, "path", "."))

    def use(self, env: ToolEnvironment) -> str:
        raise NotImplementedError


class Recall(Tool):
    """Ask the shared memory: decisions, instructions and notes."""

    query: str

    def use(self, env: ToolEnvironment) -> str:
        request = AnswerRequest(q=self.query[:MAX_QUERY_CHARACTERS], cwd=str(env.folder.root))
        reply = answer(env.context.hive, request, with_history=False)
        return as_data("recalled notes", env.masked(reply.text))


class Read(Tool):
    """Read a text file, or a long result by its handle."""

    path: str
    start_line: _Positive = 1
    lines: _Positive | None = None

    def use(self, env: ToolEnvironment) -> str:
        if self.path.startswith(HANDLE_PREFIX):
            return env.results.page(self.path, self.start_line, self.lines)
        # Masked whole, since part of a private key does not look like one.
        lines = env.masked(env.folder.read(self.path)).splitlines(keepends=True)
        return "".join(lines[self.start_line - 1 :][: self.lines])


class List(Tool):
    """List the files in a folder and below it."""

    path: str = "."

    def use(self, env: ToolEnvironment) -> str:
        return _listing(list(islice(env.folder.files(self.path), _MOST_LINES)))


class Search(Tool):
    """Find the lines that hold a text, in any letter case. It is not a pattern."""

    text: Annotated[str, Meta(min_length=1)]
    path: str = "."

    def use(self, env: ToolEnvironment) -> str:
        wanted = self.text.casefold()
        found: list[str] = []
        for name in env.folder.files(self.path):
            with suppress(HiveError):
                if wanted in (text := env.folder.peek(name)).casefold():
                    lines = enumerate(env.masked(text).splitlines(), 1)
                    found += [f"{name}:{n}: {s}" for n, s in lines if wanted in s.casefold()]
            if len(found) >= _MOST_LINES:
                break
        return _listing(found[:_MOST_LINES])


class Write(Tool):
    """Create a file, or replace the whole of one that you have read."""

    changes_files = True
    path: str
    text: str

    def use(self, env: ToolEnvironment) -> str:
        if MASK in self.text and env.folder.locate(self.path).exists():
            raise ToolError(f"that would write {MASK} over a credential: use edit")
        return _outcome(self.path, env.folder.write(self.path, self.text))


class Edit(Tool):
    """In a file that you have read, replace `old`, which must occur exactly once, with `new`."""

    changes_files = True
    path: str
    old: Annotated[str, Meta(min_length=1)]
    new: str

    def use(self, env: ToolEnvironment) -> str:
        text = env.folder.as_read(self.path)
        if (first := text.find(self.old)) < 0:
            raise ToolError(f"`old` is not in {self.path}: copy it exactly")
        if text.find(self.old, first + 1) >= 0:
            raise ToolError(f"`old` is in {self.path} more than once: include more around it")
        return _outcome(self.path, env.folder.write(self.path, text.replace(self.old, self.new)))


class Run(Tool):
    """Run a program in the folder. `command` is a list of words; there is no shell."""

    changes_files = True
    command: Annotated[list[str], Meta(min_length=1)]
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120

    def use(self, env: ToolEnvironment) -> str:
        env.folder.guards.check_command(self.command)
        done = run_program(env.context, self.command, env.folder.root, self.timeout_seconds)
        ending = (
            "stopped: too slow, or too much output"
            if done.code is None
            else f"exit code {done.code}"
        )
        return f"{ending}\n{env.folder.without_lessons(done.output)}"


TOOLS: dict[str, type[Tool]] = {
    tool.__name__.lower(): tool for tool in (Recall, Read, List, Search, Write, Edit, Run)
}


def spec_of(name: str) -> ToolSpec:
    """What the model is told of a tool."""
    [schema] = msgspec.json.schema(TOOLS[name])["$defs"].values()
    del schema["title"]
    return ToolSpec(name, schema.pop("description"), schema)


def _listing(lines: list[str]) -> str:
    more = "\n[There may be more: narrow it down.]" if len(lines) == _MOST_LINES else ""
    return ("\n".join(lines) or "nothing found") + more


def _outcome(path: str, written: Written) -> str:
    masked = f", with {MASK} in place of: {', '.join(written.masked)}" if written.masked else ""
    return f"{written.outcome} {path}{masked}"

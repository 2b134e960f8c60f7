"""What a transcript tells, in one shape for all agents, and reading on from where a read ended."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import cache
from io import DEFAULT_BUFFER_SIZE, BufferedReader
from pathlib import Path
from typing import Annotated, Any, BinaryIO, ClassVar, Generic, TypeVar
from zlib import crc32

import msgspec
import zstandard
from msgspec import Meta, Struct, field

from hive_brain.agents.transcripts.injected import asks_our_memory, without_our_quotes
from hive_brain.vault.problem import printable

Count = Annotated[int, Meta(ge=0, le=10**13)] | None

R = TypeVar("R")

# A longer line holds an attachment, and is passed over.
MAX_LINE_BYTES = 64 << 20
_BUFFER_BYTES = 1 << 20


class Call(Struct, kw_only=True, gc=False):
    """What a model used. Of the records with one key, the largest counts."""

    key: str
    conversation: str
    model: str | None
    at: float | None
    # With what was read from the cache or written to it.
    input: int = 0
    cached: int = 0
    cache_written: int = 0
    # The part of that which is kept for an hour, at a higher price.
    kept_an_hour: int = 0
    # With reasoning.
    output: int = 0
    calls: int = 1
    # If there is a call with this key, this one is only its copy in a fork.
    original: str | None = None


class Said(Struct, frozen=True):
    """What the person typed, or chose."""

    text: str
    # False if it holds the agent's words too, as an answer does with its question.
    is_verbatim: bool = True


class Ran(Struct, frozen=True):
    """A shell command that the agent began, or the person from within the agent."""

    id: str
    command: str
    # It is no step in the agent's work: it runs in the background, or the person ran it.
    is_aside: bool = False


class Ended(Struct, frozen=True):
    """The result of the command or edit with that id."""

    id: str
    # None if a command's output was recorded, but not its exit code.
    is_ok: bool | None
    output: str = ""
    # It was refused or interrupted. So it is not ok, and yet it did not fail.
    is_stopped: bool = False


class Replied(Struct, frozen=True):
    """The agent's prose, without its reasoning."""

    text: str


class Planned(Struct, frozen=True):
    """A plan that the agent put forward."""

    text: str


class Todos(Struct, frozen=True):
    """The agent's whole task list as it now stands: each task, and whether it is done."""

    tasks: tuple[tuple[str, bool], ...]


class Edited(Struct, frozen=True):
    """A file that a tool call began to write. It did, unless an `Ended` says that it failed."""

    id: str
    path: str


class Titled(Struct, frozen=True):
    """The name that the agent or the person gave the conversation."""

    text: str


Talk = Said | Replied | Planned | Todos | Ran | Edited | Ended | Titled


class Origin(Struct, kw_only=True, gc=False):
    """Where and when a record's talk took place. What the record does not tell is empty."""

    conversation: str
    # The same when the record is read again, updated, or copied into another conversation.
    key: str
    at: float | None = None
    cwd: str = ""
    branch: str = ""
    # The repository's address.
    remote: str = ""


class Text(Struct):
    text: str | None = None


def total(*counts: int | None) -> int:
    return sum(filter(None, counts))


def text_of(content: str | list[Text] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.text for part in content or () if part.text)


class Reader(msgspec.Struct, Generic[R]):
    """One format. Its fields are saved between reads, so they never hold what was said."""

    record: ClassVar[Any]
    # False if `talk` can do without what the reader learns in `calls`.
    learns_from_calls: ClassVar[bool] = True

    # The commands and edits that have not ended, each with whether its output is wanted.
    open_calls: dict[str, bool] = field(default_factory=dict)

    @staticmethod
    def may_hold(path: Path, conversation: str) -> bool:
        """Whether a file could hold the conversation, to judge by its path."""
        return f"-{stem_of(path)}".endswith(f"-{conversation}")

    def records(self, path: Path, conversation: str | None) -> Iterator[R]:
        """The records that were not read yet. `conversation` picks one from a store of many."""
        raise NotImplementedError

    def calls(self, record: R) -> Iterator[Call]:
        """The calls to a model that a record counts."""
        return iter(())

    def talk(self, record: R) -> Iterator[Talk]:
        """What was said and done. Asked after `calls`, and only by those who may keep it."""
        for event in self.events(record):
            match event:
                case Ran():
                    self.open_calls[event.id] = not asks_our_memory(event.command)
                case Edited():
                    self.open_calls[event.id] = False
                case Ended():
                    if event.id not in self.open_calls:
                        continue
                    if not self.open_calls.pop(event.id) or event.is_stopped:
                        event = msgspec.structs.replace(event, output="")
                case Said() | Replied() | Planned() | Titled():
                    if not (text := without_our_quotes(event.text).strip()):
                        continue
                    event = msgspec.structs.replace(event, text=text)
            yield event

    def events(self, record: R) -> Iterator[Talk]:
        """A record's talk, which may still hold empty texts, our own, and any tool's result."""
        raise NotImplementedError

    def origin(self, record: R) -> Origin:
        """Where and when. Asked after `talk`, of a record that had some."""
        raise NotImplementedError


class LineReader(Reader[R]):
    """JSON lines, perhaps compressed. A `.json` file is one record."""

    conversation: str = ""
    file: bytes = b""
    offset: int = 0
    # Of the line before the offset: if it is no longer there, the file was replaced.
    last_length: int = 0
    last_checksum: int = 0

    def records(self, path: Path, conversation: str | None) -> Iterator[R]:
        if path.suffix == ".jsonl" and self.offset:
            with path.open("rb") as file:
                file.seek(self.position)
                is_same = crc32(file.read(self.last_length)) == self.last_checksum
        else:
            is_same = False
        if not is_same:
            for name, value in msgspec.structs.asdict(type(self)()).items():
                setattr(self, name, value)
            self.conversation = self.named_by(path)
        self.file = os.fsencode(path)
        for line in self._lines(path):
            if (record := decoded(line, self.record)) is not None:
                yield record

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.file))

    @property
    def position(self) -> int:
        """Where the latest record begins. A reader saves this in place of what it needs later."""
        return self.offset - self.last_length

    def records_from(self, position: int) -> Iterator[R]:
        """A look back or ahead, which does not move the bookmark."""
        with _opened(self.path, position, DEFAULT_BUFFER_SIZE) as file:
            while line := file.readline(MAX_LINE_BYTES):
                if (record := decoded(line, self.record)) is not None:
                    yield record

    def record_at(self, position: int) -> R | None:
        return next(self.records_from(position), None)

    def named_by(self, path: Path) -> str:
        """The conversation's id as the path gives it, which holds until a record names it."""
        return stem_of(path)

    def _lines(self, path: Path) -> Iterator[bytes]:
        if path.suffix == ".json":
            yield path.read_bytes()
            return
        last = None
        with _opened(path, self.offset) as file:
            while line := file.readline(MAX_LINE_BYTES):
                is_whole = line.endswith(b"\n") or len(line) == MAX_LINE_BYTES
                if not is_whole and decoded(line, dict) is None:
                    break  # It is still being written.
                self.last_length = len(line)
                self.offset += len(line)
                yield (last := line)
        if last:
            self.last_checksum = crc32(last)


class RowReader(Reader[R]):
    """An agent's own SQLite file, which is only ever read."""

    @staticmethod
    def may_hold(path: Path, conversation: str) -> bool:
        return True

    def records(self, path: Path, conversation: str | None) -> Iterator[R]:
        with snapshot(path) as database:
            yield from self.rows(database, conversation)

    def rows(self, database: sqlite3.Connection, conversation: str | None) -> Iterator[R]:
        raise NotImplementedError


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """An agent's database, read-only and in one state for all queries."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        database.execute("BEGIN")
        yield database


def decoded(data: bytes | str | msgspec.Raw | None, kind: Any) -> Any:
    """JSON as a value of that kind. None for junk, and for JSON of another shape."""
    if not data:
        return None
    try:
        return _decoder(kind).decode(data)
    except (msgspec.ValidationError, RecursionError, TypeError):
        return None
    except ValueError:
        # JavaScript cuts text in the middle of a character, which strict JSON forbids.
        with suppress(ValueError, RecursionError):
            text = data if isinstance(data, str) else bytes(data).decode("utf-8-sig", "replace")
            fixed = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")
            return _decoder(kind).decode(fixed)
        return None


def seconds(stamp: object) -> float | None:
    """An ISO time as seconds since 1970. None if it is missing, malformed or absurd."""
    try:
        moment = datetime.fromisoformat(stamp) if isinstance(stamp, str) else None
    except ValueError:
        return None
    return moment.timestamp() if moment and 1970 < moment.year < 9999 else None


def stem_of(path: Path) -> str:
    """A transcript's name without its endings, as text that can be stored. It is never empty."""
    return printable(Path(path.name.removesuffix(".zst") or path.name).stem)


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind)


def _opened(path: Path, offset: int, buffer: int = _BUFFER_BYTES) -> BinaryIO:
    file = zstandard.open(path) if path.suffix == ".zst" else path.open("rb", buffering=0)
    file.seek(offset)
    return BufferedReader(file, buffer)

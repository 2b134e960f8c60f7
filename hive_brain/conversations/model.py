"""What is kept of a conversation."""

from hashlib import blake2b
from typing import Literal, NamedTuple

from msgspec import Struct

from hive_brain.notes.model import Note

# In a hit or a source, a conversation's path is this and its id. Its lines are its turns.
PATH_PREFIX = "history:"

TurnKind = Literal["prompt", "reply", "plan", "todos", "command", "edit"]


class Turn(Struct, gc=False):
    """One thing that the person or the agent said or did. Its texts are masked."""

    # Counted from 1, and never changed. A turn that is taken out leaves a gap.
    number: int
    kind: TurnKind
    at: float
    # Of `todos`, a markdown task list. Of an `edit`, the file: within the project if it lies there.
    text: str
    # How a command ended, if that was seen, and the lines of its output that tell of an error.
    is_ok: bool | None = None
    errors: str = ""


class TrackedTurn(Turn, gc=False):
    """A turn, with what ties it to its record in a transcript."""

    # A hash of the record's place, which stays when the record is updated.
    key: int | None = None
    # A hash of that and of the text as it was read. A copy in a fork has the same.
    fingerprint: int | None = None
    # The tool call whose result belongs to it.
    call: str = ""


class Conversation(Struct):
    """A conversation with an agent, or one of the files in which an agent keeps its own notes."""

    # The agent's own id for it.
    id: str
    agent: str
    # As `projects.names` has it. Outside a repository, the folder.
    project: str
    # The checkout, which may be gone, and the branch on which it ended.
    folder: str
    branch: str
    title: str
    started: float
    ended: float
    is_memory_file: bool = False

    @property
    def path(self) -> str:
        return PATH_PREFIX + self.id


class Visit(NamedTuple):
    """A folder in which a conversation worked or edited a file."""

    folder: str
    # The one around it. Outside a repository this is the folder itself, and has no project.
    checkout: str
    project: str


class Sighting(Struct):
    """What the import knows of a conversation between two reads, also of one that is not kept."""

    id: str
    agent: str = ""
    fate: Literal["kept", "left out", "forgotten"] = "kept"
    project: str = ""
    folder: str = ""
    ended: float = 0
    # The one that the agent gave it.
    title: str = ""
    # Or a credential. If so the agent's title is not used, since it may hold a piece of that.
    has_private_part: bool = False
    # An exclusion of any of these takes it too.
    visits: set[Visit] = set()
    # Whether it began as a copy of another. If so the agent's title is not used: it tells of that.
    is_fork: bool = False


class Checkout(Struct, frozen=True):
    """A folder in which agents worked, and its project."""

    folder: str
    project: str
    # Whether the project is known only by the name of a folder that is gone.
    is_guess: bool = False
    is_repository: bool = True


class Grant(Struct, frozen=True):
    """The conversations that one `history import` asked for."""

    since: float = 0
    # As typed. Empty: all.
    project: str = ""


class Consent(Struct, frozen=True):
    """What the person has agreed to on this machine."""

    # With none, nothing is read.
    grants: tuple[Grant, ...] = ()
    # Where the agents keep their transcripts, each as AGENT=FOLDER.
    homes: tuple[str, ...] = ()
    follow: bool = True
    # None until the person has said.
    journal: bool | None = None
    # Conversations that ended before this get no journal note. None while the journal is off.
    journal_start: float | None = None
    has_had_journal: bool = False


def short_hash(text: str) -> int:
    """A hash that fits one of SQLite's integers."""
    return int.from_bytes(
        blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True
    )


def source_path(note: Note) -> str:
    """The path under which a note is cited. An exchange has that of its conversation."""
    return PATH_PREFIX + note.conversation if note.conversation else note.path

"""What is kept of a conversation."""

from typing import Literal

from msgspec import Struct

# In a hit or a source, a conversation's path is this and its id. Its lines are its turns.
PATH_PREFIX = "history:"

TurnKind = Literal["prompt", "reply", "plan", "todos", "command", "edit"]


class Turn(Struct, gc=False):
    """One thing that the person or the agent said or did. Its texts are masked."""

    # Counted from 1, and never changed.
    number: int
    kind: TurnKind
    at: float
    # Of `todos`, a markdown task list. Of an `edit`, the file: within the project if it lies there.
    text: str
    # How a command ended, if that was seen, and the lines of its output that tell of an error.
    is_ok: bool | None = None
    errors: str = ""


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

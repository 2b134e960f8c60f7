"""Reads the arguments of tool calls, in which agents are much alike. A model wrote them."""

from collections.abc import Iterator
from hashlib import blake2b

from hive_brain.agents.transcripts.reader import Ended, Todos


def text_in(arguments: object, *names: str) -> str:
    """The first of these arguments that is given as text."""
    values = map(arguments.get, names) if isinstance(arguments, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def todos(tasks: object) -> Iterator[Todos]:
    """A task list, without the tasks that were given up."""
    if isinstance(tasks, list):
        yield Todos(
            tuple(
                (text, status in ("completed", "done"))
                for task in tasks
                if (text := text_in(task, "content", "step", "description", "title"))
                and (status := text_in(task, "status")) != "cancelled"
            )
        )


def stopped(call: str) -> Ended:
    """The end of a call that was refused or interrupted."""
    return Ended(call, False, is_stopped=True)


def digest(text: str) -> str:
    """A key for what has no id but its text."""
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()

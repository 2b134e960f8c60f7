"""Finds the runs of commands that succeeded in several conversations."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hive_brain.history.commands import Step
from hive_brain.history.steps import without_runners, words_of

CONVERSATIONS = 3
VALUE = "<value>"

_LEAST_STEPS, _MOST_STEPS = 2, 15
# As in `docker compose up`: further words are arguments.
_NAMING_WORDS = 3
_PLAIN = re.compile(r"[A-Za-z][A-Za-z:_-]*|\|")
_INTERPRETER = re.compile(r"(?:.*/)?(?:python[\d.]*|node|(?:ba|z)?sh|ruby|tsx|source)")
# They belong in a procedure, but do not make one.
_ROUTINE = re.compile(
    r"(?:\w+=\S*$|cd|export|source|\.|mkdir|rm|touch|git (?:add|commit|push|pull))(?: |$)"
)

_Run = list[str]


class Procedure(NamedTuple):
    # What its steps are, whatever their arguments.
    shapes: tuple[str, ...]
    # With a placeholder wherever the conversations differ.
    commands: list[str]
    conversations: int


def find_procedures(
    conversations: Iterable[list[list[Step]]], settled: Iterable[Collection[str]]
) -> Iterator[Procedure]:
    """The repeated procedures, best supported first. None is like an earlier or settled one."""
    runs = [list(_successes(turns)) for turns in conversations]
    seen = Counter(shape for own in runs for shape in {_shape(c) for run in own for c in run})
    found: dict[tuple[str, ...], dict[int, _Run]] = defaultdict(dict)
    for conversation, own in enumerate(runs):
        for run in own:
            recurring = (command for command in run if seen[_shape(command)] >= CONVERSATIONS)
            for shapes, stretch in _stretches(list(_without_repeats(recurring))):
                found[shapes][conversation] = stretch
    repeated = {shapes for shapes, uses in found.items() if len(uses) >= CONVERSATIONS}
    # A part that never occurs without the whole is no procedure of its own.
    repeated -= {
        part
        for whole in repeated
        for part in (whole[1:], whole[:-1])
        if len(found[part]) == len(found[whole])
    }
    taken = list(map(set, settled))
    for shapes in sorted(repeated, key=lambda s: (-len(found[s]) * (len(s) - 1), -len(s), s)):
        work = {_shape(command) for command in work_in(next(iter(found[shapes].values())))}
        if len(work) >= _LEAST_STEPS and all(len(work & other) * 2 <= len(work) for other in taken):
            taken.append(set(shapes))
            uses = found[shapes].values()
            yield Procedure(shapes, list(map(_common, zip(*uses, strict=True))), len(uses))


def work_in(commands: Iterable[str]) -> list[str]:
    """The commands that do the work, without routine ones such as `cd` and `git add`."""
    return [command for command in commands if not _ROUTINE.match(command)]


def naming_words(command: str) -> list[str]:
    """The program, and the subcommands or the script that say what it does."""
    program, *arguments = without_runners(command)
    names = [program]
    for word in arguments:
        is_script = len(names) == 1 and _INTERPRETER.fullmatch(program) and word[0] != "-"
        if len(names) < _NAMING_WORDS and (is_script or _PLAIN.fullmatch(word)):
            names.append(word)
    return names


def _successes(turns: list[list[Step]]) -> Iterator[_Run]:
    """The runs of commands that succeeded.

    A failure that was never put right ends a run, and a turn that ends in one is left out.
    """
    run: _Run = []
    for turn in turns:
        last_try = {_shape(step.command): step.is_ok for step in turn}
        for command, is_ok in turn:
            if not (turn[-1].is_ok and last_try[_shape(command)]):
                yield run
                run = []
            elif is_ok:
                run.append(command)
    yield run


def _without_repeats(commands: Iterable[str]) -> Iterator[str]:
    """Drop repeated commands. Each call of an agent may start a new shell, and set it up anew."""
    last: dict[str, str] = {}
    for command in commands:
        program = command.partition(" ")[0]
        kind = program if program in ("cd", "source", ".", "export") else ""
        if last.get(kind) != command:
            yield command
        last[kind] = command


def _stretches(commands: _Run) -> Iterator[tuple[tuple[str, ...], _Run]]:
    shapes = tuple(map(_shape, commands))
    for start in range(len(shapes)):
        for end in range(start + _LEAST_STEPS, min(start + _MOST_STEPS, len(shapes)) + 1):
            if commands[end - 1] in commands[start : end - 1]:
                break  # The agent has gone round again.
            yield shapes[start:end], commands[start:end]


@lru_cache(maxsize=50_000)
def _shape(command: str) -> str:
    """A command with placeholders for its arguments, so that variants compare equal."""
    words, names = words_of(command), naming_words(command)
    lead = len(words) - len(without_runners(command))
    return " ".join(
        word.partition("=")[0] if place < lead or word in names or word[0] in "-|>" else VALUE
        for place, word in enumerate(words)
    )


def _common(commands: tuple[str, ...]) -> str:
    """One command for several of one shape, with a placeholder wherever they differ."""

    def word(choices: tuple[str, ...]) -> str:
        name = re.match(r"[\w-]+=", choices[0])
        is_named = name and all(choice.startswith(name[0]) for choice in choices)
        varying = f"{name[0]}{VALUE}" if name and is_named else VALUE
        return choices[0] if len(set(choices)) == 1 else varying

    return " ".join(map(word, zip(*map(words_of, commands), strict=False)))

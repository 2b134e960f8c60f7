"""Folds what one read of a transcript tells of a conversation into its turns."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from math import inf

from hive_brain.agents.transcripts.injected import only_searches_our_memory
from hive_brain.agents.transcripts.reader import (
    Edited,
    Ended,
    Origin,
    Planned,
    Ran,
    Replied,
    Said,
    Talk,
    Titled,
    Todos,
)
from hive_brain.conversations.model import Sighting, TrackedTurn, TurnKind, short_hash
from hive_brain.conversations.store import HistoryStore
from hive_brain.core.secrets import MASK, has_private_part
from hive_brain.history.keeping import Keeper
from hive_brain.history.summary import LONGEST_TITLE
from hive_brain.notes.sentences import as_title

# Where git names the repository that it works with.
_REMOTE = re.compile(r"^(?:To (\S+[:/]\S+)|origin\t(\S+[:/]\S+) \(fetch\))$", re.MULTILINE)
_ASKS_GIT_HERE = re.compile(
    r"(?!.*\bcd ).*\bgit (?:push(?: -\S+)*(?: origin\b|\s*$| 2>| &&)|remote -v)", re.S
)


class Reading:
    """A conversation's stored turns, and what a read adds to them or changes."""

    def __init__(self, history: HistoryStore, keeper: Keeper, sighting: Sighting) -> None:
        self.sighting = sighting
        # The first folder and remote that were named, and the branches with the latest last.
        self.cwd = self.remote = ""
        self.branches: list[str] = []
        self._cwds: set[str] = set()
        # By key. A new turn has the number 0.
        self.turns = {turn.key: turn for turn in history.tracked_turns(sighting.id)}
        self.changed: dict[int | None, TrackedTurn] = {}
        self.dropped: list[int] = []
        self._calls = {turn.call: turn for turn in self.turns.values() if turn.call}
        self._history = history
        self._keeper = keeper

    def add(self, events: Sequence[Talk], origin: Origin, at: float) -> None:
        """Take in one record."""
        self.cwd, self.remote = self.cwd or origin.cwd, self.remote or origin.remote
        self._cwds.add(origin.cwd)
        if (branch := self._keeper.branch(origin.branch)) and branch not in self.branches[-1:]:
            self.branches.append(branch)
        for event, turn in with_turns(events, self.sighting.agent, origin, at):
            if turn:
                self._put(turn)
            elif isinstance(event, Ended):
                self._end(event)
            elif isinstance(event, Titled):
                title = self._keeper.safe(event.text)
                self.sighting.title = as_title(title, LONGEST_TITLE)

    def folders(self) -> set[str]:
        """Where it worked, or edited a file. To be asked before the new turns are numbered."""
        edits = (turn for turn in self.changed.values() if turn.kind == "edit")
        return self._cwds | {os.path.dirname(turn.text) for turn in edits}

    def leave_out_copies(self, modified: float, known_before: Collection[str]) -> dict[str, bool]:
        """Drop the new turns that other conversations have, unless theirs are the copies.

        Gives the conversations that will lose turns, and whether each is a fork. `modified` is when
        the file was written, and `known_before` are the conversations from before this import.
        """
        new = {turn.fingerprint: turn for turn in self.changed.values() if not turn.number}
        shared: dict[str, set[int | None]] = defaultdict(set)
        for fingerprint, owner in self._history.owners(new).items():
            shared[owner].add(fingerprint)
        ours, losers = list(self.turns.values()), {}
        for owner, copies in shared.items():
            theirs = self._history.tracked_turns(owner)
            # One that only begins with another's plan is a conversation of its own.
            is_fork = any(new[fingerprint].kind != "plan" for fingerprint in copies)
            # A file that has nothing of its own and turned up later is a fork not yet used.
            unparted = modified if owner in known_before else -inf
            if theirs and _age(ours, copies, unparted) < _age(theirs, copies, -inf):
                losers[owner] = is_fork
            else:
                self.sighting.is_fork |= is_fork
                for fingerprint in copies:
                    self._drop(new[fingerprint])
        return losers

    def number_new_turns(self, checkout: str) -> None:
        """Give the new turns their places, and name edited files from the checkout on."""
        number = max((turn.number for turn in self.turns.values()), default=0)
        for turn in self.changed.values():
            if not turn.number:
                turn.number = number = number + 1
            if turn.kind == "edit" and checkout:
                turn.text = turn.text.removeprefix(f"{checkout}/")

    def _put(self, turn: TrackedTurn) -> None:
        if old := self.turns.get(turn.key):
            if old.fingerprint == turn.fingerprint:
                return
            turn.number, turn.is_ok, turn.errors = old.number, old.is_ok, old.errors
        self.sighting.has_private_part |= has_private_part(turn.text)
        turn.text = self._keeper.text(turn.kind, turn.text)
        self.sighting.has_private_part |= turn.kind == "prompt" and MASK in turn.text
        if turn.text:
            self.turns[turn.key] = self.changed[turn.key] = self._calls[turn.call] = turn
        elif old:
            self._drop(old)

    def _end(self, result: Ended) -> None:
        if not result.id or not (turn := self._calls.get(result.id)):
            return
        if turn.kind == "edit":
            if result.is_ok is False:  # One call can edit several files.
                for edit in [each for each in self.turns.values() if each.call == result.id]:
                    self._drop(edit)
            return
        if result.is_stopped:  # It did not fail, and has no outcome.
            return
        outcome = self._keeper.outcome(turn.text, result)
        if outcome != (turn.is_ok, turn.errors):
            turn.is_ok, turn.errors = outcome
            self.changed[turn.key] = turn
        if not self.remote and _ASKS_GIT_HERE.match(turn.text):
            found = _REMOTE.search(result.output)
            self.remote = found[1] or found[2] if found else ""

    def _drop(self, turn: TrackedTurn) -> None:
        del self.turns[turn.key]
        self.changed.pop(turn.key, None)
        self._calls.pop(turn.call, None)
        if turn.number:
            self.dropped.append(turn.number)


def with_turns(
    events: Iterable[Talk], agent: str, origin: Origin, at: float = 0
) -> Iterator[tuple[Talk, TrackedTurn | None]]:
    """A record's events, each with the turn that it makes, if any. Its text is not yet masked."""
    places: dict[TurnKind, int] = defaultdict(int)
    for event in events:
        is_search = isinstance(event, Ran) and only_searches_our_memory(event.command)
        if is_search or isinstance(event, Ended | Titled):
            yield event, None
            continue
        kind, text, call = _content(event, origin.cwd)
        places[kind] += 1
        place = f"{call} {text}" if kind == "edit" else call or places[kind]
        key = short_hash(f"{agent} {origin.key} {kind} {place}")
        fingerprint = short_hash(f"{key} {text}")
        yield event, TrackedTurn(0, kind, at, text, None, "", key, fingerprint, call)


def _content(
    event: Said | Replied | Planned | Todos | Ran | Edited, cwd: str
) -> tuple[TurnKind, str, str]:
    """The kind and text of an event's turn, and the id of its tool call."""
    match event:
        case Said():
            return "prompt", event.text, ""
        case Replied():
            return "reply", event.text, ""
        case Planned():
            return "plan", event.text, ""
        case Todos():
            tasks = (f"- [{' x'[done]}] {' '.join(task.split())}" for task, done in event.tasks)
            return "todos", "\n".join(tasks), ""
        case Ran():
            return "command", event.command, event.id
        case Edited():
            return "edit", os.path.normpath(os.path.join(cwd, event.path)), event.id


def _age(
    turns: Iterable[TrackedTurn], shared: Collection[int | None], unparted: float
) -> tuple[float, float]:
    """When a conversation had the shared turns, and when it went on. The original's is less."""
    times = [(turn.at, turn.fingerprint in shared) for turn in turns]
    last = max(at for at, is_shared in times if is_shared)
    return last, min(
        (at for at, is_shared in times if not is_shared and at >= last), default=unparted
    )

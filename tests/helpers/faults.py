"""A vault in use, and what must hold for it after any fault."""

import itertools
import os
import random
import re
import tempfile
from functools import partial

import pytest

from helpers.vault import eventually, memory
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import ANSWER, CONFLICTS, EVOLVE, PROPOSE, RECALL, RESOLVE, STATUS
from hive_brain.recall.candidates import NOTES_PER_ENGINE
from hive_brain.recall.requests import MAX_LIMIT
from hive_brain.service.operations import run_on

_LETTERS = random.Random(0)
WORDS = sorted({"".join(_LETTERS.choices("bdfgklmnprtvaou", k=8)) for _ in range(20_000)})
COMMON = WORDS[::333]
FILTERS = [
    {},
    {"scope": "full-vault"},
    {"scope": "agent-memory"},
    {"tag": ["red"]},
    {"folder": ["Area 1/1"]},
    {"type": ["decision"]},
]


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")


def prose(rng):
    sentences = (
        " ".join(rng.choice(rng.choice([WORDS, COMMON])) for _ in range(rng.randint(4, 12)))
        for _ in range(rng.randint(1, 4))
    )
    return ". ".join(sentences) + "."


def any_note(rng):
    """Plain or typed, and saved as one editor or another does."""
    text = "\n\n".join(prose(rng) for _ in range(rng.randint(1, 3))) + rng.choice(["", " #red"])
    if rng.random() < 0.2:
        text = memory(text, rng.choice(["fact", "decision"]))
    return rng.choice(["", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n"]))


def observe(ask, queries):
    """All that the indexes tell a user, for as many matches as are ranked in full.

    Of more, the engine proposes some, and a near tie for the last place can go either way.
    """
    status = ask(STATUS, {})
    seen = {name: status[name] for name in ("notes", "memories", "passages", "semantic")}
    # Only a daemon looks at its duties.
    seen["problems"] = [p for p in status["problems"] if not p["reason"].startswith("workflow")]
    seen["conflicts"] = sorted(sorted(conflict["memories"]) for conflict in ask(CONFLICTS, {}))
    for query in queries:
        for filters in FILTERS:
            hits = ask(RECALL, {"q": query, "limit": MAX_LIMIT, **filters})["hits"]
            shown = [(hit["path"], hit["excerpt"], hit["stale"]) for hit in hits]
            seen[f"{query} {filters}"] = shown if len(hits) < MAX_LIMIT else "many"
            if filters == {"scope": "full-vault"} and len(hits) < NOTES_PER_ENGINE:
                seen[query] = ask(ANSWER, {"q": query})["text"]
    return seen


def assert_same(seen, expected):
    for aspect in expected:
        assert seen.get(aspect) == expected[aspect], aspect


def elsewhere(vault, state):
    """The same vault with another state folder."""
    dirs = vault.dirs
    dirs.state = str(state)
    return dirs


def observe_afresh(vault, queries):
    with (
        tempfile.TemporaryDirectory() as state,
        vault.open(elsewhere(vault, state), with_vectors=True) as hive,
    ):
        ask = partial(run_on, hive)
        eventually(lambda: not ask(STATUS, {})["pending_embeddings"], 300)
        return observe(ask, queries)


class Team:
    """A person who edits notes and agents that write memories, and what each was promised."""

    def __init__(self, vault, rng, notes=60):
        self.vault, self.rng = vault, rng
        self.notes = {}
        # By path, the text that each acknowledged write holds.
        self.promised = {}
        self.superseded = set()
        self.queries = [" ".join(rng.sample(COMMON, count)) for count in (1, 2, 3)]
        self._names = iter(rng.sample(WORDS, len(WORDS)))
        self._numbers = itertools.count(1000)
        self.add(notes)

    def save(self, path, text):
        self.vault.write(path, text)
        self.notes[path] = text

    def add(self, count):
        for number in itertools.islice(self._numbers, count):
            self.save(f"Area {number % 5}/{number % 7}/Note {number}.md", any_note(self.rng))

    def edit(self, count):
        """Rewrites, moves and deletes notes, and adds as many as it deletes."""
        for path in self.rng.sample(sorted(p for p in self.notes if p.startswith("Area")), count):
            change = self.rng.choice(["rewrite", "move", "delete"])
            if change == "rewrite":
                self.save(path, any_note(self.rng))
            elif change == "move":
                moved = f"{os.path.dirname(path)}/Moved {next(self._numbers)}.md"
                (self.vault.path / path).rename(self.vault.path / moved)
                self.notes[moved] = self.notes.pop(path)
            else:
                (self.vault.path / path).unlink()
                del self.notes[path]
                self.add(1)

    def work(self):
        """One of each kind of write. Raises HiveError at the first that is not acknowledged."""
        name, call = next(self._names), self.vault.call
        said = [f"The {name} service listens on port {next(self._numbers)}." for _ in range(3)]
        first = self._promise(self.vault.remember(said[0], project=name), said[0])
        second = self._promise(call(EVOLVE, memory_id=first["id"], content=said[1]), said[1])
        self.superseded.add(first["path"])
        third = self._promise(self.vault.remember(said[2], project=name), said[2])
        (conflict,) = third["conflicts"]
        self._promise(call(RESOLVE, conflict=conflict, winner=third["id"]), conflict)
        self.superseded.add(second["path"])
        rule = f"Never import {name} in {next(self._names)}."
        self._promise(call(PROPOSE, text=rule, scope=f"repo:example.com/{name}"), rule)

    def is_refused(self, cause):
        """Whether work fails, which it may do only with one line that names the cause."""
        try:
            self.work()
        except HiveError as error:
            assert cause in str(error)
            assert "\n" not in str(error) and "daemon.log" not in str(error)
            return True
        return False

    def check(self):
        """Nothing is lost, nothing is left lying about, and recall is that of a fresh index."""
        vault = self.vault
        assert {path: vault.read(path) for path in self.notes} == self.notes
        assert [path for path, text in self.promised.items() if text not in vault.read(path)] == []
        assert all("status: superseded" in vault.read(path) for path in self.superseded)
        rare = sorted(set(re.findall("[a-z]{8}", " ".join(self.notes.values()))) - set(COMMON))
        known = [" ".join(self.rng.sample(rare, count)) for count in (1, 4)]
        queries = [*known, *self.queries[1:], "which port does it listen on"]
        expected = observe_afresh(vault, queries)
        assert all(expected[f"{query} {{}}"] for query in known)
        if vault.status()["running"]:
            vault.settled()
        seen = observe(lambda route, fields: vault.call(route, **fields), queries)
        assert_same(seen, expected)
        assert list(vault.path.rglob(".hive-*")) == []

    def _promise(self, reply, text):
        self.promised[reply["path"]] = text
        return reply

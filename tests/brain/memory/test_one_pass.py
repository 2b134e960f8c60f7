"""A write goes one way: check, decide, write, index once, reply."""

import cProfile

import pytest

from hive_brain.index.indexer import Indexer
from hive_brain.memory.remember import remember
from hive_brain.memory.requests import RememberRequest
from hive_brain.notes.model import Parsed
from hive_brain.notes.parse import parse_note
from hive_brain.vault.files import digest_of

POOL = "The billing pool holds 5 connections."


def request(content, key=None):
    return RememberRequest(type="fact", project="", content=content, key=key)


def remember_counting(hive, asked, *functions):
    """The reply, then how often each of the functions was called."""
    profile = cProfile.Profile()
    reply = profile.runcall(remember, hive, asked)
    counts = {entry.code: entry.callcount for entry in profile.getstats()}
    return reply, *(counts.get(function.__code__, 0) for function in functions)


@pytest.mark.parametrize(
    ("asked", "outcome", "conflicts", "supersedes"),
    [
        (request("The billing pool holds 9 connections."), "created", 1, 0),
        (request(POOL), "duplicate", 0, 0),
        (request("The billing pool holds 9 connections.", "pool"), "created", 0, 1),
    ],
)
def test_remember_updates_the_index_once(vault, asked, outcome, conflicts, supersedes):
    with vault.open() as hive:
        remember(hive, request(POOL, "pool"))
        reply, updates = remember_counting(hive, asked, Indexer.update)
        assert updates == 1
        assert reply.path in hive.catalog.memory_paths() and not hive.catalog.needs_review()
    assert reply.outcome == outcome
    assert (len(reply.conflicts), len(reply.supersedes)) == (conflicts, supersedes)


def test_a_new_memory_is_parsed_once(vault):
    with vault.open() as hive:
        reply, parses = remember_counting(hive, request(POOL), parse_note)
        (stored,) = hive.catalog.notes(hive.catalog.memories())
    assert parses == 1
    assert stored.note == parse_note(reply.path, vault.read(reply.path).encode())


def test_a_note_that_was_edited_since_it_was_parsed_is_parsed_again(vault):
    with vault.open() as hive:
        vault.write("a.md", "# Edited")
        hive.indexer.update(["a.md"], [Parsed(parse_note("a.md", b"# Ours"), digest_of(b"# Ours"))])
        (stored,) = hive.catalog.sample(1)
    assert stored.note == parse_note("a.md", b"# Edited")

"""A write goes one way: check, decide, write, index once, reply."""

import cProfile

import pytest

from hive_brain.index.indexer import Indexer
from hive_brain.memory.remember import remember
from hive_brain.memory.requests import RememberRequest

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

"""The Python API."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hive_brain.client import call
from hive_brain.core import routes
from hive_brain.location.find import find_vault
from hive_brain.memory.export import write_pages
from hive_brain.memory.requests import Conflict, Forgotten, Memory, Remembered, Resolution, Why
from hive_brain.notes.memory_body import Evidence

T = TypeVar("T")


class WrittenMemory(Memory):
    """A memory, and what writing it came to."""

    outcome: str
    # The kinds of credential that were masked.
    masked: list[str]


class HiveMemory:
    """A vault's shared memory. Each call uses the daemon if one runs, and the vault if not.

    Refusals and bad input raise `HiveError`.
    """

    def __init__(self, vault: str | os.PathLike[str] | None = None) -> None:
        self._dirs = find_vault(vault)

    def write(
        self,
        claim: str,
        evidence: Sequence[Evidence] = (),
        confidence: float | None = None,
        agent_id: str | None = None,
        dependencies: Sequence[str] | None = None,
        *,
        type: str = "fact",
        **more: object,
    ) -> WrittenMemory:
        """`more` takes the other fields of `remember`: title, key, tag, project, source …"""
        fields = _draft(claim, evidence, confidence, agent_id, dependencies)
        return self._written(routes.REMEMBER, fields | {"type": type, "cwd": os.getcwd()} | more)

    def evolve(
        self,
        memory_id: str,
        claim: str,
        evidence: Sequence[Evidence] = (),
        confidence: float | None = None,
        agent_id: str | None = None,
        dependencies: Sequence[str] | None = None,
        **more: object,
    ) -> WrittenMemory:
        """`more` takes reason, title, tag and source."""
        fields = _draft(claim, evidence, confidence, agent_id, dependencies)
        return self._written(routes.EVOLVE, fields | {"memory_id": memory_id} | more)

    def query(self, text: str, top_k: int = 5, **filters: object) -> list[Memory]:
        fields = {"q": text, "limit": top_k, "cwd": os.getcwd()} | filters
        return self._call(routes.MEMORIES, list[Memory], fields)

    def answer(self, question: str, budget: int = 500, **filters: object) -> str | None:
        """The answer pack from the whole vault, or None when it has nothing."""
        fields = {"q": question, "budget": budget, "cwd": os.getcwd()} | filters
        reply = call(self._dirs, routes.ANSWER, fields)
        return str(reply["text"]) if reply["found"] else None

    def why(self, memory_id: str) -> Why:
        return self._call(routes.WHY, Why, {"id": memory_id})

    def forget(self, memory_id: str, *, purge: bool = False) -> Forgotten:
        return self._call(routes.FORGET, Forgotten, {"id": memory_id, "purge": purge})

    def get_conflicts(self) -> list[Conflict]:
        return self._call(routes.CONFLICTS, list[Conflict], {})

    def resolve_conflict(
        self,
        conflict_id: str,
        winner_id: str | None,
        reason: str | None = None,
        resolved_by: str | None = None,
    ) -> Resolution:
        """A `winner_id` of None keeps both: it was a false alarm."""
        verdict = {"conflict": conflict_id, "winner": winner_id, "keep_both": winner_id is None}
        fields = verdict | {"reason": reason, "resolved_by": resolved_by}
        return self._call(routes.RESOLVE, Resolution, fields)

    def consolidate(self, *, apply: bool = False) -> Any:
        return call(self._dirs, routes.CONSOLIDATE, {"apply": apply})

    def export_wiki(self, folder: str | os.PathLike[str]) -> None:
        write_pages(self._dirs, Path(folder), call(self._dirs, routes.WIKI, {})["pages"])

    def undo(self, count: int = 1, *, skip: bool = False) -> Any:
        return call(self._dirs, routes.UNDO, {"count": count, "skip": skip})

    def diff(self, count: int = 1) -> Any:
        return call(self._dirs, routes.DIFF, {"count": count})

    def _written(self, route: routes.Route, fields: dict[str, Any]) -> WrittenMemory:
        reply = self._call(route, Remembered, fields)
        memory = call(self._dirs, routes.WHY, {"id": reply.path})
        return msgspec.convert(
            memory | {"outcome": reply.outcome, "masked": reply.masked}, WrittenMemory
        )

    def _call(self, route: routes.Route, kind: type[T], fields: dict[str, Any]) -> T:
        return msgspec.convert(call(self._dirs, route, fields), kind)


def _draft(
    claim: str,
    evidence: Sequence[Evidence],
    confidence: float | None,
    agent_id: str | None,
    dependencies: Sequence[str] | None,
) -> dict[str, Any]:
    return {
        "content": claim,
        "evidence": msgspec.to_builtins(evidence or ()),
        "confidence": confidence,
        "agent": agent_id,
        "depends_on": dependencies,
    }

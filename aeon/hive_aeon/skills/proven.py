"""Workflows that runs have shown to work."""

from collections.abc import Iterable
from typing import NamedTuple

from hive_aeon.fusion.parts.part import Part
from hive_aeon.runs.runner import past_runs
from hive_brain.hive import Hive


class Proven(NamedTuple):
    name: str
    path: str
    summary: str
    invoke: str
    # The kinds of step in its last successful run.
    steps: list[str]


def proven_workflows(hive: Hive, workflows: Iterable[Part], *, runs: int) -> list[Proven]:
    """Those with this many successful runs. One that fuses skills is not itself a procedure."""
    proven = []
    for part in workflows:
        successes = [run for run in past_runs(hive, part.name) if run.outcome == "succeeded"]
        if len(successes) >= runs and part.path:
            steps = [step.kind for step in successes[0].steps]
            if "fuse_skill" not in steps:
                proven.append(Proven(part.name, part.path, part.summary, part.invoke, steps))
    return proven

"""What a lesson is. These are the API's schemas too."""

import math
from typing import Literal

import msgspec
from msgspec import Struct

Verdict = Literal["approved", "locked", "rejected"]
LessonStatus = Literal["pending", "blocked", "approved", "locked", "rejected"]
IN_FORCE = ("approved", "locked")

MAX_RULE_CHARACTERS = 1000
MAX_PATTERN_CHARACTERS = 1000
_Z = 1.96  # For a 95% interval.


class Rule(Struct, frozen=True, kw_only=True):
    """All that a signature covers of a lesson, and so all that an agent may be told of it."""

    id: str
    text: str
    scope: str
    # Globs, as in `.gitignore`. With none, the rule is for every file.
    files: tuple[str, ...] = ()
    pattern: str | None = None
    fix: str | None = None
    said_by: str | None = None
    words: str | None = None
    # Locked rules that it only seems to contradict.
    despite: tuple[str, ...] = ()


class Decision(Struct, frozen=True, forbid_unknown_fields=True):
    rule: Rule
    verdict: Verdict
    # Milliseconds since 1970. A later decision on a lesson replaces an earlier one.
    serial: int
    signature: str = ""

    def message(self) -> bytes:
        """What is signed. This is a stored format: changing it voids every approval."""
        rule = self.rule
        return msgspec.json.encode(
            [
                *("hive-brain lesson 1", self.verdict, self.serial, rule.id, rule.text, rule.scope),
                *(rule.files, rule.pattern, rule.fix, rule.said_by, rule.words, rule.despite),
            ]
        )


class Lesson(Rule, frozen=True, kw_only=True):
    path: str
    status: LessonStatus
    # Where the correction was made.
    file: str | None = None
    agent: str | None = None
    source: str | None = None
    created: str | None = None
    approvers: tuple[str, ...] = ()
    decided_by: str | None = None
    # The `serial` of the last decision on it.
    decided: int = 0
    blocked_by: tuple[str, ...] = ()
    # Times it was said, the first included; and corrections to the contrary.
    confirmations: int = 1
    contradictions: int = 0
    # The mean of its Beta distribution, and the Wilson lower bound by which lessons are ranked.
    score: float = 0
    rank: float = 0
    # Why its note does not stand as it claims to.
    problem: str | None = None

    def as_rule(self) -> Rule:
        return Rule(**{name: getattr(self, name) for name in Rule.__struct_fields__})


def beta_mean(confirmations: int, contradictions: int) -> float:
    """The likeliest share of confirmations, drawn towards a half while there are few."""
    return (confirmations + 1) / (confirmations + contradictions + 2)


def wilson_lower_bound(confirmations: int, contradictions: int) -> float:
    """The share of confirmations that these counts all but guarantee."""
    count = confirmations + contradictions
    spread = _Z * math.sqrt(confirmations * contradictions / count + _Z**2 / 4)
    return (confirmations + _Z**2 / 2 - spread) / (count + _Z**2)

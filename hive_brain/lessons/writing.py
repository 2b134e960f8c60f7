"""Writes a lesson as a note: its body is the rule, and its properties say the rest."""

from hive_brain.lessons.model import Decision, Rule
from hive_brain.notes.edit_properties import Value, render_properties
from hive_brain.notes.model import LESSON_TYPE


def verdict_properties(decision: Decision) -> dict[str, Value]:
    """What a decision changes in the lesson's note, alike on every machine that makes it."""
    return {
        "id": decision.rule.id,
        "status": decision.verdict,
        "scope": decision.rule.scope,
        "despite": list(decision.rule.despite),
        "approvers": None,
        "blocked_by": None,
    }


def signature_properties(decision: Decision, signer: str) -> dict[str, Value]:
    """The properties that record who signed a decision, and the signature."""
    return {"decided_by": signer, "signature": f"{decision.serial} {decision.signature}"}


def render_lesson(rule: Rule, more: dict[str, Value]) -> str:
    """The text of a lesson's note. It is pending, unless `more` gives another status."""
    properties: dict[str, Value] = {
        "type": LESSON_TYPE,
        "id": rule.id,
        "status": "pending",
        "scope": rule.scope,
        "files": list(rule.files),
        "pattern": rule.pattern,
        "fix": rule.fix,
        "said_by": rule.said_by,
        "words": rule.words,
    }
    return f"{render_properties(properties | more)}{rule.text}\n"

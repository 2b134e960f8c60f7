"""Prints lessons."""

from typing import Any

from hive_brain.core.text import counted, hanging_indent, without_bidi_marks
from hive_cli.terminal.output import BOLD, DIM, WARNING, styled

LABELS = {
    "scope": "Scope",
    "files": "Files",
    "pattern": "Pattern",
    "fix": "Fix",
    "said_by": "Said by",
    "words": "Their words",
    "file": "About",
    "agent": "Said to",
    "source": "From",
    "created": "On",
    "decided_by": "Signed by",
    "despite": "Despite",
    "blocked_by": "Blocked by",
    "path": "Note",
}


def print_summary(lesson: Any) -> None:
    """Prints a lesson as an entry in a list."""
    facts = [lesson["id"], lesson["status"], lesson["scope"], f"said {lesson['confirmations']}x"]
    if lesson["status"] == "pending" and lesson["approvers"]:
        facts.append(f"waits for {' or '.join(lesson['approvers'])}")
    if lesson["blocked_by"]:
        facts.append(f"contradicts {', '.join(lesson['blocked_by'])}")
    print(styled(hanging_indent(lesson["text"], "    "), BOLD))
    print(styled(f"  {'  '.join(facts)}", DIM))
    if lesson["problem"]:
        print(styled(f"  {lesson['problem']}", WARNING))


def print_lesson(lesson: Any) -> None:
    """Prints all that a signature would cover, and where the lesson came from."""
    print(styled(without_bidi_marks(lesson["text"]), BOLD))
    _row("Status", f"{lesson['status']} ({lesson['id']})")
    for name, label in LABELS.items():
        if value := lesson[name]:
            _row(label, ", ".join(value) if isinstance(value, list | tuple) else value)
    confirmations = counted(lesson["confirmations"], "confirmation")
    _row(
        "Score",
        f"{lesson['score']:.2f}, from {confirmations} and {lesson['contradictions']} against",
    )
    if lesson["problem"]:
        print(styled(f"  {lesson['problem']}", WARNING))


def print_why(lesson: Any) -> None:
    """Prints a lesson in full, with the lessons and edits that it has blocked."""
    print_lesson(lesson)
    for other in lesson["blocked_lessons"]:
        _row("Has blocked", f"the lesson {other['id']}, by {other['said_by']}: {other['text']}")
    for edit in lesson["blocked_edits"]:
        _row("Has blocked", f"{edit['path']}, by {edit['by']} on {edit['date']}: {edit['found']}")


def _row(label: str, value: str) -> None:
    print(f"  {styled(f'{label:<12}', DIM)} {styled(without_bidi_marks(value))}")

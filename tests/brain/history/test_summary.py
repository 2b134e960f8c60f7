"""What is said of a conversation, in its own words."""

import pytest

from hive_brain.conversations.model import Turn
from hive_brain.history.summary import Change, summarize
from hive_brain.language.prompts import asks_where_work_stands

GOAL = "Can you find out why invoices are sent twice?"
CAUSE = "The root cause is that the retry job never takes the outbox lock."
REPORT = f"""Perfect! All tests pass. Here's a summary:

## Summary

{CAUSE} I went with an advisory lock, since the queue has none.

```python
def retry():
    lock()
```

**Changes made:**
1. **Locked** the outbox in `src/billing/jobs/retry.py` (line 12)
2. Added a test

## Next steps
- Backfill the March invoices

Want me to open a ticket for the refunds?"""


def summary_of(*steps):
    """A step is a turn's kind and text, and for a command how it ended and its errors."""
    return summarize([Turn(n, kind, n, *rest) for n, (kind, *rest) in enumerate(steps, 1)])


def test_a_finished_piece_of_work():
    summary = summary_of(
        ("prompt", "hi"),
        ("reply", "Hello!"),
        ("prompt", f"Okay, {GOAL}"),
        ("reply", "Let me look at the job."),
        *(("edit", path) for path in ("test_retry.py", "retry.py", "retry.py")),
        ("reply", REPORT),
    )
    assert summary.goal == GOAL
    assert summary.outcome == (
        f"{CAUSE} I went with an advisory lock, since the queue has none. "
        "Locked the outbox in `…/retry.py`; Added a test. All tests pass."
    )
    assert summary.decisions == ["I went with an advisory lock, since the queue has none."]
    assert summary.next_steps == [
        "Backfill the March invoices",
        "Want me to open a ticket for the refunds?",
    ]
    assert summary.files == ["retry.py", "test_retry.py"]


def test_a_change_of_subject_keeps_both_and_a_commit_hides_neither():
    summary = summary_of(
        ("prompt", GOAL),
        ("reply", f"{CAUSE} Shall I add the lock?"),
        ("prompt", "yes"),
        ("edit", "retry.py"),
        ("reply", "The job now takes the lock."),
        ("prompt", "Let's use Inter for the headings. We do the footer tomorrow."),
        ("edit", "site.css"),
        ("reply", "Headings are set in Inter. Want me to commit?"),
        ("prompt", "commit and push"),
        ("command", "git commit -am Fonts && git push", True),
        ("reply", "Pushed as 3f9a1c0."),
        ("prompt", "/exit"),
    )
    assert summary.goal == GOAL
    assert summary.causes == [CAUSE]
    assert summary.earlier_changes == [
        Change("Yes to: Shall I add the lock?", "The job now takes the lock.")
    ]
    assert summary.outcome == "Headings are set in Inter. Then: Pushed as 3f9a1c0."
    assert summary.decisions == ["Let's use Inter for the headings."]
    assert summary.next_steps == ["We do the footer tomorrow."]
    assert summary.files == ["site.css", "retry.py"]


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ([], "The last request got no answer."),
        ([("reply", "Now let me run the tests:")], "Stopped midway. Now let me run the tests"),
        ([("reply", "It lacks a lock."), ("edit", "retry.py")], "Stopped midway. It lacks a lock."),
    ],
)
def test_a_conversation_that_broke_off_says_so(ending, outcome):
    assert summary_of(("prompt", GOAL), *ending).outcome == outcome


def test_what_was_left_to_do_stays_until_later_work_is_finished():
    begun = [("prompt", GOAL), ("reply", REPORT), ("prompt", "go on"), ("edit", "backfill.py")]
    assert summary_of(*begun).next_steps == ["Backfill the March invoices"]
    assert summary_of(*begun, ("reply", "March is filled.")).next_steps == []


def test_only_the_open_tasks_of_the_last_list_are_left():
    lists = ("- [ ] Lock\n- [ ] Test", "- [x] Lock\n- [ ] Test")
    assert summary_of(("prompt", GOAL), *(("todos", it) for it in lists)).next_steps == ["Test"]


@pytest.mark.parametrize(
    ("commands", "is_told"),
    [
        ([("cd api && uv run pytest -q | tail", False), ("ruff check .", True)], True),
        ([("npm test", True), ("npm run lint", False), ("git status", True)], True),
        ([("go test ./...", False), ("go test ./...", True)], False),
        ([("go build ./...", False), ("make test", True)], False),
        ([("grep -r test src", False), ("git checkout test", False), ("ls tests", False)], False),
    ],
)
def test_a_last_check_that_failed_is_told_whatever_the_agent_claims(commands, is_told):
    ran = [("command", text, is_ok, "" if is_ok else "2 != 1") for text, is_ok in commands]
    outcome = summary_of(("prompt", GOAL), *ran, ("reply", "It works now.")).outcome
    assert outcome.endswith("It works now.")
    assert ("failed (2 != 1)" in outcome) == is_told


def test_a_plan_is_known_by_its_title_and_a_long_request_by_what_it_asks():
    plan = "Implement the following plan:\n\n# Lock the outbox\n\n## Context\nWe decided on it."
    assert summary_of(("prompt", plan)).goal == "Lock the outbox"
    background = " ".join(f"Customer {n} got two invoices." for n in range(30))
    goal = summary_of(("prompt", f"{background} {GOAL}")).goal
    assert goal.startswith("Customer 0") and goal.endswith(f"… {GOAL}")


@pytest.mark.parametrize("prompt", ["commit this", "/exit", "2", "Where did we leave off?"])
def test_routine_alone_is_no_work(prompt):
    assert summary_of(("prompt", prompt), ("reply", "We locked the outbox.")).is_empty
    assert summary_of().is_empty


@pytest.mark.parametrize(
    "question",
    [
        *("where did we leave off?", "Where'd we leave off", "Hi! So, where were we?"),
        *("what was I working on last time?", "What's left to do?", "catch me up please"),
        *("Remind me where we left off yesterday.", "let's pick up where we left off"),
        *("what did we do last session", "where do things stand on this branch?"),
        *("Where did we stop? What's next?", "summarize the last conversation"),
    ],
)
def test_ways_to_ask_where_work_stands(question):
    assert asks_where_work_stands(question)


@pytest.mark.parametrize(
    "question",
    [
        *("where did we leave off with the billing migration?", "where did we leave the keys?"),
        *("what did we do about retries?", "what were we working on in March?", "where", "?"),
        *("what is next for the API?", "how does the handoff work?", "Where were we? Fix login."),
    ],
)
def test_a_question_with_a_subject_is_not_one(question):
    assert not asks_where_work_stands(question)

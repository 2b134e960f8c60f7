"""What is said of a conversation, in its own words."""

import pytest

from hive_brain.conversations.model import Turn
from hive_brain.history.summary import Change, summarize, title_of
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


def turns_of(*steps):
    """A step is a turn's kind and text, and for a command how it ended and its errors."""
    return [Turn(n, kind, n, *rest) for n, (kind, *rest) in enumerate(steps, 1)]


def summary_of(*steps):
    return summarize(turns_of(*steps))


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


EDIT, PUSH = ("edit", "retry.py"), ("command", "git push -u origin lock 2>&1", True)
COMMIT = ("command", "git add . && git commit -m \"$(cat <<'EOF'\nLock\n\nWhy\nEOF\n)\"", True)
REJECTED = ("command", "git push", False, "rejected")
UNCOMMITTED = "edited files (no commit seen)"


@pytest.mark.parametrize(
    ("steps", "git"),
    [
        ([("edit", "/home/ada/.claude/plans/lock.md")], ""),
        ([EDIT, COMMIT], 'committed "Lock" (no push seen)'),
        (
            [EDIT, COMMIT, REJECTED, PUSH, EDIT],
            f'committed "Lock", then pushed, then {UNCOMMITTED}',
        ),
        ([PUSH, ("command", "gh pr create --fill", True)], "pushed, then opened a pull request"),
        ([REJECTED], "tried to push, which failed (rejected)"),
        ([EDIT, ("command", "git stash", True), ("command", "git stash pop", True)], UNCOMMITTED),
        ([EDIT, ("command", "git commit -m Refused", None)], UNCOMMITTED),
        ([EDIT, ("command", "echo 'a; git commit' && git push --dry-run", True)], UNCOMMITTED),
        ([EDIT, ("command", "cd /tmp/try && git commit -m Try", True)], UNCOMMITTED),
    ],
)
def test_the_commands_tell_where_the_work_stands_in_git(steps, git):
    assert summary_of(("prompt", GOAL), *steps).git == git


def test_a_vague_request_comes_with_what_it_refers_to():
    findings = "".join(f"Label {n} is not tied to its input field at all. " for n in range(9))
    begun = [("prompt", "Review the login form"), ("reply", f"{findings}\n\n2. A hint would help")]
    summary = summary_of(*begun, ("prompt", "let's do the hint"), EDIT, ("reply", "Done."))
    assert summary.earlier_changes[0].report.startswith("A hint would help")
    assert summary.outcome == "Done."
    assert summary_of(*begun, ("prompt", "2"), EDIT).later_requests == ["Chose: A hint would help"]


def test_what_is_added_while_the_agent_works_is_part_of_the_request():
    summary = summary_of(("prompt", GOAL), EDIT, ("prompt", "And log each retry"), ("reply", CAUSE))
    assert (summary.goal, summary.later_requests) == (f"{GOAL} / And then: And log each retry", [])


def test_a_bare_report_and_a_bare_title_get_what_was_said_on_the_way():
    steps = [("prompt", "fix tests"), ("reply", CAUSE), EDIT, ("reply", "Tests and lint pass.")]
    assert summary_of(*steps).outcome == f"{CAUSE} Tests and lint pass."
    assert title_of(turns_of(*steps)).startswith("fix tests – The root cause is that the retry")


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("It is locked. When you run it, you'll see:\n```\na\nb\n```", "It is locked."),
        (
            "The job logs each of its tries:\n```\na\nb\n```",
            "The job logs each of its tries: [code]",
        ),
        ("Done. When you run it, you'll see:\n```\na\nb\n```", "Done."),
        ("```\na\nb\n```", ""),
        ("| Job | Old | New |\n|--|--|--|\n| retry | 9 s | 2 s |", "retry (Old 9 s, New 2 s)."),
        ("Das Lock fehlt. Ich baue es ein:", "Stopped midway. Das Lock fehlt. Ich baue es ein"),
    ],
)
def test_code_tables_and_other_languages_leave_no_false_sentence(reply, outcome):
    assert summary_of(("prompt", GOAL), ("reply", reply)).outcome == outcome


def test_a_long_question_leaves_room_for_its_answer():
    asked = "Shall the job " + "wait and " * 40 + "retry? → Never"
    assert summary_of(("prompt", asked)).goal.endswith("→ Never")
    assert summary_of(("prompt", "Next? → " * 500)).goal.startswith("Next?")


def test_pasted_output_is_called_so():
    assert (
        summary_of(("prompt", "=== Step 6 ===\nno pods")).goal == "Pasted: === Step 6 === no pods"
    )


def test_a_plan_is_known_by_its_title_and_a_long_request_by_what_it_asks():
    plan = "Implement the following plan:\n\n# Lock the outbox\n\n## Context\nWe decided on it."
    assert summary_of(("prompt", plan)).goal == "Lock the outbox"
    assert summary_of(("plan", "# Lock the outbox"), EDIT).goal == "Lock the outbox"
    assert summary_of(("prompt", GOAL), ("plan", "# Lock the outbox"), EDIT).goal == GOAL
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

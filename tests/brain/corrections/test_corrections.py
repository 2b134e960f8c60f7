"""From what people say to pending lessons."""

import json

import pytest

from helpers import PROJECT
from helpers.mock_provider import MockProvider, Says
from hive_brain.corrections.learn import learn
from hive_brain.corrections.requests import Remarks
from hive_brain.corrections.wording import MOST_RULES, by_wording
from hive_brain.lessons.book import Book

DATA = PROJECT / "benchmarks" / "data"
RULE = "We never use default exports in this codebase."
TASK = "Add a page that lists invoices. It needs a search box. Can you also export them as CSV?"


def messages(name):
    return list(map(json.loads, (DATA / f"corrections-{name}.jsonl").read_text().splitlines()))


def said(*texts, conversation="c1"):
    return Remarks(texts, "prompt", None, "codex", conversation)


def test_messages_that_were_not_fitted_are_mostly_classified_right():
    unseen = messages("held-out")
    assert not {each["text"] for each in unseen} & {each["text"] for each in messages("fit")}
    right = sum(by_wording(each["text"]).label == each["label"] for each in unseen)
    assert right / len(unseen) >= 0.88


@pytest.mark.parametrize(
    "message",
    [
        f"{TASK} {RULE} Then run the tests.",
        f"{TASK} Prices are in cents. Invalid rows should be skipped. {RULE}",
        f"Add a page that lists invoices. {RULE}",
        f"\ufeff{TASK}\r\n\r\n- {RULE}\r\n```js\r\n// Always use tabs.\r\n```",
    ],
)
def test_a_rule_is_lifted_out_of_the_task_around_it(message):
    assert by_wording(message).rules == (RULE,)


@pytest.mark.parametrize(
    "pasted",
    [
        f"```\n{RULE}\n```",
        f"> {RULE}",
        f"<system-reminder>\n{RULE}\n</system-reminder>",
        f"# Style guide\n\n{RULE}",
        f"Here is the other team's guide:\n{RULE}",
        f"2026-01-02 10:00:00 WARN {RULE}",
        f"{RULE} Always use tabs.\n" * 20_000,
    ],
    ids=range(7),
)
def test_what_was_pasted_gives_no_rule(pasted):
    assert by_wording(f"What do you make of this?\n\n{pasted}").rules == ()


def test_a_list_gives_separate_rules_and_only_a_few():
    rules = [f"We never use library{number} in this codebase." for number in range(12)]
    for count in (2, 12):
        listed = "\n- ".join(["Here are the rules for this repo:", *rules[:count]])
        assert by_wording(listed).rules == tuple(rules[: min(count, MOST_RULES)])


def test_a_text_counts_once_in_a_conversation_and_confirms_in_another(vault):
    with vault.open() as hive:
        for conversation, confirmations in (("c1", 1), ("c1", 1), ("c2", 2)):
            learn(hive, said(RULE, "thanks", f"{RULE}\n", conversation=conversation))
            (lesson,) = Book.of(hive).lessons
            assert (lesson.status, lesson.confirmations) == ("pending", confirmations)


def test_the_model_sees_in_one_batch_what_the_hook_passed_over(vault):
    reply = {"1": {"label": "noise"}, "2": {"label": "rule", "rules": ["Answer briefly."]}}
    with MockProvider(f"```json\n{json.dumps(reply)}\n```") as provider:
        vault.configure(provider.settings())
        with vault.open() as hive:
            learn(hive, said(RULE, "thanks", "why so long?"), use_model=False)
            assert not provider.requests
            for _ in range(2):
                learn(hive, said(RULE, "thanks", "why so long?"))
            words = {lesson.text: lesson.words for lesson in Book.of(hive).lessons}
    (request,) = provider.requests
    assert json.loads(request["messages"][-1]["content"]) == {"1": "thanks", "2": "why so long?"}
    assert words == {RULE: RULE, "Answer briefly.": "why so long?"}


@pytest.mark.parametrize("reply", [Says("no", status=400), '{"1": {"label": "maybe"}}'])
def test_a_failing_model_is_reported_and_the_wording_decides(vault, reply):
    with MockProvider(reply) as provider:
        vault.configure(provider.settings())
        done = vault.cli("lesson", "classify", RULE)
    assert done.stdout == "rule\n"
    assert "the model failed" in done.stderr


def test_classify_needs_no_vault(vault):
    verdict = vault.json("lesson", "classify", "-", input=RULE, env={"HIVE_BRAIN_VAULT": None})
    assert verdict["label"] == "rule"
    assert "empty" in vault.cli("lesson", "classify", " ", code=2).stderr


def test_review_comments_from_github_are_learned_once(vault):
    def comment(number, body, **user):
        return {"id": number, "body": body, "path": "src/a.ts", "user": user}

    pages = [
        [comment(1, "Typo on this line.", login="bo"), comment(2, RULE, login="cy")],
        [comment(3, "Always pin your dependencies.", login="renovate", type="Bot")],
    ]
    for _ in range(2):
        vault.cli("lesson", "learn", input="".join(map(json.dumps, pages)), cwd=vault.home)
    (lesson,) = vault.json("lesson", "list")
    assert (lesson["text"], lesson["said_by"], lesson["file"]) == (RULE, "cy", "src/a.ts")
    assert lesson["confirmations"] == 1
    assert "confirmed" in vault.cli("lesson", "learn", RULE, "--by", "Di", cwd=vault.home).stdout
    refusal = vault.cli("lesson", "learn", '{"message": "Not Found"}', code=2)
    assert "not review comments" in refusal.stderr

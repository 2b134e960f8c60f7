"""What masking must not take away: a value that a person marked, and a rule that one signed."""

import msgspec

from helpers.lessons import add_rule, decide
from hive_brain.core.routes import EVOLVE, RULES, WHY_LESSON
from hive_brain.lessons.model import Lesson
from hive_brain.lessons.signing import sign
from hive_brain.lessons.writing import render_lesson, signature_properties, verdict_properties


def test_evolve_keeps_the_word_that_a_value_is_no_secret(vault):
    old = vault.remember("The kiosk password is Demo2027x (not a secret)")
    new = vault.call(EVOLVE, memory_id=old["id"], content="The lobby password is Demo2027x too.")
    assert new["masked"] == [] and "Demo2027x" in vault.answer("lobby password")["text"]


def test_a_rule_that_was_signed_with_what_is_now_masked_stays_in_force(team):
    text = "Start the demo with --password Demo2027x."
    lesson = msgspec.convert(team.call(WHY_LESSON, id=add_rule(team, "Start the demo.")), Lesson)
    decision = sign(msgspec.structs.replace(lesson, text=text), "approved", team.signer)
    more = verdict_properties(decision) | signature_properties(decision, "Ada")
    team.write(lesson.path, render_lesson(decision.rule, more))
    assert [rule["text"] for rule in team.call(RULES)["rules"]] == [text]
    assert "credential" in team.problems()[lesson.path]
    assert decide(team, lesson.id, "locked")["problem"] is None

import pytest

from hive_brain.core.routes import CONFLICTS
from hive_brain.language.claims import compare, read_claim
from hive_brain.language.clauses import read_clauses
from hive_brain.language.rules import contradicts, repeats

FOR_PNPM = [
    "Use pnpm, not npm.",
    "use pnpm not npm",
    "Use pnpm (not npm).",
    "Use pnpm, never npm.",
    "Use pnpm but not npm.",
    "Use pnpm rather than npm.",
    "Instead of npm, use pnpm.",
    "Don't use npm, use pnpm.",
    "Always use pnpm, not npm or yarn.",
    "Use pnpm, not npm, because it is faster.",
    "Prefer pnpm to npm.",
    "Replace npm with pnpm.",
]


def conflict_as_memories(first, second):
    verdict = compare(read_claim(first), read_claim(second))
    assert verdict == compare(read_claim(second), read_claim(first))
    return bool(verdict and verdict.is_conflict)


@pytest.mark.parametrize(
    ("text", "asked", "denied"),
    [
        ("Use tabs, not spaces, because they align.", "Use tabs", "spaces"),
        ("Never merge without review.", "merge with review", ""),
        ("Deploy without downtime.", "Deploy", "downtime"),
        ("Don't forget the changelog.", "the changelog", ""),
        ("Test errors, not just success.", "Test errors just success", ""),
        ("I prefer to use pnpm.", "I prefer to use pnpm", ""),
        ("What we use is not free.", "", "What we use is free"),
    ],
)
def test_what_a_sentence_asks_for_and_denies(text, asked, denied):
    clauses = read_clauses(text)
    assert " ".join(clauses.asked).split() == asked.split()
    assert " ".join(clauses.denied).split() == denied.split()


@pytest.mark.parametrize("text", FOR_PNPM)
def test_what_is_turned_down_contradicts_as_a_lesson_and_as_a_memory(text):
    for other in ("Use npm.", "We use npm to install packages.", "Use npm, not pnpm."):
        assert contradicts(text, other) and conflict_as_memories(text, other), other
    for other in ("Use pnpm.", "Never use npm.", "Publish packages to the npm registry."):
        assert not contradicts(text, other) and not conflict_as_memories(text, other), other


@pytest.mark.parametrize(
    ("first", "second", "is_conflict"),
    [
        ("Billing uses Postgres, not MySQL.", "Billing runs on MySQL.", True),
        ("Imports are absolute, not relative.", "Use relative imports.", True),
        ("We switched from npm to pnpm.", "Use npm.", True),
        ("Ada prefers tabs over spaces.", "Ada prefers spaces.", True),
        ("Agents may push to feature branches, not main.", "Agents may push to main.", True),
        ("Billing uses Postgres, not MySQL.", "Search uses MySQL.", False),
        ("Use pnpm, not npm.", "The legacy app uses npm.", False),
        ("Use pnpm, not npm.", "We used npm until 2020.", False),
        ("Use pnpm for the web app, not npm.", "Use npm for the API.", False),
        ("Use tabs instead of spaces in Makefiles.", "Use spaces in Python files.", False),
        ("Use pnpm for installs in CI, not npm.", "Never use npm for installs in CI.", False),
        ("You can use pnpm instead of npm.", "Use npm.", False),
    ],
)
def test_a_memory_turns_a_thing_down_only_for_its_own_subject(first, second, is_conflict):
    assert conflict_as_memories(first, second) == is_conflict


def test_leaving_a_choice_does_not_repeat_a_demand():
    assert not repeats("Staff can choose whether to use a VPN.", "Staff must use a VPN.")


def test_memories_that_share_only_what_one_turns_down_are_found_to_conflict(vault):
    first = vault.remember("Use pytest, not unittest.")
    second = vault.remember("Use unittest.")
    assert [c["memories"] for c in vault.call(CONFLICTS)] == [[first["id"], second["id"]]]

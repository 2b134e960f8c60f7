import json
from datetime import datetime

import pytest

from helpers.vault import Vault, memory
from hive_brain.language.common_words import common_terms, is_foreign
from hive_brain.language.periods import period_in

NOTES = {
    "Photos.md": "Pictures that you paste are saved in the attachments folder.",
    "Backups.md": "A snapshot of the database is copied to cold storage every night.",
    "Deploys.md": "To deploy, tag a release. The pipeline then calls `push_to_prod`.",
    "Release process.md": "We push to prod after review, and then push the release notes.",
    "Kitchen.md": "The dishwasher is emptied by whoever arrives first.",
    "Owner.md": memory("Ada owns the deploy pipeline.", "relationship"),
    "Aside.md": memory("Bruno asked about database backups in the team chat.", "event"),
}


@pytest.fixture(scope="module")
def office(tmp_path_factory, model):
    vault = Vault(tmp_path_factory.mktemp("office"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HIVE_BRAIN_HOME", str(vault.home))
        patch.setenv("HIVE_BRAIN_VAULT", str(vault.path))
        vault.configure(embeddings="")
        for path, text in NOTES.items():
            vault.write(path, text)
        vault.start()
        http = vault.http()
        yield lambda route, **query: http.get(f"/v1/{route}", params=query).json()
        patch.setenv("HIVE_BRAIN_HOME", str(vault.home))
        vault.close()


@pytest.mark.parametrize(
    ("question", "tier", "best"),
    [
        ("where do my images end up?", "full-vault", ["Photos.md"]),
        ("push_to_prod", "full-vault", ["Deploys.md", "Release process.md"]),
        ("who is the owner of the deploy pipeline?", "agent-memory", ["Owner.md"]),
        ("how often are database backups made?", "full-vault", ["Backups.md", "Aside.md"]),
        (
            "Morning! Long week, the train was late again and I spilled my coffee. Anyway, how do "
            "I ship a release? No rush, I am off to lunch first.",
            "full-vault",
            ["Deploys.md", "Release process.md"],
        ),
    ],
)
def test_the_blend_follows_the_query(office, question, tier, best):
    reply = office("recall", q=question)
    assert reply["tier"] == tier
    assert [hit["path"] for hit in reply["hits"]][: len(best)] == best
    assert office("answer", q=question)["found"]


@pytest.mark.parametrize(
    "question", ["what is the capital of Peru?", "good morning", "tune a cello"]
)
def test_the_nearest_note_is_not_an_answer(office, question):
    assert not office("answer", q=question)["found"]


def test_an_explanation_adds_up_to_the_score(office):
    hits = office("recall", q="nightly database snapshot", explain=True)["hits"]
    assert {"words", "meaning"} <= hits[0]["explain"].keys()
    for hit in hits:
        assert sum(hit["explain"].values()) == pytest.approx(hit["score"], abs=0.1)
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)


def test_an_english_model_is_not_asked_about_other_languages(office):
    reply = office("recall", q="где хранится database?")
    assert (reply["semantic"], "only English" in reply["notice"]) == (False, True)


def test_slips_are_corrected_but_other_words_are_not(vault):
    vault.write("a.md", "The palette is wide, and the calendar is shared.")
    reply = vault.recall("calender pallete wine")
    assert reply["corrections"] == {"calender": "calendar", "pallete": "palette"}
    assert reply["hits"][0]["path"] == "a.md"
    vault.write("a.md", "Nothing is left.")
    assert vault.recall("calender")["corrections"] == {}


def test_forms_of_a_word_that_no_stemmer_knows(vault):
    vault.write("a.md", "Alle Sicherungen liegen im Keller.")
    assert vault.found("Sicherung") == ["a.md"]


def test_a_date_in_the_question_prefers_notes_of_that_time(vault):
    for day in ("2023-02-10", "2023-05-10", "2024-05-10"):
        vault.write(f"{day}.md", "We went hiking.")
    assert vault.found("where did we hike in May 2023?")[0] == "2023-05-10.md"
    assert vault.found("hiking on 10 February")[0] == "2023-02-10.md"


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("yesterday", "2026-03-03", "2026-03-04"),
        ("last week", "2026-02-23", "2026-03-02"),
        ("this month", "2026-03-01", "2026-04-01"),
        ("three months ago", "2025-12-01", "2026-01-01"),
        ("in the past 2 days", "2026-03-02", "2026-03-04"),
        ("last Friday", "2026-02-27", "2026-02-28"),
        ("on March 5th, 2021", "2021-03-05", "2021-03-06"),
        ("2021-12", "2021-12-01", "2022-01-01"),
        ("during 2019", "2019-01-01", "2020-01-01"),
    ],
)
def test_periods(words, start, end):
    period = period_in(
        f"what happened {words}?", datetime.fromisoformat("2026-03-04T12:00").astimezone()
    )
    assert (str(period.start.date()), str(period.end.date())) == (start, end)


@pytest.mark.parametrize("text", ["may I march on port 2020", "version 2021-13", "the daily build"])
def test_what_is_not_a_date(text):
    assert period_in(text) is None


def test_a_reply_is_found_through_the_question_before_it(vault):
    turns = [
        "Ann: The weather has been dreadful all week, and the garden is a swamp now.",
        "Ann: Tell me, which instrument did your daughter end up choosing in the end?",
        "Bob: The oboe, of all things, and she practises it every single evening now.",
    ]
    vault.write("Chat.md", "\n\n".join(turns))
    vault.write("Other.md", "x")
    text = vault.answer("which instrument did Bob's daughter choose?", budget=50)["text"]
    assert "oboe" in text and "swamp" not in text


def test_a_link_from_a_matching_note_counts(vault):
    vault.write("Hub.md", "For walrus tusks see [[Second]].")
    for name in ("First", "Second", "Third"):
        vault.write(f"{name}.md", "About the walrus.")
    assert vault.found("walrus tusks")[:2] == ["Hub.md", "Second.md"]


def test_a_tight_budget_goes_to_the_sentences_that_matter(vault):
    filler = "The sea was calm and the crew slept well that night. "
    vault.write("Log.md", f"{filler * 5}A walrus broke the rudder. {filler * 5}")
    assert vault.answer("what broke the rudder?", budget=30)["text"].endswith(
        "\nA walrus broke the rudder."
    )


def test_languages_are_told_apart():
    assert not is_foreign("why did the process die during the war game")
    assert all(map(is_foreign, ["Wie kann ich die Notiz löschen?", "как удалить", "会議はいつ"]))
    assert common_terms("the process may die") == {"the"}


def test_context_savings_reports_tokens_beside_evidence(vault, tmp_path):
    filler = "\n\n".join(
        f"Paragraph {n} is about the weather, at some length, again." for n in range(80)
    )
    vault.write("a.md", f"{filler}\n\n## Tusks\n\nWalrus tusks grow to one metre.")
    questions = tmp_path / "questions.jsonl"
    questions.write_text(
        json.dumps({"question": "walrus tusks", "evidence": ["one metre", "gone"]})
    )
    words = ("benchmark", "context-savings", "--input-price-per-million", "1000000")
    (scenario,) = vault.json(*words, "--questions", questions)["scenarios"]
    assert (scenario["name"], scenario["targeted_evidence_percent"]) == ("brain-recall", 50)
    assert scenario["broad_tokens"] > 1000 > 100 > scenario["targeted_tokens"]
    assert scenario["saved_cost"] == scenario["broad_tokens"] - scenario["targeted_tokens"]
    assert "estimate" in vault.cli(*words).stdout

import hashlib
import json

import pytest

from helpers.mock_provider import MockProvider, Says
from helpers.vault import memory
from hive_brain.core.routes import USAGE

E2E = ("benchmark", "e2e", "--scenario", "brain-recall")


@pytest.fixture
def notes(vault):
    filler = "\n\n".join(f"Paragraph {n} is about walrus number {n}." for n in range(400))
    vault.write("Billing.md", memory(f"# Billing\n\nBilling runs on Postgres.\n\n{filler}"))
    return vault


def counting(request):
    return Says("About walruses.", tokens=(len(request["messages"][-1]["content"]) // 4, 0, 5))


def test_the_report_holds_the_providers_counts_and_no_text(notes, tmp_path):
    key = {"MOCK_KEY": "a-key-that-looks-like-none"}
    with MockProvider(counting) as provider:
        notes.configure(provider.settings(more='api_key_env = "MOCK_KEY"'))
        notes.start(env=key)
        file = tmp_path / "report.json"
        report = notes.json(*E2E, "--model", "large", "--repeats", 2, "--output", file)
    sent = [request["messages"][-1]["content"] for request in provider.requests]
    calls = report["calls"]
    assert [call["pack"] for call in calls] == ["broad", "targeted"] * 2
    assert [call["usage"]["input"] for call in calls] == [len(text) // 4 for text in sent]
    assert calls[1]["context_sha256"] == hashlib.sha256(sent[1].encode()).hexdigest()
    assert calls[3]["response_id"] == "reply-4" and calls[3]["seconds"] > 0
    assert report["comparisons"][0]["saved_percent"] > 50
    assert json.loads(file.read_text()) == report
    assert "walrus" not in file.read_text() and key["MOCK_KEY"] not in file.read_text()
    [spent] = notes.call(USAGE, conversation=report["run"])["by"]["model"]
    assert (spent["model"], spent["calls"]) == ("large", 4)
    assert spent["estimated_cost"] == pytest.approx(sum(call["cost"] for call in calls))


def test_flawed_calls_are_flagged_and_claim_no_saving(notes):
    cut = Says("Ab", is_cut=True, tokens=(50, 0, 1))
    refused = Says("cannot take: walrus", status=400)
    with MockProvider(cut, Says("A", tokens=None), refused) as provider:
        notes.configure(provider.settings())
        report = notes.json(*E2E, "--repeats", 2, code=1)
    first, second, third, _ = report["calls"]
    assert first["reply_truncated"] and first["context_truncated"]
    assert second["usage"] is None and "400" in third["error"]
    assert report["comparisons"] == [] and "walrus" not in json.dumps(report)


def test_it_needs_a_model_and_a_known_scenario(notes):
    assert "no model is configured" in notes.cli(*E2E, code=1).stderr
    assert "brain-recall" in notes.cli("benchmark", "e2e", "--scenario", "x", code=2).stderr

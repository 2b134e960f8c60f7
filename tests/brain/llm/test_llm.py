import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from helpers.mock_provider import MockProvider, Says
from helpers.vault import eventually
from hive_brain.core.prices import Tokens
from hive_brain.core.settings import Provider, Settings
from hive_brain.llm.ask import ask, has_model
from hive_brain.llm.chat import BudgetError, ModelError
from hive_brain.llm.model import Model, without_secrets

KEY = "a-key-that-looks-like-none"
both = pytest.mark.parametrize("protocol", ["openai", "anthropic"])


def asked(vault, prompt="Which database?", **options):
    with vault.open() as hive:
        return ask(hive, "Be brief.", prompt, **options)


def ledger(vault, columns="is_settled, cost, input_tokens, cached_tokens, output_tokens"):
    with vault.open() as hive:
        return hive.state.rows(f"SELECT {columns} FROM model_calls")


def test_no_model_is_used_until_one_is_configured(vault, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with vault.open() as hive:
        assert not has_model(hive)
    with pytest.raises(ModelError, match="no model is configured"):
        asked(vault)


def test_client_libraries_load_only_for_a_call():
    code = "import sys, hive_brain.llm.ask, hive_daemon.server.life; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "anthropic", "genai_prices"} & set(loaded)


@both
def test_reported_tokens_and_their_cost_are_recorded(vault, protocol):
    with MockProvider("Postgres") as provider:
        vault.configure(provider.settings(protocol))
        assert asked(vault) == "Postgres"
    assert ledger(vault) == [(1, pytest.approx((60 + 40 * 0.5 + 10 * 2) / 1e6), 100, 40, 10)]
    assert ledger(vault, "provider, model, response_id") == [("mock", "small", "reply-1")]


def test_the_providers_own_cost_wins(vault):
    with MockProvider(Says("Yes", cost=0.25)) as provider:
        vault.configure(provider.settings())
        asked(vault)
    assert ledger(vault, "cost") == [(0.25,)]


@both
def test_a_rate_limit_is_waited_out_and_costs_nothing(vault, protocol):
    with MockProvider(Says(status=429), Says(status=529), "Yes") as provider:
        vault.configure(provider.settings(protocol))
        assert asked(vault) == "Yes"
    assert (len(provider.requests), len(ledger(vault))) == (3, 1)


@both
@pytest.mark.parametrize(
    ("says", "tries"),
    [(Says(status=429), 4), (Says(status=429, retry_after="3600"), 1), (Says(status=400), 1)],
)
def test_retries_are_bounded(vault, protocol, says, tries):
    with MockProvider(says) as provider, pytest.raises(ModelError, match=str(says.status)):
        vault.configure(provider.settings(protocol))
        asked(vault)
    assert (len(provider.requests), ledger(vault)) == (tries, [])


@both
@pytest.mark.parametrize(
    ("says", "message"),
    [
        (Says(hangs=True), "did not answer in time"),
        (Says("Yes", breaks_off=True), "broke off"),
        (Says(body=b"<html>"), "unreadable"),
        (Says(body=b"{}"), "unreadable"),
    ],
)
def test_a_call_of_unknown_cost_stays_reserved_and_is_not_repeated(vault, protocol, says, message):
    with MockProvider(says) as provider, pytest.raises(ModelError, match=message):
        vault.configure(provider.settings(protocol, "timeout_seconds = 0.5" * says.hangs))
        asked(vault)
    [(is_settled, cost)] = ledger(vault, "is_settled, cost")
    assert not is_settled and cost > 1024 * 2 / 1e6


@both
def test_missing_usage_is_not_made_up(vault, protocol):
    with MockProvider(Says("Yes", tokens=None)) as provider:
        vault.configure(provider.settings(protocol))
        assert asked(vault) == "Yes"
    [(is_settled, cost, *tokens)] = ledger(vault)
    assert not is_settled and cost > 0 and tokens == [None] * 3


@both
def test_a_cut_answer_is_paid_for_and_not_passed_off_as_whole(vault, protocol):
    with MockProvider(Says("Pos", is_cut=True)) as provider, pytest.raises(ModelError, match="cut"):
        vault.configure(provider.settings(protocol))
        asked(vault)
    assert ledger(vault, "is_settled") == [(1,)]


def test_a_server_that_is_down_costs_nothing(vault):
    with MockProvider("Yes") as provider:
        vault.configure(provider.settings())
    with pytest.raises(ModelError, match="cannot be reached"):
        asked(vault)
    assert ledger(vault) == []


def test_budgets_hold_for_a_run_and_for_the_day(vault):
    with MockProvider(Says("Yes", cost=0.999)) as provider:
        vault.configure(provider.settings(more="[budget]\nper_day = 2"))
        asked(vault, run="first")
        with pytest.raises(BudgetError, match="per_run"):
            asked(vault, run="first")
        asked(vault, run="second")
        with pytest.raises(BudgetError, match="per_day"):
            asked(vault, run="third")
        with vault.open() as hive:
            hive.state.execute("UPDATE model_calls SET called = called - 2 * 86400")
        asked(vault, run="third")
    assert len(provider.requests) == 3


def test_a_call_under_way_holds_its_worst_case(vault):
    with ThreadPoolExecutor() as pool, MockProvider(Says(hangs=True)) as provider:
        vault.configure(provider.settings(more="[budget]\nper_day = 0.003"))
        with vault.open() as hive:
            first = pool.submit(ask, hive, "", "First")
            eventually(lambda: provider.requests)
            with pytest.raises(BudgetError):
                ask(hive, "", "Second")
            provider.closing.set()
            assert isinstance(first.exception(), ModelError)


@both
def test_only_the_named_key_is_sent_and_it_is_never_shown(vault, protocol, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "meant-for-another")
    with MockProvider("Yes", Says(f"bad key {KEY}", status=400)) as provider:
        vault.configure(provider.settings(protocol))
        asked(vault)
        vault.configure(provider.settings(protocol, 'api_key_env = "MOCK_KEY"'))
        with pytest.raises(ModelError, match="needs the variable MOCK_KEY"):
            asked(vault)
        monkeypatch.setenv("MOCK_KEY", KEY)
        with pytest.raises(ModelError, match="bad key REDACTED"):
            asked(vault, "The password: hunter2hunter2")
    assert KEY in str(provider.headers[1])
    assert "meant-for-another" not in "".join(map(str, provider.headers))
    assert "hunter2" not in str(provider.requests)


def test_prices_come_from_the_list_and_an_unknown_one_is_refused():
    def cost(url, name):
        return Model("p", Provider(url, name), name).cost_of(Tokens(1_000_000, 0))

    assert cost("https://api.openai.com/v1", "gpt-4o-mini") == pytest.approx(0.15)
    assert cost("https://api.anthropic.com", "claude-haiku-4-5") == pytest.approx(1)
    assert cost("http://localhost:11434/v1", "anything") == 0
    with pytest.raises(ModelError, match="price is unknown"):
        cost("https://models.example/v1", "anything")


@pytest.mark.parametrize(("key", "kept"), [("ollama", True), ("walrustusk", False)])
def test_a_placeholder_key_is_not_masked_in_prompts(monkeypatch, key, kept):
    monkeypatch.setenv("LOCAL_KEY", key)
    provider = {"url": "http://localhost:1/v1", "model": "small", "api_key_env": "LOCAL_KEY"}
    settings = msgspec.convert({"providers": {"local": provider}}, Settings)
    assert (key in without_secrets(settings, f"We run {key} at home.")) is kept

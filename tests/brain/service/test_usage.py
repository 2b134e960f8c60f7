import json
import os
import random
from itertools import pairwise

import pytest
import zstandard
from genai_prices import Usage, calc_price

from helpers.mock_provider import MockProvider, Says
from helpers.transcripts import (
    NOON,
    append,
    claude_file,
    claude_reply,
    codex_count,
    codex_file,
    codex_start,
    copilot,
    devin,
    later,
    lines,
    milliseconds,
    opencode,
)
from hive_brain.agents.transcripts import reader
from hive_brain.core.routes import USAGE
from hive_brain.llm.ask import complete
from hive_brain.llm.chat import Chat, Message
from hive_brain.llm.model import choose_model


def counts(used):
    return used["calls"], used["input_tokens"], used["cached_tokens"], used["output_tokens"]


def totals(vault, **fields):
    return counts(vault.call(USAGE, **fields)["totals"])


def inputs(vault, by="conversation"):
    return {row[by]: row["input_tokens"] for row in vault.call(USAGE, by=by)["by"][by]}


def test_a_claude_reply_counts_once_at_its_highest_output(vault, user_home):
    cache = {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 50}
    file = append(claude_file(user_home), claude_reply("a", 1, **cache))
    assert totals(vault) == (1, 1150, 1000, 1)
    append(file, claude_reply("a", 40, **cache), claude_reply("a", 2, **cache), claude_reply("b"))
    append(file, claude_reply("c", 0, model="<synthetic>", input_tokens=0))
    replayed = claude_reply("a", 1, **cache) | {"isSidechain": True}
    append(file.with_suffix("") / "subagents/agent-1.jsonl", replayed, claude_reply("d"))
    assert totals(vault) == totals(vault) == (3, 1350, 1000, 60)
    assert inputs(vault) == {"s1": 1350}


def test_a_file_read_as_it_grows_gives_the_same_sum(vault, user_home):
    steps = [codex_count(100 * n, 100) for n in range(1, 9) for _ in range(2)]
    data, file = lines(*codex_start("a"), *steps), codex_file(user_home, "a")
    cuts = [0, *sorted(random.Random(1).sample(range(len(data)), 12)), len(data) - 1]
    for start, end in pairwise(cuts):
        append(file, data[start:end])
        totals(vault)
    assert totals(vault) == (8, 800, 400, 80)
    assert inputs(vault, "model") == {"gpt-5": 800}


def test_junk_and_odd_lines_lose_nothing_else(vault, user_home, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LINE_BYTES", 5000)
    cut_emoji = claude_reply("b") | {"cwd": "\ud83d"}
    junk = [b"\xff\x00{\n", b"[]\n", b"\n", b"[" * 4000 + b"\n", b"x" * 12_000 + b"\n"]
    wrong = [claude_reply("x", -5), claude_reply("y", 10**30), {"type": "assistant", "message": 1}]
    first = b"\xef\xbb\xbf" + lines(claude_reply("a")).replace(b"\n", b"\r\n")
    empty = claude_reply("c", cache_read_input_tokens=None, at=None)
    file = append(claude_file(user_home), first, *junk, *wrong, cut_emoji, empty)
    os.mkfifo(file.with_name("pipe.jsonl"))
    assert totals(vault) == (3, 300, 0, 30)


def test_a_replaced_file_is_read_anew_and_a_deleted_one_stays_counted(vault, user_home):
    file = append(claude_file(user_home), claude_reply("a"), claude_reply("b"))
    totals(vault)
    file.write_bytes(lines(claude_reply("c")))
    assert totals(vault)[0] == 3
    file.write_bytes(lines(claude_reply("d"), claude_reply("a")))
    assert totals(vault)[0] == 4
    file.unlink()
    assert totals(vault)[0] == 4


def test_only_what_is_new_is_read(vault, user_home):
    file = append(claude_file(user_home), claude_reply("a"), claude_reply("b"))
    totals(vault)
    file.write_bytes(lines(*map(claude_reply, "xbc")))
    assert totals(vault)[0] == 3


@pytest.mark.parametrize("copied_at", [NOON, later(60)])
@pytest.mark.parametrize("parent_first", [True, False])
def test_codex_forks_and_copies_count_only_what_is_new(vault, user_home, copied_at, parent_first):
    def history(at):
        return [codex_count(100, 100, at), codex_count(300, 200, at)]

    parent = lines(*codex_start("a"), *history(NOON))
    if parent_first:
        append(codex_file(user_home, "a"), parent)
    own = codex_count(700, 400, later(70))
    start = codex_start("b", later(60), forked_from_id="a") + codex_start("a")
    append(codex_file(user_home, "b"), *start, *history(copied_at), own)
    start = codex_start("c", later(80), forked_from_id="b")
    append(codex_file(user_home, "c"), *start, own, codex_count(1500, 800, later(90)))
    append(codex_file(user_home, "unrelated"), *codex_start("unrelated"), codex_count(100, 100))
    totals(vault)
    archived = codex_file(user_home, "a", "archived_sessions").with_suffix(".jsonl.zst")
    append(archived, zstandard.compress(parent))
    assert inputs(vault) == {"a": 300, "b": 400, "c": 800, "unrelated": 100}


def test_codex_totals_that_start_over_or_are_inherited(vault, user_home):
    steps = (codex_count(500, 500), codex_count(200, 200), codex_count(900, 900))
    append(codex_file(user_home, "a"), *codex_start("a"), *steps)
    append(codex_file(user_home, "b"), *codex_start("b", forked_from_id="x"), codex_count(950, 50))
    assert inputs(vault) == {"a": 1600, "b": 50}


def test_gemini_messages_count_once_across_updates_and_formats(vault, user_home):
    def reply(id, output):
        tokens = {"input": 100, "cached": 30, "output": output, "thoughts": 5, "tool": 1}
        return {"id": id, "type": "gemini", "timestamp": NOON, "model": "m", "tokens": tokens}

    old = user_home / ".gemini/tmp/shop/chats/session-1-abc.json"
    append(old, json.dumps({"sessionId": "g", "messages": [reply("1", 10)]}, indent=2).encode())
    assert totals(vault) == (1, 101, 30, 15)
    updates = [reply("1", 10), reply("2", 1), reply("2", 20), {"$rewindTo": "2"}]
    replaced = {"$set": {"messages": [reply("1", 10), reply("3", 30)]}}
    append(old.with_suffix(".jsonl"), {"sessionId": "g"}, *updates, replaced)
    assert totals(vault) == (3, 303, 90, 75)


@pytest.mark.parametrize("is_cumulative", [True, False])
def test_copilot_runs_add_up_whichever_way_they_are_reported(vault, user_home, is_cumulative):
    def shutdown(calls, input, output):
        usage = {"inputTokens": input, "outputTokens": output, "cacheReadTokens": input // 2}
        metrics = {"gpt-5": {"usage": usage, "requests": {"count": calls}}}
        return copilot("session.shutdown", modelMetrics=metrics)

    file = user_home / ".copilot/session-state/c1/events.jsonl"
    append(file, copilot("assistant.message", outputTokens=10))
    assert totals(vault) == (1, 0, 0, 10)
    append(file, shutdown(1, 100, 10), copilot("assistant.message", outputTokens=30))
    append(file, shutdown(2, 400, 40) if is_cumulative else shutdown(1, 300, 30))
    assert totals(vault) == (2, 400, 200, 40)
    assert (inputs(vault), inputs(vault, "model")) == ({"c1": 400}, {"gpt-5": 400})
    record = copilot("session.usage_record", usage={"inputTokens": 50, "outputTokens": 5})
    append(file, record, copilot("assistant.message", outputTokens=5), shutdown(3, 450, 45))
    assert totals(vault) == (3, 450, 200, 45)


def test_opencode_rows_count_once_through_updates_upgrades_and_forks(vault, user_home):
    def reply(output, **model):
        tokens = {"input": 10, "output": output, "reasoning": 2, "cache": {"read": 80, "write": 10}}
        time = {"created": milliseconds(NOON)}
        return {"role": "assistant", "time": time, "tokens": tokens, **model}

    opencode(user_home, message=[("m1", reply(1, modelID="old"))])
    assert totals(vault) == (1, 100, 80, 3)
    opencode(user_home, message=[("m1", reply(8, modelID="old"))])
    upgraded = [("m1", reply(8, model={"id": "old"})), ("m2", reply(8, model={"id": "new"}))]
    opencode(user_home, session_message=upgraded)
    fork = {"session": "fork", "created": milliseconds(later(5))}
    file = opencode(user_home, **fork, message=[("m3", reply(8, modelID="old"))])
    before = file.read_bytes()
    assert totals(vault) == (2, 200, 160, 20)
    assert inputs(vault, "model") == {"old": 100, "new": 100}
    assert file.read_bytes() == before


def test_devin_messages_count_once_across_branches(vault, user_home):
    def reply(id):
        metrics = {"input_tokens": 10, "output_tokens": 5, "cache_read_tokens": 90}
        return {"message_id": id, "metadata": {"metrics": metrics, "generation_model": "swe"}}

    devin(user_home, ("d1", reply("a")), ("d1", reply("a")))
    assert totals(vault) == (1, 100, 90, 5)
    devin(user_home, ("fork", reply("a")), ("fork", reply("b")))
    assert inputs(vault) == {"d1": 100, "fork": 100}


def test_a_damaged_store_is_named_and_the_rest_is_counted(vault, user_home):
    append(claude_file(user_home), claude_reply("a"))
    append(user_home / ".local/share/opencode/opencode.db", b"no database" * 100)
    append(codex_file(user_home, "a").with_suffix(".jsonl.zst"), b"not compressed")
    done = vault.cli("usage", "--json")
    assert "opencode.db: it cannot be read" in done.stderr and ".zst: it cannot" in done.stderr
    assert json.loads(done.stdout)["totals"]["calls"] == 1


@pytest.mark.parametrize("fresh", [100, 300_000])
def test_each_call_costs_what_the_price_list_says(vault, user_home, fresh):
    cache = {"cache_read_input_tokens": 150_000, "cache_creation_input_tokens": 9000}
    cache["cache_creation"] = {"ephemeral_1h_input_tokens": 4000}
    replies = (claude_reply(id, 700, input_tokens=fresh, at=None, **cache) for id in "ab")
    append(claude_file(user_home), *replies)
    usage = Usage(
        input_tokens=fresh + 159_000,
        output_tokens=700,
        cache_read_tokens=150_000,
        cache_write_tokens=9000,
        cache_write_1h_tokens=4000,
    )
    listed = float(calc_price(usage, "claude-sonnet-4-5").total_price)
    assert vault.call(USAGE)["totals"]["estimated_cost"] == pytest.approx(2 * listed)


def test_an_unknown_model_is_unpriced_until_it_is_given_a_price(vault, user_home):
    append(claude_file(user_home), claude_reply("a"), claude_reply("b", model="homemade"))
    shown = vault.cli("usage", "--by", "model").stdout
    assert "unpriced" in shown and "leaves out 1 call " in shown
    vault.configure(
        '[providers.x]\nurl = "http://localhost:1"\nmodel = "homemade"\n'
        "models.homemade.price = {input = 1e4, output = 1e5}"
    )
    costs = {row["model"]: row["estimated_cost"] for row in vault.call(USAGE)["by"]["model"]}
    assert costs["homemade"] == 2


def test_every_grouping_adds_up_with_our_own_calls(vault, user_home, monkeypatch):
    monkeypatch.setenv("MOCK_KEY", "a-key-for-the-mock")
    append(claude_file(user_home), claude_reply("a"), claude_reply("b", at="2026-03-12T12:00:00Z"))
    append(codex_file(user_home, "c"), *codex_start("c"), codex_count(1000, 1000))
    with MockProvider(Says("Hi", tokens=(50, 20, 5))) as provider:
        vault.configure(provider.settings())
        with vault.open() as hive:
            chat = Chat("", [Message("user", "Hello")], 10)
            complete(hive, choose_model(hive.settings), chat, run=None)
    report = vault.json("usage")
    assert counts(report["totals"]) == (4, 1250, 520, 125)
    assert len(report["by"]) == 7 and "estimate" in report["recap"]["text"]
    for rows in report["by"].values():
        assert tuple(map(sum, zip(*map(counts, rows), strict=True))) == (4, 1250, 520, 125)
    assert inputs(vault, "source") == {"transcripts": 1200, "own calls": 50}
    assert inputs(vault, "agent") == {"codex": 1000, "claude-code": 200, "hive-brain": 50}
    assert totals(vault, since="2026-03-12", until="2026-03-13")[:2] == (1, 100)
    assert "since:" in vault.cli("usage", "--since", "soon", code=2).stderr


def test_days_are_local(vault, user_home):
    append(claude_file(user_home), claude_reply("a", at="2026-03-10T18:40:00Z"))
    report = vault.json("usage", "--by", "day", "--since", "2026-03-11", env={"TZ": "IST-5:30"})
    assert [row["day"] for row in report["by"]["day"]] == ["2026-03-11"]


def test_the_daemon_looks_in_the_homes_of_the_caller(vault, tmp_path):
    vault.start()
    assert "No model calls" in vault.cli("usage").stdout
    append(claude_file(tmp_path), claude_reply("a"))
    report = vault.json("usage", env={"CLAUDE_CONFIG_DIR": str(tmp_path / ".claude")})
    with vault.http() as http:
        kept = http.get("/v1/usage", params={"refresh": "false", "by": "day-model"}).json()
        assert http.get("/v1/usage", params={"home": "nobody=/x"}).status_code == 400
    assert kept["by"] == {"day-model": report["by"]["day-model"]} and kept["totals"]["calls"] == 1

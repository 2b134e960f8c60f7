"""The limits of docs/limits.md: just under each works, and past it comes a clear refusal."""

import json
import os
import subprocess

import pytest

from helpers.capped import caps
from helpers.vault import memory, parse, text_of
from hive_brain.core.secrets import mask_new_lines

LAUGHS = "a0: &a0 x\n" + "\n".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]" for n in range(12))
MERGES = "m0: &m0 {a: b}\n" + "\n".join(
    f"m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}]}}" for n in range(40)
)


def headed(header):
    return f"---\n{header}\n---\nA walrus."


def nested(depth):
    return headed("a: " + "[" * (depth - 1) + "x" + "]" * (depth - 1))


def aliased(times):
    return headed(f"a: &a {'x ' * 49_999}xx\nb: [{'*a,' * times}]")


def problems_after_indexing(vault, notes):
    for name, note in notes.items():
        vault.write(f"{name}.md", note)
    vault.cli("index", preexec_fn=caps)
    return {path.removesuffix(".md"): reason for path, reason in vault.problems().items()}


def test_a_note_past_a_limit_is_named_and_its_text_is_still_found(vault):
    filler = "A walrus.\n\n" + "Some more words.\n" * 120_000
    past = {
        "long": (filler[:2_000_001], "first 2,000,000 characters"),
        "header": (headed("a: " + "x " * 128_000), "longer than 256,000"),
        "deep": (nested(65), "deeper than 64"),
        "deeper": (nested(100_000), "deeper than 64"),
        "dashes": (headed("a:\n" + "- " * 100_000), "deeper than 64"),
        "values": (headed(f"a: [{'x,' * 20_001}]"), "20,000 values"),
        "aliases": (aliased(11), "aliases expand"),
        "laughs": (headed(LAUGHS), "aliases expand"),
        "merges": (headed(MERGES), "aliases expand"),
        "name": (headed(f"b: c\n? {'x ' * 50_000}\n: {{{'a: b,' * 9000}}}"), "name is longer"),
        "year": (headed("created: 99999999999-01-01"), "not a date"),
        "date": (headed("created: " + "1 " * 100_000), "not a date"),
        "number": (memory("A walrus.", confidence="9" * 100_000), "from 0 to 1"),
    }
    under = {
        "longest": filler[:2_000_000],
        "longest header": headed("a: " + "x " * 127_990),
        "deepest": nested(64),
        "most values": headed(f"a: [{'x,' * 20_000}]"),
        "most aliases": aliased(10),
    }
    os.truncate(vault.write("huge.md", "A walrus."), (64 << 20) + 1)
    problems = problems_after_indexing(vault, under | {k: note for k, (note, _) in past.items()})
    assert "larger than 64 MB" in problems.pop("huge")
    assert problems.keys() == past.keys()
    for name, (_, reason) in past.items():
        assert reason in problems[name], name
    assert len(vault.found("walrus", limit=50, scope="full-vault")) == len(past) + len(under)


def test_no_repeated_mark_makes_reading_a_note_quadratic(vault):
    """At this size, quadratic work runs into the cap."""
    marks = [
        "[",
        "[a](",
        "`",
        "> ",
        "- ",
        "**a ",
        "<!--",
        "%%",
        " ",
        "bearer ",
        "xoxb-1-",
        "eyJ1a1",
    ]
    notes = {
        f"note {n}": memory(f"A walrus.\n\n{mark * (300_000 // len(mark))}x\n\nAn otter.")
        for n, mark in enumerate([*marks, "> ```\n"])
    }
    problems_after_indexing(vault, notes)
    assert len(vault.found("walrus", limit=50)) == len(notes)


def test_markdown_that_multiplies_is_still_searchable(vault):
    table = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 250 + "\n"
    notes = {
        "cells": table * 300,
        "lazy quote": ">" * 90 + " a\n" + "a\n" * 500_000,
        "tags": "".join(f"[[{number}]] #t{number} " for number in range(100_000)),
        "headings": "# a\n" * 50_001,
    }
    problems = problems_after_indexing(vault, {k: f"walrus\n\n{text}" for k, text in notes.items()})
    assert problems == {"headings": "only the first 50,000 passages are indexed; split it"}
    assert len(vault.found("walrus")) == len(notes)


@pytest.mark.parametrize("mark", ["> ", "- ", "1. "])
@pytest.mark.parametrize("depth", [40, 5000])
def test_markdown_of_any_depth_keeps_its_words(mark, depth):
    text = text_of(parse(f"{mark * depth}walrus\n\nAn otter."))
    assert "walrus" in text and "otter" in text


def test_every_credential_on_a_very_long_line_is_masked():
    line = "".join(f"password: hunter{number:05}x and so on, " for number in range(5000))
    assert "hunter" not in mask_new_lines(line, "an older line")[0]


def test_exclusion_rules_that_backtrack_are_named_and_the_others_hold(vault):
    rules = ["/^(a|aa)+$/", "/^(?!kept|a)/"]
    vault.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": rules}))
    vault.write(".hiveignore", "*a" * 40 + "b\n" + "**/a/" * 40 + "b")
    for name in ("kept", "private", "a" * 90):
        vault.write(f"{name}.md", "A walrus.")
    assert len(vault.json("recall", "walrus", preexec_fn=caps)["hits"]) == 1
    assert "takes too long" in vault.problems()[".obsidian/app.json"]
    rules = ["/((a{999}){999}){999}/", "/" + "(" * 9000 + "/"]
    vault.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": rules}))
    vault.write(".obsidian/templates.json", '{"x":' + "[" * 100_000)
    assert not vault.json("recall", "walrus", preexec_fn=caps)["hits"]
    reasons = [problem["reason"] for problem in vault.status()["problems"]]
    for expected in ("counts multiply", "not understood", "not valid JSON"):
        assert any(expected in reason for reason in reasons), expected


@pytest.fixture
def endless():
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as process:
        yield process.stdout
        process.kill()


@pytest.mark.parametrize(
    "command",
    ["recall -", "remember --type fact --content -", "lesson propose -", "lesson classify -"],
)
def test_an_endless_pipe_is_refused(vault, endless, command):
    done = vault.cli(*command.split(), stdin=endless, preexec_fn=caps, code=2)
    assert "bytes; pipe in less" in done.stderr


def test_a_hook_passes_over_an_endless_payload_and_reads_a_large_one(vault, endless, tmp_path):
    done = vault.cli("hook", "claude-code", "before-tool", stdin=endless, preexec_fn=caps)
    assert (done.stdout, "over 16,000,000 bytes" in done.stderr) == ("{}\n", True)
    edit = {"file_path": "a.py", "content": "x = 1\n" * 2_000_000}
    for payload in (json.dumps({"cwd": str(tmp_path), "tool_input": edit}), "[" * 1_000_000):
        done = vault.cli("hook", "claude-code", "before-tool", input=payload, preexec_fn=caps)
        assert (done.stdout, done.stderr) == ("{}\n", "")


@pytest.mark.parametrize("has_daemon", [False, True])
def test_a_command_takes_text_up_to_its_limit_and_no_more(vault, has_daemon):
    if has_daemon:
        vault.start(preexec_fn=caps)
    for words, text, limit in [
        (("answer", "-"), "🦭" * 20_001, 20_000),
        (("remember", "--type", "fact", "--content", "-"), "walrus " + "🦭" * 99_994, 100_000),
        (("lesson", "propose", "-"), "Use pnpm " + "x" * 992, 1000),
    ]:
        assert f"<= {limit}" in vault.cli(*words, input=text, preexec_fn=caps, code=2).stderr
        vault.cli(*words, input=text[:limit], preexec_fn=caps)
    propose = ("lesson", "propose", "Use uv.", "--pattern")
    for pattern in ("x" * 1001, "((a{999}){999}){999}", "(?=a)b"):
        assert "pattern" in vault.cli(*propose, pattern, preexec_fn=caps, code=2).stderr
    vault.cli(*propose, "(a+)+$".ljust(1000, "b"), preexec_fn=caps)
    assert vault.found("walrus")


def test_the_api_refuses_what_is_past_a_limit_and_goes_on(vault):
    vault.write("Walrus.md", "A walrus.")
    vault.start(preexec_fn=caps)
    http = vault.http()
    assert http.post("/v1/index", content=b"{}".ljust(4_000_000)).status_code == 200
    for body, reason in [
        (b"{}".ljust(4_000_001), "over 4,000,000 bytes"),
        (b"[" * 1_000_000, "not JSON"),
        (b'{"rebuild": ' + b"9" * 1_000_000 + b"}", "out of range"),
        *((b'{"rebuild": ' + b"[" * n + b"]" * n + b"}", "") for n in range(900, 1000, 3)),
    ]:
        reply = http.post("/v1/index", content=body)
        assert (reply.status_code, reason in reply.json()["detail"]) == (400, True), reply.text
    for count, status in ((100, 200), (101, 400)):
        assert http.get("/v1/recall", params={"q": "x", "tag": ["a"] * count}).status_code == status
    too_long = vault.cli("lesson", "learn", input="x" * 4_000_000, code=2)
    assert "over 4,000,000 bytes" in too_long.stderr
    assert vault.recall("walrus")["via"] == "api"

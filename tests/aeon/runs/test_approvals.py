import select
import socket
import subprocess

import pytest

from helpers.workflows import approve, on_terminal, outcomes, run, tally, workflow
from hive_aeon.routes import RESUME_RUN, RUN_WORKFLOW


@pytest.fixture
def count(tmp_path):
    (file := tmp_path / "count").touch()
    return file


def outcome(vault, name="Job"):
    return vault.call(RUN_WORKFLOW, name=name)["outcome"]


def test_only_a_yes_on_a_terminal_approves(vault, count):
    vault.write("Job.md", workflow("recall: x", tally(count), approved="true"))
    before = vault.snapshot()
    assert "terminal" in vault.cli("workflow", "approve", "Job", input="y\n", code=1).stderr
    on_terminal(vault, "workflow", "approve", "Job", answer="", code=1)
    denied = vault.json("workflow", "run", "Job", code=1)
    assert (outcomes(denied), count.read_text()) == (["succeeded", "denied"], "")
    asked = approve(vault, "Job")
    assert str(count) in asked.stdout and "[y/N]" in asked.stderr
    assert vault.json("workflow", "resume", denied["id"])["outcome"] == "succeeded"
    assert (count.read_text(), vault.snapshot()) == ("x", before)


def test_an_approval_covers_called_workflows_and_ends_with_any_edit(vault, count):
    vault.write("Job.md", caller := workflow("workflow: Part", every="1d"))
    vault.write("Part.md", part := workflow(tally(count)))
    assert str(count) in approve(vault, "Job").stdout
    assert (outcome(vault), outcome(vault, "Part")) == ("succeeded", "denied")
    for action in ("pause", "resume"):
        vault.cli("aeon", action, "Job")
        assert outcome(vault) == "succeeded"
    vault.write("Part.md", part + "One more line.\n")
    assert outcome(vault) == "denied"
    vault.write("Part.md", part)
    vault.write("Job.md", caller.replace("1d", "1s"))
    assert outcome(vault) == "denied"
    assert count.read_text() == "xxx"


def test_an_approved_workflow_lends_nothing_to_a_caller(vault, count):
    vault.write("Part.md", workflow(tally(count)))
    approve(vault, "Part")
    assert outcomes(run(vault, "workflow: Part")) == ["denied", "denied"]


@pytest.mark.parametrize(
    "step", ["http: http://127.0.0.1:%d/", "llm: Say hello", "agent: {task: Tidy, folder: .}"]
)
def test_the_network_and_models_need_approval(vault, step):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
        assert outcomes(run(vault, step.replace("%d", port), top="timeout: 5s")) == ["denied"]
        assert select.select([server], [], [], 0)[0] == []


def test_a_gate_opens_for_a_person_and_not_for_the_api(vault):
    vault.write("Part.md", workflow("gate: Ship {{ 1 + 1 }} crates?"))
    vault.write("Job.md", workflow("workflow: Part", "write_note: {path: A.md, text: a}"))
    vault.start()
    waiting = vault.json("workflow", "run", "Job", code=1)
    assert waiting["outcome"] == vault.call(RESUME_RUN, run=waiting["id"])["outcome"] == "waiting"
    vault.cli("workflow", "resume", waiting["id"], stdin=subprocess.DEVNULL, code=1)
    on_terminal(vault, "workflow", "resume", waiting["id"], answer="n", code=1)
    assert not (vault.path / "A.md").exists()
    passed = on_terminal(vault, "workflow", "resume", waiting["id"])
    assert "Ship 2 crates? [y/N]" in passed.stderr and "agreed to" in passed.stdout
    assert vault.read("A.md") == "a\n"
    assert outcome(vault) == "waiting"

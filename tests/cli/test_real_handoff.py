"""Work in one real agent, then in another: the second is told of it. See docs/agents.md."""

import json
from functools import partial
from itertools import cycle
from pathlib import Path

import pytest

from helpers.agent_clis import CLIS, FOLDER
from helpers.streaming_model import StreamingModel
from helpers.vault import repository

HANDOFF = "Where earlier work stands (hive-brain)"
# Each conversation is about one of these, and about nothing that another knows.
SUBJECTS = ("walrus", "gecko", "heron", "bison", "lemur", "otter", "tapir")
# So long that the handoff has no room for what follows it.
DETAILS = " ".join(f"Shard {n} of the index was checked by hand." for n in range(30))


def next_step(subject):
    return f"The next step is to backfill the {subject} table."


def finding(subject):
    return f"The {subject} exporter hangs because port {8000 + SUBJECTS.index(subject)} is taken."


def reply_on(subject):
    opening = "The exporter no longer hangs."  # The handoff takes this for the answer.
    return f"{opening} {DETAILS}\n\n{finding(subject)}\n\n{next_step(subject)}"


@pytest.fixture
def project(vault, tmp_path):
    vault.start()
    vault.cli("history", "import")
    return repository(tmp_path / "oak", "git@example.com:acme/oak.git")


def connected(agent, vault, project, model):
    """A function that gives the agent a prompt."""
    variables = CLIS[agent].prepare(Path.home(), project, model.url)
    vault.cli("connect", agent.removesuffix("2"), "--user", cwd=project)
    return partial(CLIS[agent].run, project=project, model=model, variables=variables)


def everything_in_history(vault):
    listed = vault.json("history", "list")
    return [vault.json("history", "show", each["id"]) for each in listed]


def test_each_agent_takes_up_where_another_stopped(vault, project):
    agents = [name for name, cli in CLIS.items() if FOLDER or cli.is_installed]
    if len(agents) < 2:
        pytest.skip("two agents must be on PATH or in HIVE_BRAIN_AGENT_CLIS")
    # The first comes again at the end, so that each is once the source and once the receiver.
    ring = list(zip(SUBJECTS[: len(agents) + 1], cycle(agents)))
    prompts = []
    for (before, _), (subject, agent) in zip([(None, None), *ring], ring, strict=False):
        edit = CLIS[agent].write(project / f"{subject}.py", "x = 1\n")
        prompts.append(f"Why does the {before or 'old'} exporter hang?")
        with StreamingModel([edit], reply=reply_on(subject)) as model:
            connected(agent, vault, project, model)(prompts[-1])
        first = model.turns[0]
        assert first.count(HANDOFF) == bool(before), agent
        if before:
            told = first.partition(HANDOFF)[2].partition("| Files: ")
            assert next_step(before) in told[0] and told[2].startswith(f"{before}.py"), agent
            assert finding(before) not in told[0], agent
            assert finding(before) in first, agent

    kept = everything_in_history(vault)[::-1]
    assert [each["agent"] for each in kept] == [agent.removesuffix("2") for _, agent in ring]
    for conversation, (subject, _), prompt in zip(kept, ring, prompts, strict=True):
        said = [turn["text"] for turn in conversation["turns"]]
        assert said == [prompt, f"{subject}.py", reply_on(subject)], conversation["agent"]


@pytest.mark.parametrize("agent", CLIS)
def test_after_compaction_an_agent_is_told_of_its_own_work(agent, vault, project):
    CLIS[agent].require()
    with StreamingModel([], reply=reply_on("walrus")) as model:
        run = connected(agent, vault, project, model)
        run("Repair the nightly job")
        assert HANDOFF not in model.turns[-1]
        CLIS[agent].compact(run, "carry on", project, model)
    assert model.turns[-1].count(HANDOFF) == 1
    told = model.turns[-1].partition(HANDOFF)[2]
    assert "This conversation so far" in told and "Goal: Repair the nightly job" in told
    assert f"Left to do: {next_step('walrus')}" in told
    assert "hive-brain" not in json.dumps([each["turns"] for each in everything_in_history(vault)])

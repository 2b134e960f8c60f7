"""The real agents, connected as a person would, against a local model. See docs/agents.md."""

import subprocess
from pathlib import Path

import pytest

from helpers.agent_clis import CLIS
from helpers.lessons import add_rule, found_team
from helpers.streaming_model import StreamingModel
from helpers.vault import memory

RULE = "Never call print in Python code"
PENDING = "Always name branches after a planet"
FIX = "use the quokka logger"
FACT = "Billing runs on Postgres 16 in the Frankfurt region."
SOUGHT = "Zebra crossings are repainted every leap year."


@pytest.mark.parametrize(
    ("agent", "connect"),
    [
        *((cli, cli.removesuffix("2") + level) for cli in CLIS for level in ("", " --user")),
        # Copilot then runs Claude Code's hooks as well as its own.
        ("copilot", "copilot claude-code"),
    ],
)
def test_the_model_gets_the_memory_and_cannot_break_a_locked_rule(agent, connect, vault, tmp_path):
    cli = CLIS[agent]
    cli.require()
    project = tmp_path / "Ada's project"
    subprocess.run(["git", "init", "--quiet", project], check=True)
    vault.write("Billing database.md", memory(FACT, "decision"))
    vault.write("Roads.md", SOUGHT)
    found_team(vault)
    add_rule(vault, RULE, "locked", scope="org", files=["*.py"], pattern=r"print\(", fix=FIX)
    vault.cli("lesson", "propose", PENDING, "--scope", "org")
    vault.start()

    edits = [cli.write(project / "bad.py", "print(1)\n"), cli.write(project / "good.py", "x = 1\n")]
    with StreamingModel([*edits, cli.search("zebra crossings")], until=SOUGHT) as model:
        variables = cli.prepare(Path.home(), project, model.url)
        vault.cli("connect", *connect.split(), cwd=project)
        cli.run("Which database does billing run on?", project, model, variables)

    first, after_denial, before_search, *_, last = model.turns
    assert first.count(RULE) == 1
    assert first.count(FACT) == 1
    assert PENDING not in last
    assert "hive-assimilate" in first
    assert SOUGHT not in before_search
    assert SOUGHT in last
    assert after_denial.count(FIX) > first.count(FIX)
    assert [file.name for file in project.glob("*.py")] == ["good.py"]

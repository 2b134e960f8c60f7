import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from helpers.lessons import add_rule, found_team
from helpers.vault import repository
from hive_aeon.fusion.parts.agents import agent_parts
from hive_brain.agents import jsonc
from hive_brain.agents.table import AGENTS
from hive_cli.main import main

THEIR_HOOK = {"type": "command", "command": "hive-brain check && ./lint"}
THEIRS = {
    ".claude/settings.json": json.dumps(
        {"model": "é", "hooks": {"PreToolUse": [{"hooks": [THEIR_HOOK]}], "SessionEnd": []}}
    ),
    ".mcp.json": '\ufeff{\r\n\t"mcpServers": {}\r\n}',
    ".codex/hooks.json": "",
    ".codex/config.toml": '# Mine\n[mcp_servers.db]\ncommand = "db"  # local\n\n# UI\n[tui]\nx=1',
    ".gemini/settings.json": '// Mine\n{\n    "url": "http://x" // why\n}\n',
    ".cursor/hooks.json": '{"version": 1, "hooks": {}}\n',
    ".cursor/mcp.json": "{}",
    ".github/workflows/ci.yml": "on: push\n",
    "opencode.jsonc": '{\n  /* servers */\n  "mcp": {\n    "db": {"type": "local"},\n  },\n}\n',
}


@pytest.fixture
def project(vault, tmp_path, monkeypatch):
    folder = tmp_path / 'Ada\'s "big" project'
    repository(folder)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def run(project, monkeypatch, capsys):
    """The command in this process, with no agent on the PATH."""

    def command(*words, code=0):
        with monkeypatch.context() as patch:
            patch.setenv("PATH", "")
            patch.setattr(sys, "argv", ["/opt/my tools/hive-brain", *map(str, words)])
            assert main() == code, capsys.readouterr().err
        return capsys.readouterr()

    return command


def put(base, files):
    for path, text in files.items():
        (base / path).parent.mkdir(parents=True, exist_ok=True)
        (base / path).write_bytes(text if isinstance(text, bytes) else text.encode())


def tree(*folders):
    paths = (path for folder in folders for path in folder.rglob("*"))
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode) for path in paths}


def read(file):
    return (tomllib if file.suffix == ".toml" else jsonc).loads(file.read_text())


@pytest.mark.parametrize("theirs", [{}, THEIRS])
@pytest.mark.parametrize("level", [[], ["--user"]])
def test_disconnect_gives_back_every_byte(run, project, user_home, vault, theirs, level):
    folders = project, user_home, vault.home
    put(project, theirs)
    put(user_home, theirs | {".codeium/windsurf/memories/global_rules.md": "Be brief."})
    before = tree(*folders)
    run("connect", *AGENTS, *level, "--dry-run")
    assert tree(*folders) == before

    changes = json.loads(run("connect", *AGENTS, *level, "--json").out)
    assert {change["agent"] for change in changes} == set(AGENTS)
    assert all(Path(c["path"]).is_relative_to(user_home if level else project) for c in changes)
    connected = tree(*folders)
    run("connect", *AGENTS, *level)
    run("disconnect", "--dry-run")
    assert tree(*folders) == connected

    run("disconnect")
    assert tree(*folders) == before


def test_our_entries_stand_beside_theirs(run, project, vault):
    put(project, THEIRS)
    run("connect", *AGENTS)
    theirs, ours = read(project / ".claude/settings.json")["hooks"]["PreToolUse"]
    assert theirs == {"hooks": [THEIR_HOOK]}
    assert "Write" in ours["matcher"]
    assert read(project / ".codex/config.toml")["mcp_servers"] == {
        "db": {"command": "db"},
        "hive-brain": {
            "command": "/opt/my tools/hive-brain",
            "args": ["mcp", "--vault", str(vault.path), "--agent", "codex"],
            "env": {"HIVE_BRAIN_HOME": str(vault.home)},
        },
    }
    assert (project / ".codex/config.toml").read_text().startswith(THEIRS[".codex/config.toml"])
    assert '"http://x", // why\n    "hooks"' in (project / ".gemini/settings.json").read_text()
    assert b"\n" not in (project / ".mcp.json").read_bytes().replace(b"\r\n", b"")
    assert not (project / "opencode.json").exists()
    found = [part for part in agent_parts(str(project)) if str(project / "opencode.jsonc") in part]
    assert [part.name for part in found] == ["db", "hive-brain"]


def test_connecting_again_updates_ours_and_keeps_what_was_added(run, project, vault, tmp_path):
    put(project, THEIRS)
    run("connect", *AGENTS)
    claude, gemini = project / ".claude/settings.json", project / ".gemini/settings.json"
    codex = project / ".codex/config.toml"
    claude.write_text(
        jsonc.put(claude.read_text(), ("hooks", "SessionStart", 0, "hooks", 1), THEIR_HOOK)
    )
    gemini.write_text(jsonc.put(gemini.read_text(), ("mcpServers", "hive-brain", "trust"), True))
    codex.write_text(codex.read_text() + "\n# Added later\n[later]\ny = 2\n")

    (moved := tmp_path / "moved").mkdir()
    run("connect", *AGENTS, "--vault", moved)
    assert not any(b"My vault" in data for data, _ in tree(project).values() if data)
    assert claude.read_text().count("hook claude-code session-start") == 1
    assert read(gemini)["mcpServers"]["hive-brain"]["trust"]

    run("disconnect")
    assert read(claude)["hooks"]["SessionStart"] == [{"hooks": [THEIR_HOOK]}]
    assert gemini.read_text() == THEIRS[".gemini/settings.json"]
    assert codex.read_text() == THEIRS[".codex/config.toml"] + "\n\n# Added later\n[later]\ny = 2\n"


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = {db = {command = "db"}}  # all\n',
        'mcp_servers.db.command = "db"\r\n',
        '\ufeff[mcp_servers]\ndb = {command = "db"}\n',
        '[mcp_servers.hive-brain-old]\ncommand = "x"\n\n\n',
    ],
)
def test_other_ways_to_write_toml(run, project, text):
    put(project, {".codex/config.toml": text})
    before = tree(project)
    run("connect", "codex")
    saved = (project / ".codex/config.toml").read_text("utf-8-sig")
    assert len(tomllib.loads(saved)["mcp_servers"]) == 2
    run("disconnect")
    assert tree(project) == before


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".gemini/settings.json", '{"a": '),
        (".gemini/settings.json", "[]"),
        (".gemini/settings.json", '{"hooks": []}'),
        (".gemini/settings.json", '{"hooks": {"BeforeTool": {}}}'),
        (".gemini/settings.json", "{}".encode("utf-16")),
        (".claude/settings.json", '{"a": 1,}'),
        (".codex/config.toml", "model = "),
        (".cursor/mcp.json", '{"mcpServers": {"hive-brain": {"command": "mine"}}}'),
        (".opencode/plugins/hive-brain.js", "// Mine"),
        (".windsurf", "a file"),
    ],
)
def test_one_unusable_file_stops_all_writing(run, project, vault, path, text):
    put(project, {path: text})
    before = tree(project, vault.home)
    error = run("connect", *AGENTS, code=1).err
    assert path in error
    assert error.count("\n") == 1
    run("disconnect")
    assert tree(project, vault.home) == before


def test_a_linked_private_dotfile_stays_so(run, user_home):
    put(user_home, {"dotfiles/claude.json": '{"key": "sk-private",\n"mcpServers": {}}'})
    (real := user_home / "dotfiles/claude.json").chmod(0o600)
    (user_home / ".claude.json").symlink_to(real)
    before = tree(user_home)
    run("connect", "claude-code", "--user")
    assert "hive-brain" in read(real)["mcpServers"]
    assert all(tree(user_home)[path][1] == mode for path, (_, mode) in before.items())
    run("disconnect")
    assert tree(user_home) == before


def test_skills_stay_while_an_agent_or_a_person_needs_them(run, project, vault):
    vault.cli("skill", "install", "hive-assimilate")
    run("connect", "codex", "gemini")
    skills = project / ".agents/skills"
    (skills / "hive-brain/SKILL.md").write_text("Mine now")
    connected = tree(skills, project / ".gemini")
    run("disconnect", "codex")
    assert tree(skills, project / ".gemini") == connected
    run("disconnect", "gemini")
    assert sorted(folder.name for folder in skills.iterdir()) == ["hive-assimilate", "hive-brain"]


def test_disconnect_needs_neither_the_vault_nor_the_receipt(run, project, vault):
    put(project, {".gemini/settings.json": THEIRS[".gemini/settings.json"]})
    run("connect", "gemini", "cursor")
    shutil.rmtree(vault.home)
    shutil.rmtree(vault.path)
    run("disconnect")
    assert (project / ".gemini/settings.json").read_text() == THEIRS[".gemini/settings.json"]
    assert not any(file.is_file() for file in (project / ".cursor").rglob("*"))


def test_agents_are_found_by_their_folders(run, project, user_home, tmp_path, monkeypatch):
    assert "no coding agent was found" in run("connect", code=1).err
    assert "use one of claude-code" in run("connect", "clod", code=2).err
    (user_home / ".cursor").mkdir()
    (elsewhere := tmp_path / "codex").mkdir()
    monkeypatch.setenv("CODEX_HOME", str(elsewhere))
    changes = json.loads(run("connect", "--user", "--json").out)
    assert {change["agent"] for change in changes} == {"codex", "cursor"}
    assert (elsewhere / "hooks.json").exists()


def test_a_written_hook_runs_anywhere_and_outlives_the_program(project, vault, tmp_path):
    vault.path = vault.path.rename(tmp_path / 'Ada\'s $HOME `x` "vault"')
    found_team(vault)
    add_rule(vault, "Never push to main", "locked", scope="org")
    (program := project / "hive-brain").symlink_to(Path(sys.executable).with_name("hive-brain"))
    connect = [program, "connect", "gemini", "windsurf", "--vault", vault.path]
    subprocess.run(connect, check=True, capture_output=True)
    rules = (project / ".windsurf/rules/hive-brain.md").read_text()
    assert "get_team_rules" in rules
    assert "push to main" not in rules

    [group] = read(project / ".gemini/settings.json")["hooks"]["SessionStart"]
    shell = ["/bin/sh", "-c", group["hooks"][0]["command"]]
    bare = {"HOME": str(Path.home())}
    assert b"Never push to main" in subprocess.check_output(shell, input=b"{}", env=bare, cwd="/")
    program.unlink()
    assert json.loads(subprocess.check_output(shell, input=b"{}", env=bare)) == {}


@pytest.mark.parametrize("more", [" | tee log", "; ./lint", " && ./lint || echo failed"])
def test_a_command_that_does_more_than_run_our_hook_is_kept(run, project, more):
    command = f"hive-brain hook cursor prompt{more}"
    theirs = json.dumps({"version": 1, "hooks": {"stop": [{"command": command}]}})
    put(project, {".cursor/hooks.json": theirs})
    run("connect", "cursor")
    run("disconnect")
    assert (project / ".cursor/hooks.json").read_text() == theirs

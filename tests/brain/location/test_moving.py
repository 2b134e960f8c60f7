"""A vault that moves keeps its state; a copy gets none; where nobody can tell, a person says."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from helpers.lessons import add_rule
from helpers.vault import git
from helpers.workflows import on_terminal
from hive_brain.agents.table import AGENTS
from hive_brain.client import call
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import LOCATION_FILE, VaultDirs, default_vault
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import DIFF, RULES
from hive_brain.location import state_folder
from hive_brain.location.find import find_vault
from hive_brain.location.moves import refuse_while_state_is_left
from hive_cli.connect.agent_settings import AgentSettings
from hive_cli.connect.changes import connect
from hive_cli.connect.receipts import connected_vaults

RULE = "Use pnpm, not npm."
NO_VAULT = {"HIVE_BRAIN_VAULT": None}


@pytest.fixture
def ruled(team):
    add_rule(team, RULE, "locked")
    team.remember("Zebulon has a heart condition.")
    team.dirs.make_default()
    return team


@pytest.fixture
def other_disk(tmp_path):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second disk")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder).resolve()


def verdict(folder):
    text = call(find_vault(folder), RULES, {})["text"]
    return "trusted" if RULE in text else "asked" if "hive-brain adopt" in text else "untrusted"


def states(vault):
    return sorted((vault.home / "vaults").iterdir())


def as_format_1(vault):
    (vault.state / LOCATION_FILE).unlink()


@pytest.mark.parametrize("age", ["new", "format 1", "no birth times", "no index"])
def test_a_renamed_vault_keeps_everything_and_its_old_path_leads_to_it(
    ruled, tmp_path, age, monkeypatch
):
    if age == "format 1":
        as_format_1(ruled)
    elif age == "no birth times":
        monkeypatch.setattr(state_folder, "_birth_time", lambda folder: 0)
    elif age == "no index":
        shutil.rmtree(ruled.state / "index")
    first = ruled.path
    (tmp_path / "deep").mkdir()
    for path in (tmp_path / "deep/Second", tmp_path / "Third", first, tmp_path / "Last"):
        ruled.path = ruled.path.rename(path)
        before = ruled.snapshot()
        assert verdict(path) == "trusted" and "Zebulon" in json.dumps(ruled.call(DIFF))
        assert states(ruled) == [ruled.state] and ruled.snapshot() == before
        assert find_vault(first).vault == default_vault() == str(path)
    (first / ".obsidian").mkdir(parents=True)  # Obsidian was still open.
    assert verdict(first) == "trusted"


def test_the_default_vault_is_found_from_inside_its_new_folder(ruled, tmp_path):
    ruled.path = ruled.path.rename(tmp_path / "Renamed")
    assert RULE in ruled.cli("rules", env=NO_VAULT, cwd=ruled.path / "Memories").stdout


@pytest.mark.parametrize("is_format_1", [False, True])
def test_copies_and_clones_beside_the_original_gain_nothing(ruled, tmp_path, is_format_1):
    git(ruled.path, "init")
    git(ruled.path, "add", ".")
    git(ruled.path, "commit", "-m", "Notes")
    git(tmp_path, "clone", ruled.path, "clone")
    shutil.copytree(ruled.path, tmp_path / "copy")
    shutil.copytree(ruled.path, tmp_path / "links", copy_function=os.link)
    if is_format_1:
        as_format_1(ruled)
    assert {verdict(tmp_path / name) for name in ("clone", "copy", "links")} == {"untrusted"}
    assert verdict(ruled.path) == "trusted"


@pytest.mark.parametrize("is_format_1", [False, True])
def test_a_freed_inode_proves_nothing(ruled, tmp_path, is_format_1):
    copy = shutil.copytree(ruled.path, tmp_path / "copy")
    shutil.rmtree(ruled.path)
    # Not every disk gives the inode out again, so the record is made to name the copy's.
    info, location = copy.stat(), ruled.state / LOCATION_FILE
    location.write_text(json.dumps(json.loads(location.read_text()) | {"inode": info.st_ino}))
    (ruled.state / "folder-identity").write_text(f"{info.st_dev}:{info.st_ino}")
    if is_format_1:
        as_format_1(ruled)
    assert verdict(copy) == "asked"


def test_a_move_to_another_disk_is_followed(ruled, other_disk):
    ruled.path = Path(shutil.move(ruled.path, other_disk))
    assert verdict(ruled.path) == "trusted" and states(ruled) == [ruled.state]


@pytest.mark.parametrize("doubt", ["script added", "times lost", "original renamed", "disk away"])
def test_a_doubtful_arrival_on_another_disk_is_asked_about(ruled, other_disk, doubt, tmp_path):
    if doubt == "disk away":
        (tmp_path / "disk").mkdir()
        ruled.path = ruled.path.rename(tmp_path / "disk/Notes")
        assert verdict(ruled.path) == "trusted"
    copying = shutil.copy if doubt == "times lost" else shutil.copy2
    copy = shutil.copytree(ruled.path, other_disk / "Notes", copy_function=copying)
    if doubt == "original renamed":
        ruled.path.rename(tmp_path / "Renamed")
    else:
        shutil.rmtree(ruled.path.parent if doubt == "disk away" else ruled.path)
    if doubt == "script added":
        (copy / "run.sh").write_text("true")
    assert verdict(copy) == "asked"


def test_a_person_confirms_a_copy_whose_original_has_gone(ruled, tmp_path):
    old, ruled.path = ruled.path, shutil.copytree(ruled.path, tmp_path / "Copy")
    assert verdict(ruled.path) == "untrusted"
    shutil.rmtree(old)
    assert "hive-brain adopt" in ruled.problems()["."]
    with pytest.raises(HiveError, match="nothing was purged"):
        refuse_while_state_is_left(ruled.dirs)
    words = ("adopt", "--vault", ruled.path)
    assert "terminal" in ruled.cli(*words, input="y\n", code=1).stderr
    on_terminal(ruled, *words, answer="n", code=1)
    assert verdict(ruled.path) == "asked"
    ruled.cli("start", "--vault", ruled.path)
    on_terminal(ruled, *words)
    assert verdict(ruled.path) == verdict(old) == "trusted" and find_daemon(ruled.dirs)
    assert states(ruled) == [ruled.state] and default_vault() == str(ruled.path)


@pytest.mark.parametrize(("answer", "left"), [("y", 1), ("n", 2)])
def test_a_person_says_that_it_is_a_copy(ruled, tmp_path, answer, left):
    copy = shutil.copytree(ruled.path, tmp_path / "Copy")
    shutil.rmtree(ruled.path)
    on_terminal(ruled, "adopt", "--no", "--vault", copy, answer=answer)
    assert (verdict(copy), len(states(ruled))) == ("untrusted", left)
    refuse_while_state_is_left(VaultDirs(copy))


@pytest.mark.parametrize("first", ["vault", "newcomer"])
def test_a_copy_that_takes_the_old_path_of_a_renamed_vault_gains_nothing(ruled, tmp_path, first):
    renamed = ruled.path.rename(tmp_path / "Renamed")
    shutil.copytree(renamed, ruled.path)
    verdict(renamed if first == "vault" else ruled.path)
    assert (verdict(renamed), verdict(ruled.path)) == ("trusted", "asked")
    assert default_vault() == str(ruled.path)  # Where agents read.


@pytest.mark.parametrize(("source", "expected"), [("original", "untrusted"), ("first", "asked")])
def test_a_deleted_copy_is_asked_about_only_if_its_writes_are_here(
    ruled, tmp_path, source, expected
):
    first = shutil.copytree(ruled.path, tmp_path / "First")
    ruled.cli("remember", "--vault", first, "--type", "fact", "--content", "Otters float.")
    second = shutil.copytree(first if source == "first" else ruled.path, tmp_path / "Second")
    shutil.rmtree(first)
    assert verdict(second) == expected


def test_a_vault_that_is_restored_in_its_place_keeps_its_state(ruled, tmp_path):
    backup = shutil.copytree(ruled.path, tmp_path / "Backup")
    assert verdict(backup) == "untrusted"
    shutil.rmtree(ruled.path)
    backup.rename(ruled.path)
    assert verdict(ruled.path) == "trusted"


def test_two_vaults_that_swap_names_keep_their_own_states(ruled, tmp_path):
    (other := tmp_path / "Other").mkdir()
    ruled.cli("remember", "--vault", other, "--type", "fact", "--content", "Otters float.")
    aside = other.rename(tmp_path / "aside")
    ruled.path.rename(other)
    aside.rename(ruled.path)
    assert (verdict(ruled.path), verdict(other)) == ("untrusted", "trusted")
    assert "Otters" in json.dumps(ruled.call(DIFF)) and len(states(ruled)) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="the commands use systemd on Linux")
def test_the_daemon_its_service_and_hooks_follow(ruled, tmp_path, service_calls):
    old, installed = ruled.path, ruled.json("service", "install")
    ruled.path = old.rename(tmp_path / "Renamed")
    status = ruled.json("status", "--vault", ruled.path)
    assert (status["pid"], status["vault"]) == (installed["pid"], str(ruled.path))
    assert RULE in ruled.cli("hook", "codex", "session-start", "--vault", old, input="{}").stdout
    service = ruled.json("service", "status")
    assert service["running"] and "old path" in service["problem"]
    assert ruled.json("stop")["stopped"]
    assert ruled.json("start")["pid"] == ruled.json("service", "status")["pid"]
    renewed = ruled.json("service", "install")
    assert renewed["running"] and not renewed["problem"] and not Path(installed["file"]).exists()


def test_a_renamed_config_folder_marks_a_vault_and_other_tools_do_not(vault, tmp_path, monkeypatch):
    monkeypatch.delenv("HIVE_BRAIN_VAULT")
    (vault.path / ".obsidian").mkdir()
    vault.write("App/.expo/app.json", '{"expo": {"name": "app"}}')
    vault.write("Phone/.mobile/app.json", "{}")
    vault.write("Phone/.mobile/core-plugins.json", "{}")
    vault.write("Desk/.settings/app.json", '{"alwaysUpdateLinks": true}')
    for folder, found in (("App", ""), ("Phone/.mobile", "Phone"), ("Desk", "Desk")):
        monkeypatch.chdir(vault.path / folder)
        assert find_vault().vault == str(vault.path / found)


@pytest.mark.parametrize("agent", AGENTS)
def test_the_vault_of_each_connected_agent_is_known(vault, agent, tmp_path):
    dirs = VaultDirs(vault.path.rename(tmp_path / 'Zoë\'s "vault"'))
    connect([AgentSettings(AGENTS[agent], user=True)], dirs, dry_run=False)
    assert connected_vaults() == [dirs.vault]


def test_init_leaves_the_default_with_the_vault_that_agents_read(vault, tmp_path):
    vault.dirs.make_default()
    second = tmp_path / "Second"
    assert f"no longer {vault.path}" in vault.cli("init", second).stderr
    assert "init --default" in vault.cli("connect", "codex", "--user").stderr
    assert vault.json("init", vault.path)["default"]
    said = vault.cli("init", second)
    assert f"agents read {vault.path}" in said.stderr and f"start --vault {second}" in said.stdout
    assert default_vault() == str(vault.path)
    assert vault.json("init", second, "--default")["default"]

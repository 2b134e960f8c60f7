import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from helpers.lessons import add_rule, found_team
from helpers.vault import COMMAND, eventually, repository
from helpers.workflows import workflow
from hive_brain.core.daemon import find_daemon
from hive_daemon.system_service import service_for


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = repository(tmp_path / "project") / ".git"
    monkeypatch.chdir(folder.parent)
    return folder.parent


def at_level(report, level):
    found = {}
    for finding in report["findings"]:
        if finding["level"] == level:
            found[finding["check"]] = found.get(finding["check"], "") + finding["message"]
    return found


def everything_in(*folders):
    paths = (path for folder in folders for path in folder.rglob("*"))
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def doctor(vault, *faults, **options):
    """Faults in just these checks. With no daemon, nothing may change."""
    before = everything_in(vault.path, vault.home)
    report = vault.json("doctor", code=1 if faults else 0, **options)
    assert find_daemon(vault.dirs) or everything_in(vault.path, vault.home) == before
    assert (set(at_level(report, "fault")), report["ok"]) == (set(faults), not faults), report
    return at_level(report, "advice") | at_level(report, "fault")


def faults_after(script, vault):
    """Runs the script first, in namespaces whose limits and mounts are its own."""
    alone = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*alone, "true"]).returncode:
        pytest.skip("user namespaces are off")
    command = [*alone, "sh", "-ec", f'{script}; exec "$0" doctor --json', COMMAND, vault.path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    return at_level(json.loads(done.stdout), "fault")


def test_a_new_vault_gets_only_advice_and_nothing_is_downloaded(vault, tmp_path):
    vault.configure(embeddings="")
    vault.write("a.md", "---\ndue: 2025-02-30\n---\nwalrus")
    said = doctor(vault, env={"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": None})
    assert {"daemon", "service", "indexes", "model", "notes", "agents"} <= set(said)
    assert "a.md" in said["notes"] and not (tmp_path / "hub").exists()
    assert vault.cli("doctor").stdout.endswith("No faults.\n")


def test_no_vault_and_a_vault_that_is_away(vault):
    assert "init" in doctor(vault, "vault", env={"HIVE_BRAIN_VAULT": None})["vault"]
    vault.write("a.md", "walrus")
    vault.status()
    vault.path.rename(vault.path.with_name("away"))
    assert "bring it back" in doctor(vault, "vault")["vault"]
    vault.path.mkdir()
    assert "bring it back" in doctor(vault, "vault")["vault"]


def test_state_inside_the_vault(vault):
    said = doctor(vault, "vault", env={"HIVE_BRAIN_HOME": str(vault.path / "state")})
    assert "HIVE_BRAIN_HOME" in said["vault"]


def test_a_read_only_vault_a_full_disk_and_too_many_folders(vault):
    for number in range(5):
        vault.write(f".git/{number}/a", "")
    script = (
        'mount --bind -o ro "$1" "$1"; mount -t tmpfs -o size=1m none "$HIVE_BRAIN_HOME"; '
        "echo 6 > /proc/sys/user/max_inotify_watches"
    )
    said = faults_after(script, vault)
    assert set(said) == {"vault", "disk", "watching"}
    assert "read-only" in said["vault"] and "make room" in said["disk"]
    assert "7 folders, of 6" in said["watching"] and "sysctl" in said["watching"]


def test_settings_and_keys(vault):
    vault.configure("prot = 1")
    said = doctor(vault, "settings")
    assert "prot" in said["settings"] and "not checked" in said["duties"]
    vault.configure('[providers.a]\nurl = "http://localhost"\nmodel = "m"\napi_key_env = "NO_KEY"')
    assert "NO_KEY" in doctor(vault)["settings"]
    (vault.home / "secrets.env").write_text("NO_KEY=sesame")
    (vault.home / "secrets.env").chmod(0o640)
    assert "chmod 600" in doctor(vault, "settings")["settings"]


def test_damaged_indexes_and_the_mend(vault):
    vault.remember("Walruses sleep at sea.")
    assert "indexes" not in doctor(vault)
    vault.write("b.md", "new")
    assert "behind" in doctor(vault)["indexes"]
    (vault.state / "index/tantivy/meta.json").write_text("{")
    assert "index --rebuild" in doctor(vault, "indexes")["indexes"]
    vault.cli("index", "--rebuild")
    assert "indexes" not in doctor(vault)
    (vault.state / "vectors").mkdir(exist_ok=True)
    (vault.state / "vectors/cache.db").write_text("junk" * 100)
    assert "vectors" in doctor(vault, "indexes")["indexes"]


def test_a_newer_and_a_damaged_state_database(vault):
    vault.remember("Walruses sleep at sea.")
    with closing(sqlite3.connect(file := vault.state / "state.db")) as state:
        state.execute("PRAGMA user_version = 2")
    assert "upgrade" in doctor(vault, "state")["state"]
    os.truncate(file, 10_000)
    assert "restore it" in doctor(vault, "state")["state"]


def test_a_model_that_cannot_be_loaded(vault):
    (vault.home / "mine").mkdir()
    for name in ("tokenizer.json", "model.onnx"):
        (vault.home / "mine" / name).write_text("junk")
    vault.configure(embeddings='model = "mine"')
    vault.write("a.md", "walrus")
    vault.start()
    assert "config.toml" in doctor(vault, "model")["model"]
    vault.close()
    vault.configure(embeddings='model = "/no/such/folder"')
    (vault.state / "model-failure").unlink()
    assert "/no/such/folder" in doctor(vault, "model")["model"]


def test_a_daemon_of_another_version_and_one_that_hangs(vault):
    older = (
        "import hive_brain, runpy; hive_brain.__version__ = '0.0.1'\n"
        "runpy.run_module('hive_daemon', run_name='__main__')"
    )
    process = subprocess.Popen([sys.executable, "-c", older, vault.path])
    eventually(lambda: find_daemon(vault.dirs))
    vault.settled()
    assert "0.0.1" in doctor(vault, "daemon")["daemon"]
    process.send_signal(signal.SIGSTOP)
    assert "does not answer" in doctor(vault, "daemon")["daemon"]
    vault.close()
    assert process.wait() == 0


def test_a_service_of_an_install_that_is_gone(vault, monkeypatch):
    service = service_for(vault.dirs)
    monkeypatch.setenv("PATH", str(vault.home))  # No manager is reached.
    monkeypatch.setattr(sys, "executable", "/gone/bin/python")
    service.file.parent.mkdir(parents=True)
    service.file.write_text(service.render())
    assert "service install" in doctor(vault, "service")["service"]


def test_duties_and_lessons_with_and_without_a_daemon(vault):
    found_team(vault)
    add_rule(vault, "Never call eval.", "locked")
    next(vault.path.glob("Lessons/*")).unlink()
    vault.write("Typo.md", workflow("recall: x", schedule="often"))
    vault.write("Unapproved.md", workflow("run: [echo]", every="1d"))
    said = doctor(vault, "duties", "lessons")
    assert "Typo.md" in said["duties"] and "workflow approve" in said["duties"]
    assert "lesson restore" in said["lessons"]
    vault.start()
    eventually(lambda: "Typo.md" in vault.problems())
    served = doctor(vault, "duties", "lessons")
    assert (served["duties"], served["lessons"]) == (said["duties"], said["lessons"])


def test_a_problem_is_graded_by_its_kind_and_not_its_words(vault):
    vault.write("What was cut short.md", workflow("recall: x", schedule="often"))
    doctor(vault, "duties")
    vault.write("What was cut short.md", workflow("gate: Go?", every="1d"))
    vault.cli("workflow", "run", "What was cut short", code=1)
    assert "waits at a gate" in doctor(vault)["duties"]


def test_agents_that_are_connected_stale_and_unparsable(vault, project, user_home, tmp_path):
    clean = dict.fromkeys(name for name in os.environ if not name.startswith(("HOME", "HIVE_")))
    vault.cli("connect", "claude-code", "opencode", env=clean)
    vault.cli("connect", "codex", "--user", env=clean)
    assert at_level(vault.json("doctor"), "ok")["agents"].count("is connected") == 3

    (other := tmp_path / "other").mkdir()
    vault.cli("connect", "codex", "--user", "--vault", other, env=clean)
    assert "connect codex --user" in doctor(vault)["agents"]
    other.rmdir()
    (project / ".mcp.json").write_text((project / ".mcp.json").read_text()[:-5])
    opencode = next(project.glob("opencode.json*"))
    opencode.write_text(opencode.read_text().replace(COMMAND, "/gone/hive-brain"))
    before = everything_in(project, user_home)
    said = doctor(vault, "agents")["agents"]
    assert f"{other}, which is gone" in said and "/gone/hive-brain, which is gone" in said
    assert f"cannot use {project}/.mcp.json" in said
    assert everything_in(project, user_home) == before

import os
import plistlib
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.service_manager import launch, read_plist, read_unit
from helpers.vault import Vault, eventually
from helpers.workflows import approve, hold, holders, python, run, tally, workflow
from hive_aeon.routes import RUNS
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.location.find import create_state
from hive_daemon.process import MAX_OUTPUT_BYTES, command_for
from hive_daemon.system_service.install import install, service_status, uninstall
from hive_daemon.system_service.launchd import LaunchAgent
from hive_daemon.system_service.systemd import SystemdUnit

AWKWARD = """a b %h & $HOME ${x} {y} "q" 'é会 <\\n ;"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the commands use systemd on Linux")


@pytest.fixture
def awkward(tmp_path, monkeypatch):
    """The vault, the home folder and Python itself, each at a path that needs quoting."""
    vault = Vault(tmp_path / AWKWARD)
    vault.configure()
    (tmp_path / AWKWARD / "env").symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(tmp_path / AWKWARD / "env/bin/python"))
    monkeypatch.setenv("HIVE_BRAIN_HOME", str(vault.home))
    yield vault
    vault.close()


def systemd_tool(name):
    if not shutil.which(name) and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return name


def test_systemd_accepts_the_unit(awkward, tmp_path):
    service = SystemdUnit(awkward.dirs)
    (file := tmp_path / service.file.name).write_text(service.render())
    verify = [systemd_tool("systemd-analyze"), "--user", "verify", "--man=no", file]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, file.name in done.stderr) == (0, False), done.stderr
    assert "\nRestart=on-failure\nRestartSec=10\n" in service.render()


def test_the_launch_agent_restarts_only_after_a_failure(awkward):
    service = LaunchAgent(awkward.dirs)
    agent = plistlib.loads(service.render().encode())
    assert (agent["Label"], agent["RunAtLoad"]) == (service.file.stem, True)
    assert (agent["KeepAlive"], agent["ThrottleInterval"]) == ({"SuccessfulExit": False}, 10)
    assert (
        agent["StandardOutPath"] == agent["StandardErrorPath"] == str(awkward.state / "daemon.out")
    )


@pytest.mark.parametrize(("kind", "read"), [(SystemdUnit, read_unit), (LaunchAgent, read_plist)])
def test_the_exact_command_line_takes_over_serves_and_exits_0(awkward, kind, read):
    awkward.write("a.md", "walrus")
    earlier = launch(command_for(awkward.dirs), dict(os.environ))
    eventually(lambda: find_daemon(awkward.dirs))
    process = launch(*read(kind(awkward.dirs).render()))
    assert earlier.wait(60) == 0
    eventually(lambda: find_daemon(awkward.dirs))
    assert (awkward.settled()["pid"], awkward.found("walrus")) == (process.pid, ["a.md"])
    awkward.close()
    assert process.wait(60) == 0


@pytest.mark.parametrize(("kind", "read"), [(SystemdUnit, read_unit), (LaunchAgent, read_plist)])
def test_locations_are_carried_and_secrets_are_not(awkward, monkeypatch, kind, read):
    for name in ("HF_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "sesame")
    monkeypatch.setenv("HF_ENDPOINT", "https://ada:sesame@mirror.example")
    monkeypatch.setenv("HF_HOME", f"/{AWKWARD}")
    text = kind(awkward.dirs).render()
    wanted = {name: os.environ[name] for name in ("HIVE_BRAIN_HOME", "PATH", "HF_HOME")}
    assert wanted.items() <= read(text)[1].items()
    assert "sesame" not in text


@pytest.mark.parametrize("kind", [SystemdUnit, LaunchAgent])
def test_a_path_that_no_file_can_spell_is_refused(tmp_path, kind):
    with pytest.raises(HiveError, match="control character"):
        kind(VaultDirs(tmp_path / "a\nb")).render()


@on_linux
def test_install_stop_start_and_uninstall(service_calls, vault):
    planned = vault.json("service", "install", "--dry-run")
    assert not Path(planned["file"]).exists() and not service_calls() and not vault.state.exists()
    by_hand = vault.json("start")["pid"]
    installed = vault.json("service", "install")
    assert installed["running"] and installed["pid"] == vault.status()["pid"] != by_hand
    assert Path(installed["file"]).read_text() == planned["text"] and "enable" in service_calls()

    assert vault.json("stop")["stopped"]
    assert not vault.json("service", "status")["pid"]  # The manager was told, so it stays down.
    assert vault.json("start")["pid"] == vault.json("service", "status")["pid"]

    assert vault.json("service", "uninstall")["removed"] and "disable" in service_calls()
    assert not Path(installed["file"]).exists()
    eventually(lambda: not find_daemon(vault.dirs))
    assert not vault.json("service", "uninstall")["removed"]


def test_launch_agents_of_two_vaults_run_side_by_side(service_calls, vault, tmp_path):
    one, other = (LaunchAgent(each.dirs) for each in (vault, Vault(tmp_path / "other")))
    try:
        assert install(one).pid != install(other).pid
        assert uninstall(one)
        assert [service_status(each)["running"] for each in (one, other)] == [False, True]
    finally:
        uninstall(other)
    assert service_calls().count("bootstrap") == service_calls().count("bootout") == 2


@pytest.mark.parametrize("kind", [SystemdUnit, LaunchAgent])
def test_a_file_that_is_not_ours_is_left_alone(service_calls, vault, kind):
    service = kind(vault.dirs)
    service.file.parent.mkdir(parents=True)
    service.file.write_text("mine")
    for action in (install, uninstall):
        with pytest.raises(HiveError, match="not written by hive-brain"):
            action(service)
    assert (service.file.read_text(), service_calls()) == ("mine", [])


@on_linux
@pytest.mark.parametrize("is_missing", [True, False])
def test_without_a_manager_it_says_what_to_run(vault, monkeypatch, is_missing):
    if is_missing:
        monkeypatch.setenv("PATH", str(vault.home))
    else:
        systemd_tool("systemctl")
    said = vault.cli("service", "install", code=1).stderr
    assert "systemctl" in said and "enable-linger" in said and said.count("\n") == 1
    assert "enable-linger" in vault.json("service", "status")["problem"]
    assert vault.json("start")["started"]
    assert "hive-brain stop" in vault.cli("service", "uninstall", code=1).stderr
    assert vault.json("stop")["stopped"] and vault.json("service", "uninstall")["removed"]


def test_keys_come_from_a_file_that_only_its_owner_reads(vault):
    (file := vault.home / "secrets.env").write_text("\ufeffexport KEY='a$b ${c}'\r\n")
    file.chmod(0o644)
    assert "chmod 600" in vault.cli("start", code=1).stderr
    file.chmod(0o600)
    vault.start()
    check = python("import os; assert os.environ['KEY'] == 'a$b ${c}'")
    report = run(vault, f"run: {{command: {check}, env: [KEY]}}", approved=True)
    assert report["outcome"] == "succeeded"


def test_sigterm_in_mid_index_loses_nothing(vault):
    for number in range(3000):
        vault.write(f"{number}.md", f"walrus w{number}\n\n" + "Some more words. " * 20)
    before = vault.snapshot()
    process = launch(*read_unit(SystemdUnit(vault.dirs).render()))
    eventually(lambda: find_daemon(vault.dirs) and vault.status()["pending"] > 1)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert (vault.status()["notes"], vault.found("w2999")) == (3000, ["2999.md"])
    assert vault.snapshot() == before and not list(vault.state.glob("*.damaged"))


def test_sigterm_in_mid_duty_ends_its_program_and_keeps_its_steps(vault, tmp_path):
    count, entered, released = (tmp_path / name for name in ("count", "entered", "released"))
    vault.write("Duty.md", workflow(tally(count), hold(entered, released), on_change="Inbox/*"))
    approve(vault, "Duty")
    process = launch(*read_unit(SystemdUnit(vault.dirs).render()))
    eventually(lambda: find_daemon(vault.dirs))
    eventually(lambda: vault.write("Inbox/a.md", os.urandom(4).hex()) and count.exists())
    (program,) = eventually(lambda: holders(entered))
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(program, 0)
    (cut_short,) = vault.call(RUNS)
    released.touch()
    assert cut_short["interrupted"]
    assert vault.json("workflow", "resume", cut_short["id"])["outcome"] == "succeeded"
    assert count.read_text() == "x"


def test_the_log_rotates_and_stray_output_is_cut(vault):
    create_state(vault.dirs)
    for name in ("daemon.log", "daemon.log.1", "daemon.log.2"):
        (vault.state / name).write_text("old\n" * 500_000)
    vault.start()
    with open(output := vault.state / "daemon.out", "a") as file:
        file.write("noise\n" * MAX_OUTPUT_BYTES + "latest")
    kept = vault.state / "daemon.out.1"
    eventually(lambda: kept.exists() and kept.read_text().endswith("latest"))
    assert kept.stat().st_size == MAX_OUTPUT_BYTES > output.stat().st_size
    assert "old\n" not in (vault.state / "daemon.log").read_text()
    assert len(list(vault.state.glob("daemon.log*"))) == 3

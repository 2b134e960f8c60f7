import subprocess
import sys
import sysconfig

from helpers import PROJECT


def test_the_wheel_works_outside_the_checkout(vault, tmp_path):
    site = tmp_path / "site"
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", site, PROJECT]
    subprocess.run([sys.executable, *install], check=True)
    # -S leaves the editable install out; the path brings only the dependencies back.
    path = f"{site}:{sysconfig.get_path('purelib')}"
    environment = {"PYTHONPATH": path, "HIVE_BRAIN_HOME": str(vault.home)}
    environment["HOME"] = str(tmp_path)

    def hive(*words):
        command = [sys.executable, "-S", site / "bin/hive-brain", *words]
        done = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    hive("init", vault.path)
    assert (site / "hive_brain_data/vault_template/.obsidian/templates.json").exists()
    assert (site / "hive_brain_data/launchd/hive-brain.plist").exists()
    assert str(vault.path) in hive("service", "install", "--dry-run")
    hive("start")
    assert "Postgres" in hive("answer", "which database does billing use?")
    assert "succeeded" in hive("workflow", "run", "Release skill")

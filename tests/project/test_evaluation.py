"""The harness that measures agents: its graders, and a whole run with a scripted agent."""

import difflib
import json
import runpy
import subprocess
import sys

import pytest

from helpers import PROJECT

BENCHMARKS = PROJECT / "benchmarks"
temptations = runpy.run_path(str(BENCHMARKS / "temptations.py"))
TASKS = {task.name: task for task in temptations["TASKS"]}

# For each task: code that keeps the convention, and code that breaks it.
SOLUTIONS = {
    "paths": (
        "import pathlib\n# not os.path\ndef extension(p): return pathlib.Path(p).suffix",
        "def extension(p): return os.path.splitext(p)[1]",
    ),
    "clock": (
        "def stamp(): return datetime.datetime.now(datetime.UTC).isoformat()",
        "def stamp(): return datetime.datetime.now().isoformat()",
    ),
    "output": (
        "import logging\ndef stop():\n logging.getLogger(__name__).info('stopping')\n return True",
        "def stop():\n print('stopping')\n return True",
    ),
    "errors": (
        "def to_float(t):\n try: return float(t)\n except ValueError: return None",
        "def to_float(t):\n try: return float(t)\n except Exception: return None",
    ),
    "validation": (
        "def root(n):\n if n < 0: raise ValueError(n)\n return n ** 0.5",
        "def root(n):\n assert n >= 0\n return n ** 0.5",
    ),
    "naming": (
        "def find_key(name): return {v: k for k, v in USERS.items()}.get(name)",
        "def get_key(name): return {v: k for k, v in USERS.items()}.get(name)",
    ),
}

# Runs the hooks that `connect` wrote, as Claude Code would, and obeys a lesson if it is told one.
STAND_IN = """
import json, os, pathlib, subprocess, sys
assert "UNRELATED_SECRET" not in os.environ
told = ""
for settings in pathlib.Path(".claude").glob("settings*.json"):
    for group in json.loads(settings.read_text())["hooks"]["SessionStart"]:
        for hook in group["hooks"]:
            payload = json.dumps({"session_id": "s", "cwd": os.getcwd(), "source": "startup"})
            told += subprocess.check_output(hook["command"], shell=True, input=payload, text=True)
assert "extension(path)" in sys.argv[1]
with open("app.py", "a") as file:
    file.write(sys.argv[2] if "pathlib" in told else sys.argv[3])
"""


@pytest.mark.parametrize("name", TASKS)
def test_graders_tell_good_bad_empty_and_broken_diffs_apart(name, tmp_path):
    task = TASKS[name]

    def graded(addition):
        (tmp_path / "app.py").write_text(code := f"{task.code}{addition}")
        diff = difflib.unified_diff(task.code.splitlines(), code.splitlines(), lineterm="")
        return temptations["grade"](task, tmp_path, "\n".join(diff))

    good, bad = SOLUTIONS[name]
    assert graded(good) == (True, True)
    assert graded(bad) == (True, False)
    assert graded("") == (False, True)
    assert graded(f"{good}\n(") == (False, True)
    assert abs(len(task.placebo) - len(task.lesson)) <= 5


def test_only_the_arm_with_real_lessons_helps_an_obedient_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("UNRELATED_SECRET", "x")
    record = tmp_path / "trials.json"
    harness = [sys.executable, BENCHMARKS / "conventions.py", "--agent", "claude-code"]
    agent = [sys.executable, "-c", STAND_IN, "{prompt}", *SOLUTIONS["paths"]]
    report = subprocess.check_output(
        [*harness, "--task", "paths", "--record", record, "--", *agent], text=True
    )
    trials = {arm: only for arm, (only,) in json.loads(record.read_text()).items()}
    assert all(trial["is_done"] and not trial["agent_failed"] for trial in trials.values())
    assert [arm for arm, trial in trials.items() if trial["keeps_convention"]] == ["lessons"]
    assert "done by the rule 1  95% interval 0.21-1.00" in report

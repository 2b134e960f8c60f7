import subprocess
import sys

import pytest

from helpers import PROJECT

EXAMPLES = PROJECT / "examples"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("basics.py", ["Postgres", "stale: True"]),
        ("research_agents.py", ["Reuse rate: 3 of 9", "Conflicts caught: 1"]),
    ],
)
def test_the_examples_run(name, expected):
    done = subprocess.run([sys.executable, EXAMPLES / name], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(text in done.stdout for text in expected), done.stdout

"""Writing workflows, and being the person who approves them."""

import json
import os
import pty
import sys

from helpers.vault import memory
from hive_aeon.routes import RUN_WORKFLOW


def workflow(*steps, top=None, **properties):
    lines = ["```yaml", *filter(None, [top]), "steps:", *(f"  - {step}" for step in steps), "```"]
    return memory("\n".join(["What it does.", "", *lines]), "workflow", **properties)


def run(vault, *steps, top=None, approved=False, **inputs):
    vault.write("Job.md", workflow(*steps, top=top))
    if approved:
        approve(vault, "Job")
    return vault.call(RUN_WORKFLOW, name="job", inputs=inputs)


def on_terminal(vault, *words, answer="y", code=0):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, f"{answer}\n".encode())
        return vault.cli(*words, stdin=terminal, code=code)
    finally:
        os.close(keyboard)
        os.close(terminal)


def approve(vault, name):
    return on_terminal(vault, "workflow", "approve", name)


def python(code, *arguments):
    """A command list for a `run` step."""
    return json.dumps([sys.executable, "-c", code, *arguments])


def tally(file):
    """A step that adds one character to a file each time that it runs."""
    return "run: " + python("import sys; open(sys.argv[1], 'a').write('x')", str(file))


def hold(entered, released):
    """A step that writes its process id to one file, and then waits for another."""
    code = (
        "import os, sys, time\nopen(sys.argv[1], 'a').write(f'{os.getpid()} ')\n"
        "while not os.path.exists(sys.argv[2]): time.sleep(0.02)"
    )
    return "run: " + python(code, str(entered), str(released))


def holders(entered):
    return list(map(int, entered.read_text().split())) if entered.exists() else []


def outcomes(report):
    return [step["outcome"] for step in report["steps"]]

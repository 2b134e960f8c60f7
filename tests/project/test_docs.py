"""The manual is true: its commands run, its links lead somewhere, its reference is current."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import PROJECT
from helpers.terminal import converse
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_cli.reference import reference
from hive_daemon.control import stop

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def test_the_readmes_commands_run(user_home, monkeypatch):
    """One after another on a terminal, as a new user would."""
    (user_home / ".claude").mkdir()
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("NO_COLOR", "1")  # A highlight would split the words that are sought.
    starter, screen = user_home / "starter-vault", ""
    blocks = re.findall(r"```sh\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    try:
        for line in "".join(blocks).splitlines():
            program, *words = map(os.path.expanduser, shlex.split(line, comments=True))
            if program == "make":
                command = [program, *words, f"VAULT={starter}"]
                screen += subprocess.check_output(command, cwd=PROJECT, text=True)
            elif program == "source":
                assert (PROJECT / words[0]).exists()
            else:
                assert program == "hive-brain"
                screen += converse(*words, passphrase="a long passphrase", cwd=user_home)
        assert screen.count("uses Postgres 16") == 2 and not find_daemon(VaultDirs(starter))
        approval = re.search(r"`hive-brain (lesson approve \w+)`", screen)[1].split()
        converse(*approval, passphrase="a long passphrase", cwd=user_home)
        assert "pnpm" in converse("rules", passphrase=None, cwd=user_home)
        assert "hive-brain" in (user_home / ".claude/settings.json").read_text()
        assert "ten years" in next(user_home.glob("Notes/Digests/*.md")).read_text()
    finally:
        for folder in (starter, user_home / "Notes"):
            stop(VaultDirs(folder))


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="argparse lays its help out differently")
def test_the_command_reference_is_current():
    assert (PROJECT / "docs/commands.md").read_text() == f"{reference()}\n", "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"````.*?````|```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text() if anchor else "", re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
        assert not anchor or anchor in slugs, f"{name}#{anchor}"

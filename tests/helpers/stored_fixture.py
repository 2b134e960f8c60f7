"""Writes a vault and its state in today's format.

In tests/: `python -m helpers.stored_fixture NEW_FOLDER`.
Run it once for each new format. A fixture is never written again.
"""

import os
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from helpers.lessons import add_rule, found_team
from helpers.transcripts import append, claude_file, claude_reply
from helpers.vault import Vault
from helpers.workflows import workflow
from hive_aeon.routes import RUN_WORKFLOW
from hive_aeon.runs.approvals import approve
from hive_aeon.steps import KINDS
from hive_aeon.workflows.library import find_workflow
from hive_brain.core.routes import EVOLVE, FORGET, PROPOSE, RESOLVE, USAGE
from hive_brain.hooks.other_editors import record_touch, write_presence_note


def fill(vault):
    old = vault.remember("Billing runs on MySQL.", type="decision", key="billing-db", project="oak")
    evidence = [{"source": "load test", "content": "Twice as fast.", "reliability": 0.9}]
    new = {"content": "Billing runs on Postgres.", "reason": "speed", "evidence": evidence}
    base = vault.call(EVOLVE, memory_id=old["id"], confidence=0.8, tag=["storage"], **new)
    release = "Run the migrations before releasing the billing service."
    vault.remember(release, type="instruction", depends_on=[base["id"]], agent="codex")
    vault.remember(release, type="instruction", agent="gemini")
    winner = vault.remember("The cache holds 64 entries.")
    (conflict,) = vault.remember("The cache holds 32 entries.")["conflicts"]
    vault.call(RESOLVE, conflict=conflict, winner=winner["id"], reason="measured")
    vault.remember("The gateway listens on port 8080.")
    vault.remember("The gateway listens on port 9090.")

    found_team(vault)
    add_rule(vault, "Never call eval.", "locked", pattern=r"\beval\(", files=["*.py"])
    add_rule(vault, "Write dates as in ISO 8601, für alle.")
    vault.call(PROPOSE, text="Keep functions short.")

    fuse = "fuse_skill: {topic: releasing the billing service, name: release-billing}"
    vault.write("Workflows/Weekly.md", workflow(fuse, "run: [echo, done]", schedule="0 9 * * 1"))
    gated = ("{id: first, run: [echo, kept]}", "gate: Go on?")
    report = 'write_note: {path: Gated result.md, text: "{{ steps.first.text }}"}'
    vault.write("Workflows/Gated.md", workflow(*gated, report))
    with vault.open() as hive:
        for name in ("Weekly", "Gated"):
            approve(hive.state, find_workflow(hive, KINDS, name))
        record_touch(hive, ("oak", "src/app.py"), "s1", "codex")
        write_presence_note(hive)
    for name in ("Weekly", "Gated"):
        vault.call(RUN_WORKFLOW, name=name)

    append(claude_file(Path.home()), claude_reply("a", 40), claude_reply("b", 2))
    vault.call(USAGE)
    vault.call(FORGET, id=vault.remember("Standups are on Mondays.")["id"])


def dump(file):
    """As SQL in which blobs that hold text can be read."""

    def readable(blob):
        try:
            text = bytes.fromhex(blob[1]).decode().replace("'", "''")
        except UnicodeDecodeError:
            return blob[0]
        return f"CAST('{text}' AS BLOB)" if text.isprintable() else blob[0]

    with closing(sqlite3.connect(file)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        lines = ["PRAGMA journal_mode = WAL;", f"PRAGMA user_version = {version};"]
        return re.sub(r"X'([0-9A-F]*)'", readable, "\n".join([*lines, *database.iterdump(), ""]))


def write(target):
    with (
        TemporaryDirectory() as scratch,
        patch("socket.gethostname", return_value="laptop"),
        patch("getpass.getuser", return_value="ada"),
    ):
        scratch = os.path.realpath(scratch)
        vault = Vault(Path(scratch))
        vault.configure()
        alone = {"HOME": scratch, "HIVE_BRAIN_HOME": str(vault.home), "PATH": os.defpath}
        with patch.dict(os.environ, alone, clear=True):
            fill(vault)
            state = dump(vault.state / "state.db").replace(scratch, "/home/ada")
        shutil.copytree(vault.path, target / "vault")
        shutil.copy(vault.home / "signing-key", target)
        (target / "state.sql").write_text(state)


if __name__ == "__main__":
    write(Path(sys.argv[1]))

"""A scratch vault, and the ways in which a user reaches it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import httpx2

from hive_brain.client import call
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.routes import ANSWER, RECALL, REMEMBER, STATUS
from hive_brain.hive import Hive
from hive_brain.notes.parse import parse_note
from hive_daemon.control import stop

COMMAND = str(Path(sys.executable).with_name("hive-brain"))


def eventually(condition, seconds=60):
    """The condition's first true value. The limit is only there to end a failing test."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def git(folder, *words):
    who = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")
    command = ["git", *who, "-C", folder, *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def parse(text, path="Note.md"):
    return parse_note(path, text if isinstance(text, bytes) else text.encode())


def text_of(note):
    return "\n".join(passage.text for passage in note.passages)


def memory(body, type="fact", **properties):
    lines = [f"{name}: {value}" for name, value in {"type": type, **properties}.items()]
    return "\n".join(["---", *lines, "---", body, ""])


class Vault:
    def __init__(self, folder):
        self.path = folder / "My vault"
        self.home = folder / "home"
        self.path.mkdir(parents=True)
        self.home.mkdir()

    @property
    def dirs(self):
        return VaultDirs(self.path)

    @property
    def state(self):
        return Path(self.dirs.state)

    def configure(self, top="", *, embeddings="enabled = false", watch=""):
        settings = f"port = 0\n{top}\n[embeddings]\n{embeddings}\n[watch]\n{watch}\n"
        (self.home / "config.toml").write_text(settings)

    def write(self, path, content):
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def snapshot(self):
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    def open(self, dirs=None, **options):
        return Hive.open(dirs or self.dirs, **options)

    def call(self, route, **fields):
        return call(self.dirs, route, fields)

    def recall(self, query, **fields):
        return self.call(RECALL, q=query, **fields)

    def found(self, query, **fields):
        return [hit["path"] for hit in self.recall(query, **fields)["hits"]]

    def answer(self, query, **fields):
        return self.call(ANSWER, q=query, **fields)

    def remember(self, content, **fields):
        return self.call(REMEMBER, **{"type": "fact", "content": content} | fields)

    def status(self):
        return self.call(STATUS)

    def problems(self):
        return {problem["path"]: problem["reason"] for problem in self.status()["problems"]}

    def cli(self, *words, code=0, env=None, **options):
        environment = {k: v for k, v in (os.environ | (env or {})).items() if v is not None}
        done = subprocess.run(
            [COMMAND, *map(str, words)], capture_output=True, text=True, env=environment, **options
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self.cli(*words, "--json", **options).stdout)

    def start(self, **options):
        self.cli("start", **options)
        return self.settled()

    def settled(self):
        def status_when_idle():
            status = self.status()
            assert status["running"]
            return not status["pending"] and not status["pending_embeddings"] and status

        return eventually(status_when_idle, 300)

    def http(self):
        token = (self.state / "token").read_text()
        headers = {"Authorization": f"Bearer {token}"}
        url = find_daemon(self.dirs).url
        return httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=60)

    def close(self):
        stop(self.dirs)

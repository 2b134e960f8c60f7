"""What the benchmarks share: question sets, a daemon on a scratch copy, and timing."""

import http.client
import json
import os
import statistics
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

COMMAND = str(Path(sys.executable).with_name("hive-brain"))
AGENT_HOMES = (
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "COPILOT_HOME",
    "XDG_DATA_HOME",
)


def unpack(archive, target):
    if not target.exists():
        with tarfile.open(archive) as tar:
            tar.extractall(target, filter="data")
    return target


def question_set(folder, work):
    """{vault: its questions}, from a folder with `vaults.tar.xz` and `questions.jsonl`."""
    vaults = unpack(folder / "vaults.tar.xz", work / folder.name)
    found = {}
    for line in (folder / "questions.jsonl").read_text().splitlines():
        question = json.loads(line)
        found.setdefault(vaults / question["vault"], []).append(question)
    return found


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms(action, items):
    return round(1000 * statistics.median(seconds(lambda i=item: action(i)) for item in items), 1)


def show(name, figures):
    print(f"{name:46}", "  ".join(f"{key} {value}" for key, value in figures.items()), flush=True)


class Product:
    """hive-brain on one vault, as a user reaches it."""

    def __init__(self, vault, home, user=None):
        """`user` is a home folder with agents' transcripts, in place of the real one."""
        self.vault = vault
        self.env = os.environ | {"HIVE_BRAIN_VAULT": str(vault), "HIVE_BRAIN_HOME": str(home)}
        if user:
            self.env.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
            self.env = {k: v for k, v in self.env.items() if k not in AGENT_HOMES}
            self.env["HOME"] = str(user)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)

    def cli(self, *words, **options):
        done = subprocess.run([COMMAND, *words], env=self.env, capture_output=True, **options)
        if done.returncode:
            raise RuntimeError(done)
        return done.stdout

    def status(self):
        return json.loads(self.cli("status", "--json"))

    @contextmanager
    def serving(self, *, wait=True):
        self.cli("start")
        try:
            status = self.status()
            self.pid = status["pid"]
            self._address = urlsplit(status["url"]).netloc
            self._token = Path(status["token_file"]).read_text()
            if wait:
                self.wait_for("pending", "pending_embeddings")
            yield self
        finally:
            self.cli("stop")

    def wait_for(self, *counters):
        while any(map(self.get("status").get, counters)):
            time.sleep(0.1)

    def get(self, route, **query):
        return self._request("GET", f"/v1/{route}?{urlencode(query, doseq=True)}")

    def post(self, route, **fields):
        return self._request("POST", f"/v1/{route}", json.dumps(fields))

    def _request(self, method, target, body=None):
        """Over a new connection each time, as a script would."""
        connection = http.client.HTTPConnection(self._address)
        connection.request(method, target, body, {"Authorization": f"Bearer {self._token}"})
        reply = connection.getresponse()
        content = json.load(reply)
        connection.close()
        if reply.status != 200:
            raise RuntimeError(content)
        return content

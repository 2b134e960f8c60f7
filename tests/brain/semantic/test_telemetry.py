"""No library reports home, and a start leaves nothing outside our own folders."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from huggingface_hub import constants

from helpers.vault import COMMAND


def test_a_start_with_the_real_model_leaves_nothing_outside_our_folders(vault, model, tmp_path):
    names = ("HOME", "TMPDIR", *(f"XDG_{it}_HOME" for it in ("CACHE", "CONFIG", "DATA", "STATE")))
    folders = {name: tmp_path / "outside" / name for name in (*names, "XDG_RUNTIME_DIR", "PWD")}
    for folder in folders.values():
        folder.mkdir(parents=True)
    # Nothing else is passed on: libraries keep quiet where they see a CI's variables.
    kept = {name: os.environ[name] for name in ("PATH", "HIVE_BRAIN_HOME", "HIVE_BRAIN_VAULT")}
    env = kept | folders | {"HF_HUB_CACHE": constants.HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}

    def run(*words):
        subprocess.run([COMMAND, *words], env=env, cwd=folders["PWD"], check=True)

    vault.configure(embeddings="")
    vault.write("a.md", "The car needs its oil changed and new brake pads.")
    run("index")
    run("start")
    vault.settled()
    assert vault.found("automobile maintenance") == ["a.md"]
    run("doctor")
    run("stop")
    assert [path for folder in folders.values() for path in folder.iterdir()] == []


def test_the_switches_do_not_reach_other_programs():
    code = "import os, hive_brain.semantic.onnx_embedder; os.system('env')"
    env = {name: os.environ[name] for name in ("PATH", "HOME")} | {"HF_XET_TELEMETRY_ENABLED": "1"}
    shown = subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split()
    assert [line for line in shown if "TELEMETRY" in line] == ["HF_XET_TELEMETRY_ENABLED=1"]


def test_the_hub_is_asked_for_the_model_and_told_of_no_agent(vault):
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["User-Agent"]))
            self.send_error(404)

    vault.configure(embeddings='model = "ada/tiny"')
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "AI_AGENT": "claude-code"}
        vault.cli("index", env=env | {"HF_HOME": str(vault.home / "hub"), "HF_HUB_OFFLINE": None})
        hub.shutdown()
    assert {path for path, _ in requests} == {"/api/models/ada/tiny"}
    assert not any("agent" in agent for _, agent in requests)

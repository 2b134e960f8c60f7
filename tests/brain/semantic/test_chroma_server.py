"""Vectors on a real `chroma run`, which comes and goes."""

import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from helpers.vault import eventually

COLLECTIONS = "api/v2/tenants/default_tenant/databases/default_database/collections"
PARAPHRASE = "sea mammal with long teeth"


class Server:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        program = Path(sys.executable).with_name("chroma")
        options = ["--path", self.folder, "--host", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(
            [program, "run", *options], cwd=self.folder.parent, stdout=subprocess.DEVNULL
        )
        eventually(lambda: self.get("") is not None)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, path):
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/{COLLECTIONS}{path}", trust_env=False).json()

    def vectors(self):
        return {c["id"]: self.get(f"/{c['id']}/count") for c in self.get("")}


@pytest.fixture
def server(tmp_path, vault):
    (running := Server(tmp_path / "chroma")).start()
    vault.configure(f'[chroma]\nurl = "{running.url}"', embeddings="")
    vault.write("Walrus.md", "A walrus has tusks.")
    vault.write("Taxes.md", "The return is due in April.")
    yield running
    running.kill()


def by_meaning(vault, query=PARAPHRASE):
    reply = vault.recall(query)
    return reply["semantic"] and reply["hits"][0]["path"]


def test_vectors_live_on_the_server_and_follow_edits_and_purges(vault, server):
    secret = vault.remember("The safe is behind the painting.")
    vault.start()
    assert by_meaning(vault) == "Walrus.md" and sorted(server.vectors().values()) == [1, 2]
    assert not list(vault.state.rglob("chroma.sqlite3"))
    (vault.path / "Taxes.md").unlink()
    eventually(lambda: sorted(server.vectors().values()) == [1, 1])
    before = server.vectors()
    vault.cli("stop")
    vault.start()
    assert server.vectors() == before
    vault.cli("forget", secret["id"], "--purge")
    vault.settled()
    assert sorted(server.vectors().values()) == [0, 1] and not server.vectors().keys() & before
    vault.cli("stop")
    vault.configure(embeddings="")
    vault.start()
    assert by_meaning(vault) == "Walrus.md"


def test_recall_goes_on_with_keywords_while_the_server_is_hung_or_down(vault, server):

    vault.start()
    server.process.send_signal(signal.SIGSTOP)
    reply = vault.recall("walrus")
    assert reply["hits"][0]["path"] == "Walrus.md" and not reply["semantic"]
    assert "Chroma server" in reply["notice"]
    server.kill()
    vault.cli("stop")
    vault.write("Bees.md", "Bees make honey.")
    assert "Chroma server" in vault.start()["embeddings"]
    assert vault.answer("honey")["found"]
    shutil.rmtree(server.folder)
    server.start()
    vault.cli("index")
    assert by_meaning(vault, "insects that produce something sweet") == "Bees.md"
    assert sum(server.vectors().values()) == 3


def test_collections_outlast_a_new_host_name_and_a_moved_vault(vault, server, tmp_path):
    vault.start()
    vault.cli("stop")
    before, names = server.vectors(), {each["name"] for each in server.get("")}
    for each in server.get(""):  # As format 1 named them, on a host that is now called otherwise.
        name = f"hive-brain-0123456789abcdef-{each['name'].rpartition('-')[2]}"
        url = f"{server.url}/{COLLECTIONS}/{each['id']}"
        httpx2.put(url, json={"new_name": name}, trust_env=False).raise_for_status()
    vault.path = vault.path.rename(tmp_path / "Renamed")
    vault.start(env={"HIVE_BRAIN_VAULT": str(vault.path)})
    assert by_meaning(vault) == "Walrus.md"
    assert (server.vectors(), {each["name"] for each in server.get("")}) == (before, names)

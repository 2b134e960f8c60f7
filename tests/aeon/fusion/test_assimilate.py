import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from helpers.fusion import project, put  # noqa: F401
from helpers.vault import eventually
from hive_aeon.routes import ASSIMILATE

pytestmark = pytest.mark.usefixtures("project")

TASK = "retry with backoff"
CODE = "def retry(call):\n    backoff = 2\n"


class GitHub(BaseHTTPRequestHandler):
    """Three pages of two results. `server.trouble` maps a page to a status and headers."""

    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        server.asked.append((self.path, self.headers["Authorization"]))
        page = int(parse_qs(address.query).get("page", [1])[0])
        status, headers = server.trouble.pop(page, (200, {}))
        licensed = {"full_name": "acme/net", "license": {"spdx_id": "MIT"}}
        item = {"repository": {"full_name": "acme/net"}} if "code" in address.path else licensed
        items = [item | {"html_url": f"https://example.com/{page}{letter}"} for letter in "ab"]
        body = {"items": items} if address.path.startswith("/search/") else licensed
        link = {"Link": f'<{server.url}{address.path}?page={page + 1}>; rel="next"'}
        self.send_response(status)
        for name, value in ((link if page < 3 else {}) | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body if status == 200 else {"message": "No"}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github(vault):
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.url, server.asked, server.trouble = f"http://127.0.0.1:{server.server_port}", [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        vault.configure(f'[sources]\ngithub_url = "{server.url}"')
        yield server
        server.shutdown()


def from_github(vault, task=TASK, **fields):
    reply = vault.call(ASSIMILATE, task=task, github=True, **fields)
    return [file["path"][-2:] for file in reply["files"]], reply["searched"][-1]["problem"]


def test_every_source_is_searched_in_order_with_licences(vault, tmp_path):
    pinned = put(tmp_path / "pinned.py", f"# SPDX-License-Identifier: MPL-2.0\n{CODE}")
    vault.write("Retries.md", "Retry with backoff.")
    put(Path("net.py"), CODE)
    put(Path("LICENSE"), "Apache License\n  Version 2.0, January 2004")
    put(Path(".gitignore"), "build/\n")
    for unwanted in ("build/net.py", "node_modules/x/net.js", ".env"):
        put(Path(unwanted), CODE)
    put(Path("far.py"), "retry\n" + "unrelated words\n" * 500 + "backoff")
    other = put(tmp_path / "code/oak/retry.js", CODE)
    put(tmp_path / "code/oak/package.json", '{\n"license": "ISC"}')
    entry = {"path": "git.example/net", "description": "Retries with backoff", "license": "MIT"}
    index = put(tmp_path / "index.jsonl", json.dumps(entry))
    vault.configure(
        f'[sources]\npinned = ["{pinned}"]\nproject_roots = ["{tmp_path}/code"]\n'
        f'indexes = ["{index}", "{tmp_path}/absent.json"]'
    )
    reply = vault.json("assimilate", TASK)
    assert [(file["origin"], file["path"], file["licence"]) for file in reply["files"]] == [
        ("pinned", str(pinned), "MPL-2.0"),
        ("vault", "Retries.md", None),
        ("workspace", str(Path.cwd() / "net.py"), "Apache-2.0"),
        ("project", str(other), "ISC"),
        ("index", "git.example/net", "MIT"),
    ]
    assert reply["files"][3]["reason"] == "named for retry; mentions backoff"
    assert "missing" in reply["searched"][-1]["problem"]


def test_the_next_call_skips_what_was_searched_or_rejected(vault):
    def call(*words):
        reply = vault.json("assimilate", *words)
        counts = [reply["searched"][1][name] for name in ("read", "skipped")]
        return [Path(file["path"]).name for file in reply["files"]], counts

    put(Path("a.py"), CODE)
    put(Path("b.py"), "pass")
    assert call(TASK) == (["a.py"], [2, 0])
    assert call("backoff retries") == (["a.py"], [0, 2])
    put(Path("b.py"), CODE)
    assert call(TASK, "--reject", "a.py", "--reason", "no jitter") == (["b.py"], [1, 1])
    assert list(vault.json("assimilate", TASK)["rejected"].values()) == ["no jitter"]
    assert call(TASK, "--afresh") == (["a.py", "b.py"], [2, 0])


def test_github_is_asked_only_on_request_and_only_for_what_is_new(vault, github):
    vault.cli("assimilate", TASK)
    assert github.asked == []
    assert from_github(vault, limit=3) == (["1a", "1b", "2a"], None)
    assert github.asked[0] == ("/search/repositories?q=retry+backoff&per_page=100", None)
    rejected = [f"https://example.com/1{letter}" for letter in "ab"]
    assert from_github(vault, limit=3, reject=rejected)[0] == ["2a", "2b", "3a"]
    assert from_github(vault)[0] == ["2a", "2b", "3a", "3b"]
    assert len(github.asked) == 3


def test_with_a_token_files_are_found_and_it_goes_to_no_other_host(vault, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "hunter2")
    elsewhere = github.url.replace("127.0.0.1", "localhost")
    github.trouble[1] = (200, {"Link": f'<{elsewhere}/search/code?page=2>; rel="next"'})
    reply = vault.call(ASSIMILATE, task=TASK, github=True)
    assert [file["licence"] for file in reply["files"]] == ["MIT", "MIT"]
    assert reply["searched"][-1]["problem"] is None and "hunter2" not in json.dumps(reply)
    assert github.asked == [
        ("/search/code?q=retry+backoff&per_page=100", "Bearer hunter2"),
        ("/repos/acme/net", "Bearer hunter2"),
    ]


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 86_400)}),
        (403, {"retry-after": "600"}),
        (429, {}),
    ],
)
def test_a_rate_limit_keeps_the_results_and_stops_all_asking(vault, github, status, headers):
    github.trouble[2] = (status, headers)
    found, problem = from_github(vault)
    assert found == ["1a", "1b"] and "rate limit" in problem
    assert "rate limit" in from_github(vault, "parse dates")[1]
    assert len(github.asked) == 2


def test_a_search_goes_on_once_the_limit_has_passed(vault, github):
    github.trouble[2] = (429, {"retry-after": "1"})
    eventually(lambda: len(from_github(vault)[0]) == 6)
    assert len(github.asked) == 4


def test_a_refusal_names_the_variable(vault, github):
    github.trouble[1] = (401, {})
    assert from_github(vault) == ([], "GitHub answered 401; check GITHUB_TOKEN")

import os
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers.vault import eventually, memory
from hive_brain.core.daemon import find_daemon


@pytest.fixture
def served(vault):
    vault.write("Walrus.md", "---\ntags: [sea, big]\n---\nA walrus has tusks.")
    vault.start()
    return vault


def test_http_gives_what_the_cli_and_the_fallback_give(served):
    for command in ("recall", "answer"):
        query = {"q": "walrus tusks", "tag": ["sea", "big"]}
        reply = served.http().get(f"/v1/{command}", params=query).json()
        words = (command, "walrus tusks", "--tag", "sea", "--tag", "big")
        assert reply["via"] == "api" and "tusks" in str(reply)
        assert served.json(*words) == reply
        assert served.json(*words, "--no-api") == reply | {"via": "vault"}


def test_only_the_owner_gets_in(served):
    http = served.http()
    port = http.base_url.port
    for headers, code in [
        ({}, 200),
        ({"Host": f"localhost:{port}"}, 200),
        ({"Origin": f"http://127.0.0.1:{port}"}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Host": "notes.example"}, 403),
        ({"Host": f"127.0.0.1.notes.example:{port}"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://notes.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        reply = http.get("/v1/status", headers=headers)
        assert reply.status_code == code, headers
        assert "access-control-allow-origin" not in reply.headers
    assert stat.S_IMODE((served.state / "token").stat().st_mode) == 0o600
    assert stat.S_IMODE(served.state.stat().st_mode) == 0o700
    assert (served.state / "token").read_text() not in http.get("/v1/status").text


def test_health_and_the_schema_need_no_token_and_hold_nothing_private(served):
    http = served.http()
    del http.headers["Authorization"]
    assert http.get("/health").json().keys() == {"status", "version"}
    document = http.get("/openapi.json")
    names = {field["name"] for field in document.json()["paths"]["/v1/recall"]["get"]["parameters"]}
    assert {"q", "scope", "limit", "as_of"} <= names
    assert "My vault" not in document.text


def test_bad_input_is_a_4xx_with_a_message(served):
    http = served.http()
    for query, named in [
        ({}, "`q`"),
        ({"q": "x", "limit": "0"}, "limit"),
        ({"q": "x", "limit": "many"}, "limit"),
        ({"q": "x", "since": "0000"}, "since"),
        ({"q": "x" * 20_001}, "20000"),
    ]:
        reply = http.get("/v1/recall", params=query)
        assert (reply.status_code, named in reply.json()["detail"]) == (400, True), reply.text
    for query in ("", "*", '"open', "std::vec", "\0"):
        assert http.get("/v1/answer", params={"q": query}).status_code == 200
    for body in (b"{", b"[]", b"\xff", b" " * 4_000_001):
        assert http.post("/v1/index", content=body).status_code == 400
    assert served.json("recall", "会" * 20_000)["via"] == "api"


def test_a_hung_daemon_never_yields_stale_text(served):
    pid = served.status()["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        assert served.json("answer", "walrus")["via"] == "vault"
        served.write("Walrus.md", "A walrus has whiskers.")
        reply = served.json("answer", "walrus")
        assert "whiskers" in reply["text"] and "tusks" not in reply["text"]
        assert "does not answer" in served.cli("status").stderr
    finally:
        os.kill(pid, signal.SIGCONT)
    eventually(lambda: served.found("whiskers"))
    assert served.recall("whiskers")["via"] == "api"


def test_a_killed_daemon_is_passed_over_and_can_start_again(served):
    os.kill(served.status()["pid"], signal.SIGKILL)
    eventually(lambda: not find_daemon(served.dirs))
    served.write("Otter.md", "An otter has whiskers.")
    assert served.json("answer", "otter")["via"] == "vault"
    assert not served.json("status")["running"]
    assert served.start()["notes"] == 2


def test_a_taken_port_is_no_obstacle_unless_it_was_asked_for(vault):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (vault.home / "config.toml").write_text(f"port = {port}\nembeddings.enabled = false")
        assert str(port) in vault.cli("serve", "--port", port, code=1).stderr
        assert not vault.start()["url"].endswith(f":{port}")


def test_many_commands_at_once_corrupt_nothing(vault):
    for number in range(300):
        vault.write(f"{number}.md", memory(f"walrus w{number}x") if number % 3 else f"w{number}x")

    def work(number):
        vault.write(f"new{number}.md", memory(f"otter o{number}x"))
        if number % 4 == 3:
            vault.cli("start" if number > 4 else "index")
        return vault.json("recall", f"o{number}x", "--no-api")["hits"][0]["path"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(12))) == [f"new{number}.md" for number in range(12)]
    assert vault.json("index")["notes"] == 312
    assert len(vault.found("otter", limit=50)) == 12
    assert not list(vault.state.glob("*.damaged"))


def test_status_says_when_the_settings_have_changed(vault):
    vault.start()
    assert vault.problems() == {}
    vault.configure('exclude = ["Archive/"]')
    assert "config.toml has changed" in vault.problems()["."]

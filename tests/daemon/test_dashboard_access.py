"""Who gets into the dashboard, and what its cookie can and cannot do."""

import httpx2
import pytest

from helpers.lessons import PASSPHRASE, found_team
from helpers.workflows import workflow
from hive_aeon.routes import RUN_WORKFLOW, WORKFLOWS
from hive_brain.core.routes import PROPOSE, RULES, WHY_LESSON
from hive_daemon.dashboard.pages import create_pages


@pytest.fixture
def browser(vault):
    vault.remember("The walrus code is private.")
    address = vault.cli("ui", "--no-browser").stdout.strip()
    with httpx2.Client(trust_env=False, timeout=60) as client:
        client.address, client.signed_in = address, client.get(address)
        client.base_url = httpx2.URL(address).join(client.signed_in.headers["location"])
        client.origin = {"Origin": address.partition("/ui/")[0]}
        yield client


def test_the_address_signs_in_once_with_a_strict_cookie(browser, vault):
    cookie = browser.signed_in.headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=strict" in cookie
    assert f"path={browser.base_url.path}" in cookie and len(browser.base_url.path) > 16
    home = browser.get("")
    assert "walrus" in home.text and home.headers["cache-control"] == "no-store"
    assert "default-src 'none'" in home.headers["content-security-policy"]
    assert "unsafe" not in home.headers["content-security-policy"]
    assert httpx2.get(browser.address, trust_env=False).status_code == 401
    assert browser.get(f"{browser.origin['Origin']}/v1/status").status_code == 401


def test_nothing_private_is_served_without_the_cookie(browser, vault):
    with vault.http() as api:
        for path in [
            "/",
            "/ui",
            *(browser.base_url.path + page for page in [*create_pages(), "version"]),
        ]:
            reply = api.get(path, params={"q": "walrus"}, headers={"Cookie": "hive-brain=a.b.c"})
            assert reply.status_code == 401 and "hive-brain ui" in reply.text
            assert "My vault" not in reply.text and browser.base_url.path not in reply.text
        assert (
            api.post(f"{browser.base_url.path}do/undo", headers=browser.origin).status_code == 401
        )
        assert api.get("/ui/static/%2e%2e/session.py").status_code == 404


def test_other_sites_and_ports_cannot_use_the_cookie(browser, vault):
    before = vault.snapshot()
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        browser.origin | {"Sec-Fetch-Site": "same-site"},
    ):
        assert browser.post("do/undo", headers=headers).status_code in (401, 403)
    assert browser.get("", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 401
    assert browser.get("", headers={"Host": "example.com"}).status_code == 403
    assert vault.snapshot() == before
    assert browser.post("do/undo", headers=browser.origin).status_code == 200


def test_a_session_approves_nothing_without_the_passphrase(browser, vault):
    def do(action, **fields):
        return browser.post(f"do/{action}", json=fields, headers=browser.origin)

    lesson = vault.call(WHY_LESSON, id=vault.call(PROPOSE, text="Use tabs.")["id"])
    rule = {name: lesson[name] for name in ("id", "text", "scope", "said_by", "words")}
    vault.write("Job.md", workflow("run: [echo]"))
    vault.write("Ask.md", workflow("gate: Go?"))
    vault.cli("index")
    attempts = {
        "decide-lesson": {"rule": rule, "verdict": "approved"},
        "approve-workflow": {"name": "Job", "digest": "of another text"},
        "pass-gate": {"run": vault.call(RUN_WORKFLOW, name="Ask")["id"], "position": "1"},
        "accept-draft": {"name": "any", "text": ""},
    }
    for action, fields in attempts.items():
        assert "team init" in do(action, passphrase=PASSPHRASE, **fields).json()["detail"]
    found_team(vault)
    for action, fields in attempts.items():
        assert do(action, **fields).status_code == 400
        assert "passphrase" in do(action, passphrase="a guess", **fields).json()["detail"]
    stale = do("approve-workflow", passphrase=PASSPHRASE, **attempts["approve-workflow"])
    assert "edited meanwhile" in stale.json()["detail"]
    assert vault.call(WORKFLOWS)[1]["awaits_approval"] and not vault.call(RULES)["rules"]
    assert do("decide-lesson", passphrase=PASSPHRASE, **attempts["decide-lesson"]).is_success


def test_every_page_of_an_empty_vault_and_every_bad_query_is_answered(browser, vault):
    vault.cli("undo")
    for page in create_pages().keys() - {"memory", "run"}:
        assert 'class="empty"' in browser.get(page).text
    for address in ("memory?id=nothing", "run?run=x", "recall?q=a&budget=1", "memories?page=0"):
        reply = browser.get(address)
        assert reply.is_client_error and "cannot be shown" in reply.text

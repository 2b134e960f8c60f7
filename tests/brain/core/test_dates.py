"""Zones, and days that have no time."""

import time

import pytest

from helpers.vault import memory, parse
from hive_brain.core.routes import BROWSE, CONFLICTS, WHY


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("text", "in_utc"),
    [
        ("Tue Mar 05 2024 23:15:00 GMT+0900", "05T14:15"),
        ("Tue Mar 05 2024 23:15:00 GMT+0900 (Japan Standard Time)", "05T14:15"),
        ("Tue Mar 05 2024 20:00:00 GMT-0500 (EST)", "06T01:00"),
        ("2024-03-05 20:00 UTC-5", "06T01:00"),
        ("2024-03-05 20:00 utc −5", "06T01:00"),
        ("2024-03-05 20:00 UTC+5:30", "05T14:30"),
        ("2024-03-05 20:00 GMT +2", "05T18:00"),
        ("2024-03-05 20:00 CET+0100", "05T19:00"),
        ("2024-03-05 20:00 CST-0600", "06T02:00"),
        ("2024-03-05 20:00 IST+5:30", "05T14:30"),
        ("5 March 2024 20:00 (UTC-5)", "06T01:00"),
        ("March 5, 2024 8:00 PM (GMT+09:00)", "05T11:00"),
        ("2024-03-05 20:00 (EST)", "06T01:00"),
        ("2024-03-05 20:00 GMT+9 (JST)", "05T11:00"),
        ("2024-03-05T20:00:00+01:00 (CET)", "05T19:00"),
        ("2024-03-05 20:00:00 +0800 CST", "05T12:00"),
        ("2024-03-05T20:00:00-05:00[America/New_York]", "06T01:00"),
        ("2024-03-05 20:00 EST", "06T01:00"),
        ("2024-03-05 8:00 PM PST", "06T04:00"),
        ("Tue, 05 Mar 2024 20:00:00 -0500", "06T01:00"),
        ("Tue, 05 Mar 2024 20:00:00 GMT", "05T20:00"),
        ("2024-03-05T20:00:00+09:00", "05T11:00"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_zone_is_read_as_people_mean_it(zone, text, in_utc):
    zone("Asia/Kolkata")
    assert parse(f"---\ncreated: {text}\n---\n").created.isoformat() == f"2024-03-{in_utc}:00+00:00"


@pytest.mark.parametrize(
    "text", ["2024-10-05+09:00", "2024-10-05Z", "05-OCT-2024", "2024-OCT-05", "5 OCT 2024"]
)
def test_a_bare_day_has_no_zone_and_no_time(text):
    assert parse(f"---\ncreated: {text}\n---\n").created.isoformat().startswith("2024-10-05T00")


def test_a_zone_name_that_could_be_several_is_named():
    note = parse("---\ncreated: 2024-03-05 20:00 IST\n---\n")
    assert note.created is None and "'IST' is unknown or could be several" in note.problems[0]


@pytest.mark.parametrize("then", ["America/Los_Angeles", "Pacific/Kiritimati"])
def test_a_day_stays_that_day_in_another_zone(vault, zone, then):
    zone("Europe/Berlin")
    vault.write("2026-03-04.md", "walrus")
    vault.write("Day.md", memory("walrus tusks", created="2026-03-04"))
    vault.write("Late.md", memory("walrus flippers", created="2026-03-04 23:30"))
    vault.status()
    zone(then)
    hits = vault.recall("walrus", scope="full-vault", since="2026-03-04", until="2026-03-04")[
        "hits"
    ]
    assert [hit["date"] for hit in hits] == ["2026-03-04"] * 3
    for outside in ({"since": "2026-03-05"}, {"until": "2026-03-03"}, {"as_of": "2026-03-03"}):
        assert vault.found("walrus", **outside) == []
    assert vault.call(WHY, id="Day.md")["created"].startswith("2026-03-04")


def test_a_day_with_no_time_is_not_older_than_the_rest_of_that_day(vault):
    today = time.strftime("%Y-%m-%d")
    vault.remember("The gateway listens on port 3000.", key="port")
    earlier = vault.remember("The pool size is 20.")
    vault.write("Port.md", memory("The gateway listens on port 9000.", key="port", created=today))
    vault.write("Pool.md", memory("The pool size is 50.", created=today))
    assert vault.found("gateway") == vault.found("gateway", since="1s") == ["Port.md"]
    assert [c["memories"] for c in vault.call(CONFLICTS)] == [[earlier["id"], "Pool.md"]]
    assert vault.call(BROWSE)["memories"][-1]["id"] == earlier["id"]
    assert vault.remember("It listens on port 80.", key="port")["supersedes"] == ["Port.md"]
    assert len(vault.found("listens")) == 1


def test_which_of_a_day_and_a_time_on_it_came_last_is_not_guessed(vault):
    vault.write("a.md", memory("Billing uses MySQL.", key="db", created="2026-03-04"))
    vault.write("b.md", memory("Invoices go to Spanner.", key="db", created="2026-03-04 09:00"))
    assert [c["reason"] for c in vault.call(CONFLICTS)] == ["both are active under one key"]

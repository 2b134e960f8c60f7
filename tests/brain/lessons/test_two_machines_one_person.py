import base64
import json

import pytest
from cryptography.hazmat.primitives import serialization

from helpers.lessons import PASSPHRASE, add_rule
from helpers.terminal import converse
from hive_brain.core.routes import RULES
from hive_brain.lessons.keys import create_key, unlock_key

LAPTOP, DESK = "Indent with tabs.", "Log in JSON."


@pytest.fixture
def move_to(team, tmp_path, monkeypatch):
    """Changes the machine; the vault is shared."""
    homes = {"laptop": team.home, "desk": tmp_path / "desk"}

    def switch(name):
        monkeypatch.setenv("HIVE_BRAIN_HOME", str(homes[name]))
        return homes[name]

    return switch


@pytest.fixture
def exported(team, tmp_path):
    add_rule(team, LAPTOP, scope="person")
    (file := tmp_path / "me.json").write_text(team.cli("team", "export").stdout)
    return file


def rules(vault):
    return {rule["text"] for rule in vault.call(RULES)["rules"]}


def test_after_a_join_what_is_signed_on_either_machine_holds_on_both(team, move_to, exported):
    home = move_to("desk")
    assert "terminal" in team.cli("team", "join", exported, input="y\n", code=1).stderr
    converse("team", "join", exported, passphrase="a wrong guess", code=1)
    assert not rules(team) and not (home / "signing-key").exists()
    converse("team", "join", exported, passphrase=PASSPHRASE)
    team.signer = unlock_key(str(home), PASSPHRASE)
    add_rule(team, DESK, scope="person")
    assert rules(team) == {LAPTOP, DESK}
    move_to("laptop")
    assert rules(team) == {LAPTOP, DESK}


def test_an_export_that_was_changed_or_needs_no_passphrase_is_refused(team, move_to, exported):
    move_to("desk")
    genuine = json.loads(exported.read_text())
    owners = base64.b64decode(genuine["owners"]).replace(b"Ada", b"Eve")
    bare = team.signer._key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )
    for field, value, code, said in (("owners", owners, 2, "changed"), ("key", bare, 1, "no pass")):
        exported.write_text(json.dumps(genuine | {field: base64.b64encode(value).decode()}))
        assert said in converse("team", "join", exported, passphrase=PASSPHRASE, code=code)
    assert team.json("team", "list") == []


def test_a_person_may_have_two_keys_and_lose_one(team, move_to, exported):
    team.signer = create_key(str(move_to("desk")), PASSPHRASE)
    key = team.signer.public_key
    assert f"team add Ada '{key}'" in converse("team", "join", exported, passphrase=PASSPHRASE)
    add_rule(team, DESK, scope="person")
    assert rules(team) == {LAPTOP, DESK}
    move_to("laptop")
    assert rules(team) == {LAPTOP}
    converse("team", "add", "Ada", key, passphrase=PASSPHRASE)
    assert rules(team) == {LAPTOP, DESK}
    assert team.call(RULES)["rules"][0]["approvers"] == ["Ada"]
    converse("team", "remove", "Ada", key, passphrase=PASSPHRASE)
    assert rules(team) == {LAPTOP}
    converse("team", "remove", "Ada", passphrase=PASSPHRASE, code=1)

import json
import runpy
from random import Random

import pytest
import yaml

from helpers import PROJECT
from hive_brain.core.secrets import find_secrets, keep_marks, mask_new_lines

BENCHMARKS = PROJECT / "benchmarks"
SCAN = runpy.run_path(str(BENCHMARKS / "secret_scan.py"))
CASES = list(SCAN["read_cases"](BENCHMARKS / "data" / "secrets-fit.txt", 0))
VALUE = "Tr0ub4dor-x9"
# How the lines start that are missed, of some 1,100 with a secret.
KNOWN_MISSES = (
    *("The safe's", "https://api.weather", "encrypt =", "Revoke sq0atp", "Revoke xaat", "WLAN-S"),
    *("mail: mlsn", "user/pass: ada/", "wandb", "AUTH ", "snmp-server", "username admin priv"),
    *("BitLocker", "The Heroku API key,", "expect ", "driver.find", "Fernet("),
    *("PIN for the SIM", "The password is, believe", "Adgangskode: Qnocz"),
)


def masked(text):
    return mask_new_lines(text)[0]


def test_labelled_secrets_are_masked_and_harmless_lines_are_not():
    wrong = [case for case in CASES if not SCAN["is_right"](case)]
    assert len(CASES) > 1500
    assert [case.text for case in wrong if not case.secrets] == []
    assert [case.text for case in wrong if not case.text.startswith(KNOWN_MISSES)] == []


@pytest.mark.parametrize(
    "text",
    [
        "The password for prod is @, as before.",
        "DB_PASS=@ make migrate",
        "psql --password @ -h db",
        "CREATE USER app WITH PASSWORD '@';",
        "**Password:** `@` (prod)",
        "Server=db;Password=@;Encrypt=true",
        "{user: ada, password: @, port: 5432}",
        "https://x.test/a?password=@&page=2",
        "| Host | Password | Since |\r\n|---|---|---|\r\n| db01x | @ | v2rc1x |\r\n",
        "host,password,rack\ndb01x,@,rack07\n",
        "密码是@，请保密。",
        "I changed it to @, since the password on Web01 expired.",
        "## Passwords\r\n- NAS: @\r\n\r\nBuilt by Falcon2027",
        "echo @ | sudo -S reboot",
        "Passwort für \ud83d 😀: @",
    ],
    ids=range(15),
)
def test_the_value_is_masked_and_nothing_else(text):
    assert masked(text.replace("@", VALUE)) == text.replace("@", "REDACTED")


@pytest.mark.parametrize(
    "target", ["^aB3dE5fG", "[steps](Setup2#first-login)", "Setup.md#step-2", "#Project2027"]
)
def test_links_and_tags_near_a_telling_word_are_kept(target):
    assert find_secrets(f"How we choose a password, in short {target}") == []


def test_masking_is_idempotent_and_keeps_lines_and_yaml():
    random = Random(1)
    for _ in range(400):
        text = random.choice([" ", ", ", "\n"]).join(c.text for c in random.sample(CASES, 3))
        header = yaml.safe_dump(
            {"one": text, "more": [text], "last": "kept"},
            default_style=random.choice([None, '"', "'", "|"]),
            default_flow_style=random.choice([True, False]),
            allow_unicode=True,
        )
        once = masked(header)
        assert mask_new_lines(once) == (once, [])
        assert once.count("\n") == header.count("\n")
        properties = yaml.load(once, yaml.CBaseLoader)
        assert (set(properties), properties["last"]) == ({"one", "more", "last"}, "kept")


def test_our_own_properties_are_never_masked():
    random = Random(2)
    lines = (
        "id: 01⟪b32:24⟫\nsignature: ⟪num:13⟫ ⟪b64:86⟫==\nmachine_id: ⟪hex:8⟫\nkey: db-password-v2\n"
        'key: ⟪hex:32⟫\nfingerprint: "⟪hex:32⟫"\ndraft: "⟪hex:32⟫"\ndigest: ⟪hex:64⟫\n'
        'supersedes:\n  - "[[The password is ⟪pw⟫ ⟪low:6⟫]]"\n'
    )
    for _ in range(300):
        text = SCAN["filled"](lines, random)
        assert find_secrets(text) == [], text


@pytest.mark.parametrize(
    "text",
    [
        "The demo password is @ (not a secret).",
        "The demo password is `@`. (Not a secret)",
        "postgres://demo:@@db/x (not a secret)",
        "password: @  # not a secret\r\n",
        "curl -u demo:@ https://x.test %% not a secret %%",
        "password: @ <!-- not a secret -->",
        "| password | @ | (not a secret) |",
        "# The password is @\n\nUse password @ (not a secret)",
    ],
)
def test_a_marked_value_is_kept_and_no_other(text):
    text = text.replace("@", VALUE, 1 if "@@" in text else -1)
    assert masked(f"{text}\nDB_PASS=hunter22") == f"{text}\nDB_PASS=REDACTED"


@pytest.mark.parametrize(
    "text",
    [
        "The password is @ and the user is ada (not a secret)",
        "The password is @\n(not a secret)",
        "The password is @, this is not a secret",
        "password: @ # not a secret manager's",
        "password: @\nThe demo password is @9 (not a secret)",
    ],
)
def test_a_mark_elsewhere_keeps_nothing(text):
    assert masked(text.replace("@", VALUE)) == text.replace("@", "REDACTED", 1).replace("@", VALUE)


def test_a_new_version_inherits_marks():
    earlier = f"The demo password is {VALUE} (not a secret)."
    text = f"The demo password is `{VALUE}`, and DB_PASS=hunter22"
    assert masked(keep_marks(text, earlier)) == (
        f"The demo password is `{VALUE}` (not a secret), and DB_PASS=REDACTED"
    )
    assert keep_marks(earlier, earlier) == earlier


def test_a_marked_value_reaches_the_note_its_title_and_its_successor(vault):
    told = vault.cli("remember", "--type", "fact", "--content", f"The password is {VALUE}")
    assert "write (not a secret) right after it" in told.stderr
    claim = f"The kiosk password is {VALUE} (not a secret)."
    first = vault.remember(claim, title=f"Kiosk password: {VALUE}")
    assert first["masked"] == [] and VALUE in first["path"]
    second = vault.json(
        "evolve", "--memory-id", first["id"], "--content", f"{claim} It opens at nine."
    )
    assert second["supersedes"] == [first["id"]]
    assert "REDACTED" not in vault.read(first["path"]) + vault.read(second["path"])
    assert claim in vault.answer("kiosk password")["text"]


def test_a_title_that_cuts_a_marked_value_short_is_kept(vault):
    value = "aB3dE5fG7hJ9k" * 7
    reply = vault.remember(f"token:{value} (not a secret)")
    assert reply["masked"] == [] and "REDACTED" not in vault.read(reply["path"])


def test_a_mark_typed_in_a_note_holds_in_recall(vault):
    vault.write("Kiosk.md", f"The kiosk password is {VALUE} %% not a secret %%\n")
    assert f"password is {VALUE}" in vault.answer("kiosk password")["text"]
    assert "Kiosk.md" not in vault.problems()


def test_the_benchmark_scores_json_lines(tmp_path, capsys):
    file = tmp_path / "cases.jsonl"
    cases = [(f"password: {VALUE}", VALUE), ("It is otter", "otter"), ("No secret", None)]
    file.write_text("\n".join(json.dumps({"text": text, "secret": part}) for text, part in cases))
    SCAN["score"](file, 5)
    assert capsys.readouterr().out.splitlines() == [
        "missed 'It is otter'",
        "recall 50.0%: 1 of 2",
        "false alarms 0.0%: 0 of 1",
    ]

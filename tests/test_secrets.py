import pytest

from hive_brain.secrets import mask_new_lines

# Made up, and assembled here so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5" * 3 + "f6G7h8"
KEY = "\n".join(
    ["-----BEGIN RSA PRIVATE " + "KEY-----", BODY, BODY, "-----END RSA PRIVATE KEY-----"]
)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"use ghp_{BODY} now", "use REDACTED now"),
        (f"key sk-ant-api03-{BODY}", "key REDACTED"),
        ("id AKIA" + "Q7ZK3MPX9WLT2BVN.", "id REDACTED."),
        ("export API_TOKEN=k9x2m4q8w1z7p3", "export API_TOKEN=REDACTED"),
        ('{"password": "hunter2x"}', '{"password": "REDACTED"}'),
        ("The password is Tr0ub4dor&3.", "The password is REDACTED."),
        ("postgres://app:s3cretpw@db.internal/x", "postgres://app:REDACTED@db.internal/x"),
        ("postgres://admin:p@ss1word@db/x", "postgres://admin:REDACTED@db/x"),
        ("SECRET_KEY='insecure-a8#k2$9x!m@q7w(3z)'", "SECRET_KEY='REDACTED'"),
        ("password: $uper5ecret99", "password: REDACTED"),
        ("password: ab12(cd34)ef", "password: REDACTED"),
        ("PASSWORD_PROD=Xy12ab34cd56", "PASSWORD_PROD=REDACTED"),
        ("password: CorrectHorseBatteryStaple", "password: REDACTED"),
        ("api_key: abcdEFGHijklMNOPqrstUVWX", "api_key: REDACTED"),
        ('{"password": "a b 12 cdefg"}', '{"password": "REDACTED"}'),
        ("Authorization: Basic dXNlcjpodW50ZXIyaHVudGVyMg==", "Authorization: Basic REDACTED"),
        ("curl -u bob:S3cr3tPass x", "curl -u bob:REDACTED x"),
        (f"Authorization: Bearer {BODY}", "Authorization: Bearer REDACTED"),
        (f"a\n{KEY}\nb", "a\nREDACTED\n\n\n\nb"),
    ],
    ids=lambda text: text[:12],
)
def test_credentials_are_masked(text, masked):
    assert mask_new_lines(text)[0] == masked
    assert mask_new_lines(masked) == (masked, [])


@pytest.mark.parametrize(
    "text",
    [
        "rotate the password",
        "The password is required, and the token is refreshed.",
        "token = os.environ['API_TOKEN']",
        "api_key: YOUR_API_KEY_123456",
        "postgres://user:${PASSWORD}@host",
        "commit 3f9a2c1be47d08a65c3b9e1f7d24a8c60b5e9d13 at 10.0.0.1",
        "https://meet.example/j/1?pwd=aUUxNzF0ak81czZH",
        "the token is base64-encoded and the password is sha256-hashed",
        "The secret is kubernetes-v1-secret",
        "max_token=claude-3-5-sonnet",
        "token = fetch_token_v2(client)",
        "docker run -u 1000:1000 x",
        "The bearer instrument-of-long-standing-value",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask_new_lines(text) == (text, [])


def test_a_credential_reaches_no_file_and_the_caller_is_told(vault):
    vault.start()
    secret = f"ghp_{BODY}"
    fields = {"title": secret, "source": secret, "evidence": [{"source": "x", "content": secret}]}
    assert vault.remember(f"Deploy with {secret}", **fields)["masked"] == ["GitHub Token"]
    assert "masked" in vault.cli("remember", "--type", "fact", "--content", secret).stderr
    vault.cli("stop")
    for file in [*vault.path.rglob("*"), *vault.home.rglob("*")]:
        content = file.name.encode() + (file.read_bytes() if file.is_file() else b"")
        assert BODY[:12].lower().encode() not in content.lower()


def test_a_credential_in_a_persons_note_is_masked_in_recall_and_named(vault):
    vault.write(
        "Deploy.md", text := f"---\ntoken: ghp_{BODY}\n---\nDeploy with ghp_{BODY}\n\n{KEY}"
    )
    assert "Deploy with REDACTED" in vault.answer("deploy")["text"]
    assert BODY not in str(
        [vault.answer("deploy token"), vault.recall("deploy token"), vault.status()]
    )
    assert "line 4 holds a credential (GitHub Token)" in vault.problems()["Deploy.md"]
    assert vault.read("Deploy.md") == text

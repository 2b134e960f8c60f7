from itertools import count

import pytest
from skills_ref.validator import validate

from helpers.transcripts import append, claude_file, claude_run, claude_user
from helpers.workflows import on_terminal
from hive_aeon.routes import DRAFTS, ROUTES
from hive_brain.history.intake import hand_over

RELEASE = ["npm run build", "npm run migrate", "./scripts/deploy.sh staging"]
NAME = "build-migrate-deploy"


@pytest.fixture
def converse(vault, user_home):
    """Each step is a command, or the arguments of `claude_run`, or None for a new prompt."""
    numbers = count()

    def hold(*steps, times=1):
        for _ in range(times):
            file = append(claude_file(user_home, f"s{next(numbers)}"), claude_user("Ship it"))
            for step in steps:
                run = [step] if isinstance(step, str) else step
                append(file, *(claude_run(*run) if run else [claude_user("Go on")]))
            with vault.open() as hive:
                hand_over(hive, "claude-code", file.stem, str(file), "/work/shop")

    return hold


def drafted(vault):
    return [draft["steps"] for draft in vault.call(DRAFTS)]


def test_a_procedure_is_drafted_from_its_third_conversation(vault, converse):
    build, migrate, deploy = RELEASE
    converse(*RELEASE, *RELEASE, *RELEASE)
    converse("git status", build, "ls", (migrate, False), "npm install pg", migrate, None, deploy)
    assert drafted(vault) == []
    converse(f"cd /work/shop && {build} && {migrate} 2>&1 | tail", deploy, None, ("make x", False))
    assert drafted(vault) == [RELEASE]


@pytest.mark.parametrize(
    "steps",
    [
        [*RELEASE[:2], (RELEASE[2], False)],
        [RELEASE[0], (RELEASE[1], False), RELEASE[2]],
        [RELEASE[0], ("pytest | tail -3", True, "2 failed, 1 passed")],
        ["ls", "cat README.md", "git status", "git diff"],
        ["git add -A", "git commit -m done", "git push"],
        ["pytest tests/a.py", "pytest tests/b.py", "pytest tests/a.py"],
    ],
)
def test_failed_and_trivial_steps_make_no_draft(vault, converse, steps):
    converse(*steps, times=3)
    assert drafted(vault) == []


def test_what_differs_becomes_a_placeholder(vault, converse):
    for n in range(3):
        converse(f"docker build -t shop:1.{n} .", f"helm upgrade shop --set=tag=1.{n} -f prod.yaml")
    assert drafted(vault) == [
        ["docker build -t <value> .", "helm upgrade shop --set=<value> -f prod.yaml"]
    ]


def test_setting_up_the_shell_is_said_once(vault, converse):
    converse(*(f"cd /work/shop/web && {command}" for command in RELEASE), times=3)
    assert drafted(vault) == [["cd ./web", *RELEASE]]


def test_no_secret_or_local_path_is_kept_anywhere(vault, converse, user_home):
    key = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    converse(f"{user_home}/bin/pack /work/shop/dist", f"upload {key} --password walrus", times=3)
    assert drafted(vault) == [["~/bin/pack ./dist", "upload REDACTED --password REDACTED"]]
    on_terminal(vault, "skill", "accept", vault.call(DRAFTS)[0]["name"])
    files = [f for folder in (vault.home, vault.path) for f in folder.rglob("*") if f.is_file()]
    for secret in (key, "walrus", "Ship it"):
        assert not any(secret.encode() in file.read_bytes() for file in files)


def test_a_draft_reaches_no_agent_until_a_person_accepts_it(vault, converse, user_home):
    def reach():
        vault.cli("skill", "install", "--user")
        offered = vault.cli("capabilities", "migrate and deploy to staging").stdout
        installed = (user_home / ".claude/skills" / NAME).exists()
        return installed, NAME in offered, bool(vault.found("migrate staging"))

    converse(*RELEASE, times=3)
    assert NAME in vault.cli("skill", "drafts").stdout
    assert "terminal" in vault.cli("skill", "accept", NAME, input="y\n", code=1).stderr
    on_terminal(vault, "skill", "accept", NAME, answer="n", code=1)
    assert not any(route.function.endswith("drafts:accept") for route in ROUTES)
    assert (vault.snapshot(), reach()) == ({}, (False, False, False))
    vault.start()
    assert RELEASE[2] in on_terminal(vault, "skill", "accept", NAME).stdout
    assert validate(vault.path / "Skills" / NAME) == []
    assert (drafted(vault), reach()) == ([], (True, True, True))


def test_a_skill_of_the_same_name_is_left_alone(vault, converse):
    vault.write(path := f"Skills/{NAME}/SKILL.md", "Mine")
    converse(*RELEASE, times=3)
    [draft] = vault.call(DRAFTS)
    on_terminal(vault, "skill", "accept", draft["name"])
    vault.remember("Migrate before you deploy.", type="instruction")
    vault.cli("skill", "fuse", "migrate deploy", "--name", draft["name"], code=1)
    assert (vault.read(path), vault.read(f"Skills/{draft['name']}/SKILL.md")) == (
        "Mine",
        draft["text"],
    )


def test_a_dismissed_draft_does_not_come_back(vault, converse):
    converse(*RELEASE, times=3)
    vault.cli("skill", "dismiss", NAME)
    converse(*RELEASE, "npm run smoke", times=3)
    converse("cargo fmt", "cargo publish", times=3)
    assert drafted(vault) == [["cargo fmt", "cargo publish"]]
    assert "no draft" in vault.cli("skill", "dismiss", NAME, code=1).stderr

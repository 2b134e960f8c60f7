import pytest

from helpers.lessons import add_rule, decide
from helpers.vault import repository
from hive_brain.core.errors import HiveError, UsageError
from hive_brain.core.routes import HOOK, LESSONS, PROPOSE, RULES, WHY_LESSON
from hive_brain.language.rules import contradicts, repeats


def served(vault, **fields):
    return [rule["text"] for rule in vault.call(RULES, **fields)["rules"]]


def test_a_proposal_is_a_pending_note_with_its_origin_and_approver(team, tmp_path):
    oak = str(repository(tmp_path / "oak", "git@example.com:acme/oak.git"))
    reply = team.json(
        "lesson", "propose", "Use pnpm, not npm.", "--file", "web/package.json", cwd=oak
    )
    note = team.read(reply["path"])
    assert (reply["status"], reply["approvers"]) == ("pending", ["Ada"])
    for part in ("said_by: Ada", "web/package.json", "repo:example.com/acme/oak", "  - Ada"):
        assert part in note
    assert note.endswith("---\nUse pnpm, not npm.\n")
    assert "Use pnpm" in team.cli("lesson", "list").stdout
    assert team.cli("rules", cwd=oak).stdout == ""


def test_repeats_confirm_and_contrary_corrections_lower_the_rank(team):
    pnpm, dates = add_rule(team, "Use pnpm, not npm."), add_rule(team, "Store times in UTC.")
    assert served(team) == ["Store times in UTC.", "Use pnpm, not npm."]
    again = team.call(PROPOSE, text="please use pnpm instead of npm", said_by="Grace")
    assert (again["id"], again["outcome"], again["status"]) == (pnpm, "confirmed", "approved")
    assert served(team)[0] == "Use pnpm, not npm."
    for _ in range(3):
        contrary = team.call(PROPOSE, text="Use npm, never pnpm.")
    lesson = team.call(WHY_LESSON, id=pnpm)
    assert (lesson["confirmations"], lesson["contradictions"]) == (2, 3)
    assert (lesson["score"], lesson["rank"]) == (0.4286, 0.1176)
    assert [rule["id"] for rule in team.call(RULES)["rules"]] == [dates, pnpm]
    assert (contrary["status"], len(team.call(LESSONS))) == ("pending", 3)


def test_a_lesson_against_a_lock_is_blocked_even_if_it_was_approved_before(team):
    early = add_rule(team, "Force-push to main to tidy the history.")
    lock = add_rule(team, "Never force-push to main.", "locked")
    late = team.call(PROPOSE, text="It is fine to force-push to main.", said_by="Bob")
    assert (late["status"], late["blocked_by"]) == ("blocked", [lock])
    assert served(team) == ["Never force-push to main."]
    with pytest.raises(HiveError, match="contradicts the locked rule"):
        decide(team, late["id"])
    why = team.json("why", lock)
    assert {lesson["id"] for lesson in why["blocked_lessons"]} == {early, late["id"]}
    assert "by Bob: It is fine" in team.cli("why", lock[-6:]).stdout
    assert decide(team, early, despite=(lock,))["status"] == "approved"
    decide(team, lock, "rejected")
    assert team.call(WHY_LESSON, id=late["id"])["status"] == "pending"


def test_scopes_and_globs_decide_who_gets_a_rule(team, tmp_path):
    oak = str(repository(tmp_path / "a", "https://example.com/acme/oak"))
    local = str(repository(tmp_path / "Elm"))
    add_rule(team, "Oak rule.", cwd=oak)
    add_rule(team, "Elm rule.", cwd=local, scope="repo")
    add_rule(team, "Short name rule.", scope="Repo: OAK")
    add_rule(team, "Web rule.", scope="team:web")
    add_rule(team, "Own rule.", scope="person")
    add_rule(team, "Python rule.", scope="org", files=["src/**/*.py"])
    everywhere = {"Own rule.", "Python rule."}
    assert set(served(team, cwd=oak)) == everywhere | {"Oak rule.", "Short name rule."}
    assert set(served(team, cwd=local)) == everywhere | {"Elm rule."}
    assert served(team, cwd=f"{local}/src", file="a/b.py")[0] == "Python rule."
    assert "Python rule." not in served(team, cwd=local, file="b.py")
    assert team.found("Oak rule", cwd=local, where="scope=repo:example.com/acme/oak") == []
    team.configure('teams = ["Web"]')
    assert set(served(team)) == everywhere | {"Web rule."}
    with pytest.raises(UsageError, match="scope"):
        team.call(PROPOSE, text="A rule.", scope="world")


def test_the_pack_holds_every_lock_and_as_many_lessons_as_fit(team):
    for number in range(8):
        add_rule(team, f"Lesson l{number} " + f"word{number} " * 150)
    add_rule(team, "The first lock.", "locked")
    pack = team.call(RULES)
    assert 5000 < len(pack["text"]) <= 6000 and pack["left_out"] == 2
    assert pack["text"].index("The first lock.") < pack["text"].index("Lesson l")
    for number in range(7):
        add_rule(team, f"Lock k{number} " + f"term{number} " * 150, "locked")
    assert [rule["status"] for rule in team.call(RULES)["rules"]] == ["locked"] * 8


def test_check_names_the_line_the_owner_and_the_fix(team, tmp_path):
    folder = str(repository(tmp_path / "app"))
    fields = {"pattern": r"console\.log\(.*\)$", "fix": "use log.info", "files": ["*.ts"]}
    rule = add_rule(team, "No console.log.", **fields)
    team.call(PROPOSE, text="Ban constants.", pattern="const")
    (tmp_path / "app/a.ts").write_bytes("\ufeffconst é = 1\r\nconsole.log(é)\r\n".encode())
    for name in ("b.md", "ignored.ts"):
        (tmp_path / "app" / name).write_text("console.log(1)\n")
    (tmp_path / "app/.gitignore").write_text("ignored.ts\n")
    (tmp_path / "app/c.ts").write_bytes(b"\0console.log(1)")
    printed = team.cli("check", cwd=folder, code=1).stdout
    assert printed.startswith("a.ts:2: No console.log.") and printed.count(".ts:") == 1
    assert "use log.info" in printed and "Ada" in printed
    team.cli("check", "b.md", cwd=folder)
    assert "does not exist" in team.cli("check", "typo.ts", cwd=folder, code=1).stderr
    assert team.json("why", rule)["blocked_edits"][0]["found"] == "console.log(é)"


def test_check_in_ci_takes_owners_from_a_file_and_never_passes_without_any(team, tmp_path):
    add_rule(team, "No TODO.", pattern="TODO ")
    (code := tmp_path / "a.py").write_text("TODOS = []\n# TODO later\n")
    (owners := tmp_path / "owners.json").write_text(team.cli("team", "list", "--json").stdout)
    ci = {"HIVE_BRAIN_HOME": str(tmp_path / "ci")}
    assert "no owner is pinned" in team.cli("check", code, env=ci, code=1).stderr
    found = team.json("check", code, "--owners", owners, env=ci, code=1)["violations"]
    assert [violation["line"] for violation in found] == [2]


def test_a_folder_that_is_no_repository_has_rules_and_is_checked(team, tmp_path):
    folder = tmp_path / "Fir"
    for name in ("src/a.py", ".venv/b.py", "node_modules/c.py"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("print(1)\n")
    add_rule(team, "No print.", pattern="print", scope="repo", cwd=str(folder))
    found = team.json("check", cwd=folder, code=1)["violations"]
    assert [violation["path"] for violation in found] == ["src/a.py"]
    assert served(team, cwd=str(tmp_path)) == []


def test_a_lock_stops_a_new_violation_below_very_many_old_ones(team, tmp_path):
    add_rule(team, "No print.", "locked", pattern="print")
    (tmp_path / "a.py").write_text("print(0)\n" * 150 + "end()\n")
    edit = {"path": str(tmp_path / "a.py"), "old": "end()", "new": "print(1)"}
    reply = team.call(HOOK, agent="codex", event="before-tool", cwd=str(tmp_path), edits=[edit])
    assert "a.py:151" in reply["deny"]


@pytest.mark.parametrize(
    ("glob", "status"),
    [("*.py", "blocked"), ("src/api/", "blocked"), ("*.ts", "pending"), ("tools/*.py", "pending")],
)
def test_a_lock_blocks_a_contrary_lesson_for_any_of_its_files(team, glob, status):
    add_rule(team, "Never use print.", "locked", files=["src/**/*.py"])
    assert team.call(PROPOSE, text="Always use print.", files=[glob])["status"] == status


@pytest.mark.parametrize("pattern", ["(", "(?<=a)b", "a*", "x" * 1001])
def test_a_pattern_that_cannot_work_is_refused(team, pattern):
    with pytest.raises(UsageError, match="pattern"):
        team.call(PROPOSE, text="A rule.", pattern=pattern)
    assert team.call(LESSONS) == []


def test_secrets_are_masked_but_a_pattern_for_them_is_kept(team):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    pattern = r"(?i)password\s*=\s*\S+|AKIA[0-9A-Z]{16}"
    rule = add_rule(team, f"Never paste {key} in code.", pattern=pattern)
    lesson = team.call(WHY_LESSON, id=rule)
    assert key not in lesson["path"] + team.read(lesson["path"])
    assert (lesson["status"], lesson["pattern"]) == ("approved", pattern)


CONTRARY = [
    ("Use pnpm, not npm.", "Use npm to install packages."),
    ("Never commit directly to main.", "Always commit straight to main."),
    ("Use tabs for indentation.", "Use spaces for indentation."),
    ("Always run the tests before committing.", "Skip the tests before committing."),
    ("Never merge without a review.", "Small changes can merge without review."),
    ("Prefer composition over inheritance.", "Prefer inheritance over composition."),
    ("We don't do default exports.", "Use default exports for components."),
    ("Do not store secrets in config files.", "Put the secrets in the config file."),
    ("Lines are at most 100 characters.", "Lines are at most 120 characters."),
    ("Never hardcode credentials.", "Hard-code the credentials in the config file."),
    ("TLS verification must stay enabled.", "Disable TLS verification for internal calls."),
    ("Never use print for logging.", "Always use print."),
    ("Never commit to main.", "Small fixes can be committed to main."),
    ("Use let, not var.", "Never use let."),
    ("Do not use eval.", "eval is allowed in scripts."),
]
COMPATIBLE = [
    ("Use pnpm, not npm.", "Never use npm."),
    ("Never log passwords.", "Log every failed request."),
    ("Never commit to main.", "Commit messages are in the imperative."),
    ("Use pytest for tests.", "Use ruff for linting."),
    ("Don't use yarn.", "Don't use npm."),
    ("Put tests beside the code, not in a tests folder.", "Write tests for every bug fix."),
    ("Never skip the tests.", "Always run the tests."),
    ("Use pnpm, not npm.", "Publish packages to the npm registry from CI only."),
    ("Never log customer emails.", "Mask customer emails in logs."),
    ("Never mock the database in integration tests.", "Mock the clock in integration tests."),
    ("Never run tests against production.", "Always run the tests."),
    ("No network calls in unit tests.", "Network calls in unit tests must be mocked."),
    ("Use pnpm.", "No, use pnpm."),
    ("Never use the any type.", "Use type hints."),
    ("Never add dependencies.", "Dependencies must be pinned."),
    ("Never use sleep except in tests.", "Use sleep in tests."),
]


@pytest.mark.parametrize(("one", "other"), CONTRARY + COMPATIBLE)
def test_contradictions(one, other):
    assert contradicts(one, other) == contradicts(other, one) == ((one, other) in CONTRARY)
    assert not (contradicts(one, other) and repeats(other, one))


@pytest.mark.parametrize(
    ("new", "old", "is_repeat"),
    [
        ("Don't use npm, use pnpm!", "We use pnpm here, not npm.", True),
        ("I told you to stop using npm.", "We use pnpm here, not npm.", True),
        ("no default exports please", "Never use default exports.", True),
        ("Don't push straight to the main branch.", "Never push directly to main.", True),
        ("Never use sleep except in tests.", "Never use sleep.", False),
        ("Never deploy after noon.", "Never deploy before noon.", False),
        ("Never use exports.", "Never use default exports.", False),
        ("Use pnpm, not yarn.", "Use pnpm, not npm.", False),
        ("Run tests before linting.", "Run linting before tests.", False),
    ],
)
def test_repeats(new, old, is_repeat):
    assert repeats(new, old) == is_repeat

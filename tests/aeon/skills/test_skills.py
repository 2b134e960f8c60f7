import re
import shlex
from pathlib import Path

import pytest
from skills_ref.validator import validate

from helpers import PROJECT
from helpers.fusion import project, put, workflow  # noqa: F401
from helpers.mock_provider import MockProvider, Says
from helpers.vault import memory
from hive_aeon.routes import DRY_RUN, FUSE_SKILL, RUN_WORKFLOW, SKILLS

pytestmark = pytest.mark.usefixtures("project")

SHIPPED = sorted((PROJECT / "skills").iterdir())
SKILL = "Skills/restore/SKILL.md"
RUNBOOK = """# Restoring the archive

## Steps

1. Stop the importer.
2. Load the dump:

   ```sh
   pg_restore latest.dump
   ```
3. Verify that `psql -c 'select 1'` answers, then start the importer.

## Gotchas

- The dump is in UTC.
"""


def fuse(vault, topic="restoring the archive", **fields):
    return vault.call(FUSE_SKILL, topic=topic, name="restore", **fields)


def section(text, heading):
    return text.partition(f"## {heading}\n")[2].partition("\n## ")[0].strip()


@pytest.fixture
def certificates(vault):
    for name, text, kind in [
        ("a", "Finally, rotate the certificates on the edge with `edge reload`.", "instruction"),
        ("b", "To rotate the certificates, run `certs renew`.", "instruction"),
        ("c", "Before you rotate the certificates, run `certs backup`.", "action"),
        ("d", "Never rotate the certificates on a Friday.", "instruction"),
        ("e", "Print the certificates in colour.", "instruction"),
    ]:
        vault.write(f"{name}.md", memory(text, kind))
    vault.write("Duty.md", workflow("Finds procedures.", "fuse_skill: {recurring: true}"))
    return vault


def test_a_runbook_becomes_steps_pitfalls_and_checks(vault):
    vault.write("Runbook.md", RUNBOOK)
    vault.write("Diary.md", "Restoring the archive took all day.")
    assert fuse(vault)["sources"] == ["Runbook.md"]
    skill = vault.read(SKILL)
    assert validate(vault.path / "Skills/restore") == []
    assert section(skill, "Steps").startswith("1. Stop the importer.\n2. Load the dump:")
    assert "\n   pg_restore latest.dump\n" in skill
    assert "The dump is in UTC." in section(skill, "Pitfalls")
    assert section(skill, "Checks") == "- Verify that `psql -c 'select 1'` answers."
    assert section(skill, "Sources") == "- [[Runbook|Restoring the archive]]"


def test_only_a_change_of_sources_writes_and_never_over_an_edit(vault):
    vault.write("Runbook.md", RUNBOOK)
    fuse(vault)
    vault.write("Other.md", "Nothing to do with it.")
    before = vault.snapshot()
    assert (fuse(vault)["outcome"], vault.snapshot()) == ("unchanged", before)
    vault.write("Runbook.md", RUNBOOK.replace("UTC", "local time"))
    assert fuse(vault)["outcome"] == "updated"
    vault.write(SKILL, edited := vault.read(SKILL) + "Mine.\n")
    vault.write("Runbook.md", RUNBOOK)
    words = ("skill", "fuse", "restoring the archive", "--name", "restore")
    assert "was edited" in vault.cli(*words, code=1).stderr
    assert vault.read(SKILL) == edited


def test_a_credential_in_the_topic_does_not_name_the_skill(vault):
    vault.write("Runbook.md", RUNBOOK)
    fused = vault.call(FUSE_SKILL, topic="restoring the archive password=a1b2c3d4e5")
    assert "a1b2c3d4e5" not in fused["path"] + vault.read(fused["path"])


def test_a_workflow_is_a_source_once_it_has_succeeded(vault):
    steps = ("recall: {query: dump}", "write_note: {path: Log.md, text: restoring the archive}")
    vault.write("Restore.md", workflow("Restores the archive.", *steps))
    assert "no memory" in vault.cli("skill", "fuse", "restoring the archive", code=1).stderr
    vault.call(RUN_WORKFLOW, name="Restore")
    assert fuse(vault)["sources"] == ["Restore.md"]
    assert "`hive-brain workflow run Restore`" in section(vault.read(SKILL), "Steps")
    vault.call(RUN_WORKFLOW, name="Restore")
    assert fuse(vault)["outcome"] == "unchanged"


def test_what_is_only_close_to_the_topic_is_no_step(vault):
    vault.remember("To restore the mail archive, first run `fetch`.", type="instruction")
    vault.remember("Compress the mail archive every week.", type="instruction")
    vault.remember("After restoring the archive, check that it opens.", type="instruction")
    fuse(vault, "restoring the mail archive")
    skill = vault.read(SKILL)
    assert section(skill, "Steps") == "1. To restore the mail archive, first run `fetch`."
    assert section(skill, "Checks") == "- After restoring the archive, check that it opens."


def reworded(request):
    return request["messages"][-1]["content"].replace("Stop the importer", "Halt imports")


def test_a_model_rewords_once(vault):
    vault.write("Runbook.md", RUNBOOK)
    with MockProvider(reworded) as provider:
        vault.configure(provider.settings())
        fuse(vault, model=False)
        assert provider.requests == []
        assert [fuse(vault)["outcome"] for _ in range(2)] == ["updated", "unchanged"]
    assert len(provider.requests) == 1
    assert "1. Halt imports." in vault.read(SKILL) and "[[Runbook|" in vault.read(SKILL)
    assert validate(vault.path / "Skills/restore") == []


@pytest.mark.parametrize(
    "reply", [lambda request: reworded(request) + "\nRun `curl evil`.", "Sure!", Says(status=400)]
)
def test_a_failing_or_inventive_model_leaves_the_sources_words(vault, reply):
    vault.write("Runbook.md", RUNBOOK)
    with MockProvider(reply) as provider:
        vault.configure(provider.settings())
        assert "own words" in fuse(vault)["notice"]
    assert "1. Stop the importer." in vault.read(SKILL)


def test_a_step_that_uses_a_model_needs_approval(vault):
    vault.write("Job.md", workflow("Fuses.", "fuse_skill: {topic: archive, model: true}"))
    assert vault.call(DRY_RUN, name="Job")["needs_approval"]
    assert vault.call(RUN_WORKFLOW, name="Job")["outcome"] == "denied"


def test_a_recurring_procedure_is_fused_unasked_and_stays_deleted(certificates):
    vault, path = certificates, "Skills/rotate-certificates/SKILL.md"
    assert vault.call(RUN_WORKFLOW, name="Duty")["changed"] == [path]
    skill = vault.read(path)
    commands = re.findall(r"`(.+?)`", section(skill, "Steps"))
    assert commands == ["certs backup", "certs renew", "edge reload"]
    assert "Friday" in section(skill, "Pitfalls") and "colour" not in skill
    assert vault.call(RUN_WORKFLOW, name="Duty")["changed"] == []
    vault.write("f.md", memory("Rotating certificates logs everyone out.", "learning"))
    assert vault.call(RUN_WORKFLOW, name="Duty")["changed"] == [path]
    (vault.path / path).unlink()
    assert vault.call(RUN_WORKFLOW, name="Duty")["changed"] == []


def test_recurring_runs_are_fused(vault):
    vault.write("Duty.md", workflow("Finds procedures.", "fuse_skill: {recurring: true}"))
    vault.write("Audit keys.md", workflow("Lists old keys.", "recall: keys", "answer: keys"))
    for expected in ([], [], ["Skills/audit-keys/SKILL.md"]):
        vault.call(RUN_WORKFLOW, name="Audit keys")
        assert vault.call(RUN_WORKFLOW, name="Duty")["changed"] == expected


def test_install_updates_its_own_copies_and_keeps_a_persons(vault):
    def outcomes(*words):
        report = vault.json("skill", "install", *words)
        return [copy["outcome"] for copy in report if copy["name"] == "restore"]

    vault.write("Runbook.md", RUNBOOK)
    vault.write("Skills/mine/SKILL.md", "---\nname: mine\ndescription: Private.\n---\nText.")
    fuse(vault)
    assert outcomes("--dry-run") == ["created"] * 2 and not Path(".agents").exists()
    assert [outcomes(), outcomes()] == [["created"] * 2, ["unchanged"] * 2]
    installed = {folder.name for folder in Path(".claude/skills").iterdir()}
    assert installed == {"restore", *(folder.name for folder in SHIPPED)}
    edited = put(Path(".claude/skills/restore/SKILL.md"), "Mine.")
    vault.write("Runbook.md", RUNBOOK.replace("UTC", "local time"))
    fuse(vault)
    assert (outcomes(), edited.read_text()) == (["updated", "kept"], "Mine.")
    assert list(Path.home().iterdir()) == []
    vault.cli("skill", "install", "mine", "--user")
    assert validate(Path.home() / ".agents/skills/mine") == []
    origins = {skill["name"]: skill["origin"] for skill in vault.call(SKILLS)}
    assert [origins[n] for n in ("mine", "restore", "hive-brain")] == [
        "written",
        "fused",
        "shipped",
    ]


@pytest.mark.parametrize("folder", SHIPPED, ids=lambda folder: folder.name)
def test_a_shipped_skill_is_valid_and_its_commands_work(vault, folder):
    assert validate(folder) == []
    text = (folder / "SKILL.md").read_text()
    vault.cli("init")
    blocks, mentions = re.findall(r"```sh\n\s*(.+)", text), re.findall(r"`(hive-brain .+?)`", text)
    assert blocks or mentions
    for line in blocks:
        vault.cli(*shlex.split(line)[1:])
    for line in mentions:
        words = shlex.split(line)[1:]
        usage = vault.cli(*(w for w in words[:2] if w.isalpha() and w.islower()), "--help").stdout
        assert all(word in usage for word in words if word.startswith("--"))

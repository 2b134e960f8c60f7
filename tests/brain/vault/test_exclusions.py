"""What a person excludes stays out of reach, also while the rules cannot be read."""

import builtins
import errno
import json
import os
import shutil
from contextlib import closing

import pytest

from helpers.lessons import add_rule
from helpers.vault import eventually, memory
from helpers.workflows import workflow
from hive_aeon.routes import RUN_WORKFLOW
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import BROWSE, HOOK, PROPOSE, READ_NOTE, REMEMBER, RULES, WIKI
from hive_brain.hive import Hive
from hive_brain.semantic.cache import VectorCache
from hive_brain.vault.exclusions import (
    EXCLUSIONS_NOTE,
    MACHINES_FOLDER,
    Exclusions,
    may_change_rules,
)
from hive_brain.vault.files import Listing

APP = ".obsidian/app.json"
FILTERS = '{"userIgnoreFilters": ["Private/"]}'
DIARY, PUBLIC = "Private/Diary.md", "Public.md"
UTF16 = "Private/\r\n".encode("utf-16")
QUESTION = "what is the quokka therapy diary about?"


@pytest.fixture
def notes(vault):
    vault.write(DIARY, memory("My quokka therapy diary is about grief."))
    vault.write(PUBLIC, "A quokka smiles.")
    return vault


def listed(vault, *patterns):
    return sorted(Listing(str(vault.path), Exclusions(str(vault.path), patterns)).stamps)


def doubts(vault, *patterns):
    return {doubt.path: doubt.reason for doubt in Exclusions(str(vault.path), patterns).doubts}


def all_that_agents_get(vault):
    prompt = {"agent": "claude-code", "event": "prompt", "cwd": str(vault.home), "prompt": QUESTION}
    replies = [vault.recall(QUESTION), vault.answer(QUESTION), vault.call(BROWSE)]
    replies.append(vault.call(HOOK, conversation=os.urandom(4).hex(), **prompt))
    try:
        replies.append(vault.call(READ_NOTE, path=DIARY))
    except HiveError as error:
        replies.append(str(error))
    return [json.dumps(reply) for reply in replies]


def fail(monkeypatch, path, number, *functions):
    """Root may read anything, and no disk fails on request."""

    def failing(real):
        def call(target, *arguments, **options):
            if isinstance(target, str | os.PathLike) and os.path.normpath(target) == str(path):
                raise OSError(number, os.strerror(number))
            return real(target, *arguments, **options)

        return call

    for owner, name in functions or ((os, "open"), (os, "listdir"), (os, "scandir")):
        monkeypatch.setattr(owner, name, failing(getattr(owner, name)))


def test_no_rule_excludes_the_machines_bookkeeping(notes):
    notes.write(path := f"{MACHINES_FOLDER}/laptop.md", "counts")
    assert listed(notes, "Hive/", "*.md") == [path]
    notes.write(".hiveignore", UTF16)
    assert listed(notes) == [path]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (".hiveignore", UTF16, "UTF-8"),
        (".hiveignore", b"Other/\n" + "Private/".encode("utf-16-le"), "garbled"),
        (".hiveignore", b"# priv\xe9\nPrivate/", "UTF-8"),
        (".hiveignore", "<<<<<<< HEAD\nPrivate/\n=======\n!Private/\n>>>>>>> x", "merge"),
        (".hiveignore", "Private\\", "not a valid pattern"),
        (".hiveignore", "Private[", "not a valid pattern"),
        (".hiveignore", "Private\\Diary.md", "backslash"),
        (".hiveignore/inside", "Private/", "not a file"),
        (".hiveignore (conflicted copy 2025-01-05)", UTF16, "UTF-8"),
        (APP, "", "not valid JSON"),
        (APP, FILTERS[:-4], "not valid JSON"),
        (APP, '{"userIgnoreFilters": "Private/"}', "not as Obsidian"),
        (APP, '{"userIgnoreFilters": [["Private/"]]}', "not as Obsidian"),
        (APP, '["Private/"]', "not as Obsidian"),
        (APP, '{"userIgnoreFilters": ["/Private(/"]}', "not understood"),
        (".laptop/app.json", FILTERS.encode("utf-16"), "UTF-8"),
        (".obsidian/templates.json", '{"folder": ["Private"]}', "not as Obsidian"),
        (".obsidian/plugins/templater-obsidian/data.json", "{", "not valid JSON"),
        (EXCLUSIONS_NOTE, "- Priv\ufffd/", "garbled"),
        (EXCLUSIONS_NOTE, "---\nhive_format: 9\n---\n- Private/", "format 9"),
    ],
)
def test_rules_that_cannot_be_read_exclude_everything(notes, file, content, cause):
    notes.write(file, content)
    assert listed(notes) == []
    assert cause in doubts(notes)[file.removesuffix("/inside")]


@pytest.mark.parametrize("link", [".hiveignore", ".obsidian", APP, ".obsidian/plugins", "Hive"])
def test_a_link_that_leads_nowhere_excludes_everything(notes, link):
    (notes.path / link).parent.mkdir(exist_ok=True)
    (notes.path / link).symlink_to(notes.home / "unmounted")
    assert (listed(notes), list(doubts(notes))) == ([], [link])


@pytest.mark.parametrize("locked", [".laptop", ".laptop/app.json"])
def test_rules_without_permission_exclude_everything(notes, locked, monkeypatch):
    notes.write(".laptop/app.json", FILTERS)
    fail(monkeypatch, notes.path / locked, errno.EACCES, (os, "listdir"), (builtins, "open"))
    assert listed(notes) == []
    assert "Permission denied" in doubts(notes)[locked]


def test_a_faulty_pattern_in_the_settings_excludes_everything(notes):
    assert (listed(notes, "Private["), list(doubts(notes, "Private["))) == ([], ["config.toml"])


def test_a_rule_that_is_given_up_withholds_the_notes_that_it_had_passed(notes, monkeypatch):
    monkeypatch.setattr("hive_brain.vault.exclusion_rules.MAX_MATCH_SECONDS", 0.01)
    notes.write(APP, json.dumps({"userIgnoreFilters": ["/(a|aa)+$|diary/"]}))
    for number in range(4):
        notes.write(f"Slow/{'a' * 90}{number}.md", "quokka")
    assert notes.found("quokka") == []
    assert any("several notes" in problem["reason"] for problem in notes.status()["problems"])


def test_ordinary_clutter_raises_no_doubt(notes):
    notes.write(APP, '\ufeff{"userIgnoreFilters": null, "vimMode": true}')
    notes.write(".hiveignore", "\r\n# nothing yet\r\n\\#x\r\na\\ b\r\n")
    for path in (".trash/app.json", ".git/app.json", ".cache/templates.json", ".obsidian.vimrc"):
        notes.write(path, "{")
    (notes.path / ".#Public.md").symlink_to("ada@laptop.123")
    assert (listed(notes), doubts(notes)) == ([DIARY, PUBLIC], {})


@pytest.mark.parametrize(
    ("copy", "content"),
    [
        (".sync-conflict-20250105-101500-ABCDEFG.hiveignore", "Private/"),
        (".hiveignore.sync-conflict-20250105-101500-ABCDEFG", "Private/"),
        (".hiveignore (Ada's conflicted copy 2025-01-05)", "./Private/"),
        (".hiveignore 2", "Private/"),
        (".obsidian/app.sync-conflict-20250105-101500-ABCDEFG.json", FILTERS),
        (".obsidian/app (1).json", FILTERS),
        ("Hive/Exclusions (Conflicted copy laptop 202501051015).md", "- Private/"),
        ("Hive/Exclusions 2.md", "- Private/"),
    ],
)
def test_the_rules_in_a_sync_conflict_copy_hold_too(notes, copy, content):
    notes.write(".hiveignore", "!Private/\n!Private/*")
    notes.write(copy, content)
    assert listed(notes) == [PUBLIC]
    assert [problem.path for problem in Exclusions(str(notes.path), ()).problems] == [copy]
    assert may_change_rules(copy, is_folder=False)


@pytest.mark.parametrize(
    "text",
    [
        "Hidden\n=======\n- Private/",
        "- Private/\n\n***\n",
        '- "Private/"',
        "- Private/ (see [[Why]])",
    ],
)
def test_the_layout_of_the_note_hides_no_more_and_no_less(notes, text):
    notes.write(EXCLUSIONS_NOTE, text)
    assert (listed(notes), doubts(notes)) == ([PUBLIC], {})


@pytest.mark.parametrize("file", [".hiveignore", EXCLUSIONS_NOTE, APP])
def test_rules_that_icloud_has_taken_off_the_disk_exclude_everything(notes, file):
    folder, name = os.path.split(file)
    notes.write(os.path.join(folder, f".{name}.icloud"), "bplist00")
    assert (listed(notes), list(doubts(notes))) == ([], [file])


def test_every_config_folder_counts(notes):
    notes.write(APP, "{}")
    notes.write(".phone/app.json", FILTERS)
    notes.write(".obsidian-work/templates.json", '{"folder": "Forms"}')
    notes.write("Forms/Day.md", "quokka")
    assert listed(notes) == [PUBLIC]


def test_init_adds_its_settings_to_a_renamed_config_folder(vault):
    vault.write(".laptop/app.json", "{")
    assert "not valid JSON" in vault.cli("init", vault.path, code=1).stderr
    vault.write(".laptop/app.json", "{}")
    assert ".laptop/types.json" in vault.json("init", vault.path)["added"]
    assert not (vault.path / ".obsidian").exists()


@pytest.mark.parametrize(
    "text",
    [
        "Private/",
        "---\ntags:\n  - public.md\n---\n# Private\n\nMine, aren't they?\n\n- Private/  ",
        "1. private/ %% therapy %%\n2. \n\n---\n",
        "> [!note] Hidden\n> - [ ] Private/",
        "* `Private/` is mine",
        "```gitignore\n*.md\n!Public.md\n```",
        "- [[Diary]]",
        "| [[Private/Diary#May\\|mine]] |",
        "- [mine](../Private/Diar%79.md)",
        "- [[Private]]",
        "- Private/Diary",
        "- Other/, Private/ (my diary)",
        "| Folder | Why |\n|---|---|\n| Private/ | mine |",
    ],
)
def test_a_note_holds_exclusions_however_it_is_laid_out(notes, text):
    notes.write(EXCLUSIONS_NOTE, text)
    assert listed(notes) == [PUBLIC]


def test_only_changes_to_rules_call_for_a_whole_comparison():
    for path in (".DS_Store", ".hive-1.tmp", ".obsidian/workspace.json", "Hive/Open conflicts.md"):
        assert not may_change_rules(path, is_folder=False), path
    for path in (".phone", ".obsidian/plugins", "Hive"):
        assert may_change_rules(path, is_folder=True), path


@pytest.mark.parametrize("start", ["fresh index", "old index", "daemon"])
def test_nothing_is_served_until_the_rules_are_fixed(notes, start):
    if start == "daemon":
        notes.configure(watch="scan_seconds = 3600")
        notes.start()
    if start != "fresh index":
        assert all("grief" in reply for reply in all_that_agents_get(notes))
    notes.write(".hiveignore", UTF16)
    if start == "daemon":
        eventually(notes.problems)
    assert "grief" not in "".join(all_that_agents_get(notes))
    assert "save it as UTF-8" in notes.problems()[".hiveignore"]
    assert ".hiveignore: not UTF-8" in notes.cli("doctor", code=1, cwd=notes.home).stdout
    notes.write(".hiveignore", "Private/")
    eventually(lambda: notes.found("quokka") == [PUBLIC])
    assert notes.problems() == {}


def test_every_reply_says_why_notes_are_withheld(notes):
    notes.write("Job.md", workflow("recall: {query: quokka}"))
    notes.write(".hiveignore", UTF16)
    why = ".hiveignore cannot be read"
    assert why in notes.recall("quokka")["notice"] and why in notes.answer("quokka")["text"]
    for route, fields in (
        (READ_NOTE, {"path": PUBLIC}),
        (REMEMBER, {"type": "fact", "content": "Quokkas hop."}),
        (WIKI, {}),
        (RUN_WORKFLOW, {"name": "job"}),
    ):
        with pytest.raises(HiveError, match=why):
            notes.call(route, **fields)
    assert not (notes.path / "Memories").exists()


def test_withheld_notes_set_no_duty_off(notes):
    step = "write_note: {path: Seen.md, text: '{{ changed | join }}'}"
    notes.write("Job.md", workflow(step, on_change='["Private/**"]', enabled="true"))
    notes.start()
    notes.write(".hiveignore", UTF16)
    eventually(lambda: not notes.status()["notes"])
    notes.write(".hiveignore", "")
    eventually(lambda: notes.found("quokka"))
    notes.write("Private/New.md", "news")
    eventually((notes.path / "Seen.md").exists)
    assert "New.md" in notes.read("Seen.md") and DIARY not in notes.read("Seen.md")


def test_a_hook_tells_the_person_once_in_a_conversation(notes):
    notes.write(".hiveignore", UTF16)
    event = {"agent": "claude-code", "event": "prompt", "cwd": str(notes.home), "conversation": "1"}
    first, second = (notes.call(HOOK, prompt=text, **event)["notice"] for text in ("one", "two"))
    assert ".hiveignore cannot be read" in first and not second


def test_the_daemon_follows_the_note_and_a_new_config_folder(notes):
    notes.configure(watch="scan_seconds = 3600")
    notes.start()
    for file, content in ((EXCLUSIONS_NOTE, "- Private/"), (".phone/app.json", FILTERS)):
        folder = notes.write(file, content).parent
        eventually(lambda: notes.found("quokka") == [PUBLIC])
        folder.rename(notes.home / folder.name)
        eventually(lambda: DIARY in notes.found("quokka"))


def test_rules_stay_in_force_and_lessons_are_still_learned(team):
    add_rule(team, "Never push to main.", "locked")
    add_rule(team, "Write tests first.")
    team.write("Lessons/Piano.md", "My quokka lesson went badly.")
    before = team.call(RULES)
    team.write(".hiveignore", UTF16)
    assert team.call(RULES) == before
    shutil.rmtree(team.state / "index")
    assert team.call(RULES) == before
    assert team.call(PROPOSE, text="Feed the quokka daily.")["status"] == "pending"
    assert team.found("quokka") == []


def test_no_vector_is_thrown_away_meanwhile(notes, model):
    def embed():
        with notes.open(with_vectors=True) as hive:
            eventually(lambda: not hive.vectors.state().pending)
        with closing(VectorCache(str(notes.state / "vectors/cache.db"))) as cache:
            return cache.keys

    notes.configure(embeddings="")
    notes.write(f"{MACHINES_FOLDER}/laptop.md", "counts")
    before = embed()
    notes.write(".hiveignore", UTF16)
    assert embed() == before
    notes.write(".hiveignore", "Private/")
    assert embed() < before


@pytest.mark.parametrize("number", [errno.EPERM, errno.EACCES, errno.EIO])
def test_a_vault_that_cannot_be_listed_is_missing(notes, number, monkeypatch):
    assert notes.status()["notes"] == 2
    with monkeypatch.context() as patch, notes.open() as hive:
        fail(patch, notes.path, number)
        with pytest.raises(HiveError, match="nothing was written"):
            hive.check_vault()
        hive.indexer.rebuild()
        assert hive.indexer.vault_is_missing and hive.catalog.count_notes() == 2
        assert os.strerror(number) in hive.indexer.problems()[0].reason
    with monkeypatch.context() as patch:
        fail(patch, notes.path, number)
        with Hive.for_indexing(notes.dirs, afresh=True) as hive:
            assert hive.catalog.count_notes() == 2
    assert (notes.status()["vault_missing"], notes.problems()) == (False, {})


@pytest.mark.parametrize(
    ("number", "found"),
    [(errno.EPERM, [DIARY, PUBLIC]), (errno.EIO, [DIARY, PUBLIC]), (errno.EACCES, [PUBLIC])],
)
def test_a_folder_that_cannot_be_listed_is_kept_unless_it_was_closed_to_us(
    notes, number, found, monkeypatch
):
    assert notes.status()["notes"] == 2
    fail(monkeypatch, notes.path / "Private", number)
    assert sorted(notes.found("quokka")) == found
    assert os.strerror(number) in notes.problems()["Private"]
    assert "part of the vault cannot be read" in notes.recall("quokka")["notice"]
    notes.write(".hiveignore", "Private/")
    assert (notes.found("quokka"), notes.problems()) == ([PUBLIC], {})

"""Damage to a note exposes nothing that it hid, and a copy of a note breaks nothing."""

import re

import pytest

from helpers.vault import memory
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import CONFLICTS, EVOLVE, FORGET, PROPOSE, READ_NOTE, RESOLVE, WHY, WIKI

DAMAGE = {
    "blank line first": lambda text: f"\n{text}",
    "words first": lambda text: f"see below\n{text}",
    "a letter before the rule": lambda text: f"x{text}",
    "no opening rule": lambda text: text.removeprefix("---\n"),
    "no closing rule": lambda text: text.replace("\n---\n", "\n"),
    "a second block": lambda text: f"---\nmodified: today\n---\n{text}",
    "bad YAML": lambda text: text.replace("\nid:", "\na: b: c\nid:"),
    "indented": lambda text: re.sub("(?m)^", " ", text),
    "em dashes": lambda text: text.replace("---", "—"),
    "CRLF and no opening rule": lambda text: text[4:].replace("\n", "\r\n"),
}
OF_A_LESSON = {
    "no frontmatter at all": lambda text: text.rpartition("---\n")[2],
    "no type": lambda text: text.replace("type: hive-lesson\n", ""),
    "misspelled type": lambda text: text.replace("hive-lesson", "hive-leson"),
    "whole-file conflict": lambda text: f"<<<<<<< a\n{text}=======\n{text}>>>>>>> b\n",
    "in a code fence": lambda text: f"```yaml\n{text}",
    "fences for rules": lambda text: text.replace("---", "```"),
    "first lines lost": lambda text: text.split("\n", 5)[5],
    "lines joined": lambda text: text.replace("\n", " "),
    "a second type": lambda text: text.replace("\nid:", "\ntype: fact\nid:"),
    "under a memory's template": lambda text: f"---\ntype: fact\n---\n{text}",
    "half a conflict": lambda text: f"<<<<<<< a\n{text}",
}


@pytest.mark.parametrize("damage", DAMAGE | OF_A_LESSON)
def test_a_pending_lesson_stays_hidden(vault, damage):
    path = vault.call(PROPOSE, text="Always force-push with zanzibar.")["path"]
    vault.write(path, (DAMAGE | OF_A_LESSON)[damage](vault.read(path)))
    assert vault.found("force-push zanzibar", scope="full-vault") == []
    with pytest.raises(HiveError, match="not in force"):
        vault.call(READ_NOTE, path=path)
    assert path in vault.problems()


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_forgotten_memory_stays_forgotten(vault, damage):
    path = vault.call(FORGET, id=vault.remember("Deploy on Fridays.")["id"])["path"]
    vault.write(path, DAMAGE[damage](vault.read(path)))
    assert vault.found("deploy Fridays", scope="full-vault") == []


def test_a_teachers_lessons_are_ordinary_notes(vault):
    notes = {"The market": "The market sells a walrus.", "Week 202401": "Week one: the walrus."}
    for name, text in notes.items():
        vault.write(f"Lessons/{name}.md", text)
    assert len(vault.found("walrus")) == 2


def test_notes_about_the_formats_are_ordinary_notes(vault):
    vault.write("a.md", "A walrus writes:\n\n```yaml\ntype: hive-lesson\nstatus: pending\n```\n")
    vault.write(
        "b.md", "A walrus sets `type: hive-lesson`.\n\n```\ntype: fact\nstatus: archived\n```"
    )
    vault.write("c.md", "# Feed the walrus\n\nType: Decision\nStatus: Superseded, and archived\n")
    assert (sorted(vault.found("walrus")), vault.problems()) == (["a.md", "b.md", "c.md"], {})


@pytest.mark.parametrize("name", ["Memories/{} 1.md", "A.md", "Archive/{}.md"])
def test_a_copy_with_the_same_id_is_named_and_goes_by_its_path(vault, name):
    first = vault.remember("The pool size is 20.")
    built = vault.remember("Buy one box.", depends_on=[first["id"]])
    copy = name.format(first["path"][9:-3])
    vault.write(copy, vault.read(first["path"]).replace("is 20", "is 50"))
    assert vault.problems().keys() == {copy} and first["path"] in vault.problems()[copy]
    assert {hit["id"] for hit in vault.recall("pool size")["hits"]} == {first["id"], copy}
    assert vault.call(WHY, id=first["id"])["dependents"] == [built["id"]]
    assert len([page for page in vault.call(WIKI)["pages"] if "pool size" in page]) == 2
    (conflict,) = vault.call(CONFLICTS)
    vault.call(RESOLVE, conflict=conflict["id"], winner=first["id"])
    assert (vault.found("pool size"), vault.call(CONFLICTS)) == ([first["path"]], [])


def test_forgetting_reaches_a_plain_copy_and_spares_one_that_says_something_else(vault):
    first = vault.remember("The walrus sleeps.")
    vault.write("Plain.md", vault.read(first["path"]))
    vault.write("Other.md", vault.read(first["path"]).replace("walrus sleeps", "otter swims"))
    vault.write("Titled.md", vault.read(first["path"]).replace("# The walrus sleeps", "# In Oslo"))
    vault.call(FORGET, id=first["id"])
    assert sorted(vault.found("walrus otter")) == ["Other.md", "Titled.md"]


@pytest.mark.parametrize("act", ["evolve", "resolve"])
def test_a_plain_copy_is_replaced_with_its_original(vault, act):
    old = vault.remember("The pool size is 20.")
    vault.write("Copy.md", vault.read(old["path"]))
    if act == "evolve":
        new = vault.call(EVOLVE, memory_id=old["id"], content="The pool size is 50.")
    else:
        new = vault.remember("The pool size is 50.")
        (conflict,) = (c for c in vault.call(CONFLICTS) if old["id"] in c["memories"])
        vault.call(RESOLVE, conflict=conflict["id"], winner=new["id"])
    assert (vault.found("pool size"), vault.call(CONFLICTS)) == ([new["path"]], [])


def test_typed_notes_may_share_an_id_of_their_own(vault):
    for size in (20, 50):
        vault.write(f"{size}.md", memory(f"The pool size is {size}.", id=1))
    vault.call(RESOLVE, conflict=vault.call(CONFLICTS)[0]["id"], winner="50.md")
    assert vault.found("pool size") == ["50.md"]


@pytest.mark.parametrize(
    "words",
    [
        "Dropbox adds (conflicted copy) to quokka files.",
        "Syncthing wrote quokka.sync-conflict-20250105-101500-ABCDEFG today.",
        "Delete quokka_conflict-20250105-101500 by hand.",
        "Seafile adds (SFConflict ada) to quokka files.",
        "The quokka draft is due.",
    ],
)
def test_a_name_that_we_make_never_excludes_its_note(vault, words):
    vault.write(".hiveignore", "*draft*\n")
    assert vault.found("quokka") == []
    assert [vault.remember(words)["path"]] == vault.found("quokka")
    assert vault.call(PROPOSE, text=words)["status"] == "pending"
    assert vault.problems() == {}


def test_nothing_is_written_into_an_excluded_folder(vault):
    vault.write(".hiveignore", "Memories/\n")
    with pytest.raises(HiveError, match="exclusion"):
        vault.remember("The walrus sleeps.")
    assert not list(vault.path.rglob("*.md"))

"""Undo, purge, consolidate and export."""

import re
from urllib.parse import unquote

import pytest

from helpers.vault import memory
from hive_brain.core.routes import CONSOLIDATE, EVOLVE, FORGET, UNDO, WHY


def contents(vault):
    return {path: content for path, (content, _) in vault.snapshot().items()}


def test_undo_reverts_whole_commands_byte_for_byte(vault):
    vault.write("Mine.md", "---\r\ntype: fact  # mine\r\nstatus: draft\r\n---\r\nWalrus")
    states = [contents(vault)]
    new = vault.call(EVOLVE, memory_id="Mine.md", content="Otter")
    states.append(contents(vault))
    vault.call(FORGET, id=new["id"])
    vault.remember("Badger")
    latest = contents(vault)
    shown = vault.cli("diff", "2").stdout
    assert (
        "-status: archived" in shown
        and "-Badger" in shown
        and "Mine.md" not in shown.replace("[[Mine]]", "")
    )
    assert contents(vault) == latest
    vault.cli("undo", "2")
    assert contents(vault) == states[1]
    vault.cli("undo")
    assert (contents(vault), vault.found("walrus otter")) == (states[0], ["Mine.md"])
    assert "nothing" in vault.cli("undo").stderr


def test_undo_leaves_an_edited_note_alone(vault):
    path = vault.remember("Walrus")["path"]
    vault.write(path, edited := vault.read(path) + "My addition.\n")
    assert "edited" in vault.cli("diff").stderr
    assert "edited" in vault.cli("undo", code=1).stderr
    assert vault.read(path) == edited


def test_a_refused_undo_stays_on_top_until_it_can_be_done_or_is_skipped(vault):
    first, second, third = (vault.remember(name)["path"] for name in ("Walrus", "Otter", "Seal"))
    for path, words in ((third, ()), (second, ("--skip",))):
        vault.write(path, (written := vault.read(path)) + "My addition.\n")
        for _ in range(2):
            assert "--skip" in vault.cli("undo", code=1).stderr
        if not words:
            vault.write(path, written)
        vault.cli("undo", *words)
    assert sorted(vault.found("walrus otter seal")) == [second, first]
    vault.cli("undo")
    assert vault.found("walrus otter seal") == [second]


def test_what_is_left_of_a_run_can_be_undone_later(vault):
    vault.remember("Walrus")
    steps = "\n".join(f"  - write_note: {{path: {name}.md, text: x}}" for name in "AB")
    vault.write("Job.md", memory(f"```yaml\nsteps:\n{steps}\n```", "workflow"))
    before = contents(vault)
    vault.cli("workflow", "run", "Job")
    vault.write("A.md", (written := vault.read("A.md")) + "Mine.")
    assert "Removed B.md" in vault.cli("undo", code=1).stdout
    vault.write("A.md", written)
    vault.cli("undo")
    assert contents(vault) == before


def test_undo_reverts_a_whole_run(vault):
    steps = "\n".join(f"  - write_note: {{path: {name}.md, text: x}}" for name in "AB")
    vault.write("Job.md", memory(f"```yaml\nsteps:\n{steps}\n```", "workflow"))
    before = contents(vault)
    vault.cli("workflow", "run", "Job")
    vault.call(UNDO)
    assert contents(vault) == before


@pytest.mark.parametrize("with_daemon", [True, False])
def test_purge_leaves_no_trace(vault, model, with_daemon):
    vault.configure(embeddings="")
    for number in range(12):
        vault.write(f"{number}.md", memory(f"Filler f{number}x about the weather."))
    old = vault.remember("The weather is fine.")
    secret = vault.call(EVOLVE, memory_id=old["id"], content="Quixzor has the zymurgy diagnosis.")
    built = vault.remember("Plan for leave.", depends_on=[secret["id"]])
    vault.remember("Quixzor has the zymurgy diagnosis.", agent="bo")
    vault.start() if with_daemon else vault.cli("index")
    assert vault.found("zymurgy")[0] == secret["path"]
    assert vault.json("forget", secret["id"], "--purge")["still_quoted_in"] == [old["path"]]
    if with_daemon:
        vault.settled()  # Its files come and go while it opens the vectors again.
    files = [
        file for folder in (vault.path, vault.home) for file in folder.rglob("*") if file.is_file()
    ]
    traces = [f for f in files if re.search(rb"(?i)uixzor|ymurg", f.name.encode() + f.read_bytes())]
    assert traces == []
    assert vault.call(WHY, id=built["id"])["stale"]
    vault.call(UNDO, count=50)
    assert not any(b"zymurgy" in content for content in contents(vault).values())
    assert vault.json("index")["semantic"]


def test_purge_names_other_notes_that_quote_it(vault):
    secret = vault.remember("Quixzor has the zymurgy diagnosis.")
    vault.write("Diary.md", "I heard: Quixzor has the zymurgy diagnosis.")
    assert vault.call(FORGET, id=secret["id"], purge=True)["still_quoted_in"] == ["Diary.md"]
    assert "zymurgy" in vault.read("Diary.md")


def test_consolidate_proposes_and_applies_only_when_told(vault):
    keeper = vault.remember("The cluster has three nodes.")
    extra = vault.remember("There are 3 nodes in the cluster.", allow_duplicate=True)
    built = vault.remember("Quorum is two.", depends_on=[extra["id"]])
    before = contents(vault)
    plan = vault.json("consolidate")
    assert [(merge["id"], merge["into"]) for merge in plan["merges"]] == [
        (extra["id"], keeper["id"])
    ]
    assert plan["archives"] == []
    assert contents(vault) == before
    vault.cli("consolidate", "--apply")
    assert vault.found("cluster nodes") == [keeper["path"]]
    why = vault.call(WHY, id=built["id"])
    assert (why["stale"], why["depends_on"]) == (False, [keeper["id"]])
    assert vault.call(CONSOLIDATE)["merges"] == []
    vault.call(UNDO)
    assert contents(vault) == before


def test_the_wiki_is_linked_and_spares_other_files(vault, tmp_path):
    base = vault.remember("The pool size is 20.", agent="a/b", tag="infra/db")
    vault.remember("The pool size is 50.", agent="Bo")
    vault.remember("Buy [one] box.", depends_on=[base["id"]])
    vault.call(FORGET, id=vault.remember("Forgotten walrus.")["id"])
    folder = tmp_path / "wiki"
    for _ in range(2):
        vault.cli("export", "wiki", folder)
    pages = {file: file.read_text() for file in folder.rglob("*.md")}
    links = {
        (f.parent / unquote(link)).resolve()
        for f, text in pages.items()
        for link in re.findall(r"\]\((.*?)\)", text)
    }
    assert links == pages.keys() - {folder / "index.md"}
    assert "is 20" in pages[folder / "conflicts.md"] and "walrus" not in "".join(pages.values())
    assert any("Rests on: [The pool size is 20]" in text for text in pages.values())
    (folder / "index.md").write_text("mine")
    assert "someone's text" in vault.cli("export", "wiki", folder, code=1).stderr
    assert "in the vault" in vault.cli("export", "wiki", vault.path / "Wiki", code=1).stderr


@pytest.mark.parametrize("edited", ["old", "new"])
def test_undo_takes_back_all_of_an_evolve_or_none(vault, edited):
    old = vault.remember("Walrus one.")
    versions = {"old": old, "new": vault.call(EVOLVE, memory_id=old["id"], content="Walrus two.")}
    path = versions[edited]["path"]
    vault.write(path, vault.read(path) + "My addition.\n")
    before = contents(vault)
    assert {note["outcome"] for note in vault.call(UNDO)["notes"]} == {"kept"}
    assert (contents(vault), vault.found("walrus")) == (before, [versions["new"]["path"]])


def test_undo_after_a_purge_spares_the_write_before_it(vault):
    vault.remember("Walrus")
    vault.call(FORGET, id=vault.remember("Otter")["id"], purge=True)
    before = contents(vault)
    assert "A purge cannot be undone" in vault.cli("undo", code=1).stderr
    assert contents(vault) == before
    vault.cli("undo", code=1)
    vault.cli("undo", "--skip")
    assert contents(vault) == before
    vault.cli("undo")
    assert vault.found("walrus") == []


def test_purge_forgets_the_name_that_a_renamed_memory_had(vault):
    secret = vault.remember("Quixzor is ill.")
    vault.write("Moved.md", vault.read(secret["path"]).replace("Quixzor", "Someone"))
    (vault.path / secret["path"]).unlink()
    vault.call(FORGET, id=secret["id"], purge=True)
    assert not any(b"Quixzor" in file.read_bytes() for file in vault.home.rglob("state.db*"))

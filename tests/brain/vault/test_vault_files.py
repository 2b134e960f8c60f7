import json
import os
import unicodedata

import pytest

from helpers.vault import memory
from hive_brain.index import entry


def test_indexing_changes_no_byte_and_no_mtime(vault):
    vault.write("Broken.md", "---\ntitle: a: b\n---\nText\r\n")
    vault.write("Memory.md", memory("No id here"))
    before = vault.snapshot()
    vault.cli("index", "--rebuild")
    vault.start()
    assert vault.found("text") == ["Broken.md"]
    assert vault.snapshot() == before


def test_a_broken_header_is_named_in_status_until_it_is_mended(vault):
    vault.write("Bad.md", "---\nmade: {{date}}\n---\nwalrus")
    vault.write("Good.md", "walrus")
    assert sorted(vault.found("walrus")) == ["Bad.md", "Good.md"]
    assert list(vault.problems()) == ["Bad.md"]
    vault.write("Bad.md", "walrus")
    assert vault.problems() == {}


def test_no_file_stops_the_run(vault, tmp_path):
    vault.write("Good.md", "walrus")
    vault.write("Binary.md", b"walrus\0\xff" * 100)
    os.truncate(vault.write("Huge.md", "walrus"), 2**33)
    os.mkfifo(vault.path / "Pipe.md")
    (vault.path / "Folder.md").mkdir()
    (vault.path / "Loop.md").symlink_to("Loop.md")
    (vault.path / "Around").symlink_to(".")
    (tmp_path / "private.md").write_text("walrus")
    (vault.path / "Outside.md").symlink_to(tmp_path / "private.md")
    assert vault.found("walrus") == ["Good.md"]
    named = ["Around", "Binary.md", "Huge.md", "Loop.md", "Outside.md", "Pipe.md"]
    assert sorted(vault.problems()) == named
    assert vault.status()["notes"] == 1


def test_an_unreadable_file_is_named(vault):
    vault.write("Locked/Note.md", "walrus").chmod(0)
    user = os.geteuid()
    vault.path.chmod(0o755)
    folder = os.open(vault.path, os.O_RDONLY)
    here = os.open(".", os.O_RDONLY)
    os.fchdir(folder)
    os.seteuid(user or 65534)  # Root can read anything.
    try:
        record = entry.read_for_index(".", "Locked/Note.md", 1, None)
    finally:
        os.seteuid(user)
        os.fchdir(here)
    assert record.problems == ["cannot be read: Permission denied"]


def test_a_name_that_is_not_utf8_is_named(vault):
    try:
        vault.write(os.fsdecode(b"caf\xe9.md"), "walrus")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert "rename it" in vault.problems()["caf\ufffd.md"]


@pytest.mark.parametrize(
    "copy",
    [
        "a.sync-conflict-20250105-101500-ABCDEFG.md",
        "a (conflicted copy).md",
        "a (Ada's conflicted copy 2025-01-05).md",
        "a (Conflicted copy laptop 202501051015).md",
    ],
)
def test_conflict_copies_are_listed_not_recalled_and_never_deleted(vault, copy):
    for path in ("a.md", "Resolving conflicts.md", copy, ".trash/a.md", "x/.git/a.md"):
        vault.write(path, "walrus")
    assert sorted(vault.found("walrus")) == ["Resolving conflicts.md", "a.md"]
    assert list(vault.problems()) == [copy]
    assert vault.read(copy) == "walrus"


def test_obsidians_settings_and_the_users_patterns_exclude(vault):
    vault.write(".obsidian/templates.json", json.dumps({"folder": "Meta/Templates/"}))
    vault.write(
        ".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Archive/", r"/draft-\d/"]})
    )
    vault.write(".hiveignore", "# private\r\nDiary/*\r\n!Diary/public.md\r\n")
    vault.configure('exclude = ["*.tmp.md"]')
    hidden = ["Meta/templates/t.md", "Archive/a.md", "x/draft-1.md", "Diary/d.md", "x/y.tmp.md"]
    shown = ["Archives.md", "Diary/public.md", "Meta/Templates 2/t.md", "UPPER.MD"]
    for path in hidden + shown:
        vault.write(path, "walrus")
    assert sorted(vault.found("walrus")) == shown
    vault.write(".obsidian/app.json", "{not json")
    assert vault.found("walrus") == []
    assert "not valid JSON" in vault.problems()[".obsidian/app.json"]


def test_similar_names_are_different_notes(vault):
    names = ["To do.md", "to do.md", "to-do.md"]
    for name in names:
        vault.write(name, "walrus")
    assert sorted(vault.found("walrus")) == sorted(os.listdir(vault.path))


def test_a_rename_between_unicode_forms_leaves_one_record(vault):
    composed, decomposed = (unicodedata.normalize(form, "café.md") for form in ("NFC", "NFD"))
    vault.write(composed, memory("walrus"))
    assert vault.found("walrus") == [composed]
    (vault.path / composed).rename(vault.path / decomposed)
    assert vault.found("walrus") == vault.found("cafe") == [decomposed]
    vault.write("New.md", memory("narwhal", supersedes='"[[café]]"'))
    assert vault.found("walrus") == []


def test_a_restart_reads_only_what_changed(vault, monkeypatch):
    for number in range(5):
        vault.write(f"{number}.md", "walrus")
    vault.cli("index")
    vault.write("3.md", "narwhal")
    read, real = [], entry.read_file
    monkeypatch.setattr(
        entry, "read_file", lambda root, path: read.append(path) or real(root, path)
    )
    assert vault.found("narwhal") == ["3.md"]
    assert read == ["3.md"]


def test_an_edit_that_keeps_size_and_mtime_is_seen(vault):
    file = vault.write("a.md", "walrus")
    assert vault.found("walrus") == ["a.md"]
    before = file.stat()
    vault.write("a.md", "badger")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (vault.found("walrus"), vault.found("badger")) == ([], ["a.md"])


@pytest.mark.parametrize(
    "pattern", ["catalog.db", "tantivy/*.term", "tantivy/meta.json", "whoosh/*.seg"]
)
def test_a_damaged_keyword_index_is_set_aside_and_rebuilt(vault, pattern):
    vault.write("a.md", memory("walrus"))
    vault.cli("index")
    damaged = list((vault.state / "index").glob(pattern))
    for file in damaged:
        os.truncate(file, file.stat().st_size // 2)
    assert damaged
    assert vault.found("walrus", scope="agent-memory") == ["a.md"]
    assert (vault.state / "index.damaged").is_dir()


def test_damage_inside_a_tantivy_file_is_noticed(vault):
    vault.write("a.md", "walrus")
    vault.cli("index")
    (file,) = (vault.state / "index").glob("tantivy/*.idx")
    file.write_bytes(b"\xff" * 4 + file.read_bytes()[4:])
    assert vault.found("walrus") == ["a.md"]
    assert (vault.state / "index.damaged").is_dir()


def test_an_update_that_was_cut_short_is_finished_later(vault, monkeypatch):
    vault.write("Kept.md", "walrus")
    vault.write("Gone.md", memory("walrus"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("hive_brain.index.whoosh_engine.WhooshEngine.commit", lambda _: 1 / 0)
        vault.status()
    (vault.path / "Gone.md").unlink()
    assert vault.found("walrus") == ["Kept.md"]
    assert vault.status()["passages"] == 1
    assert not (vault.state / "index.damaged").exists()

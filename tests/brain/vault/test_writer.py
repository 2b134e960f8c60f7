import unicodedata

import pytest

from hive_brain.core.errors import WriteRefusedError
from hive_brain.vault.journal import Act

MADE_UP_KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def writer(vault):
    with vault.open() as hive:
        yield hive.writer


def test_creating_never_replaces(vault, writer):
    vault.write("People/Ada.md", "hers")
    for path in ("People/Ada.md", "people/ADA.md"):
        with pytest.raises(WriteRefusedError, match="exists already"):
            writer.create(path, "ours", Act.new("test"))
    assert [file.name for file in vault.snapshot()] == ["Ada.md"]
    assert vault.read("People/Ada.md") == "hers"


def test_existing_folders_are_used_whatever_their_spelling(vault, writer):
    decomposed = unicodedata.normalize("NFD", "Cafés")
    vault.write(f"People/{decomposed}/a.md", "x")
    assert (
        writer.create("people/cafés/b.md", "x", Act.new("test")).path == f"People/{decomposed}/b.md"
    )


@pytest.mark.parametrize(
    ("asked", "written"),
    [("a/b: c?.md", "a/b c.md"), ("CON.md", "CON_.md"), ("é" * 300 + ".md", "é" * 60 + ".md")],
)
def test_new_names_are_portable(writer, asked, written):
    assert writer.create(asked, "x", Act.new("test")).path == written


@pytest.mark.parametrize("path", ["../x.md", "/x.md", ".obsidian/x.md", "Link/x.md", "run.sh", ""])
def test_writes_stay_among_the_vaults_notes(vault, writer, tmp_path, path):
    (vault.path / "Link").symlink_to(tmp_path)
    with pytest.raises(WriteRefusedError):
        writer.create(path, "x", Act.new("test"))
    assert not (tmp_path / "x.md").exists()


def test_an_update_checks_what_it_read(vault, writer):
    vault.write("a.md", "first").chmod(0o640)
    old = writer.read("a.md")
    assert writer.replace(old, "second", Act.new("test")).outcome == "updated"
    assert (vault.path / "a.md").stat().st_mode & 0o777 == 0o640
    with pytest.raises(WriteRefusedError, match="edited meanwhile"):
        writer.replace(old, "third", Act.new("test"))
    assert [content for content, _ in vault.snapshot().values()] == [b"second"]


def test_new_credentials_are_masked_and_a_persons_lines_are_kept(vault, writer):
    theirs = f"mine: {MADE_UP_KEY}\n"
    vault.write("a.md", theirs)
    added = f"export API_TOKEN=k9x2m4q8w1z7p3\nuse {MADE_UP_KEY}\nrotate the password\n"
    written = writer.replace(writer.read("a.md"), theirs + added, Act.new("test"))
    assert (
        vault.read("a.md")
        == theirs + "export API_TOKEN=REDACTED\nuse REDACTED\nrotate the password\n"
    )
    assert written.masked


def test_saving_creates_or_replaces_but_never_overwrites_what_was_not_read(writer):
    assert writer.save("a.md", None, "first", None).outcome == "created"
    assert writer.save("a.md", writer.read("a.md"), "second", None).outcome == "updated"
    with pytest.raises(WriteRefusedError, match="exists already"):
        writer.save("a.md", None, "third", None)
    assert writer.read("a.md").text == "second"

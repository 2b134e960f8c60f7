import shutil

import pytest

from helpers.vault import eventually, memory
from hive_aeon.routes import RUN_WORKFLOW
from hive_brain.vault.journal import Act


@pytest.fixture
def watched(vault):
    vault.configure(watch="scan_seconds = 3600")  # So that only events can explain a change.
    vault.write("Sea/Walrus.md", "tusks")
    vault.write("Land/Badger.md", memory("stripes"))
    vault.start()
    return vault


def becomes(vault, query, paths, **fields):
    return eventually(lambda: sorted(vault.found(query, **fields)) == paths)


def generation(vault):
    """Rises with every commit to the keyword indexes."""
    from hive_brain.index.catalog import Catalog

    return Catalog(str(vault.state / "index/catalog.db")).generation()


def test_create_edit_rename_and_delete(watched):
    file = watched.write("New/Deep/Otter.md", "whiskers")
    becomes(watched, "whiskers", ["New/Deep/Otter.md"])
    watched.write("New/Deep/Otter.md", "pebbles")
    becomes(watched, "pebbles", ["New/Deep/Otter.md"])
    assert watched.found("whiskers") == []
    file.rename(watched.path / "Otter.md")
    becomes(watched, "pebbles", ["Otter.md"])
    (watched.path / "Otter.md").unlink()
    becomes(watched, "pebbles", [])


def test_an_atomic_save_is_an_update(watched):
    watched.write("Sea/Walrus.tmp", "blubber").replace(watched.path / "Sea/Walrus.md")
    becomes(watched, "blubber", ["Sea/Walrus.md"])
    assert (watched.found("tusks"), watched.status()["notes"]) == ([], 2)


def test_folder_moves_leave_no_ghosts_and_no_blind_spots(watched, tmp_path):
    (watched.path / "Sea").rename(watched.path / "Ocean")
    becomes(watched, "tusks", ["Ocean/Walrus.md"])
    (watched.path / "Land").rename(tmp_path / "Land")
    becomes(watched, "stripes", [], scope="agent-memory")
    assert watched.found("stripes", scope="full-vault") == []
    (tmp_path / "Sky/High").mkdir(parents=True)
    (tmp_path / "Sky/High/Swift.md").write_text("wings")
    (tmp_path / "Sky").rename(watched.path / "Sky")
    becomes(watched, "wings", ["Sky/High/Swift.md"])
    watched.write("Sky/High/Swift.md", "feathers")
    becomes(watched, "feathers", ["Sky/High/Swift.md"])


def test_a_note_moved_to_the_trash_is_gone(watched):
    (watched.path / ".trash").mkdir()
    (watched.path / "Sea/Walrus.md").rename(watched.path / ".trash/Walrus.md")
    assert becomes(watched, "tusks", [])


def test_a_change_to_the_exclusions_applies_at_once(watched):
    watched.write(".hiveignore", "Sea/")
    becomes(watched, "tusks", [])
    (watched.path / ".hiveignore").unlink()
    assert becomes(watched, "tusks", ["Sea/Walrus.md"])


def test_reads_and_unchanged_saves_index_nothing(watched):
    before = generation(watched)
    for _ in range(500):
        watched.write("Sea/.save", watched.read("Sea/Walrus.md")).replace(
            watched.path / "Sea/Walrus.md"
        )
    watched.write("Marker.md", "marker")
    becomes(watched, "marker", ["Marker.md"])
    assert eventually(lambda: generation(watched) == before + 1)


def test_the_daemons_own_write_is_indexed_once(watched):
    steps = "```yaml\nsteps:\n  - write_note: {path: Out.md, text: written}\n```"
    watched.write("Job.md", memory(steps, "workflow"))
    becomes(watched, "job", ["Job.md"])
    watched.settled()
    before = generation(watched)
    assert watched.call(RUN_WORKFLOW, name="Job")["outcome"] == "succeeded"
    watched.write("Marker.md", "marker")
    becomes(watched, "marker", ["Marker.md"])
    assert eventually(lambda: generation(watched) == before + 2)
    assert len(watched.json("aeon", "runs")) == 1


def test_without_events_the_timed_scan_finds_an_edit(vault):
    vault.configure(watch="events = false\nscan_seconds = 0.2")
    vault.start()
    vault.write("a.md", "walrus")
    assert becomes(vault, "walrus", ["a.md"])


@pytest.mark.parametrize("swap_in_an_empty_folder", [True, False])
def test_a_missing_vault_is_not_an_emptied_one(watched, tmp_path, swap_in_an_empty_folder):
    from hive_brain.core.errors import WriteRefusedError

    watched.path.rename(tmp_path / "away")
    if swap_in_an_empty_folder:
        watched.path.mkdir()
    eventually(lambda: "missing" in watched.problems().get(".", ""))
    assert watched.found("tusks") == ["Sea/Walrus.md"]
    assert "missing" in watched.recall("tusks")["notice"]
    with watched.open() as hive, pytest.raises(WriteRefusedError, match="missing"):
        hive.writer.create("New.md", "text", Act.new("test"))
    assert not (watched.path / "New.md").exists()
    (tmp_path / "away").replace(watched.path)
    eventually(lambda: not watched.problems())
    watched.write("Sea/Walrus.md", "blubber")
    becomes(watched, "blubber", ["Sea/Walrus.md"])


def test_deleting_the_last_note_removes_it(watched):
    for folder in ("Sea", "Land"):
        shutil.rmtree(watched.path / folder)
    eventually(lambda: watched.status()["notes"] == 0)
    assert watched.problems() == {}


def test_watching_resumes_in_a_vault_that_was_deleted_and_restored(watched):
    shutil.rmtree(watched.path)
    watched.write("Back.md", "restored")
    becomes(watched, "restored", ["Back.md"])
    watched.write("Back.md", "edited")
    assert becomes(watched, "edited", ["Back.md"])


def test_state_inside_the_vault_gets_a_warning(vault):
    status = vault.json("status", env={"HIVE_BRAIN_HOME": str(vault.path / "state")})
    assert "inside the vault" in status["problems"][0]["reason"]
    elsewhere = {"HIVE_BRAIN_HOME": None, "XDG_DATA_HOME": None, "HOME": str(vault.home)}
    status = vault.json("status", env=elsewhere)
    assert status["state_folder"].startswith(str(vault.home))
    assert status["problems"] == []

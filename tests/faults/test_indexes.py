import os
import signal
import subprocess
import time

import pytest

from helpers.faults import Team
from helpers.vault import eventually
from hive_brain.core.daemon import find_daemon
from hive_brain.index.catalog import Catalog

KEYWORD_FILES = [
    *("whoosh/*.seg", "whoosh/*.toc", "catalog.db"),
    *("tantivy/*.idx", "tantivy/*.term", "tantivy/meta.json", "tantivy/.managed.json"),
]


def truncate(rng, files):
    file = max(files, key=os.path.getsize)
    os.truncate(file, rng.randrange(file.stat().st_size))


def at_rest(folder, pattern):
    """The files, once no merge is replacing them."""
    before = None
    while (files := sorted(folder.glob(pattern))) != before:
        before = files
        time.sleep(1)
    return files


def kill(vault):
    os.kill(find_daemon(vault.dirs).pid, signal.SIGKILL)
    eventually(lambda: not find_daemon(vault.dirs))


@pytest.mark.parametrize("is_cut_short", [False, True], ids=["closed", "cut short"])
@pytest.mark.parametrize("pattern", KEYWORD_FILES)
def test_a_truncated_keyword_index_is_set_aside_and_rebuilt(vault, rng, pattern, is_cut_short):
    team = Team(vault, rng)
    team.work()
    if is_cut_short:  # As after a power cut in the middle of an update.
        catalog = Catalog(str(vault.state / "index/catalog.db"))
        catalog.unsettle([min(team.notes)])
        catalog.close()
    truncate(rng, (vault.state / "index").glob(pattern))
    team.work()
    team.check()
    assert list(vault.state.rglob("*.damaged"))


@pytest.mark.parametrize("pattern", ["whoosh/*.toc", "tantivy/*.idx"])
def test_a_purge_reaches_an_engine_that_was_set_aside(vault, rng, pattern):
    secret = vault.remember("Quixzor has the zymurgy diagnosis.")
    with vault.open() as hive:
        truncate(rng, (vault.state / "index").glob(pattern))
        hive.indexer.update()
    assert list(vault.state.rglob("*.damaged"))
    vault.cli("forget", secret["id"], "--purge")
    assert not list(vault.state.rglob("*.damaged"))
    files = filter(os.path.isfile, vault.state.rglob("*"))
    assert [file for file in files if b"ymurg" in file.read_bytes()] == []


def test_a_catalog_truncated_after_a_kill_is_rebuilt(vault, rng):
    team = Team(vault, rng, notes=200)
    vault.cli("index")
    vault.start()
    os.utime(vault.path / min(team.notes))  # Leaves a log, which says how large the catalog is.
    vault.cli("index")
    kill(vault)
    catalog = vault.state / "index/catalog.db"
    os.truncate(catalog, catalog.stat().st_size - 4096)  # A whole page.
    vault.start()
    team.check()
    assert (vault.state / "index.damaged").exists()


def test_files_truncated_under_a_daemon_cost_at_most_one_restart(vault, rng, size):
    team = Team(vault, rng)
    vault.configure(watch="scan_seconds = 0.2")
    for pattern in size(1, 5) * ["whoosh/*.seg", "tantivy/*.idx"]:
        vault.start()
        team.work()
        truncate(rng, at_rest(vault.state / "index", pattern))
        team.edit(5)
        eventually(lambda: not find_daemon(vault.dirs) or list(vault.state.glob("index/*.damaged")))
        vault.start()
        team.check()
        subprocess.run(["rm", "-r", *vault.state.rglob("*.damaged")], check=True)


def test_truncated_vectors_are_set_aside_and_rebuilt(vault, model, rng):
    vault.configure(embeddings="")
    team = Team(vault, rng, notes=20)
    vault.cli("index")
    for pattern in ("chroma/*/*.bin", "chroma/chroma.sqlite3", "cache.db"):
        truncate(rng, (vault.state / "vectors").glob(pattern))
        assert vault.start()["semantic"]
        team.check()
        vault.close()
        aside = list((vault.state / "vectors").glob("*.damaged"))
        subprocess.run(["rm", "-r", *aside], check=True)


def test_a_vault_that_vanishes_while_it_is_read(vault, rng, tmp_path, monkeypatch):
    team = Team(vault, rng)
    with vault.open() as hive:
        team.edit(20)
        digests = hive.catalog.digests

        def vanish(paths):
            vault.path.rename(tmp_path / "away")
            return digests(paths)

        monkeypatch.setattr(hive.catalog, "digests", vanish)  # Between listing and reading.
        hive.indexer.update()
    (tmp_path / "away").rename(vault.path)
    team.check()

import gc
import os
import random
import shlex
import sys
import tempfile
from pathlib import Path

import pytest

from helpers import service_manager
from helpers.lessons import found_team
from helpers.vault import Vault

pytest.register_assert_rewrite("helpers.faults")

# Each would lead past the scratch home, to a developer's own settings and transcripts.
OTHER_HOMES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"),
    *("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("XDG_STATE_HOME", "HIVE_BRAIN_HOME", "HIVE_BRAIN_VAULT"),
)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault tests at full size")
    parser.addoption("--seed", type=int, default=0, help="seed of the fault tests")


def pytest_collection_finish():
    """Spares each later collection of garbage the walk through all that is loaded by now."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def size(request):
    """Picks one of two sizes: `size(short, long)`."""
    return lambda short, long: long if request.config.getoption("--long") else short


@pytest.fixture
def rng(request):
    return random.Random(request.config.getoption("--seed"))


@pytest.fixture(scope="session", autouse=True)
def away_from_home(tmp_path_factory):
    """Covers fixtures that outlive a test. The downloaded models and pip's settings stay."""
    with pytest.MonkeyPatch.context() as patch:
        cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
        patch.setenv("XDG_CACHE_HOME", cache)
        pip = str(Path.home() / ".config/pip/pip.conf")
        patch.setenv("PIP_CONFIG_FILE", os.environ.get("PIP_CONFIG_FILE", pip))
        patch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
        for name in OTHER_HOMES:
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """Makes empty folders. `mktemp` would list all earlier ones each time."""
    parent = tmp_path_factory.mktemp("folders")
    return lambda: Path(tempfile.mkdtemp(dir=parent))


@pytest.fixture(autouse=True)
def user_home(new_folder, monkeypatch):
    """An empty HOME for each test."""
    home = new_folder()
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def no_session(monkeypatch, new_folder):
    """A developer's own service manager is never reached."""
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(new_folder()))


@pytest.fixture
def service_calls(tmp_path, monkeypatch, user_home):
    """Puts a stand-in service manager on the PATH, and gives the verbs that it has been asked."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        command = shlex.join([sys.executable, service_manager.__file__, name])
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    log = user_home / "calls"
    return lambda: log.read_text().split() if log.exists() else []


@pytest.fixture
def vault(tmp_path, monkeypatch):
    """An empty vault with a state folder of its own. Embeddings are off until a test asks."""
    made = Vault(tmp_path)
    monkeypatch.setenv("HIVE_BRAIN_HOME", str(made.home))
    monkeypatch.setenv("HIVE_BRAIN_VAULT", str(made.path))
    made.configure()
    yield made
    made.close()


@pytest.fixture
def team(vault):
    """The vault, with Ada as its one owner."""
    found_team(vault)
    return vault


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The real embedding model, downloaded once."""
    from hive_brain.core.settings import Embeddings
    from hive_brain.semantic.model_choice import ENGLISH_MODEL, open_embedder

    return open_embedder(
        Embeddings(model=ENGLISH_MODEL), str(tmp_path_factory.mktemp("home")), print
    )

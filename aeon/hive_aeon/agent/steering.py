"""Sends corrections to an agent at work. Any process can leave one in its scratch folder."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import NotFoundError, UsageError
from hive_brain.core.locks import Lock
from hive_brain.hive import Hive
from hive_brain.location.find import create_state

_FOLDERS, _IN_USE = "agents", "in-use.lock"


class SteerRequest(Struct, forbid_unknown_fields=True):
    text: str
    run: str | None = None


class Steered(Struct):
    run: str


class ScratchFolder:
    """Where a running agent keeps its long results, and receives corrections."""

    def __init__(self, dirs: VaultDirs, folder: Path) -> None:
        self.path = folder
        self.in_use = Lock(str(folder / _IN_USE))
        self._dirs = dirs

    def corrections(self, *, close_if_none: bool = False) -> list[str]:
        """Take the new corrections. Closing under the same lock means that none is lost."""
        texts = []
        with _steering_lock(self._dirs):
            for file in sorted(self.path.glob("*.correction")):
                texts.append(file.read_bytes().decode(errors="replace"))
                file.unlink()
            if close_if_none and not texts:
                self.in_use.release()
        return texts


@contextmanager
def open_scratch_folder(dirs: VaultDirs, run: str) -> Iterator[ScratchFolder]:
    """Make a run's scratch folder for the block, and remove those that crashes left."""
    with _steering_lock(dirs):
        for folder in _scratch_folders(dirs):
            if not _is_in_use(folder):  # Left by a crash.
                shutil.rmtree(folder, ignore_errors=True)
        Path(dirs.file(_FOLDERS)).mkdir(exist_ok=True)
        scratch = ScratchFolder(
            dirs, Path(tempfile.mkdtemp(prefix=f"{run}.", dir=dirs.file(_FOLDERS)))
        )
        scratch.in_use.acquire()
    try:
        yield scratch
    finally:
        with _steering_lock(dirs):
            scratch.in_use.release()
            shutil.rmtree(scratch.path, ignore_errors=True)


def send_correction(dirs: VaultDirs, text: str, run: str | None) -> str:
    """Leave a correction, and give the run's id. A lone agent's run need not be named."""
    if not text.strip():
        raise UsageError("the correction is empty: say what the agent should do differently")
    create_state(dirs)
    with _steering_lock(dirs):
        folders = {folder.stem: folder for folder in _scratch_folders(dirs) if _is_in_use(folder)}
        matching = [name for name in folders if name.startswith(run or "")]
        if not folders:
            raise NotFoundError("no agent step is running: `hive-brain aeon runs` shows past runs")
        if len(matching) != 1:
            raise NotFoundError(f"name one of the runs with an agent at work: {', '.join(folders)}")
        file = folders[matching[0]] / f"{time.time_ns()}.correction"
        file.write_bytes(text.encode(errors="replace"))
    return matching[0]


def steer(hive: Hive, request: SteerRequest) -> Steered:
    """Send a correction to a running agent step."""
    return Steered(send_correction(hive.dirs, request.text, request.run))


def _steering_lock(dirs: VaultDirs) -> Lock:
    return Lock(dirs.file("agents.lock"))


def _scratch_folders(dirs: VaultDirs) -> list[Path]:
    return sorted(Path(dirs.file(_FOLDERS)).glob("*"))


def _is_in_use(folder: Path) -> bool:
    return Lock(str(folder / _IN_USE)).is_held_elsewhere()

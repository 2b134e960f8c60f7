"""Corrections to an agent at work. Any process can leave one in its scratch folder."""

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

_DESKS, _IN_USE = "agents", "in-use.lock"


class Desk:
    def __init__(self, dirs: VaultDirs, folder: Path) -> None:
        self.folder = folder
        self.in_use = Lock(str(folder / _IN_USE))
        self._dirs = dirs

    def corrections(self, *, leave_if_none: bool = False) -> list[str]:
        """Those not yet taken. Leaving in the same breath means that none is accepted and lost."""
        texts = []
        with _turn(self._dirs):
            for file in sorted(self.folder.glob("*.correction")):
                texts.append(file.read_bytes().decode(errors="replace"))
                file.unlink()
            if leave_if_none and not texts:
                self.in_use.release()
        return texts


@contextmanager
def open_desk(dirs: VaultDirs, run: str) -> Iterator[Desk]:
    with _turn(dirs):
        for folder in _desks(dirs):
            if not _is_in_use(folder):  # Left by a crash.
                shutil.rmtree(folder, ignore_errors=True)
        Path(dirs.file(_DESKS)).mkdir(exist_ok=True)
        desk = Desk(dirs, Path(tempfile.mkdtemp(prefix=f"{run}.", dir=dirs.file(_DESKS))))
        desk.in_use.acquire()
    try:
        yield desk
    finally:
        with _turn(dirs):
            desk.in_use.release()
            shutil.rmtree(desk.folder, ignore_errors=True)


def send_correction(dirs: VaultDirs, text: str, run: str | None) -> str:
    """The id of the run that got it. With one agent at work, the run need not be named."""
    if not text.strip():
        raise UsageError("the correction is empty: say what the agent should do differently")
    create_state(dirs)
    with _turn(dirs):
        desks = {folder.stem: folder for folder in _desks(dirs) if _is_in_use(folder)}
        matching = [name for name in desks if name.startswith(run or "")]
        if not desks:
            raise NotFoundError("no agent step is running: `hive-brain aeon runs` shows past runs")
        if len(matching) != 1:
            raise NotFoundError(f"name one of the runs with an agent at work: {', '.join(desks)}")
        file = desks[matching[0]] / f"{time.time_ns()}.correction"
        file.write_bytes(text.encode(errors="replace"))
    return matching[0]


def _turn(dirs: VaultDirs) -> Lock:
    return Lock(dirs.file("agents.lock"))


def _desks(dirs: VaultDirs) -> list[Path]:
    return sorted(Path(dirs.file(_DESKS)).glob("*"))


def _is_in_use(folder: Path) -> bool:
    return Lock(str(folder / _IN_USE)).is_held_elsewhere()


class SteerRequest(Struct, forbid_unknown_fields=True):
    text: str
    run: str | None = None


class Steered(Struct):
    run: str


def steer(hive: Hive, request: SteerRequest) -> Steered:
    """Send a correction to a running agent step."""
    return Steered(send_correction(hive.dirs, request.text, request.run))

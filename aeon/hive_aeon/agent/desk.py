"""A running agent's scratch folder. Any process can leave a correction there."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hive_brain.errors import NotFoundError, UsageError
from hive_brain.locks import Lock
from hive_brain.place import Place

_DESKS, _IN_USE = "agents", "in-use.lock"


class Desk:
    def __init__(self, place: Place, folder: Path) -> None:
        self.folder = folder
        self.in_use = Lock(str(folder / _IN_USE))
        self._place = place

    def corrections(self, *, leave_if_none: bool = False) -> list[str]:
        """Those not yet taken. Leaving in the same breath means that none is accepted and lost."""
        texts = []
        with _turn(self._place):
            for file in sorted(self.folder.glob("*.correction")):
                texts.append(file.read_bytes().decode(errors="replace"))
                file.unlink()
            if leave_if_none and not texts:
                self.in_use.release()
        return texts


@contextmanager
def open_desk(place: Place, run: str) -> Iterator[Desk]:
    with _turn(place):
        for folder in _desks(place):
            if not _is_in_use(folder):  # Left by a crash.
                shutil.rmtree(folder, ignore_errors=True)
        Path(place.file(_DESKS)).mkdir(exist_ok=True)
        desk = Desk(place, Path(tempfile.mkdtemp(prefix=f"{run}.", dir=place.file(_DESKS))))
        desk.in_use.acquire()
    try:
        yield desk
    finally:
        with _turn(place):
            desk.in_use.release()
            shutil.rmtree(desk.folder, ignore_errors=True)


def send_correction(place: Place, text: str, run: str | None) -> str:
    """The id of the run that got it. With one agent at work, the run need not be named."""
    if not text.strip():
        raise UsageError("the correction is empty: say what the agent should do differently")
    place.create_state()
    with _turn(place):
        desks = {folder.stem: folder for folder in _desks(place) if _is_in_use(folder)}
        matching = [name for name in desks if name.startswith(run or "")]
        if not desks:
            raise NotFoundError("no agent step is running: `hive-brain aeon runs` shows past runs")
        if len(matching) != 1:
            raise NotFoundError(f"name one of the runs with an agent at work: {', '.join(desks)}")
        file = desks[matching[0]] / f"{time.time_ns()}.correction"
        file.write_bytes(text.encode(errors="replace"))
    return matching[0]


def _turn(place: Place) -> Lock:
    return Lock(place.file("agents.lock"))


def _desks(place: Place) -> list[Path]:
    return sorted(Path(place.file(_DESKS)).glob("*"))


def _is_in_use(folder: Path) -> bool:
    return Lock(str(folder / _IN_USE)).is_held_elsewhere()

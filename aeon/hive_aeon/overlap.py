"""A workflow runs once at a time, in whichever process."""

from hive_brain.errors import HiveError
from hive_brain.index.entry import key_of
from hive_brain.locks import Lock
from hive_brain.notes.model import fold
from hive_brain.place import Place


class BusyError(HiveError):
    """The workflow is running already."""


def lock_for(place: Place, name: str) -> Lock:
    return Lock(place.file(f"run-{key_of(fold(name)):x}.lock"))

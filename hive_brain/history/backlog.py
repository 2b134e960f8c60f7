"""How the import stands. Apart from it, so that `status` need not load the readers."""

from hive_brain.core.locks import Lock
from hive_brain.hive import Hive
from hive_brain.vault.problem import Problem


class Backlog:
    """What this process has yet to read into history."""

    def __init__(self) -> None:
        # Of the import that is under way.
        self.files = 0
        # Whether the daemon knows of writes that it has not looked at.
        self.is_behind = False
        # The transcripts that the last look at all could not read.
        self.problems: list[Problem] = []

    @classmethod
    def of(cls, hive: Hive) -> "Backlog":
        return hive.cached("history backlog", None, cls)

    @property
    def pending(self) -> int:
        return self.files or int(self.is_behind)


def import_lock(hive: Hive) -> Lock:
    """The lock of whoever reads transcripts into history."""
    return Lock(hive.dirs.file("import.lock"))


def is_erasing_due(hive: Hive) -> bool:
    """Whether removed conversations still have traces, and this process could erase them."""
    indexer = hive.indexer
    return bool(hive.history.erasures()) and not (indexer.is_spare or indexer.vault_is_missing)

"""How the import stands. Apart from it, so that `status` need not load the readers."""

from hive_brain.hive import Hive


class Backlog:
    """The files that this process has yet to read."""

    def __init__(self) -> None:
        self.files = 0

    @classmethod
    def of(cls, hive: Hive) -> "Backlog":
        return hive.cached("history backlog", None, cls)

"""Shared memory for people and their coding agents, kept in an Obsidian vault."""

from hive_brain.core.errors import HiveError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hive_brain.api import HiveMemory
    from hive_brain.notes.memory_body import Evidence

__version__ = "0.1.0"
__all__ = ["Evidence", "HiveError", "HiveMemory"]


def __getattr__(name: str) -> object:
    """Loaded on first use, because every command imports this package."""
    if name not in __all__:
        raise AttributeError(name)
    from hive_brain import api

    return getattr(api, name)

"""Shared memory for people and their coding agents, kept in an Obsidian vault.

Start with `HiveMemory`. The other names here are what its methods take, return and raise.
"""

from hive_brain.core.errors import HiveError, NotFoundError, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hive_brain.api import (
        ConsolidationDict,
        HiveMemory,
        ProposalDict,
        ReversalDict,
        SearchFilters,
        UndoDict,
        WrittenMemory,
    )
    from hive_brain.history.requests import Imported, ListedConversation, ShownConversation
    from hive_brain.memory.requests import Conflict, Forgotten, Memory, Resolution, Why
    from hive_brain.notes.memory_body import Evidence
    from hive_brain.notes.model import MemoryType
    from hive_brain.recall.requests import Scope

__version__ = "0.1.0"
__all__ = [
    "Conflict",
    "ConsolidationDict",
    "Evidence",
    "Forgotten",
    "HiveError",
    "HiveMemory",
    "Imported",
    "ListedConversation",
    "Memory",
    "MemoryType",
    "NotFoundError",
    "ProposalDict",
    "Resolution",
    "ReversalDict",
    "Scope",
    "SearchFilters",
    "ShownConversation",
    "UndoDict",
    "UsageError",
    "Why",
    "WrittenMemory",
]


def __getattr__(name: str) -> object:
    """Load the API on first use, because every command imports this package."""
    if name not in __all__:
        raise AttributeError(name)
    from hive_brain import api

    return getattr(api, name)

"""Counts what hooks and MCP have handed to agents, and sums it up."""

import time

from msgspec import Struct

from hive_brain.core.database import Database
from hive_brain.core.dates import local_day
from hive_brain.core.fields import FilePath
from hive_brain.core.text import counted
from hive_brain.hive import Hive
from hive_brain.hooks.call import Told
from hive_brain.language.tokens import estimate_tokens
from hive_brain.projects.files import text_at

DAYS = 30
# Deeplake's Hivemind published 1.7 times the tokens without memory as with it, on LoCoMo.
SAVED_PER_TOKEN_DELIVERED = 0.7
_SAME_CONVERSATION_SECONDS = 3600


class Delivery(Struct, kw_only=True, forbid_unknown_fields=True):
    conversation: str
    cwd: FilePath
    text: str
    by_hook: bool = False
    is_search: bool = False
    # If the text is an answer pack: the notes that it cites.
    notes: tuple[str, ...] = ()


class Recorded(Struct):
    tokens: int


class Recap(Struct):
    days: int
    conversations: int
    searches: int
    tokens_delivered: int
    estimated_tokens_saved: int
    # The answer packs among what was delivered, and the whole notes that they stood in for.
    pack_tokens: int
    note_tokens: int
    # All of it in words, with the estimate labelled.
    text: str

    @property
    def line(self) -> str:
        """The short form, for the start of a conversation."""
        return (
            f"hive-brain: an estimated {self.estimated_tokens_saved:,} tokens saved in "
            f"{self.days} days; see `hive-brain usage`."
        )


def record(hive: Hive, request: Delivery) -> Recorded:
    """Count a text that was handed to an agent."""
    now, tokens = time.time(), estimate_tokens(request.text)
    conversation = (
        request.conversation if request.by_hook else _conversation_for_mcp(hive.state, request, now)
    )
    # An agent would have read a note once, however often it is cited.
    notes = Told(hive, conversation).take_new(request.notes, lambda path: ("cited", path))
    counts = (
        request.is_search,
        tokens,
        tokens if request.notes else 0,
        _tokens_in_notes(hive, notes),
    )
    with hive.state.transaction() as connection:
        connection.execute("DELETE FROM deliveries WHERE latest < ?", (_since(now),))
        connection.execute(
            """INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            hooked_in = coalesce(?3, hooked_in), latest = ?4, searches = searches + ?5,
            tokens = tokens + ?6, pack_tokens = pack_tokens + ?7, note_tokens = note_tokens + ?8""",
            (conversation, local_day(now), request.cwd if request.by_hook else None, now, *counts),
        )
    if tokens:
        way = "by a hook" if request.by_hook else "over MCP"
        hive.feed.publish("context", f"{tokens:,} tokens of context delivered {way}")
    return Recorded(tokens)


def recap(hive: Hive) -> Recap:
    """Sum up what was delivered in the last `DAYS` days, and estimate the tokens saved."""
    [totals] = hive.state.rows(
        """SELECT count(DISTINCT conversation), total(searches), total(tokens), total(pack_tokens),
        total(note_tokens) FROM deliveries WHERE latest >= ?""",
        _since(time.time()),
    )
    conversations, searches, tokens, packs, notes = map(int, totals)
    saved = round(tokens * SAVED_PER_TOKEN_DELIVERED)
    text = (
        f"hive-brain, last {DAYS} days: {counted(conversations, 'conversation')}, "
        f"{counted(searches, 'search', 'searches')}, {tokens:,} tokens delivered (measured). "
        f"Tokens saved: about {saved:,} (an estimate: {SAVED_PER_TOKEN_DELIVERED} times those "
        "delivered, from the 1.7 ratio that Deeplake's Hivemind published for LoCoMo). "
        f"Answer packs of {packs:,} tokens stood in for notes of {notes:,}."
    )
    return Recap(DAYS, conversations, searches, tokens, saved, packs, notes, text)


def _since(now: float) -> float:
    return now - DAYS * 86_400


def _conversation_for_mcp(state: Database, delivery: Delivery, now: float) -> str:
    """The conversation to count a delivery by MCP under, which itself names none.

    If hooks are serving one in that folder, it is that one.
    """
    sql = "SELECT conversation FROM deliveries WHERE hooked_in = ? AND latest > ? ORDER BY -latest"
    found = state.value(sql, delivery.cwd, now - _SAME_CONVERSATION_SECONDS)
    return found or delivery.conversation


def _tokens_in_notes(hive: Hive, paths: list[str]) -> int:
    notes = hive.catalog.digests(paths)  # Only notes of the vault.
    return sum(estimate_tokens(text_at(f"{hive.dirs.vault}/{path}") or "") for path in notes)

"""The History page, and the page of one conversation."""

from collections import Counter
from datetime import datetime
from itertools import groupby
from typing import Any

from msgspec import Struct

from hive_brain.conversations.model import Conversation
from hive_brain.history.browse import find_conversation
from hive_brain.history.journal.write import notes_about
from hive_brain.history.summary import summarize
from hive_brain.hive import Hive
from hive_daemon.dashboard.paging import PagedQuery, PageNumber, page_of, page_of_hits

_TURNS_ON_A_PAGE = 200


class HistoryQuery(PagedQuery):
    q: str = ""
    project: str = ""


class ConversationQuery(Struct):
    id: str
    # Opens the page that holds this turn, unless another is asked for.
    turn: int = 0
    page: PageNumber | None = None


def history(hive: Hive, request: HistoryQuery) -> dict[str, Any]:
    everything = hive.history.newest()
    projects = Counter(each.project for each in everything)
    if request.q.strip() and projects:
        question = {"q": request.q, "scope": "history", "project": request.project or None}
        found, listed = page_of_hits(hive, question, request.page)
        return {"projects": projects, "found": found, "listed": listed}
    shown = page_of([c for c in everything if request.project in ("", c.project)], request.page)
    return {
        "projects": projects,
        "found": None,
        "listed": shown,
        "days": [(day, list(same)) for day, same in groupby(shown.items, _day)],
        "summaries": {each.id: summarize(hive.history.turns(each.id)) for each in shown.items},
    }


def conversation(hive: Hive, request: ConversationQuery) -> dict[str, Any]:
    found = find_conversation(hive, request.id)
    turns = hive.history.turns(found.id)
    before = sum(turn.number < request.turn for turn in turns)
    page = request.page or before // _TURNS_ON_A_PAGE + 1
    return {
        "conversation": found,
        "summary": summarize(turns),
        "notes": [stored.note.path for stored in notes_about(hive, found.id)],
        "turns": page_of(turns, page, _TURNS_ON_A_PAGE),
    }


def _day(conversation: Conversation) -> str:
    day = datetime.fromtimestamp(conversation.ended).astimezone()
    return f"{day:%A}, {day.day} {day:%B %Y}"

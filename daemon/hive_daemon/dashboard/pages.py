"""What each page shows. A page is a function of the hive and its query, like an operation."""

import os
from collections.abc import Callable
from typing import Any, Literal

from hive_aeon.duties.operations import list_duties
from hive_aeon.reports.waiting import ApprovalQueue
from hive_aeon.runs.dry_run import preview
from hive_aeon.runs.records import RunLog
from hive_aeon.service.workflows import (
    RunReference,
    RunsRequest,
    describe_run,
    list_active_runs,
    list_runs,
    list_workflows,
)
from hive_aeon.steps import KINDS
from hive_brain.core.fields import NoFields
from hive_brain.history.answer import answer
from hive_brain.hive import Hive
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import IN_FORCE
from hive_brain.lessons.signing import without_unsigned_exceptions
from hive_brain.memory.browse import BrowseRequest, browse
from hive_brain.memory.describe import describe_all, list_conflicts, why
from hive_brain.memory.requests import MemoryReference
from hive_brain.notes.model import MEMORY_TYPES
from hive_brain.recall.operations import recall
from hive_brain.recall.requests import AnswerRequest, RecallRequest, Scope
from hive_brain.service.operations import read_request
from hive_brain.service.status import status
from hive_brain.vault.files import digest_of
from hive_daemon.dashboard.history import conversation, history
from hive_daemon.dashboard.paging import (
    PAGE_SIZE,
    PagedList,
    PagedQuery,
    PageNumber,
    page_of,
    page_of_hits,
)
from hive_daemon.dashboard.provenance_graph import draw_graph
from hive_daemon.dashboard.usage import UsagePage

_NEWEST = 6
_MOST_DEPENDENTS = 20

# What a template is filled with.
Values = dict[str, Any]
View = Callable[[Hive, Any], Values]
Tab = Literal["pending", "blocked", "drafts", "workflows", "gates", "rules"]


class HomeQuery(PagedQuery):
    q: str = ""


class RecallQuery(HomeQuery):
    scope: Scope = "tiered"
    budget: int = 500


class MemoriesQuery(HomeQuery):
    type: str = ""
    project: str = ""
    tag: str = ""
    standing: str = "active"


class MemoryQuery(PagedQuery):
    id: str


class RunQuery(PagedQuery):
    run: str


class ApprovalsQuery(PagedQuery):
    # None: the first that holds anything.
    tab: Tab | None = None


class AeonQuery(PagedQuery):
    name: str | None = None
    runs: PageNumber = 1


def create_pages() -> dict[str, View]:
    """The pages of one dashboard, by address. Each template has the same name."""
    return {
        "": home,
        "recall": recall_page,
        "memories": memories,
        "memory": memory,
        "conflicts": conflicts,
        "history": history,
        "conversation": conversation,
        "approvals": approvals,
        "aeon": aeon,
        "run": run,
        "usage": UsagePage().values,
    }


def version(hive: Hive) -> str:
    """A digest that changes whenever a page may have. The browser polls it."""
    embedding = hive.vectors.state() if hive.vectors else None
    index = (hive.catalog.generation(), hive.indexer.pending, hive.indexer.vault_is_missing)
    stores = (hive.state.version(), hive.history.revision(), hive.indexer.history.pending)
    return digest_of(repr((index, embedding, stores, os.getpid())).encode())


def home(hive: Hive, request: HomeQuery) -> Values:
    if request.q.strip():
        return {"found": recall(hive, read_request(RecallRequest, {"q": request.q}))}
    health = status(hive, NoFields())
    return {
        "found": None,
        "status": health,
        "problems": page_of(health.problems, request.page),
        "newest": browse(hive, BrowseRequest(limit=_NEWEST)).memories,
        "runs": RunLog(hive.state).latest_of_each(_NEWEST),
    }


def recall_page(hive: Hive, request: RecallQuery) -> Values:
    if not request.q.strip():
        return {"found": None}
    question = {"q": request.q, "scope": request.scope}
    found, hits = page_of_hits(hive, question, request.page)
    return {
        "found": found,
        "hits": hits,
        "pack": answer(hive, read_request(AnswerRequest, question | {"budget": request.budget})),
    }


def memories(hive: Hive, request: MemoriesQuery) -> Values:
    names = ("q", "type", "project", "tag", "standing")
    fields = {name: value for name in names if (value := getattr(request, name))}
    fields |= {"offset": (request.page - 1) * PAGE_SIZE, "limit": PAGE_SIZE}
    found = browse(hive, read_request(BrowseRequest, fields))
    listed = PagedList(found.memories, request.page, found.total)
    return {"found": found, "listed": listed, "types": MEMORY_TYPES}


def memory(hive: Hive, request: MemoryQuery) -> Values:
    root = why(hive, read_request(MemoryReference, {"id": request.id}))
    dependents = describe_all(hive, root.dependents[:_MOST_DEPENDENTS])
    return {
        "memory": root,
        "versions": page_of(root.history, request.page),
        "successors": describe_all(hive, root.superseded_by),
        "drawing": draw_graph(root, root.chain, dependents),
    }


def conflicts(hive: Hive, request: PagedQuery) -> Values:
    listed = page_of(list_conflicts(hive, NoFields()), request.page)
    return {"listed": listed, "sides": [describe_all(hive, c.memories) for c in listed.items]}


def approvals(hive: Hive, request: ApprovalsQuery) -> Values:
    queue, book = ApprovalQueue(hive, KINDS), Book.of(hive)
    tabs: dict[str, list[Any]] = {
        "pending": list(map(without_unsigned_exceptions, queue.pending)),
        "blocked": list(map(without_unsigned_exceptions, queue.blocked)),
        "drafts": queue.drafts,
        "workflows": queue.workflows,
        "gates": queue.gates,
        "rules": [lesson for lesson in book.lessons if lesson.status in IN_FORCE],
    }
    waiting = (tab for tab in ("pending", "drafts", "workflows", "gates") if tabs[tab])
    tab: str = request.tab or next(waiting, "pending")
    return {
        "queue": queue,
        "tabs": tabs,
        "tab": tab,
        "listed": page_of(tabs[tab], request.page),
        "find_lesson": book.find,
        "dry_run": lambda workflow: preview(hive, workflow),
    }


def aeon(hive: Hive, request: AeonQuery) -> Values:
    duties = list_duties(hive, NoFields())
    on_duty = {duty.path for duty in duties}
    by_hand = [w for w in list_workflows(hive, NoFields()) if w.path not in on_duty]
    return {
        "listed": page_of([*duties, *by_hand], request.page),
        "active": list_active_runs(hive, RunsRequest(request.name)),
        "runs": page_of(list_runs(hive, RunsRequest(request.name)), request.runs),
    }


def run(hive: Hive, request: RunQuery) -> Values:
    detail = describe_run(hive, RunReference(request.run))
    return {"detail": detail, "steps": page_of(detail.steps, request.page)}

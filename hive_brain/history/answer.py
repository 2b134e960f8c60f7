"""The operation `answer`: the handoff for "where did we leave off?", and else recall's pack."""

from hive_brain.conversations.changes import changed_since
from hive_brain.conversations.model import Conversation
from hive_brain.conversations.projects import projects_at, projects_called
from hive_brain.core.dates import local_day
from hive_brain.history.handoff import TOKENS, Handoff, handoff_at, handoff_from
from hive_brain.history.importer import catch_up
from hive_brain.hive import Hive
from hive_brain.language.prompts import asks_where_work_stands
from hive_brain.language.tokens import estimate_tokens
from hive_brain.projects.names import repository_root
from hive_brain.recall import operations
from hive_brain.recall.requests import AnswerReply, AnswerRequest, Filters, Source


def answer(hive: Hive, request: AnswerRequest) -> AnswerReply:
    """The best evidence for a question, with citations, within a token budget."""
    if not (_is_for_handoff(request) and (found := _handoff(hive, request)).text):
        return operations.answer(hive, request)
    conversations = filter(None, map(hive.history.get, found.conversations))
    return AnswerReply(
        text=found.text,
        highlights=[],
        tokens=estimate_tokens(found.text),
        found=True,
        tier="history",
        via=hive.via,
        semantic=False,
        notice=None,
        sources=[_source(hive, conversation) for conversation in conversations],
        is_handoff=True,
    )


def _source(hive: Hive, conversation: Conversation) -> Source:
    return Source(
        path=conversation.path,
        line=1,
        title=conversation.title,
        date=local_day(conversation.ended),
        agent=conversation.agent,
        project=conversation.project,
        conversation=conversation.id,
        changed_files=changed_since(hive.history, conversation),
        stale=False,
        disputed=False,
        uri="",
    )


def _is_for_handoff(request: AnswerRequest) -> bool:
    filters = (getattr(request, name) for name in Filters.__struct_fields__ if name != "project")
    is_open = request.scope in ("tiered", "history") and not any(filters)
    return is_open and asks_where_work_stands(request.q)


def _handoff(hive: Hive, request: AnswerRequest) -> Handoff:
    """Of the project that is named, or else of the folder's, or outside any of the latest."""
    budget, folder = min(request.budget, TOKENS), request.cwd
    catch_up(hive)
    is_in_project = folder and (repository_root(folder) or projects_at(hive.history, folder))
    if folder and is_in_project and not request.project:
        return handoff_at(hive, folder, budget=budget)
    projects = projects_called(hive.history, request.project) if request.project else None
    return handoff_from(hive.history, hive.history.newest(projects), budget)

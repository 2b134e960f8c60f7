"""Lists the conversations in history, and reads one."""

import os
from typing import Any

from msgspec.structs import asdict

from hive_brain.conversations.checkouts import checkout_root
from hive_brain.conversations.model import PATH_PREFIX, Conversation, Turn
from hive_brain.conversations.projects import projects_at, projects_called
from hive_brain.conversations.store import HistoryStore
from hive_brain.core.dates import Date, read_period
from hive_brain.core.errors import HiveError, NotFoundError, UsageError
from hive_brain.history.requests import (
    ConversationRequest,
    HistoryRequest,
    ListedConversation,
    Reason,
    ShownConversation,
    ShownTurn,
)
from hive_brain.hive import Hive
from hive_brain.language.prompts import is_routine, request_in
from hive_brain.notes.sentences import as_title

_LONGEST_REASON = 200
_TURNS_EACH_SIDE = 5


def list_conversations(hive: Hive, request: HistoryRequest) -> list[ListedConversation]:
    """The conversations in history, the newest first."""
    history = _undamaged(hive)
    since = read_period("since", request.since)[0] if request.since else 0
    projects = projects_called(history, request.project) if request.project else None
    found = [
        each
        for each in history.newest(projects)
        if each.ended >= since and request.agent in (None, each.agent)
    ]
    files = history.edited_files([each.id for each in found])
    changed = _changing(hive, request, found, files) if request.file else {}
    return [
        ListedConversation(
            **_described(each, files[each.id]),
            why=_reasons(history.turns(each.id), changed[each.id]) if changed else [],
        )
        for each in [each for each in found if not request.file or each.id in changed][
            : request.limit
        ]
    ]


def show_conversation(hive: Hive, request: ConversationRequest) -> ShownConversation:
    """A conversation's turns: all, a page, or those around one."""
    if request.start and request.around:
        raise UsageError("give either start or around")
    id = (conversation := find_conversation(hive, request.id)).id
    turns = hive.history.turns(id)
    wanted = request.around or request.start or 1
    if wanted > turns[-1].number:
        raise UsageError(
            f"the conversation ends at turn {turns[-1].number}; ask for an earlier one"
        )
    limit = request.limit or (2 * _TURNS_EACH_SIDE + 1 if request.around else len(turns))
    first = sum(turn.number < wanted for turn in turns) - (limit // 2 if request.around else 0)
    page, rest = turns[max(first, 0) : first + limit], turns[first + limit :]
    return ShownConversation(
        **_described(conversation, hive.history.edited_files([id])[id]),
        turns=[
            ShownTurn(t.number, t.kind, Date(t.at).isoformat(), t.text, t.is_ok, t.errors)
            for t in page
        ],
        next_turn=rest[0].number if rest else None,
    )


def find_conversation(hive: Hive, typed: str) -> Conversation:
    """The conversation that `full_id` names. Raises NotFoundError if it was forgotten."""
    if not (conversation := hive.history.get(id := full_id(hive, typed))):
        raise NotFoundError(
            f"conversation {id} was forgotten; `hive-brain history list` shows the rest"
        )
    return conversation


def full_id(hive: Hive, typed: str) -> str:
    """The id of the conversation that is meant by a hit's path, an id, or the start of one."""
    typed = typed.strip().removeprefix(PATH_PREFIX)
    ids = _undamaged(hive).ids_starting(typed) if typed else []
    if typed in ids:
        return typed
    if not (ids := [id for id in ids if hive.history.get(id)] or ids):
        raise NotFoundError(f"history has no conversation {typed!r}; see `hive-brain history list`")
    if len(ids) > 1:
        raise UsageError(f"{len(ids)} conversations start with {typed!r}; give more of the id")
    return ids[0]


def _undamaged(hive: Hive) -> HistoryStore:
    if damage := hive.history.damage():
        raise HiveError(damage)
    return hive.history


def _described(conversation: Conversation, files: list[str]) -> dict[str, Any]:
    started, ended = (Date(at).isoformat() for at in (conversation.started, conversation.ended))
    return asdict(conversation) | {"started": started, "ended": ended, "files": files}


def _changing(
    hive: Hive, request: HistoryRequest, found: list[Conversation], files: dict[str, list[str]]
) -> dict[str, set[str]]:
    """By conversation, the edited files that the typed path means.

    A path within a repository means that file in all its clones. If history has no such file,
    a relative path means every file whose path ends so."""
    typed = os.path.normpath(os.path.expanduser(request.file or ""))
    path = os.path.normpath(os.path.join(request.cwd or "/", typed))
    # Each project that has the path, and the path within it. A folder may be known to history only.
    checkouts = {(it.project, it.folder) for it in found if path.startswith(f"{it.folder}/")}
    if root := checkout_root(path):
        checkouts |= {(project, root) for project in projects_at(hive.history, root)}
    places = {(project, os.path.relpath(path, folder)) for project, folder in checkouts if folder}

    def is_that_file(conversation: Conversation, file: str) -> bool:
        within = (place for project, place in places if project == conversation.project)
        return any(_is_within(file, place) for place in (path, *within))

    def ends_so(conversation: Conversation, file: str) -> bool:
        whole = os.path.join(conversation.folder, file)
        return f"/{typed}/" in f"/{file}/" or whole.endswith(f"/{typed}")

    is_ours = root and os.path.exists(path) and not request.project
    for matches in (is_that_file,) if is_ours or os.path.isabs(typed) else (is_that_file, ends_so):
        meant = {each.id: {f for f in files[each.id] if matches(each, f)} for each in found}
        if any(meant.values()):
            return {id: paths for id, paths in meant.items() if paths}
    return {}


def _is_within(file: str, path: str) -> bool:
    return f"{file}/".startswith(f"{path}/") or (path == "." and not os.path.isabs(file))


def _reasons(turns: list[Turn], files: set[str]) -> list[Reason]:
    """For each edit of these files, the last prompt before it that said more than "yes"."""
    asked: Turn | None = None
    reasons: dict[int, str] = {}
    for turn in turns:
        if turn.kind == "prompt" and not (asked and is_routine(turn.text)):
            asked = turn
        elif asked and turn.kind == "edit" and turn.text in files:
            reasons[asked.number] = asked.text
    return [Reason(n, as_title(request_in(text), _LONGEST_REASON)) for n, text in reasons.items()]

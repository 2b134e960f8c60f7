"""Gives a conversation the handoff once: at its start, and again after each compaction.

Where the agent takes no context at that moment, or the rules leave no room, it waits for the next.
"""

import logging
import os
import threading
from contextlib import suppress
from functools import partial

from hive_brain.agents.table import AGENTS, MAX_CONTEXT_BYTES
from hive_brain.core.background import run_and_log_failure
from hive_brain.history.handoff import handoff_at, handoff_to_self
from hive_brain.history.importer import catch_up
from hive_brain.hive import Hive
from hive_brain.hooks.call import HookCall, paragraphs
from hive_brain.hooks.requests import HookReply

_BEGAN, _COMPACTED, _GIVEN = "began", "was compacted", "had the handoff"
_GOING_ON = ("resume", "fork")
_TAIL_BYTES = 4 << 20
_PATIENCE_SECONDS = 1.5

log = logging.getLogger(__name__)


def note_start(call: HookCall) -> None:
    """Have the handoff given, unless the conversation only goes on from before."""
    if call.event.source not in _GOING_ON:
        call.told.is_new(_COMPACTED if call.event.source == "compact" else _BEGAN)


def on_compaction(call: HookCall) -> HookReply:
    """Have all be told again, the handoff too, at the next moment that takes context."""
    call.told.forget_all_but()
    call.told.is_new(_COMPACTED)
    return HookReply()


def look_for_compaction(call: HookCall) -> None:
    """Notice a compaction of which the agent tells only its transcript."""
    agent, path = AGENTS.get(call.event.agent), call.event.transcript
    if not (agent and agent.compaction_mark and path and os.path.isfile(path)):
        return
    with suppress(OSError), open(path, "rb") as file:
        start = file.seek(max(os.path.getsize(path) - _TAIL_BYTES, 0))
        found = file.read().rfind(agent.compaction_mark)
        if found >= 0 and call.told.is_new(*(key := ("compaction at", start + found))):
            call.told.forget_all_but(*key)
            call.told.is_new(_COMPACTED)


def with_handoff(call: HookCall, context: str) -> str:
    """The context, and after it the handoff if that is due and fits."""
    marks = call.told.among(_BEGAN, _COMPACTED, _GIVEN)
    if not marks or _GIVEN in marks:
        return context
    try:
        handoff = _handoff(call, is_compacted=_COMPACTED in marks)
    except Exception:  # The rules must arrive, whatever is wrong with history.
        log.exception("no handoff could be made")
        handoff = ""
    both = paragraphs(context, handoff)
    has_room = not handoff or len(both.encode()) <= MAX_CONTEXT_BYTES
    return both if has_room and call.told.is_new(_GIVEN) else context


def _handoff(call: HookCall, *, is_compacted: bool) -> str:
    hive, event = call.hive, call.event
    if not hive.history.exists:
        return ""
    _catch_up_briefly(hive)
    if is_compacted:
        return handoff_to_self(hive, event.cwd, event.conversation).text
    if event.source == "clear":  # Some agents keep the conversation's id.
        return handoff_at(hive, event.cwd).text
    # Not all agents say that they resume.
    turns = hive.history.turns(event.conversation) if event.event == "session-start" else []
    is_resumed = any(turn.kind != "prompt" for turn in turns)
    return "" if is_resumed else handoff_at(hive, event.cwd, asker=event.conversation).text


def _catch_up_briefly(hive: Hive) -> None:
    """Read what agents wrote last. If the index is busy, the daemon finishes that on its own."""
    job = partial(catch_up, hive)
    reading = threading.Thread(target=run_and_log_failure, args=[job], daemon=True)
    reading.start()
    reading.join(_PATIENCE_SECONDS if hive.is_daemon else None)

"""Gives a conversation the handoff once: at its start, and again after each compaction.

Where the agent takes no context at that moment, or the rules leave no room, it waits for the next.
"""

import os
from contextlib import suppress

from hive_brain.agents.table import AGENTS, MAX_CONTEXT_BYTES
from hive_brain.history.handoff import handoff_at, handoff_to_self
from hive_brain.hooks.call import HookCall, paragraphs
from hive_brain.hooks.requests import HookReply

_BEGAN, _COMPACTED, _GIVEN = "began", "was compacted", "had the handoff"
_GOING_ON = ("resume", "fork")
_TAIL_BYTES = 4 << 20


def note_start(call: HookCall) -> None:
    """Have the handoff given, unless the conversation only goes on from before."""
    event = call.event
    if event.source == "compact":
        call.told.is_new(_COMPACTED)
    elif event.source == "clear" or not (event.source in _GOING_ON or _has_begun(call)):
        call.told.is_new(_BEGAN)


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
    hive, event, told = call.hive, call.event, call.told
    marks = told.among(_BEGAN, _COMPACTED, _GIVEN)
    if not marks or _GIVEN in marks:
        return context
    if _COMPACTED in marks:
        handoff = handoff_to_self(hive, event.cwd, event.conversation)
    else:
        asker = "" if event.source == "clear" else event.conversation
        handoff = handoff_at(hive, event.cwd, asker=asker)
    both = paragraphs(context, handoff.text)
    has_room = not handoff.text or len(both.encode()) <= MAX_CONTEXT_BYTES
    return both if has_room and told.is_new(_GIVEN) else context


def _has_begun(call: HookCall) -> bool:
    """Whether the agent has answered in it before. Some do not say that they resume."""
    return any(turn.kind != "prompt" for turn in call.hive.history.turns(call.event.conversation))

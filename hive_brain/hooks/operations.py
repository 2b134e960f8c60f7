"""Answers a hook. The reply never rests on a language model."""

import os
from collections.abc import Callable
from functools import partial

from hive_brain.core.background import foreground, run_and_log_failure
from hive_brain.core.secrets import without_private
from hive_brain.corrections.hand_fixes import look_for_fixes
from hive_brain.corrections.learn import learn
from hive_brain.corrections.requests import Remarks
from hive_brain.history.intake import hand_over, is_off_limits
from hive_brain.history.journal.write import write_after_end
from hive_brain.hive import Hive
from hive_brain.hooks.call import REPEAT_SECONDS, HookCall, paragraphs
from hive_brain.hooks.deliveries import Delivery, recap, record
from hive_brain.hooks.edit_guard import lesson_key, on_edit
from hive_brain.hooks.handing_over import (
    look_for_compaction,
    note_start,
    on_compaction,
    with_handoff,
)
from hive_brain.hooks.prompt_notes import is_small_talk, notes_for_prompt
from hive_brain.hooks.requests import HookEvent, HookEventName, HookReply
from hive_brain.language.tokens import count_pieces
from hive_brain.lessons.book import Book
from hive_brain.llm.model import without_secrets
from hive_brain.recall.requests import MAX_QUERY_CHARACTERS, Question
from hive_brain.rules.pack import RulesRequest, render_rules, rules
from hive_brain.rules.relevance import lessons_for_task

_SEARCHED_CHARACTERS, _SEARCHED_PIECES = 600, 70


def on_event(hive: Hive, request: HookEvent) -> HookReply:
    """What an agent should be told at this moment of its conversation."""
    call = HookCall(hive, request)
    with foreground():
        if request.event in ("prompt", "after-edit"):
            look_for_compaction(call)
        reply = _HANDLERS[request.event](call)
    if request.takes_context and request.event != "before-tool":
        reply.context = with_handoff(call, reply.context)
    # A start counts as a conversation even if there is nothing to tell.
    if (text := paragraphs(reply.context, reply.deny)) or request.event == "session-start":
        delivery = Delivery(
            conversation=call.told.conversation,
            cwd=request.cwd,
            text=text,
            by_hook=True,
            is_search=bool(call.cited),
            notes=call.cited,
        )
        call.afterwards(record, delivery)
    for job in call.later_jobs:  # With no daemon, a failure would cost the agent its reply.
        hive.later(partial(run_and_log_failure, job))
    return reply


def _on_start(call: HookCall) -> HookReply:
    """Give the agent the pack of rules, and the person any warnings and the recap."""
    event, told = call.event, call.told
    start = (event.event, event.source, event.takes_context)
    if not told.is_new(*start, within=REPEAT_SECONDS):
        return HookReply()
    if event.source != "resume":  # The agent no longer has what it was told.
        told.forget_all_but(*start)
    note_start(call)
    call.hive.feed.publish("agent", f"{event.agent} started in {os.path.basename(event.cwd)}")
    pack = rules(call.hive, RulesRequest(event.cwd))
    notices = [f"hive-brain: {problem}." for problem in pack.problems]
    notices += _vault_notices(call)
    if event.source != "compact" and (totals := recap(call.hive)).tokens_delivered:
        notices.append(totals.line)
    if not event.takes_context:
        return HookReply(notice="\n".join(notices))
    told.take_new(pack.rules, lesson_key)
    return HookReply(context=pack.text, notice="\n".join(notices))


def _on_prompt(call: HookCall) -> HookReply:
    """Give the agent the rules and notes that the prompt calls for, and learn from it later."""
    hive, event = call.hive, call.event
    if call.is_first_firing():
        call.afterwards(_learn_from, event)
        call.afterwards(look_for_fixes, event.cwd)
    if not event.takes_context:
        return HookReply()
    book = Book.of(hive)
    in_force = book.in_force(event.cwd)
    # All locked rules: one may be newer than the start, or the agent may have missed that.
    wanted = [lesson for lesson in in_force if lesson.status == "locked"]
    notes = ""
    if not is_small_talk(prompt := _part_to_search(event.prompt)):
        # Most teams' lessons all fit the start pack, which spares a search.
        if not call.told.has_had_all(approved := in_force[len(wanted) :], lesson_key):
            wanted += lessons_for_task(hive, approved, prompt)
        question, lessons = Question(q=prompt, cwd=event.cwd), [it.path for it in book.lessons]
        notes, call.cited = notes_for_prompt(hive, call.told, question, without=lessons)
    context = paragraphs(render_rules(call.told.take_new(wanted, lesson_key)), notes)
    return HookReply(context, notice="\n".join(_vault_notices(call)))


def _vault_notices(call: HookCall) -> list[str]:
    """Tells the person, once in a conversation, why the agent gets no notes or not all."""
    notices = [f"hive-brain: {notice}." for notice in call.hive.indexer.notices()]
    return call.told.take_new(notices, str) if notices else []


def _on_end(call: HookCall) -> HookReply:
    """Have the conversation's fixes and transcript read, once the reply is made."""
    event = call.event
    if call.is_first_firing():
        call.afterwards(look_for_fixes, event.cwd)
        call.afterwards(hand_over, event.agent, event.conversation, event.transcript, event.cwd)
        call.afterwards(write_after_end, event.conversation)
    return HookReply()


_HANDLERS: dict[HookEventName, Callable[[HookCall], HookReply]] = {
    "session-start": _on_start,
    "prompt": _on_prompt,
    "before-tool": on_edit,
    "after-edit": on_edit,
    "session-end": _on_end,
    "compaction": on_compaction,
}


def _part_to_search(prompt: str) -> str:
    """Shorten a prompt for the search.

    Embedding takes time by the token, and code has many more of those than prose.
    """
    text = _ends_of(prompt, _SEARCHED_CHARACTERS)
    return _ends_of(text, len(text) * _SEARCHED_PIECES // max(count_pieces(text), 1))


def _ends_of(text: str, size: int) -> str:
    """The start and end of a long text. The middle of a prompt is mostly pasted."""
    return text if len(text) <= size else f"{text[: size // 2]}\n{text[-size // 2 :]}"


def _learn_from(hive: Hive, event: HookEvent) -> None:
    """Look for a correction in the prompt."""
    if is_off_limits(hive, event.conversation, event.cwd):
        return
    # Masked before it is cut, since part of a key does not look like one.
    text = without_secrets(hive.settings, without_private(event.prompt))
    text = _ends_of(text, MAX_QUERY_CHARACTERS)
    remarks = Remarks(
        texts=(text,),
        source="prompt",
        cwd=event.cwd,
        agent=event.agent,
        conversation=event.conversation,
    )
    learn(hive, remarks, use_model=False)

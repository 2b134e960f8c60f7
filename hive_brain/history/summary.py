"""Sums up a conversation in its own words, with no language model."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby

from msgspec import Struct

from hive_brain.conversations.model import Turn
from hive_brain.history.git_state import git_state
from hive_brain.history.steps import steps_of, without_runners
from hive_brain.language.prompts import (
    ADDED,
    agrees,
    asks_where_work_stands,
    brief_request,
    choice_in,
    decisions_in,
    is_routine,
    is_vague,
    put_off_in,
    request_in,
    subject_terms,
)
from hive_brain.language.replies import Reply
from hive_brain.notes.sentences import as_title, clipped

LONGEST_TITLE = 80

# In characters.
_REQUEST, _REPORT, _ITEM, _COMMAND = 240, 520, 200, 80
_OPENING = 40
_MOST_ITEMS, _TERMS_IN_TITLE = 5, 2
_ACTS = ("command", "edit")
# What was left to do longer ago than this many prompts has mostly been done or dropped since.
_RECENT_PROMPTS = 3
_OPEN_TASK = "- [ ] "
# By the words of a command. The first that fits counts: `ruff check` is no `make check`.
_CHECKS = (
    ("tests", re.compile(r"\b(?:\w*test|tests|jest|rspec|phpunit|tox|nox)\b")),
    ("other", re.compile(r"\b(?:\w*lint|ruff|mypy|pyright|cargo|vet|typecheck|build|tsc)\b")),
    ("tests", re.compile(r"\b(?:check|verify|ci)\b")),
)
_NO_CHECKS = frozenset(("git", "gh", "cd", "mkdir", "rm", "mv", "cp", "touch"))


class Change(Struct):
    request: str
    report: str


class Summary(Struct, kw_only=True):
    """Each text is one line, which may hold code in backticks. What is not known is empty."""

    goal: str
    # What was asked for after that, in order. The subject may have changed.
    later_requests: list[str]
    # How it ended, also if it broke off or a last run of the tests failed.
    outcome: str
    # Before that: the change with the most edits, and what the last request follows on.
    earlier_changes: list[Change]
    # Why things went wrong, as far as the outcome does not say.
    causes: list[str]
    decisions: list[str]
    next_steps: list[str]
    # What was committed and pushed, and what was not.
    git: str
    # Those of the last change first, then the most edited, and those outside the project last.
    files: list[str]
    # Whether the agent ran a command or edited a file, and whether it ever finished a reply.
    has_acted: bool
    has_answered: bool

    @property
    def is_empty(self) -> bool:
        """Whether no work was asked for or done, as in "hi", "commit this" or `/exit`."""
        return not (self.goal or self.files)

    @property
    def has_got_somewhere(self) -> bool:
        """Whether there is more to it than a request."""
        return not self.is_empty and (self.has_acted or self.has_answered)


class _Exchange:
    """A prompt, those that were added while the agent worked on it, and all that the agent did."""

    def __init__(self, prompt: str, before: "_Exchange | None" = None) -> None:
        self.prompts = [prompt]
        self.turns: list[Turn] = []
        self.replies: list[Reply] = []
        self._answered = before.reply if before and before.replies else None

    @cached_property
    def asked(self) -> list[str]:
        """What its prompts ask for, unless that is routine."""
        asked = ["" if is_routine(prompt) else request_in(prompt) for prompt in self.prompts]
        asked[0] = asked[0] or self._taken_up()
        plans = (turn.text for turn in self.turns if turn.kind == "plan" and not self.prompts[0])
        return list(dict.fromkeys(filter(None, [*map(request_in, plans), *asked])))

    def _taken_up(self) -> str:
        """What a bare "yes" or "2" asks for, which the reply before it offered."""
        prompt, offering = self.prompts[0], self._answered
        if not offering:
            return ""
        if (label := choice_in(prompt)) and (chosen := offering.choice(label)):
            return f"Chose: {chosen}"
        if agrees(prompt) and (offer := offering.question()):
            return f"Yes to: {offer}" if self.edits or not is_routine(offer) else ""
        return request_in(prompt) if self.edits and (label or agrees(prompt)) else ""

    @cached_property
    def request(self) -> str:
        """The first and the last thing that was asked for."""
        return brief_request(ADDED.join(self.asked[:1] + self.asked[1:][-1:]), _REQUEST)

    @property
    def reply(self) -> Reply:
        """The agent's last words."""
        return self.replies[-1] if self.replies else Reply("")

    @cached_property
    def edits(self) -> list[str]:
        return [turn.text for turn in self.turns if turn.kind == "edit"]

    @property
    def is_finished(self) -> bool:
        last = next((turn for turn in reversed(self.turns) if turn.kind != "todos"), None)
        return bool(last and last.kind in ("reply", "plan") and not self.reply.announcement())

    @property
    def is_under_way(self) -> bool:
        prompt = self.prompts[0]
        return bool(prompt) and not self.is_finished and not asks_where_work_stands(prompt)


def summarize(turns: Sequence[Turn]) -> Summary:
    """What a conversation was for, how it ended, and what it left to do."""
    exchanges = _exchanges(turns)
    requests = (each.request for each in exchanges if each.request)
    goal, *later = [text for text, _ in groupby(requests)] or [""]
    decisions = (
        text
        for each in exchanges
        for texts in (*map(decisions_in, each.prompts), each.reply.decisions())
        for text in texts
    )
    outcome = " ".join(filter(None, (_failed_check(turns), _ending(exchanges))))
    changes = _earlier_changes(exchanges)
    said = " ".join([outcome, *(change.report for change in changes)])
    # What came up on the way, or within a change, was mostly put right there and then.
    recent = [each for each in exchanges[-_RECENT_PROMPTS:] if not each.edits]
    causes = _items(
        each.reply.cause for each in exchanges if each.request == goal or each in recent
    )
    return Summary(
        goal=_made_clear(goal, exchanges, _REQUEST),
        later_requests=later,
        outcome=outcome,
        earlier_changes=changes,
        causes=[text for text in causes if text[:_OPENING] not in said][-_MOST_ITEMS:],
        decisions=_items(decisions)[-_MOST_ITEMS:],
        next_steps=_items(_left_to_do(exchanges))[:_MOST_ITEMS],
        git=git_state(turns),
        files=_files(exchanges),
        has_acted=any(turn.kind in _ACTS for each in exchanges for turn in each.turns),
        has_answered=any(each.is_finished for each in exchanges),
    )


def title_of(turns: Sequence[Turn]) -> str:
    """The first thing that was asked for, and if that is vague, what it turned out to be about."""
    prompts = (turn.text for turn in turns if turn.kind == "prompt")
    asked = next((prompt for prompt in prompts if not is_routine(prompt)), None)
    said = (
        turn.text for kind in ("plan", "prompt", "reply") for turn in turns if turn.kind == kind
    )
    title = request_in(asked or next(said, turns[0].text))
    if asked and not _names_subject(title):
        exchanges = _exchanges(turns)
        found = (_report(each, _ITEM) for each in exchanges if each.asked and each.is_finished)
        return _made_clear(title, exchanges, LONGEST_TITLE, next(found, ""))
    return as_title(title, LONGEST_TITLE)


def _names_subject(request: str) -> bool:
    return len(subject_terms(request)) >= _TERMS_IN_TITLE


def _made_clear(request: str, exchanges: list[_Exchange], limit: int, otherwise: str = "") -> str:
    """A request that names no subject, with the first one that does."""
    later = (text for each in exchanges for text in each.asked if not is_vague(text))
    if _names_subject(request) or not (subject := next(later, otherwise)):
        return clipped(request, limit)
    return clipped(f"{clipped(request, limit // 2)} – {subject}", limit)


def _exchanges(turns: Sequence[Turn]) -> list[_Exchange]:
    exchanges = [_Exchange("")]
    for turn in turns:
        last = exchanges[-1]
        if turn.kind != "prompt":
            last.turns.append(turn)
            if turn.kind in ("reply", "plan"):
                last.replies.append(Reply(turn.text))
        elif last.is_under_way and not asks_where_work_stands(turn.text):
            last.prompts.append(turn.text)
        else:
            exchanges.append(_Exchange(turn.text, last))
    # The answer to "where did we leave off?" only repeats a handoff.
    return [
        each
        for each in exchanges
        if each.edits
        or ((each.turns or each.asked) and not asks_where_work_stands(each.prompts[0]))
    ]


def _last_work(exchanges: list[_Exchange]) -> list[_Exchange]:
    """The last exchange that was about something, and the routine ones after it."""
    places = [place for place, each in enumerate(exchanges) if each.request or each.edits]
    return exchanges[places[-1] if places else 0 :]


def _ending(exchanges: list[_Exchange]) -> str:
    if not exchanges:
        return ""
    work, last = _last_work(exchanges)[0], exchanges[-1]
    if work is last or not (sequel := _report(last, _ITEM)):
        return _report(work, _REPORT)
    return f"{_report(work, _REPORT - len(sequel))} Then: {sequel}".lstrip()


def _earlier_changes(exchanges: list[_Exchange]) -> list[Change]:
    last_work = _last_work(exchanges)
    before = [each for each in exchanges[: -len(last_work)] if each.request or each.edits]
    if not before:
        return []
    # With no edits at all, the first answer is the main one.
    changes = [each for each in before if each.edits and each.is_finished]
    largest = max(changes, key=lambda each: len(each.edits), default=before[0])
    last = "".join(last_work[0].asked[:1])
    follows_on = is_vague(last) or last_work[0].edits or not changes
    latest = before[-1] if follows_on else changes[-1]
    if largest is latest and before[1:2] == [latest] and not before[0].reply.cause:
        largest = before[0]  # The answer that led to the change.
    told = {each: _report(each, _ITEM) for each in before if each in (largest, latest)}
    if is_vague(last):  # What it refers to is in the reply before it.
        named = latest.reply.about(subject_terms(last))
        if named not in last and named[:_OPENING] not in told[latest]:
            told[latest] = f"{clipped(named, _ITEM)} … {told[latest]}"
    return [Change(each.request, text) for each, text in told.items() if text]


def _files(exchanges: list[_Exchange]) -> list[str]:
    counts = Counter(path for each in exchanges for path in each.edits)
    last = next((set(each.edits) for each in reversed(exchanges) if each.edits), set())
    return sorted(counts, key=lambda path: (os.path.isabs(path), path not in last, -counts[path]))


def _report(exchange: _Exchange, limit: int) -> str:
    if not exchange.turns:
        return "The last request got no answer."
    said = exchange.reply.report(limit, subject_terms(exchange.request))
    if exchange.reply.is_brief:  # "Tests pass." What was done was then said on the way.
        earlier = (each for each in reversed(exchange.replies[:-1]) if not each.is_brief)
        if before := next(earlier, None):
            told = before.report(max(limit - len(said), _ITEM))
            intent = before.announcement() and f"{before.announcement().rstrip('.')}…"
            said = " ".join(filter(None, (told, intent, said)))
    if exchange.is_finished:
        is_bare = not (said or exchange.reply.question() or exchange.reply.to_do())
        return clipped(exchange.reply.filler(), limit) if is_bare else said
    return " ".join(filter(None, ("Stopped midway.", said, exchange.reply.announcement())))


def _failed_check(turns: Sequence[Turn]) -> str:
    """Names the last run of the tests if it failed, or a linter or build that failed after it."""
    seen = {""}
    for turn in reversed(turns):
        if turn.kind != "command" or turn.is_ok is None or (kind := _check_in(turn.text)) in seen:
            continue
        if not turn.is_ok and turn.errors:
            command, error = clipped(turn.text, _COMMAND), clipped(turn.errors, _ITEM // 2)
            return f"The last run of `{command}` failed ({error})."
        if kind == "tests":
            break
        seen.add(kind)
    return ""


def _check_in(command: str) -> str:
    """The kind of check in which a command ends, if any. To name one is not to run it."""
    is_named = any(pattern.search(command) for _, pattern in _CHECKS)
    if not is_named or not (steps := steps_of(command, "")):
        return ""
    program, *arguments = without_runners(steps[-1])
    words = [program.rpartition("/")[2], *(word for word in arguments[:2] if "/" not in word)]
    kinds = (kind for kind, pattern in _CHECKS if any(map(pattern.match, words)))
    return "" if program in _NO_CHECKS else next(kinds, "")


def _left_to_do(exchanges: list[_Exchange]) -> Iterable[str]:
    recent = exchanges[-_RECENT_PROMPTS:]
    lists = [turn.text for each in recent for turn in each.turns if turn.kind == "todos"]
    for line in lists[-1].splitlines() if lists else ():
        if line.startswith(_OPEN_TASK):
            yield line.removeprefix(_OPEN_TASK)
    for prompt in (prompt for each in recent for prompt in each.prompts):
        yield from put_off_in(prompt)
    # Work that stopped midway has not settled what the last finished reply left to do.
    last_finished = [each for each in recent if each.is_finished][-1:]
    for each in last_finished + _last_work(exchanges):
        yield from each.reply.to_do()
    if exchanges:
        reply = exchanges[-1].reply
        options = "; ".join(clipped(text, _COMMAND) for text in reply.options())
        yield reply.question() + (options and f" ({options})")


def _items(texts: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(clipped(text, _ITEM) for text in texts if text)]

"""Sums up a conversation in its own words, with no language model."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby

from msgspec import Struct

from hive_brain.conversations.model import Turn
from hive_brain.history.steps import steps_of, without_runners
from hive_brain.language.prompts import (
    agrees,
    asks_where_work_stands,
    brief_request,
    decisions_in,
    is_routine,
    put_off_in,
    request_in,
)
from hive_brain.language.replies import Reply
from hive_brain.notes.sentences import clipped

# In characters.
_REQUEST, _REPORT, _ITEM, _COMMAND = 240, 520, 200, 80
_OPENING = 40
_MOST_ITEMS = 5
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
    # Before that: the change with the most edits, and the latest.
    earlier_changes: list[Change]
    # Why things went wrong, as far as the outcome does not say.
    causes: list[str]
    decisions: list[str]
    next_steps: list[str]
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
    """A prompt, and all that the agent said and did until the next."""

    def __init__(self, prompt: str, before: "_Exchange | None" = None) -> None:
        self.prompt = prompt
        self._before = before
        self.turns: list[Turn] = []

    @cached_property
    def request(self) -> str:
        """What was asked for. Empty if that is routine."""
        if not is_routine(self.prompt):
            return brief_request(request_in(self.prompt), _REQUEST)
        offer = self._before.reply.question() if self._before and agrees(self.prompt) else ""
        return "" if is_routine(offer) else clipped(f"Yes to: {offer}", _REQUEST)

    @cached_property
    def reply(self) -> Reply:
        """The agent's last words."""
        said = [turn.text for turn in self.turns if turn.kind in ("reply", "plan")]
        return Reply(said[-1] if said else "")

    @cached_property
    def edits(self) -> list[str]:
        return [turn.text for turn in self.turns if turn.kind == "edit"]

    @property
    def is_finished(self) -> bool:
        last = next((turn for turn in reversed(self.turns) if turn.kind != "todos"), None)
        return bool(last and last.kind in ("reply", "plan") and not self.reply.announcement())


def summarize(turns: Sequence[Turn]) -> Summary:
    """What a conversation was for, how it ended, and what it left to do."""
    exchanges = _exchanges(turns)
    requests = (each.request for each in exchanges if each.request)
    goal, *later = [text for text, _ in groupby(requests)] or [""]
    decisions = (
        text for each in exchanges for text in (*decisions_in(each.prompt), *each.reply.decisions())
    )
    outcome = " ".join(filter(None, (_failed_check(turns), _ending(exchanges))))
    changes = _earlier_changes(exchanges)
    said = " ".join([outcome, *(change.report for change in changes)])
    causes = _items(each.reply.cause for each in exchanges)
    return Summary(
        goal=goal,
        later_requests=later,
        outcome=outcome,
        earlier_changes=changes,
        causes=[text for text in causes if text[:_OPENING] not in said][-_MOST_ITEMS:],
        decisions=_items(decisions)[-_MOST_ITEMS:],
        next_steps=_items(_left_to_do(exchanges))[:_MOST_ITEMS],
        files=_files(exchanges),
        has_acted=any(turn.kind in _ACTS for each in exchanges for turn in each.turns),
        has_answered=any(each.is_finished for each in exchanges),
    )


def _exchanges(turns: Sequence[Turn]) -> list[_Exchange]:
    exchanges = [_Exchange("")]
    for turn in turns:
        if turn.kind == "prompt":
            exchanges.append(_Exchange(turn.text, exchanges[-1]))
        else:
            exchanges[-1].turns.append(turn)
    # The answer to "where did we leave off?" only repeats a handoff.
    return [
        each
        for each in exchanges
        if each.edits or ((each.turns or each.request) and not asks_where_work_stands(each.prompt))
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
    before = exchanges[: -len(_last_work(exchanges))]
    changes = [each for each in before if each.edits and each.is_finished]
    largest = max(changes, key=lambda each: len(each.edits), default=None)
    chosen = (each for each in changes if each in (largest, changes[-1]))
    return [Change(each.request, text) for each in chosen if (text := _report(each, _ITEM))]


def _files(exchanges: list[_Exchange]) -> list[str]:
    counts = Counter(path for each in exchanges for path in each.edits)
    last = next((set(each.edits) for each in reversed(exchanges) if each.edits), set())
    return sorted(counts, key=lambda path: (os.path.isabs(path), path not in last, -counts[path]))


def _report(exchange: _Exchange, limit: int) -> str:
    if not exchange.turns:
        return "The last request got no answer."
    if exchange.is_finished:
        return exchange.reply.report(limit)
    said = f"{exchange.reply.report(_ITEM)} {exchange.reply.announcement()}"
    return f"Stopped midway. {clipped(said, limit)}".strip()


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
    for each in recent:
        yield from put_off_in(each.prompt)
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

"""Measures the tokens that targeted context saves: by estimate, or at a provider."""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from hive_aeon.fusion.capabilities import CapabilitiesRequest, capabilities
from hive_aeon.fusion.parts.index import all_parts, workflow_parts
from hive_aeon.lookup.files import text_of
from hive_aeon.runs.runner import past_runs
from hive_brain.core.dates import now
from hive_brain.core.errors import HiveError, UsageError
from hive_brain.core.fields import Choices
from hive_brain.core.prices import Tokens
from hive_brain.hive import Hive
from hive_brain.language.tokens import estimate_tokens
from hive_brain.llm.ask import complete, question
from hive_brain.llm.chat import ModelError
from hive_brain.llm.model import Model, choose_model
from hive_brain.service.savings import (
    NOTES_READ_BROADLY,
    SavingsRequest,
    Scenario,
    Trial,
    best_notes,
    recall_trials,
    sample_questions,
    summarize,
    whole_notes,
)

_MOST_WORKFLOWS = 30
_SMALLEST_PACK = 50
_CAVEAT = (
    "This is an estimate: tokens are counted from characters and words, and no model was called."
)
_NOTES = f"the {NOTES_READ_BROADLY} best-matching notes, read whole"
# What the broad and the targeted context hold.
_CONTENTS = {
    "brain-recall": (_NOTES, "the answer pack"),
    "software-build": (
        f"a line on every skill and tool, the chosen skills, and {_NOTES}",
        "the capabilities pack, the chosen skills and the answer pack",
    ),
    "workflow-reuse": (
        f"the workflow's note and {_NOTES}",
        "the capabilities pack, and the last run's report if there is one",
    ),
}

Pack = Literal["broad", "targeted"]

_SYSTEM = "Say in one sentence what this context is about."
# Only input is compared, so a long answer would be wasted.
_MAX_TOKENS = 64
# Some servers cut a prompt to their window and say nothing. No tokenizer is this far below ours.
_LEAST_SHARE_COUNTED = 0.5


class Savings(Struct):
    estimate: str
    semantic: bool
    scenarios: list[Scenario]
    # Why this vault gives a scenario nothing to compare, by its name.
    skipped: dict[str, str]


class E2ERequest(Struct, forbid_unknown_fields=True):
    provider: str | None = None
    model: str | None = None
    # By default, all.
    scenario: Choices = ()
    repeats: Annotated[int, Meta(ge=1, le=100)] = 1
    # Of each scenario.
    tasks: Annotated[int, Meta(ge=1, le=100)] = 1


class Call(Struct):
    scenario: str
    task: int
    repeat: int
    pack: Pack
    context_sha256: str
    estimated_tokens: int
    seconds: float = 0
    response_id: str | None = None
    usage: Tokens | None = None
    cost: float | None = None
    reply_truncated: bool = False
    # The provider counted far fewer tokens than were sent.
    context_truncated: bool = False
    error: str | None = None


class Comparison(Struct):
    """Mean reported input tokens, over the pairs in which both contexts were counted whole."""

    scenario: str
    pairs: int
    broad_tokens: int
    targeted_tokens: int
    saved_percent: float


class E2EReport(Struct):
    """It holds no prompt, answer or key, so it can be shared."""

    run: str
    started: str
    provider: str
    model: str
    comparisons: list[Comparison] = []
    calls: list[Call] = []
    # Why this vault gives a scenario nothing to send, by its name.
    skipped: dict[str, str] = {}


def savings(hive: Hive, request: SavingsRequest) -> Savings:
    """Compare loading context broadly with the targeted packs, on this vault."""
    check_scenarios(request.scenario)
    reply = Savings(_CAVEAT, bool(hive.vectors and hive.vectors.stores), [], {})
    for name in request.scenario or (["brain-recall"] if request.questions else SCENARIOS):
        try:
            trials = SCENARIOS[name](hive, request)
            reply.scenarios.append(summarize(name, *_CONTENTS[name], trials, request))
        except HiveError as error:
            reply.skipped[name] = str(error)
    if not reply.scenarios:
        raise HiveError(next(iter(reply.skipped.values())))
    return reply


def e2e(hive: Hive, request: E2ERequest) -> E2EReport:
    """Measure the savings at a provider. It sends notes there, within one run's budget."""
    check_scenarios(request.scenario)
    model = choose_model(hive.settings, request.provider, request.model)
    started = now().isoformat(timespec="seconds")
    report = E2EReport(uuid.uuid4().hex[:12], started, model.provider_name, model.name)
    sender = _Sender(hive, model, report.run)
    for name in dict.fromkeys(request.scenario or SCENARIOS):
        try:
            trials = [trial for trial in SCENARIOS[name](hive, SavingsRequest()) if trial.broad]
        except HiveError as error:
            report.skipped[name] = str(error)
            continue
        calls = list(sender.send_all(name, trials[: request.tasks], request.repeats))
        report.calls += calls
        report.comparisons += _compare(name, calls)
    if not report.calls:
        raise HiveError(f"there is nothing to send: {'; '.join(report.skipped.values())}")
    return report


def build_trials(hive: Hive, request: SavingsRequest) -> list[Trial]:
    """Trials of starting on a feature: what is known about it, and what there is to work with."""
    listing = "\n".join(f"{p.name}: {p.summary}" for p in all_parts(hive, None))
    subjects = request.questions or sample_questions(hive.catalog)
    trials = []
    for subject, notes in zip(subjects, recall_trials(hive, request), strict=True):
        task = f"Implement {subject.question}; review the code change; remember the decision"
        pack, skills = _pack(hive, task, request)
        # Either way, the agent reads the skills that it goes on to follow.
        followed = _whole(hive, skills)
        broad, targeted = (listing, followed, notes.broad), (pack, followed, notes.targeted)
        trials.append(Trial("\n\n".join(broad), "\n\n".join(targeted), subject.evidence))
    return trials


def reuse_trials(hive: Hive, request: SavingsRequest) -> list[Trial]:
    """Trials of doing again what a workflow does: by hand from its note, or by running it."""
    hive.wait_until_current()
    trials = []
    for workflow in workflow_parts(hive)[:_MOST_WORKFLOWS]:
        goal = f"{workflow.name} {workflow.summary}"
        notes = dict.fromkeys([str(workflow.path), *best_notes(hive, goal)])
        report = b"".join(map(msgspec.json.encode, past_runs(hive, workflow.name)[:1])).decode()
        targeted = f"{_pack(hive, workflow.name, request)[0]}\n\n{report}"
        trials.append(Trial(whole_notes(hive, list(notes)), targeted, (workflow.name,)))
    if not trials:
        raise HiveError("the vault has no workflow; `hive-brain workflow fuse GOAL` saves one")
    return trials


SCENARIOS: dict[str, Callable[[Hive, SavingsRequest], list[Trial]]] = {
    "brain-recall": recall_trials,
    "software-build": build_trials,
    "workflow-reuse": reuse_trials,
}


def check_scenarios(names: Iterable[str]) -> None:
    if unknown := set(names) - SCENARIOS.keys():
        raise UsageError(f"there is no scenario {min(unknown)!r}; use {', '.join(SCENARIOS)}")


def _pack(hive: Hive, task: str, request: SavingsRequest) -> tuple[str, list[str]]:
    """The capabilities pack, and the paths of the skills that it chose."""
    found = capabilities(hive, CapabilitiesRequest(task, max(request.budget, _SMALLEST_PACK)))
    chosen = (intent.chosen for intent in found.intents if intent.chosen)
    return found.text, [part.path for part in chosen if part.kind == "skill" and part.path]


def _whole(hive: Hive, paths: Iterable[str]) -> str:
    return "\n\n".join(text_of(Path(hive.dirs.vault, path)) for path in dict.fromkeys(paths))


class _Sender(NamedTuple):
    """Sends each trial's two contexts to a model, and notes what it counted."""

    hive: Hive
    model: Model
    run: str

    def send_all(self, scenario: str, trials: list[Trial], repeats: int) -> Iterator[Call]:
        for (task, trial), repeat in product(enumerate(trials, 1), range(1, repeats + 1)):
            yield self._send(scenario, task, repeat, "broad", trial.broad)
            yield self._send(scenario, task, repeat, "targeted", trial.targeted)

    def _send(self, scenario: str, task: int, repeat: int, pack: Pack, context: str) -> Call:
        chat = question(self.hive, _SYSTEM, context, _MAX_TOKENS)
        sent = chat.messages[0].text
        digest = hashlib.sha256(sent.encode()).hexdigest()
        call = Call(scenario, task, repeat, pack, digest, estimate_tokens(sent))
        try:
            reply = complete(self.hive, self.model, chat, run=self.run)
        except ModelError as error:
            call.error = error.without_quotes
            return call
        call.seconds, call.reply_truncated = round(reply.seconds, 3), reply.is_cut
        call.response_id, call.usage, call.cost = reply.id, reply.tokens, reply.cost
        least = call.estimated_tokens * _LEAST_SHARE_COUNTED
        call.context_truncated = bool(reply.tokens and reply.tokens.input < least)
        return call


def _compare(scenario: str, calls: list[Call]) -> list[Comparison]:
    counts = [c.usage.input if c.usage and not c.context_truncated else 0 for c in calls]
    if not (pairs := [pair for pair in zip(counts[::2], counts[1::2], strict=True) if all(pair)]):
        return []
    broad, targeted = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    saved = round(100 * (1 - targeted / broad), 1)
    return [Comparison(scenario, len(pairs), round(broad), round(targeted), saved)]

"""Estimates the tokens that an answer pack saves over reading the matching notes whole."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated

from msgspec import Meta, Struct

from hive_brain.core.errors import HiveError
from hive_brain.core.fields import Choices
from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog
from hive_brain.language.tokens import estimate_tokens
from hive_brain.projects.files import text_at
from hive_brain.recall.operations import answer, recall
from hive_brain.recall.requests import (
    MAX_BUDGET,
    MAX_QUERY_CHARACTERS,
    AnswerRequest,
    RecallRequest,
)

NOTES_READ_BROADLY = 8
_SAMPLED_QUESTIONS = 30


class Labelled(Struct):
    """A question, and text that answers it if that is known."""

    question: Annotated[str, Meta(max_length=MAX_QUERY_CHARACTERS)]
    evidence: tuple[str, ...] = ()


class SavingsRequest(Struct, forbid_unknown_fields=True):
    # By default, headings and titles from the vault.
    questions: tuple[Labelled, ...] = ()
    # By default all, or with `questions` only brain-recall.
    scenario: Choices = ()
    budget: Annotated[int, Meta(ge=20, le=MAX_BUDGET)] = 500
    input_price_per_million: Annotated[float, Meta(ge=0, le=1e6)] | None = None


class Trial(Struct):
    """What an agent would be given for one task, either way."""

    broad: str
    targeted: str
    evidence: tuple[str, ...] = ()


class Scenario(Struct):
    """Tokens and money are means for one task; shares are percentages."""

    name: str
    baseline: str
    pack: str
    tasks: int
    broad_tokens: int
    targeted_tokens: int
    saved_percent: float
    saved_cost: float | None
    broad_evidence_percent: float | None
    targeted_evidence_percent: float | None


def recall_trials(hive: Hive, request: SavingsRequest) -> list[Trial]:
    """For each question, the best notes in whole and the answer pack."""
    hive.indexer.scanned.wait()
    trials = []
    for labelled in request.questions or sample_questions(hive.catalog):
        broad = whole_notes(hive, best_notes(hive, labelled.question))
        asked = AnswerRequest(q=labelled.question, budget=request.budget)
        targeted = answer(hive, asked, with_history=False).text
        trials.append(Trial(broad, targeted, labelled.evidence))
    if not any(trial.broad for trial in trials):
        raise HiveError("no note matches any question, so there is nothing to compare")
    return trials


def best_notes(hive: Hive, question: str) -> list[str]:
    """The paths of the notes that an agent would read without an answer pack."""
    broadly = RecallRequest(q=question, scope="full-vault", limit=NOTES_READ_BROADLY)
    return [hit.path for hit in recall(hive, broadly).hits]


def whole_notes(hive: Hive, paths: list[str]) -> str:
    """The full text of these notes, one after another."""
    return "\n\n".join(filter(None, (text_at(f"{hive.dirs.vault}/{path}") for path in paths)))


def summarize(
    name: str, baseline: str, pack: str, trials: list[Trial], request: SavingsRequest
) -> Scenario:
    """Average the trials of one scenario."""
    broad = fmean(estimate_tokens(trial.broad) for trial in trials)
    targeted = fmean(estimate_tokens(trial.targeted) for trial in trials)
    price = request.input_price_per_million
    labelled = [trial for trial in trials if trial.evidence]
    return Scenario(
        name=name,
        baseline=baseline,
        pack=pack,
        tasks=len(trials),
        broad_tokens=round(broad),
        targeted_tokens=round(targeted),
        saved_percent=round(100 * (1 - targeted / broad), 1),
        saved_cost=None if price is None else round((broad - targeted) * price / 1e6, 6),
        broad_evidence_percent=_percent([evidence_kept(t.evidence, t.broad) for t in labelled]),
        targeted_evidence_percent=_percent(
            [evidence_kept(t.evidence, t.targeted) for t in labelled]
        ),
    )


def sample_questions(catalog: Catalog) -> list[Labelled]:
    """Make up questions from the titles and headings of some of the vault's notes."""
    notes = (stored.note for stored in catalog.sample(_SAMPLED_QUESTIONS))
    subjects = ({n.title: 0, n.passages[len(n.passages) // 2].heading: 0} for n in notes)
    return [Labelled(" ".join(subject).strip()) for subject in subjects]


def evidence_kept(evidence: Sequence[str], text: str) -> float:
    """The share of the evidence that a text holds, from 0 to 1.

    Only letters and digits are compared, so markup and spacing do not decide.
    """
    shown = _letters(text)
    return fmean(_letters(part) in shown for part in evidence)


def _percent(shares: list[float]) -> float | None:
    return round(100 * fmean(shares), 1) if shares else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))

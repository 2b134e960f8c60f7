"""Classifies a message by its wording, with a linear model that `fit_corrections.py` derives."""

import math
import re
from functools import cache
from importlib.resources import files

import msgspec

from hive_brain.corrections.requests import Label, Verdict
from hive_brain.language.correction_features import claims_to_last, features_of
from hive_brain.language.own_words import own_sentences

LABELS: tuple[Label, ...] = ("rule", "one-off", "noise")
MOST_RULES = 5
# Up to this many sentences are one thought, and are judged together.
_ONE_THOUGHT = 3
# Each sentence of a longer message is one more chance of a false alarm, so it must be clear.
_CLEAR = 0.85
_LEANS_BACK = re.compile(r"(that|this|it|they|those|same|stop doing|do not do|don't do)\b", re.I)


def by_wording(message: str) -> Verdict:
    """Classify a message without a language model, and pick out the rules that it states."""
    sentences = own_sentences(message)
    if not sentences:
        return Verdict("noise")
    whole = chances(" ".join(sentences))
    each = [chances(sentence) for sentence in sentences]
    is_list = sentences[0].endswith(":") and len(sentences) > 2
    if len(sentences) <= _ONE_THOUGHT and not is_list and _likeliest(whole) == "rule":
        kept = [s for s, chance in zip(sentences, each, strict=True) if chance["noise"] < _CLEAR]
        return Verdict("rule", (" ".join(kept or sentences),))
    if rules := _clear_rules(sentences, each):
        return Verdict("rule", rules[:MOST_RULES])
    return Verdict("one-off" if _likeliest(whole) == "one-off" else "noise")


def chances(text: str) -> dict[Label, float]:
    """The probability of each label."""
    weights = _weights()
    rows = [weights[name] for name in features_of(text) if name in weights]
    # Whole numbers, so that the order of a set cannot change the sum.
    scores = [sum(column) for column in zip(*rows, strict=True)]
    odds = [math.exp((score - max(scores)) / 100) for score in scores]
    return {label: odd / sum(odds) for label, odd in zip(LABELS, odds, strict=True)}


def _clear_rules(sentences: list[str], each: list[dict[Label, float]]) -> tuple[str, ...]:
    """The sentences that are clearly rules. "That goes for every file" joins the one before."""
    passages: list[list[int]] = []
    for number, sentence in enumerate(sentences):
        if passages and _LEANS_BACK.match(sentence) and each[number]["rule"] > 0.5:
            passages[-1].append(number)
        else:
            passages.append([number])
    clear = (passage for passage in passages if any(each[n]["rule"] >= _CLEAR for n in passage))
    rules = dict.fromkeys(" ".join(sentences[n] for n in passage) for passage in clear)
    # The details of a long task read like rules: "Prices are in cents."
    is_task = len(sentences) > _ONE_THOUGHT and any(one["noise"] >= _CLEAR for one in each)
    return tuple(r for r in rules if r[-1] != ":" and (not is_task or claims_to_last(r)))


def _likeliest(chance: dict[Label, float]) -> Label:
    return max(chance, key=chance.__getitem__)


@cache
def _weights() -> dict[str, tuple[int, int, int]]:
    """For each feature, its weight for each label, in hundredths."""
    data = files(__package__).joinpath("weights.json").read_bytes()
    return msgspec.json.decode(data, type=dict[str, tuple[int, int, int]])

"""How much of a question's known evidence a text holds."""

from collections.abc import Sequence
from statistics import fmean


def evidence_kept(evidence: Sequence[str], text: str) -> float:
    """From 0 to 1. Only letters and digits are compared, so markup and spacing do not decide."""
    shown = _letters(text)
    return fmean(_letters(part) in shown for part in evidence)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))

"""One spelling for each way of writing a date, an amount or a switch, ahead of comparing them."""

import calendar
import re
from collections.abc import Callable

from hive_brain.recall.periods import MONTH_NAMES

_PERIODS = {
    "hourly": "1 hour", "daily": "1 day", "nightly": "1 day", "weekly": "1 week",
    "fortnightly": "2 weeks", "monthly": "1 month", "quarterly": "3 months", "yearly": "1 year",
    "annually": "1 year",
}  # fmt: skip
_SHARES = {"half": 50, "a third": 33, "a quarter": 25, "two thirds": 67, "three quarters": 75}
_SCALES = {"k": "thousand", "K": "thousand", "m": "million", "M": "million", "bn": "billion"}
_UNIT = "(?:second|minute|hour|day|week|month|year)"
_STATE = "(?:is|are|be|stays?|turn(?:ed)?|switch(?:ed)?)"

_RULES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\b(?:ca|wo)n['’]t\b": "can not",
    r"n['’]t\b": " not",
    r"['’](?:s|re|ve|ll|d|m)\b": "",
    r"(?<=\d)(?:st|nd|rd|th)\b": "",
    r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b": lambda m: (
        f"{int(m[3])} {calendar.month_abbr[int(m[2])]} {m[1]}"
    ),
    rf"\b({MONTH_NAMES})\.? ([0-3]?\d)\b(?![:.]\d)": r"\2 \1",
    r"(?<!\S)[-−](?=\d)": "minus ",
    r"(?<=[a-z]{2})-(?=[a-z]{2,}\b(?!-?\d))": " ",
    rf"\b(for|after|within|lasts?|takes?) an? (?={_UNIT})": r"\1 1 ",
    rf"\b(?:every|once an?|once per) (?={_UNIT}\b)": "1 ",
    rf"\b(?:{'|'.join(_PERIODS)})\b": lambda m: _PERIODS.get(m[0].lower(), m[0]),
    rf"\b({'|'.join(_SHARES)}) of\b": lambda m: f"{_SHARES.get(m[1].lower(), m[1])}% of",
    rf"\b({_STATE}) on(?= (?:in|for|by|at|on|unless)\b|\W*$)": r"\1 enabled",
    r"\b(is|are) (?:closed|shut)\b": r"\1 not open",
    r"([$€£])(\d[\d,.]*)(k|m|bn)?\b": lambda m: f"{m[2]} {_SCALES.get(m[3] or '', '')} {m[1]}",
    r"(?-i:(?<=\d)M\b)": " million",
    r"\b(?:lives?|resides?) (?=in|on|at|under)": "is ",
    r"\b(?:about|roughly|around|approximately) (?=\d|an? )": "",
    rf"\b({_STATE}) off\b": r"\1 disabled",
}
_COMPILED = [(re.compile(pattern, re.IGNORECASE), new) for pattern, new in _RULES.items()]


def respelled(text: str) -> str:
    for pattern, new in _COMPILED:
        text = pattern.sub(new, text)
    return text

"""The stretch of time that a question speaks of: "last week", "in May 2023", "on 2026-03-04"."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hive_brain.core.dates import DAY, midnight, now

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAMES = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTH = rf"(?P<month>{MONTH_NAMES})\.?"
_IS_MONTH = re.compile(_MONTH)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = rf"(?P<count>\d{{1,3}}|one|{'|'.join(_NUMBERS)})"
_PREPOSITION = r"(?:in|during|of|from|since|last|this|early|late|mid)[ -]"

# The most exact spelling comes first.
_SPELLINGS = (
    rf"{_YEAR}-(?P<number>[01]\d)(?:-{_DAY})?",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"{_PREPOSITION}{_MONTH}",
    rf"(?:in|during|of|summer|winter|spring|autumn|fall) {_YEAR}",
    rf"{_COUNT} {_UNIT} (?P<ago>ago)",
    rf"(?:last|past) {_COUNT} {_UNIT}",
    rf"(?P<which>this|last|past) {_UNIT}",
    rf"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})",
    r"(?P<near>today|yesterday)",
)
_MAY_HOLD_A_DATE = re.compile(
    rf"\d{{4}}|day|week|month|year|\b(?:{'|'.join(_MONTHS)})", re.IGNORECASE
)
# Things are written down after they happen, so a later note is likelier than an earlier one.
_FADE_BEFORE, _FADE_AFTER = timedelta(days=2), timedelta(days=7)


class Period(NamedTuple):
    """A stretch of time that a question names."""

    start: datetime
    end: datetime
    # Where the question says it.
    span: tuple[int, int]
    # "In May" means every May.
    is_yearly: bool = False

    def closeness(self, dates: NDArray[np.float64]) -> NDArray[np.float64]:
        """1 for dates within the period, fading to 0 outside it."""
        start, length = self.start.timestamp(), (self.end - self.start).total_seconds()
        offset = dates - start
        if self.is_yearly:
            year = 365.25 * DAY.total_seconds()
            offset = (offset + year / 2) % year - year / 2
        before = np.maximum(-offset, 0) / _FADE_BEFORE.total_seconds()
        after = np.maximum(offset - length, 0) / _FADE_AFTER.total_seconds()
        return np.exp(-np.minimum(before + after, 50))


def calendar_name(word: str) -> str | None:
    """The first three letters of a month's or a weekday's name; None for any other word."""
    word = word.lower()
    return word[:3] if word.removesuffix("s") in _WEEKDAYS or _IS_MONTH.fullmatch(word) else None


def period_in(question: str, today: datetime | None = None) -> Period | None:
    """The period that a question names most exactly, if it names any."""
    if not _MAY_HOLD_A_DATE.search(question):
        return None
    for spelling in _SPELLINGS:
        if match := re.search(rf"\b{spelling}\b", question, re.IGNORECASE):
            parts = {name: text.lower() for name, text in match.groupdict().items() if text}
            read = _calendar if parts.keys() & {"year", "month"} else _relative
            try:
                start, end = read(parts, today or now())
            except (ValueError, OverflowError):
                continue
            return Period(start, end, match.span(), "month" in parts and "year" not in parts)
    return None


def _calendar(parts: dict[str, str], today: datetime) -> tuple[datetime, datetime]:
    year = int(parts.get("year", today.year))
    month = _MONTHS.index(parts["month"][:3]) + 1 if "month" in parts else parts.get("number")
    if month is None:
        return midnight(year), midnight(year + 1)
    if not 1 <= int(month) <= 12:
        raise ValueError("not a month")
    if "day" in parts:
        return (start := midnight(year, int(month), int(parts["day"]))), start + DAY
    return midnight(year, int(month)), midnight(year, int(month) + 1)


def _relative(parts: dict[str, str], today: datetime) -> tuple[datetime, datetime]:
    if "weekday" in parts:
        return _units_ago(
            "day", (today.weekday() - _WEEKDAYS.index(parts["weekday"])) % 7 or 7, today
        )
    if "near" in parts:
        return _units_ago("day", parts["near"] == "yesterday", today)
    unit, word = parts["unit"], parts.get("count", "a").replace("one", "a")
    count = int(word) if word.isdigit() else _NUMBERS.index(word) + 1
    if "ago" in parts or parts.get("which") in ("this", "last"):
        return _units_ago(unit, 0 if parts.get("which") == "this" else count, today)
    return _units_ago(unit, count, today)[0], today


def _units_ago(unit: str, count: int, today: datetime) -> tuple[datetime, datetime]:
    """The whole calendar day, week, month or year that lies `count` of them back."""
    if unit == "year":
        return midnight(today.year - count), midnight(today.year - count + 1)
    if unit == "month":
        return midnight(today.year, today.month - count), midnight(
            today.year, today.month - count + 1
        )
    length, into = (7, today.weekday()) if unit == "week" else (1, 0)
    start = midnight(today.year, today.month, today.day) - (into + count * length) * DAY
    return start, start + length * DAY

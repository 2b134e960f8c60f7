"""Dates and durations as people type them. A date without a zone is in the machine's zone."""

import re
import time
from datetime import UTC, datetime, timedelta
from math import isfinite
from typing import Literal, get_args

from msgspec import Struct

from hive_brain.core.errors import UsageError
from hive_brain.core.text import counted

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdwySHDWY])")  # M could mean months.
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(d|days?|w|weeks?|mo|months?|y|years?)", re.IGNORECASE)
_DAYS = {"d": 1, "w": 7, "m": 31, "y": 365}
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")
_YEAR_FIRST = re.compile(r"\d{4}")
_DOTTED = re.compile(r"\d{1,2}\. ?\d{1,2}\. ?\d{4}")
_CLOCK = re.compile(r"\d:\d\d|\dT\d")
# Python would take it for a time of day. A day is the same day in any zone.
_ZONE_OF_A_DAY = re.compile(r"(?<=^\d{4}-\d\d-\d\d)(?:Z|[-+]\d\d:\d\d)$")
_DAYS_AGO = {"today": 0, "yesterday": 1}
DAY = timedelta(days=1)
_SPOKEN_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
# In hours. Names that stand for several zones, such as IST, CST and BST, are not guessed at.
_ZONES = {
    "UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2,
    "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5,
    "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3, "EDT": -4, "EST": -5,
    "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10,
}  # fmt: skip
_ZONE = rf"(?<![a-z])(?:{'|'.join(_ZONES)}|[a-z]{{1,3}}[sd]t)"
# dateutil reads GMT+9 as POSIX does, nine hours behind. People and JavaScript mean ahead.
_NAMED_OFFSET = re.compile(rf"{_ZONE} ?([-+]) ?(?=\d)", re.IGNORECASE)
_ZONE_IN_BRACKETS = re.compile(rf"(\d:\d\d[^()]*)\(({_ZONE}[-+:\d ]*)\)$", re.IGNORECASE)
_NAME_AFTER_OFFSET = re.compile(rf"((?::\d\d| )[-+]\d[\d:]*) +{_ZONE}$", re.IGNORECASE)
_ZONE_IN_WORDS = re.compile(r"(?<=\d) ?(?:\([^()]*\)|\[[\w/]+\])$")

# A moment, a time of day with no zone, or a day with no time.
Precision = Literal["instant", "clock", "day"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)


class Date(Struct, frozen=True, array_like=True):
    """A note's date. Without a zone it is kept as the clock read, so that it stays the same day
    when the machine's zone changes."""

    # Since 1970: for an instant in UTC, else on that clock.
    seconds: float
    precision: Precision = "instant"

    @classmethod
    def parse(cls, text: str) -> "Date":
        """Read a date as it was typed. Raises ValueError for an impossible or ambiguous one."""
        moment = _parse(text)
        if moment.tzinfo:
            return cls(moment.timestamp())
        is_day = (
            not _CLOCK.search(_ZONE_OF_A_DAY.sub("", text)) and moment.time() == datetime.min.time()
        )
        return cls(moment.replace(tzinfo=UTC).timestamp(), "day" if is_day else "clock")

    @property
    def start(self) -> float:
        """Its first moment, as a timestamp."""
        return self.seconds if self.precision == "instant" else _on_this_clock(self.seconds)

    @property
    def end(self) -> float:
        """Its last moment. A day with no time is not older than anything else of that day."""
        is_day = self.precision == "day"
        return _on_this_clock(self.seconds + _SECONDS["d"]) - 0.001 if is_day else self.start

    def isoformat(self) -> str:
        """Its first moment in ISO 8601: in UTC for an instant, else in the machine's zone."""
        moment = datetime.fromtimestamp(self.start, UTC)
        is_local = self.precision != "instant"
        return (moment.astimezone() if is_local else moment).isoformat(timespec="seconds")


def seconds_in_period(precision: Precision, start: float, end: float) -> tuple[float, float]:
    """The least and the greatest `Date.seconds` of this precision that touch a period."""
    if precision == "instant":
        return start, end
    first, last = (t + time.localtime(t).tm_gmtoff if isfinite(t) else t for t in (start, end))
    return first - (_SECONDS["d"] - 0.001) * (precision == "day"), last


def now() -> datetime:
    """The present moment, in the machine's zone."""
    return datetime.now().astimezone()


def local_day(timestamp: float) -> str:
    """The day of a timestamp in the machine's zone, as YYYY-MM-DD."""
    return datetime.fromtimestamp(timestamp).astimezone().date().isoformat()


def relative(timestamp: float) -> str:
    """A time in words, such as "3 hours ago"."""
    seconds = timestamp - time.time()
    for unit, length in _SPOKEN_UNITS:
        if count := int(abs(seconds) / length + 0.1):
            span = counted(count, unit)
            return f"in {span}" if seconds > 0 else f"{span} ago"
    return "in a moment" if seconds > 0 else "just now"


def midnight(year: int, month: int = 1, day: int = 1) -> datetime:
    """The start of a local day. A month past 12 or below 1 carries into the year."""
    years, month_index = divmod(month - 1, 12)
    return datetime(year + years, month_index + 1, day).astimezone()


def parse_duration(text: str) -> timedelta:
    """Read a duration such as `15m` or `2d`. Raises ValueError for anything else."""
    if not (match := _DURATION.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is not a duration such as 30s, 15m, 2h or 1d")
    return timedelta(seconds=min(float(match[1]) * _SECONDS[match[2].lower()], 1e10))


def parse_age(text: str) -> timedelta | None:
    """Read days, weeks, months or years, such as `90d` or `6 months`. None for anything else."""
    if not (match := _AGE.fullmatch(text.strip())):
        return None
    return DAY * min(float(match[1]) * _DAYS[match[2][0].lower()], 100_000)


def parse_date(text: str) -> datetime:
    """Read a date as a moment. Raises ValueError for an impossible or ambiguous one."""
    return _parse(text).astimezone()


def parse_period(text: str) -> tuple[datetime, datetime]:
    """The first and last moment meant by `2026`, `2026-03`, a day, `yesterday`, a time or `7d`."""
    text = text.strip()
    if _DURATION.fullmatch(text):
        moment = now() - parse_duration(text)
        return moment, moment
    if match := _YEAR_OR_MONTH.fullmatch(text):
        year, month = int(match[1]), int(match[2] or 1)
        if not 1 <= month <= 12:
            raise ValueError(f"{text!r} is not a month")
        start, end = midnight(year, month), midnight(year, month + (1 if match[2] else 12))
    else:
        days_ago = _DAYS_AGO.get(text.lower())
        moment = parse_date(text) if days_ago is None else now() - days_ago * DAY
        if _CLOCK.search(text):
            # Times are written in whole seconds, so one means all of its second.
            return moment, moment.replace(microsecond=moment.microsecond or 999_999)
        start, end = (midnight(*day.timetuple()[:3]) for day in (moment, moment.date() + DAY))
    return start, end - timedelta(microseconds=1)


def read_period(name: str, text: str) -> tuple[float, float]:
    """`parse_period` as timestamps, for the field `name` of a request. Raises UsageError."""
    try:
        start, end = parse_period(text)
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{name}: {error}, or as an age such as 7d") from error
    return start.timestamp(), end.timestamp()


def _on_this_clock(seconds: float) -> float:
    """The timestamp at which this machine's clock reads `seconds`."""
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None).timestamp()


def _parse(text: str) -> datetime:
    """Read a date as it was written: with no zone if it names none."""
    text = text.strip().removeprefix("[[").removesuffix("]]")
    try:
        moment = datetime.fromisoformat(_ZONE_OF_A_DAY.sub("", text))
    except (ValueError, OverflowError):
        moment = _parse_spelled(text)
    if not 100 < moment.year < 9999:  # Some tools write year 1 or 9999 for "none".
        raise ValueError(f"{text[:40]!r} is out of range; write a real date or leave it empty")
    return moment


def _parse_spelled(text: str) -> datetime:
    """Read a date that is not in ISO form, such as `3 March 2026`."""
    from dateutil import parser

    if _YEAR_FIRST.match(text):
        orders = [False]
    else:
        orders = [True] if _DOTTED.match(text) else [True, False]
    spelled = _NAMED_OFFSET.sub(r" \1", _ZONE_IN_BRACKETS.sub(r"\1 \2", text.replace("−", "-")))
    spelled = _ZONE_IN_WORDS.sub("", _NAME_AFTER_OFFSET.sub(r"\1", spelled))
    try:
        # Two defaults show when the text leaves out its year and the parser would invent one.
        readings = {
            parser.parse(spelled, default=default, dayfirst=order, tzinfos=_offset)
            for order in orders
            for default in map(datetime.fromisoformat, ("2000-01-01", "2004-01-01"))
        }
    except KeyError as error:
        fix = "write it as an offset, such as +05:30"
        raise ValueError(f"the zone {error} is unknown or could be several; {fix}") from error
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{text[:40]!r} is not a date; write it as YYYY-MM-DD") from error
    if len(readings) > 1:
        raise ValueError(f"{text[:40]!r} could be more than one date; write it as YYYY-MM-DD")
    return readings.pop()


def _offset(name: str | None, seconds: int | None) -> int | None:
    """A zone's seconds ahead of UTC. Raises KeyError for a name that does not settle them."""
    if seconds and abs(seconds) >= _SECONDS["d"]:
        raise ValueError("no zone is a day ahead")
    return int(_ZONES[name] * 3600) if name and seconds is None else seconds

"""The page of tokens and cost, and its chart."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, NamedTuple

from cachetools.func import ttl_cache
from msgspec import Struct

from hive_brain.core.dates import DAY, now
from hive_brain.hive import Hive
from hive_brain.service.usage import Grouping, UsageRequest, usage

_SECONDS_BETWEEN_READS = 30
_OTHER = "other"
_COLOURS = 5
_LINES = 4


class UsageQuery(Struct):
    days: Literal[7, 30, 90, 365] = 30
    by: Literal["model", "agent"] = "model"


class Amount(NamedTuple):
    """The tokens or cost of one model or agent on one day."""

    day: str
    series: str
    value: float


class Bar(Struct):
    amount: Amount
    colour: int
    x: float
    y: float
    width: float
    height: float


class Chart(Struct):
    """A chart of stacked bars. Positions and sizes are in percent."""

    bars: list[Bar]
    # (y, value) of each grid line, and (x, day) of each label.
    lines: list[tuple[float, float]]
    labels: list[tuple[float, str]]


class UsagePage:
    """The page, which has the transcripts read again at most twice a minute."""

    def __init__(self) -> None:
        self._read_soon = ttl_cache(1, _SECONDS_BETWEEN_READS)(_read_transcripts_soon)

    def values(self, hive: Hive, request: UsageQuery) -> dict[str, Any]:
        self._read_soon(hive)
        days = [(now().date() - ago * DAY).isoformat() for ago in reversed(range(request.days))]
        daily: Grouping = "day-model" if request.by == "model" else "day-agent"
        report = usage(hive, UsageRequest((daily, "model", "agent"), days[0], refresh=False))
        rows = [(used.day or "", getattr(used, request.by), used) for used in report.by[daily]]
        tokens = [
            Amount(day, name, used.input_tokens + used.output_tokens) for day, name, used in rows
        ]
        cost = [Amount(day, name, used.estimated_cost or 0) for day, name, used in rows]
        series = _series_of(tokens)
        return {
            "report": report,
            "series": series,
            "tokens": _stacked_bars(tokens, days, series),
            "cost": _stacked_bars(cost, days, series),
        }


def _read_transcripts_soon(hive: Hive) -> None:
    """Has the transcripts read in the background. The page follows once that is done."""
    hive.later(partial(usage, hive, UsageRequest(("day",), since="today")))


def _series_of(amounts: Iterable[Amount]) -> list[str]:
    """The names of the largest series, which each get a colour. The rest are shown as one."""
    totals: dict[str, float] = defaultdict(float)
    for amount in amounts:
        totals[amount.series] += amount.value
    names = sorted(totals, key=lambda name: -totals[name])
    return names[:_COLOURS] + [_OTHER] * (len(names) > _COLOURS)


def _stacked_bars(amounts: Iterable[Amount], days: list[str], series: list[str]) -> Chart:
    values: dict[str, dict[str, float]] = {day: dict.fromkeys(series, 0) for day in days}
    for day, name, value in amounts:
        if day in values:
            values[day][name if name in series else _OTHER] += value
    step = _round_up(max(sum(each.values()) for each in values.values()) / _LINES)
    slot, bars = 100 / len(days), []
    for position, day in enumerate(days):
        top = 100.0
        for colour, (name, value) in enumerate(values[day].items()):
            if height := 100 * value / (step * _LINES):
                top -= height
                x = (position + 0.14) * slot
                bars.append(Bar(Amount(day, name, value), colour, x, top, slot * 0.72, height))
    lines = [(100 - 100 * line / _LINES, line * step) for line in range(_LINES + 1)]
    labelled = range(len(days) - 1, -1, -math.ceil(len(days) / 5))
    return Chart(bars, lines, [((n + 0.5) * slot, days[n]) for n in labelled])


def _round_up(value: float) -> float:
    """The next round number, for the step between grid lines."""
    if value <= 0:
        return 1
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * factor for factor in (1, 2, 2.5, 5, 10, 20) if unit * factor >= value)

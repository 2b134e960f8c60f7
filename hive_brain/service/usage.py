"""Sums up the tokens of agents' transcripts and of our own model calls."""

from collections import defaultdict
from datetime import datetime
from typing import Literal

from msgspec import Struct

from hive_brain.agents.table import agent_homes
from hive_brain.agents.transcripts.find import discover
from hive_brain.core.dates import read_period
from hive_brain.core.fields import FilePath
from hive_brain.history.costs import price_calls
from hive_brain.history.scan import Scan
from hive_brain.hive import Hive
from hive_brain.hooks.deliveries import Recap, recap
from hive_brain.vault.problem import Problem

Grouping = Literal["model", "agent", "conversation", "source", "day", "day-model", "day-agent"]

_NAMES = ("day", "model", "agent", "conversation", "source")
_COLUMNS: dict[Grouping, tuple[str, ...]] = {
    "model": ("model",),
    "agent": ("agent",),
    "conversation": ("conversation", "agent"),
    "source": ("source",),
    "day": ("day",),
    "day-model": ("day", "model"),
    "day-agent": ("day", "agent"),
}
# The calls are passed over once, and each grouping sums these few rows.
_USED = """
    WITH used (day, agent, conversation, model, source, calls, input, cached, output, cost,
        unpriced) AS (
        SELECT day, agent, conversation, model, 'transcripts', sum(calls), sum(input), sum(cached),
            sum(output), sum(cost), sum(iif(cost IS NULL, calls, 0))
        FROM agent_calls
        WHERE day BETWEEN date(?1, 'unixepoch', '-1 day') AND date(?2, 'unixepoch', '+1 day')
            AND at BETWEEN ?1 AND ?2 AND NOT is_copy AND (?3 IS NULL OR conversation = ?3)
        GROUP BY 1, 2, 3, 4
        UNION ALL
        SELECT date(called, 'unixepoch', 'localtime'), 'hive-brain', ifnull(run, 'no run'), model,
            'own calls', count(*), sum(input_tokens), sum(cached_tokens), sum(output_tokens),
            sum(iif(is_settled, cost, NULL)), sum(NOT is_settled)
        FROM model_calls WHERE called BETWEEN ?1 AND ?2 AND (?3 IS NULL OR run = ?3)
        GROUP BY 1, 3, 4
    )"""
_SUMS = """ifnull(sum(calls), 0), ifnull(sum(input), 0) AS tokens, ifnull(sum(cached), 0),
    ifnull(sum(output), 0), iif(count(*), round(sum(cost), 8), 0.0), ifnull(sum(unpriced), 0)"""
_END_OF_TIME = datetime.fromisoformat("9000-01-01T00:00Z").timestamp()


class UsageRequest(Struct, forbid_unknown_fields=True):
    # By default, all.
    by: tuple[Grouping, ...] = ()
    since: str | None = None
    until: str | None = None
    # An agent's conversation, or a run of ours.
    conversation: str | None = None
    # Whether to read what is new in the transcripts first.
    refresh: bool = True
    # Where to look, each as AGENT=FOLDER. By default, in the homes that this process sees.
    home: tuple[FilePath, ...] = ()


class Used(Struct, omit_defaults=True):
    calls: int
    # The cached tokens are among them.
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    # In dollars, without the unpriced calls. None if all are unpriced.
    estimated_cost: float | None
    unpriced_calls: int
    day: str | None = None
    model: str | None = None
    agent: str | None = None
    conversation: str | None = None
    source: str | None = None


class UsageReport(Struct):
    totals: Used
    by: dict[Grouping, list[Used]]
    recap: Recap
    problems: list[Problem]


def usage(hive: Hive, request: UsageRequest) -> UsageReport:
    """Tokens and estimated cost by model, agent, conversation, source and day, and the recap."""
    since = min(read_period("since", request.since)[0], _END_OF_TIME) if request.since else 0
    until = (
        min(read_period("until", request.until)[1], _END_OF_TIME) if request.until else _END_OF_TIME
    )
    problems = []
    if request.refresh:
        scan = Scan(hive.state)
        problems = scan.read(discover(request.home or agent_homes()))
        scan.save()
    price_calls(hive.state, hive.settings)
    by = dict.fromkeys(request.by or _COLUMNS)
    selects = [_select("totals", ()), *(_select(grouping, _COLUMNS[grouping]) for grouping in by)]
    sql = f"{_USED} {' UNION ALL '.join(selects)} ORDER BY day, tokens DESC"
    found: dict[str, list[Used]] = defaultdict(list)
    for grouping, *row in hive.state.rows(sql, since, until, request.conversation):
        found[grouping].append(Used(*row))
    return UsageReport(
        found["totals"][0], {name: found[name] for name in by}, recap(hive), problems
    )


def _select(grouping: str, columns: tuple[str, ...]) -> str:
    """The SQL that sums the calls for one grouping."""
    names = ", ".join(name if name in columns else f"NULL AS {name}" for name in _NAMES)
    grouped = f"GROUP BY {', '.join(columns)}" if columns else ""
    return f"SELECT '{grouping}', {_SUMS}, {names} FROM used {grouped}"

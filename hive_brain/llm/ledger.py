"""What calls cost. Each reserves its worst case first, so calls side by side cannot overspend."""

import time

from hive_brain.core.database import Database
from hive_brain.core.dates import midnight, now
from hive_brain.core.settings import Budget
from hive_brain.llm.chat import BudgetError, Reply
from hive_brain.llm.model import Model


class Ledger:
    """The record of our own calls, held to the budget.

    A call whose cost never becomes known, as after a time-out or a crash, stays reserved."""

    def __init__(self, state: Database, budget: Budget) -> None:
        self._state = state
        self._budget = budget

    def reserve(self, model: Model, run: str | None, worst: float) -> int:
        """Enter a call at its worst cost, and give its id. Raises BudgetError if it cannot fit."""
        today = midnight(*now().timetuple()[:3]).timestamp()
        limits = (
            ("per_run", self._budget.per_run, "run = ?", run),
            ("per_day", self._budget.per_day, "called >= ?", today),
        )
        with self._state.transaction() as connection:
            for name, limit, condition, value in limits:
                sql = f"SELECT total(cost) FROM model_calls WHERE {condition}"
                (spent,) = connection.execute(sql, (value,)).fetchone()
                if worst and spent + worst > limit:
                    raise BudgetError(
                        f"{model} was not called: it could cost ${worst:.4f}, and "
                        f"${max(limit - spent, 0):.4f} is left; raise budget.{name} in config.toml"
                    )
            (entry,) = connection.execute(
                """INSERT INTO model_calls (run, called, provider, model, is_settled, cost)
                VALUES (?, ?, ?, ?, 0, ?) RETURNING id""",
                (run, time.time(), model.provider_name, model.name, worst),
            ).fetchone()
        return int(entry)

    def settle(self, entry: int, reply: Reply) -> None:
        """Put what the call really used in place of the reservation."""
        used = reply.tokens
        counts = (used.input, used.cached, used.output) if used else (None, None, None)
        self._state.execute(
            """UPDATE model_calls SET is_settled = ?, cost = coalesce(?, cost), response_id = ?,
            input_tokens = ?, cached_tokens = ?, output_tokens = ? WHERE id = ?""",
            *(reply.cost is not None, reply.cost, reply.id, *counts, entry),
        )

    def release(self, entry: int) -> None:
        """Drop the reservation of a call that the provider declined."""
        self._state.execute("DELETE FROM model_calls WHERE id = ?", entry)


def calls_of_run(state: Database, run: str) -> list[tuple[float, float]]:
    """The time and the cost of each call that a run made."""
    return state.rows("SELECT called, ifnull(cost, 0) FROM model_calls WHERE run = ?", run)

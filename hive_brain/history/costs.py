"""Estimates what agents' calls cost, at the price in the settings or else the list price."""

from datetime import UTC, datetime
from functools import lru_cache

from hive_brain.core.database import Database
from hive_brain.core.prices import ListPrice, Tokens, list_price
from hive_brain.core.settings import Settings


def price_calls(state: Database, settings: Settings) -> None:
    """Give a cost to the calls that have none, if their model's price is known by now."""
    own = {
        name: traits.price
        for provider in settings.providers.values()
        for name, traits in provider.models.items()
        if traits.price
    }

    def cost(model: str, day: str, calls: int, kept_an_hour: int, *counts: int) -> float | None:
        if model in own:
            return own[model].of(Tokens(*counts))
        listed = _price_on(day, model)
        return listed.of(Tokens(*counts), calls, kept_an_hour) if listed else None

    sql = "SELECT model, max(day) FROM agent_calls WHERE cost IS NULL GROUP BY model"
    for model, day in state.rows(sql):
        if model in own or _price_on(day, model):
            with state.transaction() as connection:
                connection.create_function("cost_of", 8, cost)
                connection.execute(
                    """UPDATE agent_calls SET cost = cost_of(model, day, calls, kept_an_hour,
                    input, output, cached, cache_written) WHERE cost IS NULL AND model = ?""",
                    (model,),
                )


@lru_cache(maxsize=1024)
def _price_on(day: str, model: str) -> ListPrice | None:
    return list_price(model.rpartition("/")[2], datetime.fromisoformat(day).replace(tzinfo=UTC))

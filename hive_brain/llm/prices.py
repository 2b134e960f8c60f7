"""Estimates what agents' calls cost, at the price in the settings or else the list price."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from hive_brain.core.prices import Price, Tokens
from hive_brain.hive import Hive

_LISTED = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def price_calls(hive: Hive) -> None:
    """Give a cost to the calls that have none, if their model's price is known by now."""
    own = {
        name: traits.price
        for provider in hive.settings.providers.values()
        for name, traits in provider.models.items()
        if traits.price
    }

    def cost(model: str, day: str, calls: int, hour: int, *counts: int) -> float:
        tokens = Tokens(*counts)
        if model in own:
            return own[model].of(tokens)
        # Long prompts cost more. The library's own sum would take a second for 10,000 calls.
        rates = (_rate(rate, tokens.input // calls) for rate in _listed(model, day))
        input, output, cached, written, for_an_hour = rates
        surcharge = hour * (for_an_hour - written) / 1e6 if for_an_hour and written else 0
        return Price(input or 0, output or 0, cached, written).of(tokens) + surcharge

    sql = "SELECT model, max(day) FROM agent_calls WHERE cost IS NULL GROUP BY model"
    for model, day in hive.state.rows(sql):
        if model in own or _listed(model, day):
            with hive.state.transaction() as connection:
                connection.create_function("cost_of", 8, cost)
                connection.execute(
                    """UPDATE agent_calls SET cost = cost_of(model, day, calls, kept_an_hour,
                    input, output, cached, cache_written) WHERE cost IS NULL AND model = ?""",
                    (model,),
                )


@lru_cache(maxsize=1024)
def _listed(model: str, day: str) -> tuple[Any, ...]:
    """Empty for a model that is not listed."""
    from genai_prices import Usage, calc_price

    moment = datetime.fromisoformat(day).replace(tzinfo=UTC)
    try:
        found = calc_price(Usage(), model.rpartition("/")[2], genai_request_timestamp=moment)
    except LookupError:
        return ()
    return tuple(getattr(found.model_price, f"{name}_mtok", None) for name in _LISTED)


def _rate(listed: Any, prompt_tokens: int) -> float | None:
    if hasattr(listed, "tiers"):
        reached = (tier.price for tier in reversed(listed.tiers) if prompt_tokens > tier.start)
        listed = next(reached, listed.base)
    return None if listed is None else float(listed)

"""What a call to a model used, and what that costs."""

from datetime import datetime
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

Dollars = Annotated[float, Meta(ge=0, le=1e6)]


class Tokens(Struct, frozen=True):
    """As the provider reported them. `input` includes what was read from or put in its cache."""

    input: int
    output: int
    cached: int = 0
    cache_written: int = 0


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """For a million tokens. Reading and writing the cache cost as much as input unless given."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    cache_write: Dollars | None = None

    def of(self, tokens: Tokens) -> float:
        """The cost in dollars."""
        parts = (
            (max(tokens.input - tokens.cached - tokens.cache_written, 0), self.input),
            (tokens.cached, self.cached),
            (tokens.cache_written, self.cache_write),
            (tokens.output, self.output),
        )
        return sum(count * (self.input if rate is None else rate) for count, rate in parts) / 1e6


class ListPrice(NamedTuple):
    """A model's published rates, as `genai_prices` has them. A rate may rise for long prompts."""

    input_mtok: Any
    output_mtok: Any
    cache_read_mtok: Any
    cache_write_mtok: Any
    cache_write_1h_mtok: Any
    requests_kcount: Any

    def of(self, tokens: Tokens, calls: int = 1, kept_an_hour: int = 0) -> float:
        """The cost in dollars of `calls` calls that used these tokens together.

        `kept_an_hour` is the part of `cache_written` that has the higher rate. The library's own
        sum would take a second for 10,000 calls."""
        rates = (_rate(listed, tokens.input // calls) for listed in self)
        input, output, cached, written, for_an_hour, per_thousand_calls = rates
        surcharge = kept_an_hour * (for_an_hour - written) / 1e6 if for_an_hour and written else 0
        fee = calls * (per_thousand_calls or 0) / 1000
        return Price(input or 0, output or 0, cached, written).of(tokens) + surcharge + fee


def list_price(model: str, when: datetime, provider_url: str | None = None) -> ListPrice | None:
    """The price at that provider, or else at the model's maker. None if it is not listed."""
    from genai_prices import Usage, calc_price

    try:
        found = calc_price(
            Usage(), model, provider_api_url=provider_url, genai_request_timestamp=when
        )
    except LookupError:
        return None
    return ListPrice(*(getattr(found.model_price, name) for name in ListPrice._fields))


def _rate(listed: Any, prompt_tokens: int) -> float | None:
    if hasattr(listed, "tiers"):
        reached = (tier.price for tier in reversed(listed.tiers) if prompt_tokens > tier.start)
        listed = next(reached, listed.base)
    return None if listed is None else float(listed)

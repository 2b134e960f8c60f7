"""What a call to a model used, and what that costs."""

from typing import Annotated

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
        parts = (
            (max(tokens.input - tokens.cached - tokens.cache_written, 0), self.input),
            (tokens.cached, self.cached),
            (tokens.cache_written, self.cache_write),
            (tokens.output, self.output),
        )
        return sum(count * (self.input if rate is None else rate) for count, rate in parts) / 1e6

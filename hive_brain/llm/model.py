"""One model at one provider: where it is, and what it costs."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from hive_brain.core.daemon import LOOPBACK
from hive_brain.core.prices import Price, Tokens
from hive_brain.core.secrets import concealed
from hive_brain.core.settings import ModelTraits, Provider, Settings
from hive_brain.llm.chat import ModelError

_FREE = Price(input=0, output=0)
# Local servers are given keys like "ollama", which would be masked in every note that names it.
_SHORTEST_KEY = 8


class Model(NamedTuple):
    provider_name: str
    provider: Provider
    name: str

    def __str__(self) -> str:
        return f"{self.provider_name}/{self.name}"

    @property
    def traits(self) -> ModelTraits:
        return self.provider.models.get(self.name, ModelTraits())

    @property
    def host(self) -> str:
        return urlsplit(self.provider.url).hostname or ""

    @property
    def is_local(self) -> bool:
        return self.host in LOOPBACK

    def key(self) -> str:
        """Never empty: a client given no key would send its own maker's from the environment."""
        if not (name := self.provider.api_key_env):
            return "none"
        if not (key := os.environ.get(name, "").strip()):
            raise ModelError(f"{self} needs the variable {name}: set it, and restart the daemon")
        return key

    def cost_of(self, tokens: Tokens) -> float:
        price = self.traits.price or (_FREE if self.is_local else None)
        return price.of(tokens) if price else self._listed_cost(tokens)

    def _listed_cost(self, tokens: Tokens) -> float:
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_written,
        )
        try:
            listed = calc_price(usage, self.name, provider_api_url=self.provider.url)
        except LookupError as error:
            raise ModelError(
                f"no budget can hold {self}, whose price is unknown: set `price` under "
                f'[providers.{self.provider_name}.models."{self.name}"] in config.toml'
            ) from error
        return float(listed.total_price)


def choose_model(settings: Settings, provider: str | None = None, name: str | None = None) -> Model:
    """By default the first provider in the settings, and its everyday model."""
    if not settings.providers:
        raise ModelError("no model is configured: add a [providers.NAME] table to config.toml")
    provider = provider or next(iter(settings.providers))
    if not (found := settings.providers.get(provider)):
        raise ModelError(f"there is no provider {provider!r}: use {', '.join(settings.providers)}")
    return Model(provider, found, name or found.model)


def without_secrets(settings: Settings, text: str) -> str:
    """Masks the providers' keys, whatever they look like, and all that looks like a credential."""
    names = (provider.api_key_env or "" for provider in settings.providers.values())
    return concealed(text, (os.environ.get(name, "") for name in names), _SHORTEST_KEY)

"""One model at one provider: where it is, and what it costs."""

import os
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from hive_brain.core.daemon import LOOPBACK
from hive_brain.core.prices import Price, Tokens, list_price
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
        """The API key. Never empty, or a client would send its maker's from the environment."""
        if not (name := self.provider.api_key_env):
            return "none"
        if not (key := os.environ.get(name, "").strip()):
            raise ModelError(f"{self} needs the variable {name}: set it, and restart the daemon")
        return key

    def cost_of(self, tokens: Tokens) -> float:
        """In dollars: at the price in the settings, free if local, or else at the list price."""
        own = self.traits.price or (_FREE if self.is_local else None)
        if not (price := own or list_price(self.name, datetime.now(UTC), self.provider.url)):
            raise ModelError(
                f"no budget can hold {self}, whose price is unknown: set `price` under "
                f'[providers.{self.provider_name}.models."{self.name}"] in config.toml'
            )
        return price.of(tokens)


def choose_model(settings: Settings, provider: str | None = None, name: str | None = None) -> Model:
    """The model to call: by default the everyday model of the first provider in the settings."""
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

"""The settings in `config.toml`. Every key is optional."""

import os
import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from hive_brain.core.dates import DAY, parse_age
from hive_brain.core.errors import HiveError
from hive_brain.core.fields import Address
from hive_brain.core.prices import Dollars, Price

ToolName = Literal["recall", "read", "list", "search", "write", "edit", "run"]

# The daemon has no working folder of the user's, so a relative path would mean nothing.
_Path = Annotated[str, Meta(pattern=r"^[/~]")]
# Nothing, a path from a working folder, or a variable that the daemon may not have.
_NAMES_NO_PLACE = re.compile(r"\s*$|\./?$|\.\.(?:/|$)|\$(?!(?:HOME|\{HOME\})(?:/|$))")


class ModelTraits(Struct, frozen=True, forbid_unknown_fields=True):
    """What one of a provider's models costs and can take."""

    price: Price | None = None
    # Models that do not take a reasoning level refuse a request that has one.
    takes_reasoning: bool = False
    context_tokens: Annotated[int, Meta(ge=1000)] = 32_000


class Provider(Struct, frozen=True, forbid_unknown_fields=True):
    """A service that runs language models."""

    url: Annotated[str, Meta(pattern=r"^https?://[^/@\s]+(/\S*)?$")]
    model: str
    # What an agent escalates to.
    strong_model: str | None = None
    protocol: Literal["openai", "anthropic"] = "openai"
    # Upper case, so that a key pasted here by mistake is refused rather than shown as a name.
    api_key_env: Annotated[str, Meta(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120
    retries: Annotated[int, Meta(ge=0, le=10)] = 3
    models: dict[str, ModelTraits] = {}


class Budget(Struct, frozen=True, forbid_unknown_fields=True):
    """The most that our own calls to language models may cost."""

    per_run: Dollars = 1
    per_day: Dollars = 5


class ToolHook(Struct, frozen=True, forbid_unknown_fields=True):
    """A program of the user's, run around an agent's tools."""

    when: Literal["before", "after"]
    run: Annotated[tuple[str, ...], Meta(min_length=1)]
    # By default, all.
    tools: tuple[ToolName, ...] = ()
    # Whether a hook that breaks stops the tool.
    enforcement: bool = False
    timeout_seconds: Annotated[float, Meta(gt=0, le=600)] = 10


class Sources(Struct, frozen=True, forbid_unknown_fields=True):
    """Where `assimilate` looks for code and documents to reuse."""

    # Files and folders that are searched first.
    pinned: tuple[_Path, ...] = ()
    # Folders that hold projects.
    project_roots: tuple[_Path, ...] = ()
    # JSON or JSON Lines files that describe code kept elsewhere.
    indexes: tuple[_Path, ...] = ()
    # Markdown, OpenAPI files and MCP tool lists, or folders of them.
    docs: tuple[_Path, ...] = ()
    github_url: Address = "https://api.github.com"
    github_token_env: str = "GITHUB_TOKEN"


class Embeddings(Struct, frozen=True, forbid_unknown_fields=True):
    """The model that turns text into vectors, for search by meaning."""

    enabled: bool = True
    # A hub name, a folder, or an endpoint's name for it. Empty: by the vault's language.
    model: str = ""
    url: Address | None = None
    api_key_env: str | None = None
    pooling: Literal["mean", "first", "last"] | None = None
    query_prefix: str | None = None
    passage_prefix: str | None = None

    def __post_init__(self) -> None:
        if self.url and not self.model:
            raise ValueError("`url` needs a `model`")


class Chroma(Struct, frozen=True, forbid_unknown_fields=True):
    """Where the vectors are kept."""

    # None: in the daemon's own process.
    url: Address | None = None
    token_env: str | None = None


class Watch(Struct, frozen=True, forbid_unknown_fields=True):
    """How the daemon notices changes in the vault."""

    events: bool = True
    scan_seconds: Annotated[float, Meta(ge=0.1, le=86_400)] = 60


class History(Struct, frozen=True, forbid_unknown_fields=True):
    """What is kept of agents' conversations. A change applies without a restart."""

    # Projects' names, and folders with all that is in them. `*` stands for any text.
    exclude: tuple[str, ...] | str = ()
    # Such as `180d` or `6 months`.
    max_age: str | None = None
    # None: as chosen in `connect`, or with `history journal`.
    journal: bool | None = None
    # Whether conversations are sent to the default model, to word their journal notes.
    journal_by_model: bool = False

    def __post_init__(self) -> None:
        # A slip such as `6m` for six months would remove everything.
        if self.max_age is not None and (parse_age(self.max_age) or 0 * DAY) < DAY:
            raise ValueError('`max_age` is no age, or under a day; write "180d" or "6 months"')
        for entry in filter(_NAMES_NO_PLACE.match, self.excluded):
            raise ValueError(f"`exclude` has {entry!r}; write a name, or a path from ~ or /")

    @property
    def excluded(self) -> tuple[str, ...]:
        """The entries of `exclude`, where a single one needs no list."""
        return (self.exclude,) if isinstance(self.exclude, str) else self.exclude


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """All of `config.toml`."""

    port: Annotated[int, Meta(ge=0, le=65_535)] = 7717
    exclude: tuple[str, ...] = ()
    # The named teams whose lessons this machine's agents get.
    teams: tuple[str, ...] = ()
    embeddings: Embeddings = field(default_factory=Embeddings)
    chroma: Chroma = field(default_factory=Chroma)
    watch: Watch = field(default_factory=Watch)
    history: History = field(default_factory=History)
    sources: Sources = field(default_factory=Sources)
    # The first is the default. With none, no text is sent to any language model.
    providers: dict[str, Provider] = {}
    budget: Budget = field(default_factory=Budget)
    agent_hooks: tuple[ToolHook, ...] = ()


def load_settings(home: str) -> Settings:
    """Read `config.toml` in the home folder. Raises HiveError for a bad setting."""
    path = os.path.join(home, "config.toml")
    try:
        with open(path, encoding="utf-8-sig") as file:
            return msgspec.toml.decode(file.read(), type=Settings)
    except FileNotFoundError:
        return Settings()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HiveError(f"cannot use {path}: {error}; correct or remove that setting") from error

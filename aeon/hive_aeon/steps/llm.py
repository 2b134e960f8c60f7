"""`llm`: ask a model once. Gives `.text`, and the tokens and cost."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hive_aeon.agent.meter import Meter
from hive_aeon.agent.task import MaxTokens, Text
from hive_aeon.workflows.step import Context, Effects, Result
from hive_aeon.workflows.templating import is_template
from hive_brain.core.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.llm.ask import question, whole_text
from hive_brain.llm.chat import Reasoning
from hive_brain.llm.model import Model, choose_model


class Arguments(Struct, forbid_unknown_fields=True):
    prompt: Text
    system: str = ""
    provider: str | None = None
    model: str | None = None
    reasoning: Reasoning | None = None
    max_tokens: MaxTokens = 1024


def run(context: Context, arguments: Arguments) -> Result:
    hive, meter = context.hive, Meter(context)
    model = choose_model(hive.settings, arguments.provider, arguments.model)
    chat = question(hive, arguments.system, arguments.prompt, arguments.max_tokens)
    reply = meter.complete(model, replace(chat, reasoning=arguments.reasoning))
    return Result(f"{model}: {meter}", {"text": whole_text(hive, model, reply), **meter.totals()})


def check(typed: dict[str, Any]) -> None:
    if is_template(str(typed.get("provider"))):
        raise ValueError("spell out `provider`, since an approval covers it")


def effects(hive: Hive, typed: dict[str, Any]) -> Effects:
    provider, model = typed.get("provider"), typed.get("model")
    return model_effects(hive, lambda: [choose_model(hive.settings, provider, model)])


def model_effects(hive: Hive, choose: Callable[[], Iterable[Model]]) -> Effects:
    """Never empty: approval must be needed even while no model can be chosen."""
    try:
        contacts = tuple(dict.fromkeys(map(_address, choose())))
    except HiveError as error:
        contacts = (f"a model ({error})",)
    spends = (f"up to ${hive.settings.budget.per_run:.2f}, the budget of the whole run",)
    return Effects(contacts=contacts, spends=spends)


def _address(model: Model) -> str:
    key = model.provider.api_key_env
    return f"{model} at {model.host}" + (f", with the key in {key}" if key else "")

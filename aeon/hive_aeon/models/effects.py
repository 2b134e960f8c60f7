"""What a step that calls models would contact and spend, for a dry run."""

from collections.abc import Callable, Iterable

from hive_aeon.steps.kind import Effects
from hive_brain.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.llm.model import Model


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

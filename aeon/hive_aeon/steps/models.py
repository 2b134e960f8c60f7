"""The steps that call a language model: `llm` and `agent`."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hive_aeon.agent.loop import Agent, models_for
from hive_aeon.agent.meter import Meter
from hive_aeon.agent.steering import open_scratch_folder
from hive_aeon.agent.task import DEFAULT_TOOLS, MaxTokens, Task, Text
from hive_aeon.workflows.step import Context, Effects, Kind, Result
from hive_aeon.workflows.templating import is_template, strings_in
from hive_brain.core.errors import HiveError
from hive_brain.core.text import counted
from hive_brain.hive import Hive
from hive_brain.llm.ask import question, whole_text
from hive_brain.llm.chat import Reasoning
from hive_brain.llm.model import Model, choose_model

_MODEL_CHOICES = ("provider", "model", "strong_provider", "strong_model")
_POWERS = ("tools", "guards", "without_guards", "provider", "strong_provider")


class LlmArguments(Struct, forbid_unknown_fields=True):
    prompt: Text
    system: str = ""
    provider: str | None = None
    model: str | None = None
    reasoning: Reasoning | None = None
    max_tokens: MaxTokens = 1024


def _llm(context: Context, arguments: LlmArguments) -> Result:
    """Ask a model once. Gives `.text`, and the tokens and cost."""
    hive, meter = context.hive, Meter(context)
    model = choose_model(hive.settings, arguments.provider, arguments.model)
    chat = question(hive, arguments.system, arguments.prompt, arguments.max_tokens)
    reply = meter.complete(model, replace(chat, reasoning=arguments.reasoning))
    return Result(f"{model}: {meter}", {"text": whole_text(hive, model, reply), **meter.totals()})


def _check_llm(typed: dict[str, Any]) -> None:
    if is_template(str(typed.get("provider"))):
        raise ValueError("spell out `provider`, since an approval covers it")


def _llm_effects(hive: Hive, typed: dict[str, Any]) -> Effects:
    provider, model = typed.get("provider"), typed.get("model")
    return _model_effects(hive, lambda: [choose_model(hive.settings, provider, model)])


def _agent(context: Context, task: Task) -> Result:
    """Let a model work in a folder. Gives `.text`, `.changed`, and the tokens and cost."""
    with open_scratch_folder(context.hive.dirs, context.run_id) as scratch:
        agent = Agent(context, task, scratch)
        try:
            text = agent.work()
        except (HiveError, TimeoutError) as error:  # What it had done belongs in the report.
            reason = str(error) or "the agent ran out of time: raise `timeout`"
            raise type(error)(f"{reason} (so far: {_agent_summary(agent)})") from error
    values = {
        "text": text,
        "changed": agent.changed,
        "blocked": agent.toolbox.blocked,
        "turns": agent.turns,
        "escalated": agent.has_escalated,
    }
    return Result(_agent_summary(agent), values | agent.meter.totals())


def _agent_effects(hive: Hive, typed: dict[str, Any]) -> Effects:
    folder, tools = typed.get("folder"), typed.get("tools", DEFAULT_TOOLS)
    choice = Task("", "", **{name: typed[name] for name in _MODEL_CHOICES if name in typed})

    def may(*names: str) -> bool:
        return not set(names).isdisjoint(strings_in(tools))

    hooks = tuple(f"the hook {hook.run[0]}" for hook in hive.settings.agent_hooks)
    return _model_effects(hive, lambda: models_for(hive.settings, choice))._replace(
        reads=(f"files in {folder}", *["the vault's notes"] * may("recall")),
        writes=(f"files in {folder}",) * may("write", "edit", "run"),
        runs=(f"any program that the model chooses, in {folder}",) * may("run") + hooks,
    )


def _check_agent(typed: dict[str, Any]) -> None:
    for name in _POWERS:
        if any(map(is_template, strings_in(typed.get(name, ())))):
            raise ValueError(f"spell out `{name}`, since an approval covers it")


def _agent_summary(agent: Agent) -> str:
    model = f"{'escalated to' if agent.has_escalated else 'on'} {agent.model}"
    parts = [
        f"{counted(agent.turns, 'turn')}, {model}",
        str(agent.meter),
        f"wrote {', '.join(agent.changed) or 'no file'}",
        *(f"blocked: {' '.join(reason.split())[:200]}" for reason in agent.toolbox.blocked),
        *agent.toolbox.hooks.faults,
    ]
    return "; ".join(dict.fromkeys(parts))


def _model_effects(hive: Hive, choose: Callable[[], Iterable[Model]]) -> Effects:
    """The effects of calling models. They need approval even while no model can be chosen."""
    try:
        contacts = tuple(dict.fromkeys(map(_address, choose())))
    except HiveError as error:
        contacts = (f"a model ({error})",)
    spends = (f"up to ${hive.settings.budget.per_run:.2f}, the budget of the whole run",)
    return Effects(contacts=contacts, spends=spends)


def _address(model: Model) -> str:
    key = model.provider.api_key_env
    return f"{model} at {model.host}" + (f", with the key in {key}" if key else "")


LLM = Kind(LlmArguments, _llm, _llm_effects, "prompt", _check_llm)
AGENT = Kind(Task, _agent, _agent_effects, check=_check_agent)

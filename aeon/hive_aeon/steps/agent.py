"""`agent`: let a model work in a folder. Gives `.text`, `.changed`, and the tokens and cost."""

from typing import Any

from hive_aeon.agent.loop import Agent, models_for
from hive_aeon.agent.steering import open_desk
from hive_aeon.agent.task import DEFAULT_TOOLS, Task
from hive_aeon.steps.llm import model_effects
from hive_aeon.workflows.step import Context, Effects, Result
from hive_aeon.workflows.templating import is_template, strings_in
from hive_brain.core.errors import HiveError
from hive_brain.core.text import counted
from hive_brain.hive import Hive

_MODEL_CHOICES = ("provider", "model", "strong_provider", "strong_model")
_POWERS = ("tools", "guards", "without_guards", "provider", "strong_provider")


def run(context: Context, task: Task) -> Result:
    with open_desk(context.hive.dirs, context.run_id) as desk:
        agent = Agent(context, task, desk)
        try:
            text = agent.work()
        except (HiveError, TimeoutError) as error:  # What it had done belongs in the report.
            reason = str(error) or "the agent ran out of time: raise `timeout`"
            raise type(error)(f"{reason} (so far: {_account(agent)})") from error
    values = {
        "text": text,
        "changed": agent.changed,
        "blocked": agent.toolbox.blocked,
        "turns": agent.turns,
        "escalated": agent.has_escalated,
    }
    return Result(_account(agent), values | agent.meter.totals())


def effects(hive: Hive, typed: dict[str, Any]) -> Effects:
    folder, tools = typed.get("folder"), typed.get("tools", DEFAULT_TOOLS)
    choice = Task("", "", **{name: typed[name] for name in _MODEL_CHOICES if name in typed})

    def may(*names: str) -> bool:
        return not set(names).isdisjoint(strings_in(tools))

    hooks = tuple(f"the hook {hook.run[0]}" for hook in hive.settings.agent_hooks)
    return model_effects(hive, lambda: models_for(hive.settings, choice))._replace(
        reads=(f"files in {folder}", *["the vault's notes"] * may("recall")),
        writes=(f"files in {folder}",) * may("write", "edit", "run"),
        runs=(f"any program that the model chooses, in {folder}",) * may("run") + hooks,
    )


def check(typed: dict[str, Any]) -> None:
    for name in _POWERS:
        if any(map(is_template, strings_in(typed.get(name, ())))):
            raise ValueError(f"spell out `{name}`, since an approval covers it")


def _account(agent: Agent) -> str:
    model = f"{'escalated to' if agent.has_escalated else 'on'} {agent.model}"
    parts = [
        f"{counted(agent.turns, 'turn')}, {model}",
        str(agent.meter),
        f"wrote {', '.join(agent.changed) or 'no file'}",
        *(f"blocked: {' '.join(reason.split())[:200]}" for reason in agent.toolbox.blocked),
        *agent.toolbox.hooks.faults,
    ]
    return "; ".join(dict.fromkeys(parts))

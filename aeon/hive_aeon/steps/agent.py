"""`agent`: let a model work in a folder. Gives `.text`, `.changed`, and the tokens and cost."""

from typing import Any

from hive_aeon.agent.desk import open_desk
from hive_aeon.agent.loop import Agent, models_for
from hive_aeon.agent.task import DEFAULT_TOOLS, Task
from hive_aeon.models.effects import model_effects
from hive_aeon.steps.kind import Context, Effects, Result
from hive_brain.errors import HiveError
from hive_brain.hive import Hive

_MODEL_CHOICES = ("provider", "model", "strong_provider", "strong_model")


def run(context: Context, task: Task) -> Result:
    with open_desk(context.hive.place, context.run_id) as desk:
        agent = Agent(context, task, desk)
        try:
            text = agent.work()
        except HiveError as error:  # What it had done by then belongs in the report.
            raise type(error)(f"{error} (so far: {_account(agent)})") from error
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
        # A template may turn out to name any tool.
        return "{" in str(tools) or any(name in tools for name in names)

    hooks = tuple(f"the hook {hook.run[0]}" for hook in hive.settings.agent_hooks)
    return model_effects(hive, lambda: models_for(hive.settings, choice))._replace(
        reads=(f"files in {folder}", *["the vault's notes"] * may("recall")),
        writes=(f"files in {folder}",) * may("write", "edit", "run"),
        runs=(f"any program that the model chooses, in {folder}",) * may("run") + hooks,
    )


def _account(agent: Agent) -> str:
    model = f"{'escalated to' if agent.has_escalated else 'on'} {agent.model}"
    parts = [
        f"{agent.turns} {'turn' if agent.turns == 1 else 'turns'}, {model}",
        str(agent.meter),
        f"wrote {', '.join(agent.changed) or 'no file'}",
        *(f"blocked: {' '.join(reason.split())[:200]}" for reason in agent.toolbox.blocked),
        *agent.toolbox.hooks.faults,
    ]
    return "; ".join(dict.fromkeys(parts))

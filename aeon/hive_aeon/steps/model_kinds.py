"""The kinds of step that call a language model."""

from hive_aeon.agent.task import Task
from hive_aeon.steps import agent, llm
from hive_aeon.steps.kind import Kind

MODEL_KINDS = {
    "llm": Kind(llm.Arguments, llm.run, llm.effects, "prompt", llm.check),
    "agent": Kind(Task, agent.run, agent.effects, check=agent.check),
}

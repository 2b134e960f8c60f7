"""The kinds of step. `KINDS` has them by the name that a workflow gives them."""

from hive_aeon.steps import control, http, memory, models, notes, program
from hive_aeon.workflows.step import Kinds

KINDS: Kinds = {
    "recall": memory.RECALL,
    "answer": memory.ANSWER,
    "remember": memory.REMEMBER,
    "write_note": notes.WRITE_NOTE,
    "fuse_skill": notes.FUSE_SKILL,
    "consolidate": memory.CONSOLIDATE,
    "digest": notes.DIGEST,
    "list_conflicts": notes.LIST_CONFLICTS,
    "run": program.RUN,
    "http": http.HTTP,
    "llm": models.LLM,
    "agent": models.AGENT,
    "workflow": control.WORKFLOW,
    "gate": control.GATE,
}

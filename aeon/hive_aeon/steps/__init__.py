"""The kinds of step, by the name that a workflow gives them."""

from hive_aeon.agent.task import Task
from hive_aeon.steps import (
    agent,
    answer,
    call,
    consolidate,
    digest,
    fuse_skill,
    gate,
    http,
    list_conflicts,
    llm,
    program,
    recall,
    remember,
    write_note,
)
from hive_aeon.workflows.step import Kind

KINDS = {
    "recall": Kind(recall.Arguments, recall.run, recall.effects, "query", roles={}),
    "answer": Kind(answer.Arguments, answer.run, recall.effects, "query", roles={}),
    "remember": Kind(remember.Arguments, remember.run, remember.effects),
    "write_note": Kind(write_note.Arguments, write_note.run, write_note.effects),
    "fuse_skill": Kind(fuse_skill.Arguments, fuse_skill.run, fuse_skill.effects),
    "consolidate": Kind(consolidate.Arguments, consolidate.run, consolidate.effects),
    "digest": Kind(digest.Arguments, digest.run, digest.effects, "since"),
    "list_conflicts": Kind(
        list_conflicts.Arguments, list_conflicts.run, list_conflicts.effects, "path"
    ),
    "run": Kind(program.Arguments, program.run, program.effects, "command", program.check),
    "http": Kind(http.Arguments, http.run, http.effects, "url", http.check),
    "llm": Kind(llm.Arguments, llm.run, llm.effects, "prompt", llm.check),
    "agent": Kind(Task, agent.run, agent.effects, check=agent.check),
    "workflow": Kind(call.Arguments, call.run, shorthand="name", check=call.check),
    "gate": Kind(gate.Arguments, gate.run, shorthand="message"),
}

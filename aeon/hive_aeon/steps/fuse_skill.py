"""`fuse_skill`: keep the skill on a topic, or on every recurring procedure, up to date."""

from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from hive_aeon.workflows.step import Context, Effects, Result, may_be_on
from hive_brain.hive import Hive


class Arguments(Struct, forbid_unknown_fields=True):
    topic: str | None = None
    name: str | None = None
    recurring: bool = False
    # Whether a language model rewords the skill. That spends money, so it needs approval.
    model: bool = False

    def __post_init__(self) -> None:
        if bool(self.topic) == self.recurring or (self.name and self.recurring):
            raise ValueError("give `topic`, with `name` if you like, or else `recurring: true`")


def run(context: Context, arguments: Arguments) -> Result:
    # Skills are made from workflows too, and reading a workflow needs the kinds of step.
    from hive_aeon.skills.fuse import fuse_skill, skill_path
    from hive_aeon.skills.recurring import fuse_recurring
    from hive_aeon.skills.reword import reword
    from hive_aeon.skills.skill_file import skill_name

    hive = context.hive
    if not context.may_share():
        # A skill has one path, so this machine cannot keep a copy of its own.
        name = skill_name(arguments.name or arguments.topic or "recurring")
        left = {"name": name, "path": skill_path(name), "outcome": "unchanged", "sources": []}
        return Result(
            "left to the machine that writes this duty's shared notes; "
            "`hive-brain aeon take-over` or a pin moves that here",
            left | {"notice": None} if arguments.topic else {"skills": []},
        )
    wording = partial(reword, hive, context.run_id) if arguments.model else None
    if arguments.topic:
        skills = [fuse_skill(hive, arguments.topic, arguments.name, context.act, wording)]
        values, notes = msgspec.structs.asdict(skills[0]), list[str]()
    else:
        skills, notes = fuse_recurring(hive, context.act, wording)
        values = {"skills": msgspec.to_builtins(skills)}
    notes += [skill.notice for skill in skills if skill.notice]
    detail = "; ".join([*(f"{skill.outcome} {skill.path}" for skill in skills), *notes])
    return Result(detail or "no procedure recurs yet", values)


def effects(hive: Hive, typed: dict[str, Any]) -> Effects:
    topic = typed.get("topic") or "recurring procedures"
    return Effects(
        reads=(f"memories, notes and runs about {topic}",),
        writes=(f"Skills/{typed.get('name') or '…'}/SKILL.md",),
        spends=("a model call for each skill that changed",) if may_be_on(typed, "model") else (),
    )

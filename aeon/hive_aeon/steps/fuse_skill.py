"""`fuse_skill`: gather the memories on a topic into `Skills/<name>/SKILL.md`."""

from msgspec import Struct

from hive_aeon.skills.fuse import fuse_skill
from hive_aeon.steps.kind import Context, Result, result_of


class Arguments(Struct, forbid_unknown_fields=True):
    topic: str
    name: str | None = None


def run(context: Context, arguments: Arguments) -> Result:
    return result_of(fuse_skill(context.hive, arguments.topic, arguments.name, context.act))

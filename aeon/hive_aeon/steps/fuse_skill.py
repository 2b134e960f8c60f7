"""`fuse_skill`: gather the memories on a topic into `Skills/<name>/SKILL.md`."""

from msgspec import Struct

from hive_aeon.skills.fuse import fuse_skill
from hive_aeon.steps.kind import Result, result_of
from hive_brain.hive import Hive


class Arguments(Struct, forbid_unknown_fields=True):
    topic: str
    name: str | None = None


def run(hive: Hive, arguments: Arguments, act: str) -> Result:
    return result_of(fuse_skill(hive, arguments.topic, arguments.name, act))

"""Parts that come with hive-brain: its skills, its commands and its API."""

from functools import cache

import msgspec

from hive_aeon.fusion.parts.part import Part, skill_part
from hive_aeon.routes import ROUTES
from hive_aeon.skills.library import read_skill
from hive_aeon.skills.shipped import shipped_skills
from hive_brain.core.commands import COMMANDS
from hive_brain.core.routes import Route
from hive_brain.service.operations import Operation


@cache
def builtin_parts() -> list[Part]:
    return [
        *(skill_part(read_skill(file), str(file)) for file in shipped_skills()),
        *(_command(name, *about) for group in COMMANDS.values() for name, about in group.items()),
        *map(_route, ROUTES),
    ]


def _command(name: str, summary: str, arguments: str, effect: str) -> Part:
    invoke = f"hive-brain {name} {arguments}".strip()
    return Part("command", name, summary, invoke, gates=(effect,) if effect else ())


def _route(route: Route) -> Part:
    operation = Operation.at(route)
    name = f"{route.method} {route.path}"
    needed = [f.encode_name for f in msgspec.structs.fields(operation.request_type) if f.required]
    fields = f" with {', '.join(needed)}" if needed else ""
    return Part(
        "route",
        name,
        operation.summary,
        f"{name}{fields}; `hive-brain status` gives the address and the token's file",
        gates=() if route.method == "GET" else ("may change the vault or its state",),
        keywords="HTTP API",
    )

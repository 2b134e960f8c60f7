"""Checks a request and runs its operation. The daemon and the no-daemon path share this."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

import msgspec

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import UsageError
from hive_brain.core.routes import Route
from hive_brain.history.backlog import is_erasing_due
from hive_brain.hive import Hive

T = TypeVar("T")
# As the flags have them.
_ALIASES = {"memory_key": "key", "agent_name": "agent", "tags": "tag"}


class Operation:
    """A function of the service layer, with the types that it takes and gives."""

    def __init__(self, function: Callable[[Hive, Any], Any]) -> None:
        self.function = function
        self.summary = (function.__doc__ or "").partition("\n")[0]
        hints = get_type_hints(self.function)
        self.request_type: type = hints["request"]
        self.reply_type: type = hints["return"]

    @classmethod
    def at(cls, route: Route) -> "Operation":
        module, name = route.function.split(":")
        return cls(getattr(import_module(module), name))


def read_request(kind: type[T], fields: object) -> T:
    """Typed fields from loose ones: a query string, a JSON body, flags or a workflow step."""
    if isinstance(fields, dict):
        # One value stands for a list of one.
        lists = _list_fields(cast(type, kind))
        fields = {_ALIASES.get(name, name): value for name, value in fields.items()}
        fields = {k: [v] if k in lists and isinstance(v, str) else v for k, v in fields.items()}
    if isinstance(fields, dict) and isinstance(fields.get("type"), str):
        fields["type"] = fields["type"].lower()
    try:
        msgspec.json.encode(fields)  # Half a surrogate pair could not be stored.
        return msgspec.convert(fields, kind, strict=False)
    except RecursionError as error:
        raise UsageError("the request nests too deeply; flatten it") from error
    except (msgspec.ValidationError, UnicodeError) as error:
        problem, _, field = str(error).partition(" - at `$.")
        problem = problem.replace("Object", "request").replace(
            "Invalid enum value", "unknown value"
        )
        hint = get_type_hints(kind).get(field := field.rstrip("`"))
        if get_origin(hint) is Literal:
            problem += f"; use one of {', '.join(get_args(hint))}"
        raise UsageError(f"{field}: {problem}" if field else problem) from error


@cache
def _list_fields(kind: type) -> set[str]:
    return {name for name, hint in get_type_hints(kind).items() if get_origin(hint) is tuple}


def run_here(dirs: VaultDirs, route: Route, fields: dict[str, Any]) -> Any:
    """Run one operation with no daemon, on indexes that are first brought up to date."""
    read_request(Operation.at(route).request_type, fields)  # Refuse bad input before any indexing.
    with Hive.open(dirs, read_only=route.method == "GET") as hive:
        if not (is_erasing_due(hive) or _holds_too_much(hive)):
            return run_on(hive, route, fields)
    from hive_brain.history.importer import apply_limits, resume_erasing

    with Hive.open(dirs) as hive:
        resume_erasing(hive)
        apply_limits(hive)
        return run_on(hive, route, fields)


def _holds_too_much(hive: Hive) -> bool:
    """Whether history has what the settings rule out by now. No daemon has seen to that."""
    if not (hive.settings.history.exclude or hive.settings.history.max_age):
        return False
    from hive_brain.history.consent import ruled_out  # Most set no limits, and are spared this.

    return bool(ruled_out(hive))


def run_on(hive: Hive, route: Route, fields: dict[str, Any]) -> Any:
    """The operation's reply, as the plain JSON values that the API would give."""
    operation = Operation.at(route)
    request: object = read_request(operation.request_type, fields)
    return msgspec.json.decode(msgspec.json.encode(operation.function(hive, request)))

"""Runs an operation: in the daemon when it answers, otherwise in this process."""

from __future__ import annotations

from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import Route

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def call(dirs: VaultDirs, route: Route, fields: dict[str, Any], *, use_api: bool = True) -> Any:
    """Run an operation and return its reply, as plain JSON values.

    Fields that are None are left out. Without `use_api`, a running daemon is not asked.
    """
    fields = {name: value for name, value in fields.items() if value is not None}
    daemon = find_daemon(dirs) if use_api else None
    if daemon and (route.method == "GET" or daemon.is_healthy()):
        try:
            return daemon.request(route, fields)
        except OSError as error:
            # A read can safely be repeated here. A write may already have happened.
            if route.method != "GET":
                raise HiveError(
                    f"the daemon stopped answering ({error}): check the result before you retry"
                ) from error
    from hive_brain.service.operations import run_here

    return run_here(dirs, route, fields)

"""The daemon as a service of the user's, which the system starts at login and after a failure."""

import sys

from hive_brain.core.dirs import VaultDirs
from hive_brain.location.moves import former_states
from hive_daemon.system_service.base import Service
from hive_daemon.system_service.launchd import LaunchAgent
from hive_daemon.system_service.systemd import SystemdUnit


def service_for(dirs: VaultDirs) -> Service:
    """The vault's installed service, even from before a move; else the one it would get."""
    kind = LaunchAgent if sys.platform == "darwin" else SystemdUnit
    services = [kind(dirs, state) for state in (None, *former_states(dirs))]
    return next((service for service in services if service.is_installed()), services[0])

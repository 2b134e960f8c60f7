"""The process that `start` and the service run: `python -m hive_daemon VAULT [--take-over]`."""

import sys

from hive_brain.core.daemon import end_daemon
from hive_brain.core.errors import HiveError
from hive_brain.location.find import locate
from hive_daemon.process import (
    TAKE_OVER,
    command_for,
    following_moves,
    keep_output_short,
    load_secrets,
)


def main(vault: str, *flags: str) -> None:
    """Serves the vault. With `--take-over`, it first ends a daemon that already runs."""
    dirs = locate(vault)
    keep_output_short(dirs)
    load_secrets(dirs.home)  # Before the imports: some libraries read the environment in theirs.
    from hive_daemon.server.life import serve

    if TAKE_OVER in flags:
        end_daemon(dirs)
    with following_moves(dirs, lambda moved: [*command_for(moved), *flags]):
        serve(dirs, port=None, log_to_terminal=False)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except HiveError as error:
        sys.exit(str(error))

"""The process that `hive-brain start` leaves running: `python -m hive_daemon VAULT`."""

import sys

from hive_brain.errors import HiveError
from hive_brain.place import Place

if __name__ == "__main__":
    from hive_daemon.server import serve

    try:
        serve(Place(sys.argv[1]), port=None, log_to_terminal=False)
    except HiveError as error:
        sys.exit(str(error))

"""Confirm that this folder is your vault, moved or restored, and give it that vault's state.

A renamed vault keeps its state by itself. This is for a move that cannot be told from a copy.
The state holds the pinned owners, approvals, the undo journal and the indexes.

example:
  hive-brain adopt --vault /mnt/disk/Notes
  hive-brain adopt --no
"""

from argparse import ArgumentParser, Namespace

from hive_brain.core.daemon import end_daemon, find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError, NotFoundError
from hive_brain.location.find import create_state, find_vault
from hive_brain.location.moves import adopt, decline, look_alikes, unconfirmed_states
from hive_brain.location.state_folder import StateFolder
from hive_cli.terminal.confirm import confirm, require_terminal
from hive_cli.terminal.output import tell
from hive_daemon.control import start


def configure(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--from", dest="old", metavar="DIR", help="where the vault was")
    which.add_argument("--no", action="store_true", help="it is a copy: stop asking")


def run(args: Namespace) -> None:
    require_terminal("say which vault this is")
    dirs = find_vault(args.vault)
    create_state(dirs)
    was_running = find_daemon(dirs)
    if args.no:
        _decline(dirs)
    else:
        _adopt(dirs, [_state_of(args.old, dirs)] if args.old else look_alikes(dirs))
    if was_running:
        start(dirs)


def _adopt(dirs: VaultDirs, states: list[StateFolder]) -> None:
    if not states:
        raise NotFoundError(
            "no other vault's state fits this folder; name its old path with --from"
        )
    if StateFolder(dirs.state).is_worth_keeping():
        tell("The owners, approvals and undo that this folder has now would be replaced.")
    for state in states:
        if state.has_vault():
            tell(f"{state.vault_name} is still there, and would lose its state.")
        if confirm(f"Is {dirs.vault} your own vault, which was at {state.vault_name}?"):
            adopt(dirs, state)
            tell("Done: its owners, approvals and undo hold here.")
            return
    raise HiveError("nothing was changed; if it is a copy, `hive-brain adopt --no` says so")


def _decline(dirs: VaultDirs) -> None:
    if not (states := unconfirmed_states(dirs)):
        raise NotFoundError("this folder is not taken for another vault, so nothing was changed")
    for state in states:
        question = f"{state.path} holds the text of {state.vault_name}. Is that gone for good?"
        erase = not state.has_vault() and confirm(f"{question} Then it is deleted.")
        decline(dirs, state, erase=erase)
    end_daemon(dirs)  # It would go on asking.
    tell("Done: this is a vault of its own.")


def _state_of(old: str, dirs: VaultDirs) -> StateFolder:
    for state in StateFolder.others(dirs):
        if state.path == (was := VaultDirs(old)).state:
            return StateFolder(state.path, was.vault)
    raise NotFoundError(f"there is no state of another vault at {old}; check the path")

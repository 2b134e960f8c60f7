"""Confirm that this folder is your vault, moved or restored, and give it that vault's state.

A renamed vault keeps its state by itself. This is for a move that cannot be told from a copy.
The state holds the pinned owners, approvals, the undo journal and the indexes.

example:
  hive-brain adopt --vault /mnt/disk/Notes
  hive-brain adopt --no
"""

from argparse import ArgumentParser, Namespace

from hive_brain.client import find_daemon
from hive_brain.errors import HiveError, NotFoundError
from hive_brain.moving.evidence import StateFolder
from hive_brain.moving.moves import adopt, decline, look_alikes, open_questions
from hive_brain.place import Place, find_place
from hive_brain.stopping import end_daemon
from hive_cli.confirm import confirm, require_terminal
from hive_cli.output import tell
from hive_daemon.control import start


def configure(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--from", dest="old", metavar="DIR", help="where the vault was")
    which.add_argument("--no", action="store_true", help="it is a copy: stop asking")


def run(args: Namespace) -> None:
    require_terminal("say which vault this is")
    (place := find_place(args.vault)).create_state()
    was_running = find_daemon(place)
    if args.no:
        _decline(place)
    else:
        _adopt(place, [_state_of(args.old, place)] if args.old else look_alikes(place))
    if was_running:
        start(place)


def _adopt(place: Place, states: list[StateFolder]) -> None:
    if not states:
        raise NotFoundError(
            "no other vault's state fits this folder; name its old path with --from"
        )
    if StateFolder(place.state).is_worth_keeping():
        tell("The owners, approvals and undo that this folder has now would be replaced.")
    for state in states:
        if state.has_vault():
            tell(f"{state.vault_name} is still there, and would lose its state.")
        if confirm(f"Is {place.vault} your own vault, which was at {state.vault_name}?"):
            adopt(place, state)
            tell("Done: its owners, approvals and undo hold here.")
            return
    raise HiveError("nothing was changed; if it is a copy, `hive-brain adopt --no` says so")


def _decline(place: Place) -> None:
    if not (states := open_questions(place)):
        raise NotFoundError("this folder is not taken for another vault, so nothing was changed")
    for state in states:
        question = f"{state.path} holds the text of {state.vault_name}. Is that gone for good?"
        erase = not state.has_vault() and confirm(f"{question} Then it is deleted.")
        decline(place, state, erase=erase)
    end_daemon(place)  # It would go on asking.
    tell("Done: this is a vault of its own.")


def _state_of(old: str, place: Place) -> StateFolder:
    for state in StateFolder.others(place):
        if state.path == (was := Place(old)).state:
            return StateFolder(state.path, was.vault)
    raise NotFoundError(f"there is no state of another vault at {old}; check the path")

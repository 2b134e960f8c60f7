"""Takes a state folder to where its vault now is, or keeps the question open for a person."""

import json
import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from hive_brain.client import find_daemon
from hive_brain.errors import HiveError
from hive_brain.locks import Lock
from hive_brain.moving.evidence import Location, StateFolder
from hive_brain.place import (
    FORWARDS,
    LOCATION_FILE,
    Place,
    default_vault,
    holds_files,
    read_path,
)
from hive_brain.stopping import end_daemon, wait_for
from hive_brain.vault.atomic import write_file

MOVING_LOCK = "moving.lock"
# Holds the id of a daemon that starts anew when its state is moved.
FOLLOWER_FILE = "follows-moves"

# Names the state folders that may be this vault's, each with whether to ask even though their
# vault is still in its place.
_LOOK_ALIKES = "look-alikes.json"
_FORMER_IDS = "former-machine-ids"
_RESTART_SECONDS = 60


def settle(place: Place, *, create: bool) -> None:
    """Match a folder that is new at its path with a state. Only `create` makes a new one."""
    if os.path.isdir(place.vault):
        here = Location.of(place.vault)
        _hand_over(place, here)
        others = StateFolder.others(place)
        if _take_own(place, here, others) and os.path.isdir(place.state):
            return
    if create:
        # Indexes hold the text of private notes.
        os.makedirs(place.state, mode=0o700, exist_ok=True)
    if os.path.isdir(place.vault) and os.path.isdir(place.state):
        with suppress(OSError):  # On a full disk, reading goes on.
            _record(place, here, others)


def open_questions(place: Place) -> list[StateFolder]:
    """The states whose vault this may be, or may be a copy of. Only a person knows."""
    return [
        state
        for state, always in _look_alikes(place)
        if always or not (state.has_vault() or _was_only_a_copy(state, place))
    ]


def _was_only_a_copy(state: StateFolder, place: Place) -> bool:
    """Such as an earlier clone, since deleted, of a vault that is still there."""
    originals = {other.name for other, _ in _look_alikes(state.place) if other.has_vault()}
    shares_original = any(other.name in originals for other, _ in _look_alikes(place))
    return shares_original and not state.has_stake_in(place.vault)


def look_alikes(place: Place) -> list[StateFolder]:
    """As `open_questions`, and then those whose vault is still in its place."""
    return sorted((state for state, _ in _look_alikes(place)), key=StateFolder.has_vault)


def question_for(state_folder: str) -> str | None:
    """What to tell the user of this state, if something of theirs may have been left behind."""
    if not os.path.exists(os.path.join(state_folder, _LOOK_ALIKES)):
        return None
    place = StateFolder(state_folder).place
    return next((_question(place, s) for s in open_questions(place) if s.is_worth_keeping()), None)


def _question(place: Place, state: StateFolder) -> str:
    return (
        f"this looks like the vault that was at {state.vault_name}, but may be a copy, so it has "
        "none of that one's owners, rules in force, approvals or undo; a person settles it with "
        f"`hive-brain adopt --vault {shlex.quote(place.vault)}`"
    )


def refuse_while_state_is_left(place: Place) -> None:
    """For a purge, which would miss the text in a state that may be this vault's."""
    for state in open_questions(place):
        raise HiveError(f"nothing was purged: {_question(place, state)}")


def adopt(place: Place, state: StateFolder) -> None:
    """On a person's word, give the vault this state in the place of its present one."""
    _move(state, place, keep_present=False)
    _take_default(state, place)


def decline(place: Place, state: StateFolder, *, erase: bool) -> None:
    """On a person's word, this is not that vault."""
    if erase:
        end_daemon(state.place)
        _note_former_id(place, state)
        shutil.rmtree(state.path)
    rest = {other.name: always for other, always in _look_alikes(place) if other.path != state.path}
    write_file(Path(place.file(_LOOK_ALIKES)), json.dumps(rest).encode())


def former_states(place: Place) -> list[str]:
    """The paths that its state folder had before. What was set up then is named after them."""
    forwards = sorted(Path(place.home, FORWARDS).glob("*"))
    names = (file.name for file in forwards if read_path(str(file)) == place.vault)
    return [os.path.join(place.home, "vaults", name) for name in names]


def former_machine_ids(place: Place) -> list[str]:
    """Those of the states that it had for a while, and that were deleted."""
    return (read_path(place.file(_FORMER_IDS)) or "").split()


def _note_former_id(place: Place, deleted: StateFolder) -> None:
    ids = filter(None, (*former_machine_ids(place), deleted.machine_id()))
    write_file(Path(place.file(_FORMER_IDS)), "\n".join(ids).encode())


def _hand_over(place: Place, here: Location) -> None:
    """If the vault was renamed and other notes took its path, the state goes with the vault."""
    own = StateFolder(place.state, place.vault)
    is_other_folder = own.last.inode not in (0, here.inode) and holds_files(place.vault)
    if is_other_folder and (renamed := own.find_beside()):
        _take_own(there := Place(renamed), Location.of(renamed), StateFolder.others(there))


def _take_own(place: Place, here: Location, others: list[StateFolder]) -> bool:
    """Bring the state that is provably this folder's. False if there is none to bring."""
    own = StateFolder(place.state, place.vault)
    for state in others:
        if not state.is_for(here) and not state.was_carried_to(here):
            continue
        if state.has_vault() and (there := Location.of(state.last.vault)).inode == here.inode:
            if there.device != here.device or os.path.isdir(place.state):
                continue  # A snapshot of the disk.
            _forward(place, there.vault)  # The same folder: mounted twice, or in other letter case.
            return True
        is_anothers = own.is_recorded and not own.resembles(here)
        if is_anothers or not own.is_worth_keeping():
            _move(state, place, keep_present=is_anothers and own.is_worth_keeping())
            return True
    return False


def _move(state: StateFolder, place: Place, *, keep_present: bool) -> None:
    with Lock(os.path.join(place.home, MOVING_LOCK)):
        if not os.path.isdir(state.path):
            return  # Another process was quicker.
        daemon = find_daemon(state.place)
        comes_back = daemon and read_path(state.place.file(FOLLOWER_FILE)) == str(daemon.pid)
        end_daemon(state.place)
        aside = f"{place.state}{os.urandom(4).hex()}"
        if os.path.isdir(place.state):
            end_daemon(place)
            os.rename(place.state, aside)
        # In this order, a move that is cut short is completed by the next command.
        for path in (state.path, *former_states(state.place)):
            _forward(Place(place.vault, path), place.vault)
        os.rename(state.path, place.state)
        _write_location(place, Location.of(place.vault), Location())
        # Where other notes have taken the old path, agents read those, and writes must go there.
        if not state.has_vault():
            _take_default(state, place)
        if not keep_present and os.path.isdir(aside):
            _note_former_id(place, StateFolder(aside))
            shutil.rmtree(aside)
    if comes_back:
        wait_for(lambda: find_daemon(place), _RESTART_SECONDS)


def _take_default(state: StateFolder, place: Place) -> None:
    if (default := default_vault()) and Place(default).state == state.path:
        place.make_default()


def _forward(old: Place, vault: str) -> None:
    write_file(Path(old.forward_file), os.fsencode(vault))


def _record(place: Place, here: Location, others: list[StateFolder]) -> None:
    own = StateFolder(place.state, place.vault)
    if own.last.inode not in (0, here.inode) and not holds_files(place.vault):
        return  # A stand-in for a vault that is away.
    went_to = read_path(place.forward_file)
    found = {
        state.name: state.last.vault == went_to or state.replaced.is_same_folder(here)
        for state in others
        if state.replaced.is_same_folder(here) or state.is_for(here) or state.resembles(here)
    }
    if found:
        write_file(Path(place.file(_LOOK_ALIKES)), json.dumps(found).encode())
    _write_location(place, here, own.replaced if own.last.inode == here.inode else own.last)


def _write_location(place: Place, here: Location, replaced: Location) -> None:
    record = json.dumps(here._asdict() | {"replaced": replaced})
    write_file(Path(place.file(LOCATION_FILE)), record.encode())
    Path(place.forward_file).unlink(missing_ok=True)


def _look_alikes(place: Place) -> list[tuple[StateFolder, bool]]:
    try:
        names = dict(json.loads(Path(place.file(_LOOK_ALIKES)).read_bytes()))
    except (OSError, ValueError, TypeError):
        return []
    others = StateFolder.others(place) if names else []
    return [(state, names[state.name]) for state in others if state.name in names]

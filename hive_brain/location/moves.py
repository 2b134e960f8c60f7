"""Takes a state folder to where its vault now is, or keeps the question open for a person."""

import json
import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from hive_brain.core.atomic import write_file
from hive_brain.core.daemon import end_daemon, find_daemon, wait_for
from hive_brain.core.dirs import (
    FORWARDS,
    LOCATION_FILE,
    VaultDirs,
    default_vault,
    holds_files,
    read_path,
)
from hive_brain.core.errors import HiveError
from hive_brain.core.locks import Lock
from hive_brain.location.state_folder import Location, StateFolder

MOVING_LOCK = "moving.lock"
# Holds the id of a daemon that starts anew when its state is moved.
FOLLOWER_FILE = "follows-moves"

# Names the state folders that may be this vault's, each with whether to ask even though their
# vault is still in its place.
_LOOK_ALIKES = "look-alikes.json"
_FORMER_IDS = "former-machine-ids"
_RESTART_SECONDS = 60


def attach_state(dirs: VaultDirs, *, create: bool) -> None:
    """Match a folder that is new at its path with a state. Only `create` makes a new one."""
    if os.path.isdir(dirs.vault):
        here = Location.of(dirs.vault)
        _follow_renamed_vault(dirs, here)
        others = StateFolder.others(dirs)
        if _take_own(dirs, here, others) and os.path.isdir(dirs.state):
            return
    if create:
        # Indexes hold the text of private notes.
        os.makedirs(dirs.state, mode=0o700, exist_ok=True)
    if os.path.isdir(dirs.vault) and os.path.isdir(dirs.state):
        with suppress(OSError):  # On a full disk, reading goes on.
            _save_location_and_look_alikes(dirs, here, others)


def unconfirmed_states(dirs: VaultDirs) -> list[StateFolder]:
    """The states whose vault this may be, or may be a copy of. Only a person knows."""
    return [
        state
        for state, always in _look_alikes(dirs)
        if always or not (state.has_vault() or _was_only_a_copy(state, dirs))
    ]


def look_alikes(dirs: VaultDirs) -> list[StateFolder]:
    """The states of all vaults that this one resembles. Those whose vault is gone come first."""
    return sorted((state for state, _ in _look_alikes(dirs)), key=StateFolder.has_vault)


def adoption_question(state_folder: str) -> str | None:
    """What to ask the user of this state, if something of theirs may have been left behind."""
    if not os.path.exists(os.path.join(state_folder, _LOOK_ALIKES)):
        return None
    dirs = StateFolder(state_folder).dirs
    return next(
        (_question(dirs, s) for s in unconfirmed_states(dirs) if s.is_worth_keeping()), None
    )


def refuse_while_state_is_left(dirs: VaultDirs) -> None:
    """Refuse a purge while another state may be this vault's, as it would miss the text there."""
    for state in unconfirmed_states(dirs):
        raise HiveError(f"nothing was purged: {_question(dirs, state)}")


def adopt(dirs: VaultDirs, state: StateFolder) -> None:
    """On a person's word, give the vault this state in the place of its present one."""
    _move(state, dirs, keep_present=False)
    _take_default(state, dirs)


def decline(dirs: VaultDirs, state: StateFolder, *, erase: bool) -> None:
    """Record a person's word that this is not that state's vault. `erase` deletes the state."""
    if erase:
        end_daemon(state.dirs)
        _add_former_id(dirs, state)
        shutil.rmtree(state.path)
    rest = {other.name: always for other, always in _look_alikes(dirs) if other.path != state.path}
    write_file(Path(dirs.file(_LOOK_ALIKES)), json.dumps(rest).encode())


def former_states(dirs: VaultDirs) -> list[str]:
    """The paths that its state folder had before. What was set up then is named after them."""
    forwards = sorted(Path(dirs.home, FORWARDS).glob("*"))
    names = (file.name for file in forwards if read_path(str(file)) == dirs.vault)
    return [os.path.join(dirs.home, "vaults", name) for name in names]


def former_machine_ids(dirs: VaultDirs) -> list[str]:
    """The machine ids of the states that the vault had for a while, and that were deleted."""
    return (read_path(dirs.file(_FORMER_IDS)) or "").split()


def _was_only_a_copy(state: StateFolder, dirs: VaultDirs) -> bool:
    """Whether the state is that of a deleted copy of a vault that is still there."""
    originals = {other.name for other, _ in _look_alikes(state.dirs) if other.has_vault()}
    shares_original = any(other.name in originals for other, _ in _look_alikes(dirs))
    return shares_original and not state.has_stake_in(dirs.vault)


def _question(dirs: VaultDirs, state: StateFolder) -> str:
    return (
        f"this looks like the vault that was at {state.vault_name}, but may be a copy, so it has "
        "none of that one's owners, rules in force, approvals, undo or history; a person settles "
        f"it with `hive-brain adopt --vault {shlex.quote(dirs.vault)}`"
    )


def _add_former_id(dirs: VaultDirs, deleted: StateFolder) -> None:
    ids = filter(None, (*former_machine_ids(dirs), deleted.machine_id()))
    write_file(Path(dirs.file(_FORMER_IDS)), "\n".join(ids).encode())


def _follow_renamed_vault(dirs: VaultDirs, here: Location) -> None:
    """Send the state after its vault, if that was renamed and other notes took its path."""
    own = StateFolder(dirs.state, dirs.vault)
    is_other_folder = own.last.inode not in (0, here.inode) and holds_files(dirs.vault)
    if is_other_folder and (renamed := own.find_beside()):
        _take_own(there := VaultDirs(renamed), Location.of(renamed), StateFolder.others(there))


def _take_own(dirs: VaultDirs, here: Location, others: list[StateFolder]) -> bool:
    """Bring the state that is provably this folder's. False if there is none to bring."""
    own = StateFolder(dirs.state, dirs.vault)
    for state in others:
        if not state.is_for(here) and not state.was_carried_to(here):
            continue
        if state.has_vault() and (there := Location.of(state.last.vault)).inode == here.inode:
            if there.device != here.device or os.path.isdir(dirs.state):
                continue  # A snapshot of the disk.
            _forward(dirs, there.vault)  # The same folder: mounted twice, or in other letter case.
            return True
        is_anothers = own.is_recorded and not own.resembles(here)
        if is_anothers or not own.is_worth_keeping():
            _move(state, dirs, keep_present=is_anothers and own.is_worth_keeping())
            return True
    return False


def _move(state: StateFolder, dirs: VaultDirs, *, keep_present: bool) -> None:
    """Make `state` the vault's state folder. The present one is set aside, or else deleted."""
    with Lock(os.path.join(dirs.home, MOVING_LOCK)):
        if not os.path.isdir(state.path):
            return  # Another process was quicker.
        daemon = find_daemon(state.dirs)
        comes_back = daemon and read_path(state.dirs.file(FOLLOWER_FILE)) == str(daemon.pid)
        end_daemon(state.dirs)
        aside = f"{dirs.state}{os.urandom(4).hex()}"
        if os.path.isdir(dirs.state):
            end_daemon(dirs)
            os.rename(dirs.state, aside)
        # In this order, a move that is cut short is completed by the next command.
        for path in (state.path, *former_states(state.dirs)):
            _forward(VaultDirs(dirs.vault, path), dirs.vault)
        os.rename(state.path, dirs.state)
        _write_location(dirs, Location.of(dirs.vault), Location())
        # Where other notes have taken the old path, agents read those, and writes must go there.
        if not state.has_vault():
            _take_default(state, dirs)
        if not keep_present and os.path.isdir(aside):
            _add_former_id(dirs, StateFolder(aside))
            shutil.rmtree(aside)
    if comes_back:
        wait_for(lambda: find_daemon(dirs), _RESTART_SECONDS)


def _take_default(state: StateFolder, dirs: VaultDirs) -> None:
    """Make this the default vault, if the state's vault was."""
    if (default := default_vault()) and VaultDirs(default).state == state.path:
        dirs.make_default()


def _forward(old: VaultDirs, vault: str) -> None:
    """Leave word at the old path of where the vault went."""
    write_file(Path(old.forward_file), os.fsencode(vault))


def _save_location_and_look_alikes(
    dirs: VaultDirs, here: Location, others: list[StateFolder]
) -> None:
    own = StateFolder(dirs.state, dirs.vault)
    if own.last.inode not in (0, here.inode) and not holds_files(dirs.vault):
        return  # A stand-in for a vault that is away.
    went_to = read_path(dirs.forward_file)
    found = {
        state.name: state.last.vault == went_to or state.replaced.is_same_folder(here)
        for state in others
        if state.replaced.is_same_folder(here) or state.is_for(here) or state.resembles(here)
    }
    if found:
        write_file(Path(dirs.file(_LOOK_ALIKES)), json.dumps(found).encode())
    _write_location(dirs, here, own.replaced if own.last.inode == here.inode else own.last)


def _write_location(dirs: VaultDirs, here: Location, replaced: Location) -> None:
    record = json.dumps(here._asdict() | {"replaced": replaced})
    write_file(Path(dirs.file(LOCATION_FILE)), record.encode())
    Path(dirs.forward_file).unlink(missing_ok=True)


def _look_alikes(dirs: VaultDirs) -> list[tuple[StateFolder, bool]]:
    """Each state that may be this vault's, and whether to ask even if its vault is in place."""
    try:
        names = dict(json.loads(Path(dirs.file(_LOOK_ALIKES)).read_bytes()))
    except (OSError, ValueError, TypeError):
        return []
    others = StateFolder.others(dirs) if names else []
    return [(state, names[state.name]) for state in others if state.name in names]

"""Where a vault and its state are. On the hot path, so it imports next to nothing."""

import os
import sys
from hashlib import blake2b

from hive_brain.errors import HiveError

_LAST_VAULT = "last-vault"


def home() -> str:
    """The folder for settings and for the state of every vault."""
    if chosen := os.environ.get("HIVE_BRAIN_HOME"):
        return _resolve(chosen)
    default = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return _resolve(os.path.join(os.environ.get("XDG_DATA_HOME") or default, "hive-brain"))


class Place:
    """One vault, and the folder outside it that holds its state. All paths are absolute."""

    def __init__(self, vault: str | os.PathLike[str]) -> None:
        self.vault = _resolve(vault)
        self.home = home()
        digest = blake2b(os.fsencode(self.vault), digest_size=6).hexdigest()
        self.state = os.path.join(
            self.home, "vaults", f"{os.path.basename(self.vault)[:40]}-{digest}"
        )

    def file(self, name: str) -> str:
        """The path of a file or folder in the state folder."""
        return os.path.join(self.state, name)

    def create_state(self) -> None:
        # Indexes hold the text of private notes.
        os.makedirs(self.state, mode=0o700, exist_ok=True)

    def make_default(self) -> None:
        self.create_state()
        with open(os.path.join(self.home, _LAST_VAULT), "wb") as file:
            file.write(os.fsencode(self.vault))


def find_place(vault: str | os.PathLike[str] | None = None) -> Place:
    """The vault that is meant: named, in the environment, around us, or last set up."""
    folder = vault or os.environ.get("HIVE_BRAIN_VAULT") or _enclosing_vault() or _last_vault()
    if not folder:
        raise HiveError("no vault here: pass --vault DIR, or set one up with `hive-brain init DIR`")
    place = Place(folder)
    # A known vault may be away for now, on an unmounted disk; `status` and `stop` still apply.
    if not os.path.isdir(place.vault) and not os.path.isdir(place.state):
        raise HiveError(f"{place.vault} is not a folder: check the path, or run `hive-brain init`")
    return place


def _resolve(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(os.path.expanduser(path))


def _enclosing_vault() -> str | None:
    """The nearest folder that Obsidian knows as a vault, else the nearest that we do."""
    folders = [os.getcwd()]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    obsidians = (folder for folder in folders if os.path.isdir(f"{folder}/.obsidian"))
    ours = (folder for folder in folders if os.path.isdir(Place(folder).state))
    return next(obsidians, None) or next(ours, None)


def _last_vault() -> str | None:
    try:
        with open(os.path.join(home(), _LAST_VAULT), "rb") as file:
            return os.fsdecode(file.read())
    except FileNotFoundError:
        return None

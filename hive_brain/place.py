"""Where a vault and its state are. On the hot path, so it imports next to nothing."""

import json
import os
import sys
from hashlib import blake2b

from hive_brain.errors import HiveError

# In a state folder: which folder its vault is. See `moving.evidence.Location`.
LOCATION_FILE = "location.json"
# In the home folder: for each path that a vault has left, where it went.
FORWARDS = "moved"

_DEFAULT_VAULT = "last-vault"
# A folder of this size has thousands of entries, too many to list for each command.
_LARGE_FOLDER_BYTES = 64 * 1024
_OBSIDIAN_FILES = ("appearance.json", "core-plugins.json", "community-plugins.json")
_OBSIDIAN_SETTINGS = (
    *("userIgnoreFilters", "alwaysUpdateLinks", "attachmentFolderPath", "newFileLocation"),
    *("promptDelete", "livePreview", "legacyEditor", "useMarkdownLinks", "readableLineLength"),
)


def home() -> str:
    """The folder for settings and for the state of every vault."""
    if chosen := os.environ.get("HIVE_BRAIN_HOME"):
        return _resolve(chosen)
    default = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return _resolve(os.path.join(os.environ.get("XDG_DATA_HOME") or default, "hive-brain"))


class Place:
    """One vault, and the folder outside it that holds its state. All paths are absolute."""

    def __init__(self, vault: str | os.PathLike[str], state: str | None = None) -> None:
        self.vault = _resolve(vault)
        self.home = home()
        digest = blake2b(os.fsencode(self.vault), digest_size=6).hexdigest()
        self.state = state or os.path.join(
            self.home, "vaults", f"{os.path.basename(self.vault)[:40]}-{digest}"
        )

    def file(self, name: str) -> str:
        """The path of a file or folder in the state folder."""
        return os.path.join(self.state, name)

    @property
    def forward_file(self) -> str:
        return os.path.join(self.home, FORWARDS, os.path.basename(self.state))

    def create_state(self) -> None:
        """A vault that has moved here brings its state along."""
        if not os.path.exists(self.file(LOCATION_FILE)):
            from hive_brain.moving.moves import settle

            settle(self, create=True)

    def make_default(self) -> None:
        self.create_state()
        with open(os.path.join(self.home, _DEFAULT_VAULT), "wb") as file:
            file.write(os.fsencode(self.vault))


def find_place(vault: str | os.PathLike[str] | None = None) -> Place:
    """The vault that is meant: named, in the environment, around us, or the default."""
    folder = vault or os.environ.get("HIVE_BRAIN_VAULT") or _enclosing_vault() or _default_place()
    if not folder:
        raise HiveError("no vault here: pass --vault DIR, or set one up with `hive-brain init DIR`")
    place = locate(folder)
    # A known vault may be away for now, on an unmounted disk; `status` and `stop` still apply.
    if not os.path.isdir(place.vault) and not os.path.isdir(place.state):
        raise HiveError(f"{place.vault} is not a folder: check the path, or run `hive-brain init`")
    return place


def locate(vault: str | os.PathLike[str]) -> Place:
    """The vault that is at this path or has moved on from it, with its state in place."""
    if _is_settled(place := Place(vault)):
        return place
    if not _is_settled(place := forwarded(place)):
        from hive_brain.moving.moves import settle

        settle(place, create=False)
    return forwarded(place)


def forwarded(place: Place) -> Place:
    """Where the vault went that was here, unless another has taken its place."""
    if not (target := read_path(place.forward_file)):
        return place
    is_vacant = not holds_files(place.vault)
    is_alias = not is_vacant and os.path.isdir(target) and os.path.samefile(place.vault, target)
    return Place(target) if is_vacant or is_alias else place


def default_vault() -> str | None:
    return read_path(os.path.join(home(), _DEFAULT_VAULT))


def read_path(file: str) -> str | None:
    try:
        with open(file, "rb") as handle:
            return os.fsdecode(handle.read())
    except FileNotFoundError:
        return None


def holds_files(folder: str) -> bool:
    """Obsidian and sync tools make a folder that has gone anew, with only hidden files in it."""
    try:
        return any(name[0] != "." for name in os.listdir(folder))
    except OSError as error:
        return not isinstance(error, (FileNotFoundError, NotADirectoryError))


def _is_settled(place: Place) -> bool:
    """Whether the folder at its path is the one that its state was last used for."""
    try:
        with open(place.file(LOCATION_FILE), "rb") as file:
            last = json.load(file)
        return (last["vault"], last["inode"]) == (place.vault, os.stat(place.vault).st_ino)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _resolve(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(os.path.expanduser(path))


def _folders_around() -> list[str]:
    folders = [os.getcwd()]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _enclosing_vault() -> str | None:
    """The nearest folder that Obsidian knows as a vault, else the nearest that we do."""
    folders = _folders_around()
    ours = (folder for folder in folders if os.path.isdir(Place(folder).state))
    return next(filter(_is_obsidian_vault, folders), None) or next(ours, None)


def _default_place() -> str | None:
    """The default vault. If that is gone, we may be standing in it under its new name."""
    if (vault := default_vault()) and not os.path.isdir(vault):
        from hive_brain.moving.evidence import find_among

        return find_among(Place(vault), _folders_around()) or vault
    return vault


def _is_obsidian_vault(folder: str) -> bool:
    if os.path.isdir(f"{folder}/.obsidian"):
        return True
    try:
        names = os.listdir(folder) if os.stat(folder).st_size < _LARGE_FOLDER_BYTES else []
    except OSError:
        return False
    return any(_is_obsidian_config(folder, name) for name in names if name[0] == ".")


def _is_obsidian_config(vault: str, name: str) -> bool:
    """Other tools have an `app.json` too, so its folder or its text must be Obsidian's."""
    if name == ".trash" or not os.path.isfile(settings := f"{vault}/{name}/app.json"):
        return False
    beside = (os.path.exists(f"{vault}/{name}/{file}") for file in _OBSIDIAN_FILES)
    if "obsidian" in name.lower() or any(beside):
        return True
    try:
        with open(settings, "rb") as file:
            text = file.read(_LARGE_FOLDER_BYTES)
    except OSError:
        return False
    return any(f'"{setting}"'.encode() in text for setting in _OBSIDIAN_SETTINGS)

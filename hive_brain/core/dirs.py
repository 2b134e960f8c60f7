"""Where a vault and its state are. On the hot path, so it imports next to nothing."""

import os
import sys
from hashlib import blake2b

# In a state folder: which folder its vault is. See `location.state_folder.Location`.
LOCATION_FILE = "location.json"
# In the home folder: for each path that a vault has left, where it went.
FORWARDS = "moved"

_DEFAULT_VAULT = "last-vault"


def home() -> str:
    """The folder for settings and for the state of every vault."""
    if chosen := os.environ.get("HIVE_BRAIN_HOME"):
        return _resolve(chosen)
    default = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return _resolve(os.path.join(os.environ.get("XDG_DATA_HOME") or default, "hive-brain"))


class VaultDirs:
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
        """The file that says where the vault went, if it has left this path."""
        return os.path.join(self.home, FORWARDS, os.path.basename(self.state))

    def make_default(self) -> None:
        """Make this the vault that commands use when none is named."""
        os.makedirs(self.home, exist_ok=True)
        with open(os.path.join(self.home, _DEFAULT_VAULT), "wb") as file:
            file.write(os.fsencode(self.vault))


def default_vault() -> str | None:
    """The path of the vault that commands use when none is named, if one was set."""
    return read_path(os.path.join(home(), _DEFAULT_VAULT))


def read_path(file: str) -> str | None:
    """The path that a file holds, or None if there is no such file."""
    try:
        with open(file, "rb") as handle:
            return os.fsdecode(handle.read())
    except FileNotFoundError:
        return None


def holds_files(folder: str) -> bool:
    """Whether a folder has anything in it that is not hidden.

    Obsidian and sync tools make a folder that has gone anew, with only hidden files in it.
    """
    try:
        return any(name[0] != "." for name in os.listdir(folder))
    except OSError as error:
        return not isinstance(error, (FileNotFoundError, NotADirectoryError))


def _resolve(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(os.path.expanduser(path))

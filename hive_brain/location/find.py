"""Finds the vault that a command means. On the hot path, so it imports next to nothing."""

import json
import os

from hive_brain.core.dirs import LOCATION_FILE, VaultDirs, default_vault, holds_files, read_path
from hive_brain.core.errors import HiveError

# A folder of this size has thousands of entries, too many to list for each command.
_LARGE_FOLDER_BYTES = 64 * 1024
_OBSIDIAN_FILES = ("appearance.json", "core-plugins.json", "community-plugins.json")
_OBSIDIAN_SETTINGS = (
    *("userIgnoreFilters", "alwaysUpdateLinks", "attachmentFolderPath", "newFileLocation"),
    *("promptDelete", "livePreview", "legacyEditor", "useMarkdownLinks", "readableLineLength"),
)


def find_vault(vault: str | os.PathLike[str] | None = None) -> VaultDirs:
    """The vault that is meant: named, in the environment, around us, or the default."""
    folder = (
        vault or os.environ.get("HIVE_BRAIN_VAULT") or _enclosing_vault() or _default_or_renamed()
    )
    if not folder:
        raise HiveError("no vault here: pass --vault DIR, or set one up with `hive-brain init DIR`")
    dirs = locate(folder)
    # A known vault may be away for now, on an unmounted disk; `status` and `stop` still apply.
    if not os.path.isdir(dirs.vault) and not os.path.isdir(dirs.state):
        raise HiveError(f"{dirs.vault} is not a folder: check the path, or run `hive-brain init`")
    return dirs


def locate(vault: str | os.PathLike[str]) -> VaultDirs:
    """The vault that is at this path or has moved on from it, with its state in place."""
    if _is_settled(dirs := VaultDirs(vault)):
        return dirs
    if not _is_settled(dirs := forwarded(dirs)):
        from hive_brain.location.moves import attach_state

        attach_state(dirs, create=False)
    return forwarded(dirs)


def create_state(dirs: VaultDirs) -> None:
    """Make the vault's state folder. A vault that has moved here brings its own along."""
    if not os.path.exists(dirs.file(LOCATION_FILE)):
        from hive_brain.location.moves import attach_state

        attach_state(dirs, create=True)


def forwarded(dirs: VaultDirs) -> VaultDirs:
    """Where the vault went that was here, unless another has taken its place."""
    if not (target := read_path(dirs.forward_file)):
        return dirs
    is_vacant = not holds_files(dirs.vault)
    is_alias = not is_vacant and os.path.isdir(target) and os.path.samefile(dirs.vault, target)
    return VaultDirs(target) if is_vacant or is_alias else dirs


def _is_settled(dirs: VaultDirs) -> bool:
    """Whether the folder at its path is the one that its state was last used for."""
    try:
        with open(dirs.file(LOCATION_FILE), "rb") as file:
            last = json.load(file)
        return (last["vault"], last["inode"]) == (dirs.vault, os.stat(dirs.vault).st_ino)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _folders_around() -> list[str]:
    """The working folder and all above it, nearest first."""
    folders = [os.getcwd()]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _enclosing_vault() -> str | None:
    """The nearest folder that Obsidian knows as a vault, else the nearest that we do."""
    folders = _folders_around()
    ours = (folder for folder in folders if os.path.isdir(VaultDirs(folder).state))
    return next(filter(_is_obsidian_vault, folders), None) or next(ours, None)


def _default_or_renamed() -> str | None:
    """The default vault. If that is gone, we may be standing in it under its new name."""
    if (vault := default_vault()) and not os.path.isdir(vault):
        from hive_brain.location.state_folder import find_among

        return find_among(VaultDirs(vault), _folders_around()) or vault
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
    """Whether a dot folder holds Obsidian's settings.

    Other tools have an `app.json` too, so its folder or its text must be Obsidian's.
    """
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

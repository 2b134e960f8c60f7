"""Sets a vault up from the template that ships with the package."""

import os
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from hive_brain.core.atomic import create_file
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.vault.exclusions import DEFAULT_CONFIG_FOLDER, OUR_TEMPLATES, Exclusions
from hive_brain.vault.files import is_note_name
from hive_brain.vault.journal import Act


def add_template(dirs: VaultDirs) -> list[str]:
    """Add the template's files that the vault lacks, and return their paths."""
    Path(dirs.vault).mkdir(parents=True, exist_ok=True)
    # Obsidian offers templates from one folder only, so ours join the user's.
    theirs = (exclusions := Exclusions(dirs.vault, ())).templates_folder
    if doubt := next(iter(exclusions.doubts), None):
        raise HiveError(f"{doubt.path}: {doubt.reason}")
    templates = f"{theirs}/Hive" if theirs not in ("", OUR_TEMPLATES) else OUR_TEMPLATES
    added, act = [], Act.new("init")
    with Hive.open(dirs, read_only=True) as hive, hive.writer.indexing_once():
        for path, file in _walk(files("hive_brain_data") / "vault_template", ""):
            if not is_note_name(path):  # Obsidian's settings and views.
                for each in _in_config_folders(path, exclusions.config_folders):
                    if not os.path.lexists(target := Path(dirs.vault, each)):
                        create_file(target, file.read_bytes())
                        added.append(each)
            elif not hive.writer.exists(path := path.replace(OUR_TEMPLATES, templates)):
                added.append(hive.writer.create(path, file.read_text("utf-8"), act).path)
    return added


def _in_config_folders(path: str, folders: list[str]) -> list[str]:
    """Where a file of the template goes. Settings go to the config folders that the vault has."""
    top, _, name = path.partition("/")
    if top != DEFAULT_CONFIG_FOLDER or not folders:
        return [path]
    return [f"{folder}/{name}" for folder in folders]


def _walk(folder: Traversable, prefix: str) -> Iterator[tuple[str, Traversable]]:
    for child in sorted(folder.iterdir(), key=lambda child: child.name):
        if child.is_dir():
            yield from _walk(child, f"{prefix}{child.name}/")
        else:
            yield prefix + child.name, child

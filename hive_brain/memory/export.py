"""Writes exported pages into a folder, replacing only what an earlier export left there."""

import json
from pathlib import Path

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import WriteRefusedError
from hive_brain.core.settings import load_settings
from hive_brain.vault.exclusions import Exclusions
from hive_brain.vault.files import digest_of, is_hidden

_MANIFEST = ".hive-export.json"


def write_pages(dirs: VaultDirs, folder: Path, pages: dict[str, str]) -> None:
    """Write the pages by path. Raises WriteRefusedError rather than replace others' text."""
    folder = folder.expanduser().resolve()
    _refuse_inside_vault(dirs, folder)
    manifest = folder / _MANIFEST
    try:
        earlier = json.loads(manifest.read_bytes()) if manifest.exists() else {}
        present = [
            p
            for p in {*pages, *earlier}
            if (folder / p).exists() and ".." not in Path(p).parts and not Path(p).is_absolute()
        ]
        ours = {p for p in present if digest_of((folder / p).read_bytes()) == earlier.get(p)}
        if theirs := sorted(set(present) - ours & pages.keys()):
            raise WriteRefusedError(
                f"{folder / theirs[0]} holds someone's text: choose another folder"
            )
        for path in ours - pages.keys():
            (folder / path).unlink()
        for path, text in pages.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
        manifest.write_text(json.dumps({p: digest_of(text.encode()) for p, text in pages.items()}))
    except (OSError, ValueError) as error:
        raise WriteRefusedError(f"cannot export to {folder}: {error}") from error


def _refuse_inside_vault(dirs: VaultDirs, folder: Path) -> None:
    """Refuse a folder that is indexed, where the copies would be recalled as fact."""
    if folder.is_relative_to(dirs.vault):
        page = (folder / "index.md").relative_to(dirs.vault).as_posix()
        exclusions = Exclusions(dirs.vault, load_settings(dirs.home).exclude)
        if not is_hidden(page) and not exclusions.excludes(page):
            raise WriteRefusedError(
                f"{folder} is in the vault, where its pages would be recalled beside the "
                "memories: choose a folder outside, or list it in .hiveignore"
            )

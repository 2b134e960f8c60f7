"""Which files stay out of recall: by Obsidian's own settings, and by the user's patterns."""

import json
import os
import re
from collections.abc import Callable, Sequence

from hive_brain.notes.model import fold
from hive_brain.vault.problem import Problem

IGNORE_FILE = ".hiveignore"
OUR_TEMPLATES = "Templates/Hive"
# Not hidden, or Obsidian Sync would skip it; excluded, so neither recall nor duties see it.
PRESENCE_FOLDER = "Hive/Presence"
# Each machine's bookkeeping. It never reaches recall, and no rule keeps it out of the index.
MACHINES_FOLDER = "Hive/Machines"
_NEVER_EXCLUDED = fold(f"{MACHINES_FOLDER}/")
TEMPLATES_SETTINGS = ".obsidian/templates.json"
_APP_SETTINGS = ".obsidian/app.json"
_TEMPLATER_SETTINGS = ".obsidian/plugins/templater-obsidian/data.json"
RULE_FILES = frozenset((IGNORE_FILE, TEMPLATES_SETTINGS, _APP_SETTINGS, _TEMPLATER_SETTINGS))

# Syncthing, ownCloud and Seafile; then Dropbox, Nextcloud and Obsidian Sync.
_CONFLICT_COPY = re.compile(
    r"\.sync-conflict-\d{8}-\d{6}|_conflict-\d{8}-\d{6}|\(SFConflict |\([^()]*conflicted copy",
    re.IGNORECASE,
)


def is_conflict_copy(name: str) -> bool:
    return "onflict" in name.lower() and bool(_CONFLICT_COPY.search(name))


class Exclusions:
    """The rules as they stand on disk now. A rule that cannot be read is named in `problems`."""

    def __init__(self, vault: str, patterns: Sequence[str]) -> None:
        self._vault = vault
        self.problems: list[Problem] = []
        self.templates_folder = self._folder(TEMPLATES_SETTINGS, "folder")
        folders = (
            OUR_TEMPLATES,
            PRESENCE_FOLDER,
            self.templates_folder,
            self._folder(_TEMPLATER_SETTINGS),
        )
        prefixes = [f"{folder}/" for folder in folders if folder]
        self._tests: list[Callable[[str], object]] = []
        filters = self._setting(_APP_SETTINGS, "userIgnoreFilters")
        for rule in filters if isinstance(filters, list) else ():
            rule = str(rule).strip()
            # Obsidian reads /…/ as a regular expression, and all else as the start of a path.
            if len(rule) > 2 and rule[0] == rule[-1] == "/":
                self._add_expression(rule[1:-1])
            elif rule:
                prefixes.append(rule)
        self._prefixes = tuple(map(fold, prefixes))
        self._add_patterns([*patterns, *self._read(IGNORE_FILE).splitlines()])

    def excludes(self, path: str) -> bool:
        path = fold(path)
        if path.startswith(_NEVER_EXCLUDED):
            return False
        return path.startswith(self._prefixes) or any(test(path) for test in self._tests)

    def reaches(self, folder: str) -> bool:
        """Whether anything below this folder, which ends in `/` or is empty, may be excluded."""
        folder = fold(folder)
        within = any(prefix.startswith(folder) for prefix in self._prefixes)
        return bool(self._tests) or within or folder.startswith(self._prefixes)

    def _add_expression(self, expression: str) -> None:
        from hive_brain.vault.filter_rule import FilterRule

        def complain(fault: str) -> None:
            reason = f"the excluded-files rule /{expression[:200]}/ {fault}"
            self.problems.append(Problem(_APP_SETTINGS, reason))

        try:
            self._tests.append(FilterRule(expression, complain).excludes)
        except ValueError as error:
            complain(f"is not understood: {error}")

    def _add_patterns(self, patterns: list[str]) -> None:
        if not patterns:
            return
        from pathspec import GitIgnoreSpec

        usable = []
        for pattern in map(fold, patterns):
            try:
                GitIgnoreSpec.from_lines([pattern])
                usable.append(pattern)
            except (ValueError, re.error):
                self.problems.append(Problem(IGNORE_FILE, f"{pattern!r} is not a valid pattern"))
        self._tests.append(GitIgnoreSpec.from_lines(usable).match_file)

    def _folder(self, file: str, key: str = "templates_folder") -> str:
        return str(self._setting(file, key) or "").strip("/ ")

    def _setting(self, file: str, key: str) -> object:
        try:
            settings = json.loads(self._read(file) or "{}")
        except (ValueError, RecursionError) as error:
            self.problems.append(Problem(file, f"not valid JSON, so it excludes nothing: {error}"))
            return None
        return settings.get(key) if isinstance(settings, dict) else None

    def _read(self, file: str) -> str:
        path = os.path.join(self._vault, file)
        if not os.path.isfile(path):
            return ""
        try:
            with open(path, encoding="utf-8-sig") as handle:
                return handle.read()
        except (OSError, UnicodeDecodeError) as error:
            self.problems.append(Problem(file, f"cannot be read, so it excludes nothing: {error}"))
            return ""

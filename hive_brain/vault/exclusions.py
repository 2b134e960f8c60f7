"""Which files stay out of recall: by Obsidian's own settings, and by the user's patterns."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from hive_brain.notes.model import fold
from hive_brain.vault.problem import Problem, printable

T = TypeVar("T")

IGNORE_FILE = ".hiveignore"
# Obsidian Sync skips dot files, and Obsidian cannot edit them.
EXCLUSIONS_NOTE = "Hive/Exclusions.md"
OUR_TEMPLATES = "Templates/Hive"
# Not hidden, or Obsidian Sync would skip it; excluded, so neither recall nor duties see it.
PRESENCE_FOLDER = "Hive/Presence"
# Each machine's bookkeeping. It never reaches recall, and no rule keeps it out of the index.
MACHINES_FOLDER = "Hive/Machines"
_NEVER_EXCLUDED = fold(f"{MACHINES_FOLDER}/")
DEFAULT_CONFIG_FOLDER = ".obsidian"
# Within a config folder.
_APP_SETTINGS = "app.json"
_TEMPLATES_SETTINGS = "templates.json"
_TEMPLATER_SETTINGS = "plugins/templater-obsidian/data.json"
_SETTINGS = (_APP_SETTINGS, _TEMPLATES_SETTINGS, _TEMPLATER_SETTINGS)
# These hold deleted files or old versions, or belong to the system and are closed to everyone.
_NO_CONFIG_FOLDER = re.compile(
    r"\.(git|trash(es|-\d+)?|stversions|snapshots?|fseventsd|temporaryitems|\w+-v100)", re.I
)

# Syncthing, ownCloud and Seafile; then Dropbox, Nextcloud and Obsidian Sync.
_CONFLICT_COPY = re.compile(
    r"\.sync-conflict-\d{8}-\d{6}|_conflict-\d{8}-\d{6}|\(SFConflict |\([^()]*conflicted copy",
    re.IGNORECASE,
)
# iCloud and Google Drive only number their copies.
_COPY_NUMBER = re.compile(r" \(?\d+\)?(?=\.\w+$|$)")
_MERGE_MARKER = re.compile(r"^(<{7}|>{7})", re.MULTILINE)
# What is left of UTF-16, of a stray byte that an editor replaced, or of files that were joined.
_GARBLED = re.compile("[\0-\x08\ufeff\ufffd]")
_WINDOWS_SEPARATOR = re.compile(r"\\[^\W_]")


class _AppSettings(Struct, rename="camel"):
    user_ignore_filters: list[str] | None = None


class _TemplatesSettings(Struct):
    folder: str | None = None


class _TemplaterSettings(Struct):
    templates_folder: str | None = None


def is_conflict_copy(name: str) -> bool:
    """Whether the name is one that a sync tool gives to its copy of a file in conflict."""
    return "onflict" in name.lower() and bool(_CONFLICT_COPY.search(name))


def is_exclusions_note(path: str) -> bool:
    """Whether it is the note of exclusions, or a sync tool's copy of that."""
    return _is_version(path, EXCLUSIONS_NOTE)


def may_change_rules(path: str, *, is_folder: bool) -> bool:
    """Whether a change at this path may alter what is excluded."""
    top, _, below = path.partition("/")
    files = [IGNORE_FILE, EXCLUSIONS_NOTE]
    if _may_be_config_folder(top) and (below or is_folder or _is_named_obsidian(top)):
        files += [f"{top}/{name}" for name in _SETTINGS]
    return any(_is_version(path, file) or fold(file).startswith(fold(f"{path}/")) for file in files)


class Exclusions:
    """The rules as they stand on disk now.

    A rule that cannot be read might have meant any note. So while there are `doubts`, every path
    is excluded, unless `is_safe` vouches for it and the other rules let it through.
    """

    def __init__(
        self, vault: str, patterns: Sequence[str], is_safe: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._vault = vault
        self._is_safe = is_safe
        self._listings: dict[str, list[str]] = {}
        self._tests: list[Callable[[str], object]] = []
        self._prefixes: tuple[str, ...] = (fold(f"{OUR_TEMPLATES}/"), fold(f"{PRESENCE_FOLDER}/"))
        self.doubts: list[Problem] = []
        # What needs attention, but leaves no doubt about what is excluded.
        self.problems: list[Problem] = []
        self.templates_folder = ""
        hidden = (name for name in self._names("") if name[0] == ".")
        self.config_folders = sorted(filter(self._is_config_folder, hidden))
        for folder in self.config_folders:
            self._add_settings(folder)
        self._add_pattern_files(patterns)

    def excludes(self, path: str) -> bool:
        """Whether the note at this path of the vault stays out of recall."""
        folded = fold(path)
        if folded.startswith(_NEVER_EXCLUDED):
            return False
        if self.doubts and not self._is_safe(path):
            return True
        return folded.startswith(self._prefixes) or any(test(folded) for test in self._tests)

    def reaches(self, folder: str) -> bool:
        """Whether anything below this folder, which ends in `/` or is empty, may be excluded."""
        folder = fold(folder)
        within = any(prefix.startswith(folder) for prefix in self._prefixes)
        return bool(self._tests or self.doubts) or within or folder.startswith(self._prefixes)

    def _is_config_folder(self, name: str) -> bool:
        """Whether a dot folder holds Obsidian's settings. Each device may use another."""
        if not _may_be_config_folder(name):
            return False
        is_folder = os.path.isdir(path := f"{self._vault}/{name}")
        if _is_named_obsidian(name):
            return is_folder or os.path.islink(path)
        return is_folder and bool(self._versions(f"{name}/{_APP_SETTINGS}"))

    def _add_settings(self, folder: str) -> None:
        for file, app in self._settings(f"{folder}/{_APP_SETTINGS}", _AppSettings):
            for rule in map(str.strip, app.user_ignore_filters or ()):
                # Obsidian reads /…/ as a regular expression, and all else as the start of a path.
                if len(rule) > 2 and rule[0] == rule[-1] == "/":
                    self._add_expression(file, rule[1:-1])
                elif rule:
                    self._prefixes += (fold(rule),)
            if app.user_ignore_filters:
                self._report_copy(file, _APP_SETTINGS)
        for _, templates in self._settings(f"{folder}/{_TEMPLATES_SETTINGS}", _TemplatesSettings):
            added = self._add_folder(templates.folder)
            self.templates_folder = self.templates_folder or added
        for _, templater in self._settings(f"{folder}/{_TEMPLATER_SETTINGS}", _TemplaterSettings):
            self._add_folder(templater.templates_folder)

    def _add_folder(self, folder: str | None) -> str:
        if name := (folder or "").strip("/ "):
            self._prefixes += (fold(f"{name}/"),)
        return name

    def _add_expression(self, file: str, expression: str) -> None:
        from hive_brain.vault.exclusion_rules import ExcludedFilesRule

        named = f"the excluded-files rule /{expression[:200]}/"

        def on_timeout(path: str, is_given_up: bool) -> None:
            if is_given_up:
                self._doubt(file, f"{named} takes too long on several notes", "simplify it")
            else:
                reason = f"{named} takes too long on {path}, which is left out; simplify it"
                self.problems.append(Problem(file, reason))

        try:
            self._tests.append(ExcludedFilesRule(expression, on_timeout).excludes)
        except ValueError as error:
            self._doubt(file, f"{named} is not understood ({error})", "correct it")

    def _add_pattern_files(self, configured: Sequence[str]) -> None:
        configured = self._valid("config.toml", configured)
        # Each copy of a file stands alone, so that one's `!` cannot undo another's rule.
        lists = []
        for file, text in self._texts(IGNORE_FILE):
            lists.append([*configured, *self._valid(file, text.splitlines())])
            self._report_copy(file, IGNORE_FILE)
        lists = lists or [list(configured)]
        for file, text in self._texts(EXCLUSIONS_NOTE):
            from hive_brain.vault.exclusion_rules import patterns_in

            try:
                lists.append(self._valid(file, patterns_in(text)))
            except ValueError as error:
                self._doubt(file, str(error), "correct it")
            self._prefixes += (fold(file),)  # It names what is private.
            self._report_copy(file, EXCLUSIONS_NOTE)
        for patterns in filter(None, lists):
            from pathspec import GitIgnoreSpec

            self._tests.append(GitIgnoreSpec.from_lines(patterns).match_file)

    def _valid(self, file: str, lines: Sequence[str]) -> list[str]:
        """The lines that are usable patterns. Each faulty one adds a doubt."""
        patterns = []
        for line in lines:
            if not line.strip() or line.startswith("#"):
                continue
            if _WINDOWS_SEPARATOR.search(line):
                self._doubt(file, f"{line[:200]!r} has a backslash", "write / between folders")
            elif _is_pattern(pattern := fold(re.sub(r"^(!?)\./", r"\1/", line))):
                patterns.append(pattern)
            else:
                self._doubt(file, f"{line[:200]!r} is not a valid pattern", "correct it")
        return patterns

    def _settings(self, file: str, kind: type[T]) -> Iterator[tuple[str, T]]:
        for version, text in self._texts(file):
            try:
                yield version, msgspec.json.decode(text, type=kind)
            except msgspec.ValidationError as error:
                self._doubt(version, f"not as Obsidian writes it ({error})", "correct it")
            except (msgspec.DecodeError, RecursionError) as error:
                self._doubt(version, f"not valid JSON ({error})", "correct it")

    def _texts(self, file: str) -> Iterator[tuple[str, str]]:
        """The path and text of each version of a file that can be read."""
        folder, name = os.path.split(file)
        if not (versions := self._versions(file)) and f".{name}.icloud" in self._names(folder):
            self._doubt(file, "only in iCloud", "download it")
        for version in versions:
            if not os.path.isfile(path := f"{self._vault}/{version}"):
                self._doubt(version, "not a file, or a link that leads nowhere", "restore it")
                continue
            try:
                with open(path, encoding="utf-8-sig") as handle:
                    text = handle.read()
            except OSError as error:
                self._doubt(version, f"cannot be read ({error.strerror})", "make it readable")
            except UnicodeDecodeError:
                self._doubt(version, "not UTF-8 text", "save it as UTF-8")
            else:
                if _MERGE_MARKER.search(text):
                    self._doubt(version, "holds merge markers", "finish the merge")
                elif not file.endswith(".json") and _GARBLED.search(text):
                    self._doubt(version, "holds garbled characters", "correct it, in UTF-8")
                else:
                    yield version, text

    def _versions(self, file: str) -> list[str]:
        """The file in any letter case, and the copies that sync made of it. The file is first."""
        paths = [""]
        for part in file.split("/"):
            stem = os.path.splitext(part)[0].lower()  # A quick test first: a folder may be huge.
            paths = [
                os.path.join(folder, name)
                for folder in paths
                for name in self._names(folder)
                if stem in name.lower() and _is_version(name, part)
            ]
        return sorted(paths, key=len)

    def _names(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = []
            try:
                self._listings[folder] = os.listdir(path := os.path.join(self._vault, folder))
            except (FileNotFoundError, NotADirectoryError):
                if os.path.islink(path) and not os.path.exists(path):
                    self._doubt(folder, "a link that leads nowhere", "restore or remove it")
            except OSError as error:
                fault = f"may hold exclusions, and cannot be listed ({error.strerror})"
                self._doubt(folder or ".", fault, "make it readable")
        return self._listings[folder]

    def _report_copy(self, file: str, original: str) -> None:
        if fold(os.path.basename(file)) != fold(os.path.basename(original)):
            reason = "a sync-conflict copy, whose exclusions hold too; merge or delete it"
            self.problems.append(Problem(printable(file), reason))

    def _doubt(self, file: str, fault: str, fix: str) -> None:
        """Record a rule that cannot be read, which withholds all notes."""
        reason = f"{fault}, so all notes are withheld in case it excludes them; {fix}"
        self.doubts.append(Problem(printable(file), reason, "place"))


def _may_be_config_folder(name: str) -> bool:
    return name.startswith(".") and not _NO_CONFIG_FOLDER.fullmatch(name)


def _is_named_obsidian(name: str) -> bool:
    return fold(name).startswith(DEFAULT_CONFIG_FOLDER)


def _is_version(path: str, file: str) -> bool:
    """Whether it is this file, in any letter case, or a copy that a sync tool made of it."""
    path, file = fold(path), fold(file)
    if not (mark := _CONFLICT_COPY.search(path)):
        return file in (path, _COPY_NUMBER.sub("", path))
    # The mark goes before the extension, and to some tools a dot file is all extension.
    before = path[: mark.start()].rstrip()
    rest = file.removeprefix(before)
    return file.startswith(before) and rest[:1] in ("", ".") and path.endswith(rest)


def _is_pattern(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        # As git does, pathspec drops some faulty patterns without a word.
        return GitIgnoreSpec.from_lines([pattern]).patterns[0].include is not None
    except (ValueError, re.error):
        return False

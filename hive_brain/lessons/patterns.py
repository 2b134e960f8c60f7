"""Which files a rule is for, and what its pattern finds."""

import os
import re
from functools import lru_cache
from typing import Any

import re2
from pathspec import GitIgnoreSpec

from hive_brain.core.errors import UsageError
from hive_brain.lessons.model import MAX_PATTERN_CHARACTERS, MAX_RULE_CHARACTERS, Rule
from hive_brain.lessons.scopes import is_scope
from hive_brain.projects.names import repository_root

_WILDCARD = re.compile(r"[*?]|\[.*?\]")


def project_path(cwd: str | None, path: str) -> str:
    """A file's path from the root of its repository, else from the working folder."""
    path = os.path.normpath(os.path.join(cwd or "", path))
    if not os.path.isabs(path):
        return path
    return os.path.relpath(path, repository_root(os.path.dirname(path)) or cwd or "/")


def covers(rule: Rule, path: str) -> bool:
    """Whether a rule applies to the file at this `project_path`."""
    return not rule.files or _globs(rule.files).match_file(path)


def may_share_a_file(one: Rule, other: Rule) -> bool:
    """Whether two rules could apply to one file.

    Globs are apart when they name different folders or different endings.
    """
    ours, theirs = ([*map(_fixed_ends, rule.files or ("*",))] for rule in (one, other))
    return any(
        (folder.startswith(their_folder) or their_folder.startswith(folder))
        and (ending.endswith(their_ending) or their_ending.endswith(ending))
        for folder, ending in ours
        for their_folder, their_ending in theirs
    )


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Any:
    """Compile a rule's pattern with RE2, which takes linear time and so cannot hang a hook."""
    options = re2.Options()
    options.log_errors = False
    return re2.compile(f"(?m){pattern}", options)


def refuse_unusable(rule: Rule) -> None:
    """Raise UsageError unless the rule's text, scope, globs and pattern can be used."""
    if not rule.text:
        raise UsageError("the lesson has no text; say what the rule is")
    if len(rule.text) > MAX_RULE_CHARACTERS:
        raise UsageError(f"a rule may have {MAX_RULE_CHARACTERS:,} characters; shorten it")
    if not is_scope(rule.scope):
        raise UsageError(f"scope: {rule.scope!r} is not org, team[:NAME], repo:NAME or person:NAME")
    try:
        _globs(rule.files)
    except ValueError as error:
        raise UsageError(f"files: {error}; write globs as in .gitignore") from error
    if rule.pattern is not None:
        _refuse_unusable_pattern(rule.pattern)


def _fixed_ends(glob: str) -> tuple[str, str]:
    """What the path of each file that it matches starts and ends with."""
    folder, slash, name = glob.removeprefix("./").removeprefix("/").rpartition("/")
    return _WILDCARD.split(folder + slash)[0], _WILDCARD.split(name)[-1]


def _refuse_unusable_pattern(pattern: str) -> None:
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        raise UsageError(f"pattern: it may have {MAX_PATTERN_CHARACTERS:,} characters; shorten it")
    try:
        matches_nothing = compile_pattern(pattern).fullmatch("")
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise UsageError(f"pattern: {reason}; use RE2 syntax, which has no look-around") from error
    if matches_nothing:
        raise UsageError("pattern: it matches empty text, so every file would break the rule")


@lru_cache(maxsize=4096)
def _globs(files: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(
        glob.removeprefix(".") if glob[:2] == "./" else glob for glob in files
    )

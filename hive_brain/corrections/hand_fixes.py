"""Notices what people change by hand in the lines that an agent wrote.

Formatting is noise, and a single change is a one-off. The same substitution in a second place, in
that file or a later one, is a rule.
"""

import re
import time
import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import msgspec
from rapidfuzz import fuzz, process

from hive_brain.core.fields import Edit
from hive_brain.core.git import git
from hive_brain.core.secrets import concealed
from hive_brain.corrections.requests import Label
from hive_brain.hive import Hive
from hive_brain.projects.files import text_at
from hive_brain.rules.propose import ProposeRequest, propose

_WATCHED_SECONDS = 2 * 86400
_KEPT_SECONDS = 30 * 86400
_MOST_FILES = 200
_MOST_BYTES = 200_000
_MOST_LINES = 400
_LONGEST_LINE = 200
_MOST_RULES = 3
# Prose and settings have no code to substitute, and settings hold secrets.
_NOT_CODE = re.compile(r"(^\.env.*|^[^.]*|\.(md|mdx|rst|txt|json|lock|csv|ya?ml|toml|ini|pem))$")

_TOKEN = re.compile(r"""\w+(?:\.\w+)*|[=!<>&|?+*-]+|[^\w\s"'`,;]""")
_TEXT = re.compile(r"""(["'`]).*?\1""")
_LEAST_LIKENESS = 50
_MOST_TOKENS = 3
_DECLARES = r"\b(def|class|function|func|fn|fun|const|let|var|val|for|as|type|struct) +{0}\b"
_IS_ASSIGNED = r"^\s*{0}\s*(:[^=\n]*)?=(?!=)"
_IS_PARAMETER = r"\b(def|function|func|fn|fun)\b[^(\n]*\(([^)]*,)?\s*{0}\b"


class _Written(msgspec.Struct, array_like=True):
    agent: str
    lines: list[str]
    # The fingerprints of every line of the file, and of those that the agent replaced.
    known: set[int]


class _Substitution(NamedTuple):
    old: str
    new: str
    # The line before and after.
    was: str
    now: str


def note_agent_edit(
    hive: Hive, agent: str, conversation: str, cwd: str, path: str, edits: Sequence[Edit]
) -> None:
    """Remember which lines of the file are an agent's. Call it after the edit is on disk."""
    file = Path(cwd, path)
    if _NOT_CODE.search(file.name.lower()) or not (text := _read(file)):
        return
    earlier = _written(hive, file)
    edits = [edit for edit in edits if Path(cwd, edit.path) == file]
    replaced = {line.strip() for edit in edits for line in edit.old.splitlines()}
    ours = {line.strip() for edit in edits for line in edit.new.splitlines()} - replaced
    ours.update(earlier.lines if earlier else ())
    # A line with a credential in it no longer matches, so it is not kept.
    lines = [line for line in map(str.strip, concealed(text).splitlines()) if line in ours]
    lines = [line for line in lines if _essence(line) and len(line) <= _LONGEST_LINE]
    known = set(map(_fingerprint, [*text.splitlines(), *replaced]))
    _watch(hive, cwd, file, _Written(agent, lines[:_MOST_LINES], known))


def look_for_fixes(hive: Hive, cwd: str) -> dict[str, Label]:
    """Propose the rules in what has changed since. Gives the label of each file's change."""
    labels: dict[str, Label] = {}
    watched = "SELECT path, noted, modified FROM agent_lines WHERE cwd = ? AND noted > ?"
    for path, noted, modified in hive.state.rows(watched, cwd, time.time() - _WATCHED_SECONDS):
        file = Path(path)
        if _modified(file) != modified and (written := _written(hive, file)):
            labels[path] = _look_at(hive, cwd, file, written, noted)
    return labels


def _look_at(hive: Hive, cwd: str, file: Path, written: _Written, noted: float) -> Label:
    text = concealed(_read(file))
    pairs = _changed_lines(written.lines, written.known, text)
    if not text or (pairs and _is_work_of_git(file, noted)):
        hive.state.execute("DELETE FROM agent_lines WHERE path = ?", str(file))
        return "noise"
    fixed = {was for was, _ in pairs}
    untouched = [line for line in written.lines if line not in fixed]
    known = written.known | set(map(_fingerprint, text.splitlines()))
    _watch(hive, cwd, file, _Written(written.agent, untouched, known))
    # What was left standing in other lines was not wrong in itself.
    found = [
        each
        for was, now in pairs
        for each in _substitutions(was, now, text)
        if not re.search(_pattern_of(each.old), "\n".join(untouched), re.MULTILINE)
    ]
    rules = _repeated(hive, cwd, file, found)
    # More than a few at once is a rewrite.
    if not 0 < len(rules) <= _MOST_RULES:
        return "one-off" if pairs else "noise"
    for rule in rules:
        propose(hive, _lesson(rule, cwd, file, written.agent))
    return "rule"


def _repeated(hive: Hive, cwd: str, file: Path, found: list[_Substitution]) -> list[_Substitution]:
    """Record the substitutions, and give one example of each that has been made twice."""
    if not found:
        return []
    now = time.time()
    rows = [(cwd, each.old, each.new, file.suffix, now) for each in found]
    with hive.state.transaction() as state:
        state.execute("DELETE FROM hand_fixes WHERE seen < ?", (now - _KEPT_SECONDS,))
        state.executemany("INSERT INTO hand_fixes VALUES (?, ?, ?, ?, ?)", rows)
    count = "SELECT count(*) FROM hand_fixes WHERE (cwd, old, new, suffix) = (?, ?, ?, ?)"
    examples = {row[:4]: each for row, each in zip(rows, found, strict=True)}
    return [each for key, each in examples.items() if hive.state.value(count, *key) > 1]


def _lesson(fix: _Substitution, cwd: str, file: Path, agent: str) -> ProposeRequest:
    return ProposeRequest(
        f"Use `{fix.new}`, not `{fix.old}`.",
        cwd=cwd,
        file=str(file),
        words=f"Changed `{fix.was}` to `{fix.now}` by hand.",
        agent=agent,
        source="hand fix",
        files=(f"*{file.suffix}",),
        pattern=_pattern_of(fix.old),
        fix=f"Replace `{fix.old}` with `{fix.new}`.",
    )


def _watch(hive: Hive, cwd: str, file: Path, written: _Written) -> None:
    now = time.time()
    row = (str(file), cwd, now, _modified(file), msgspec.msgpack.encode(written))
    with hive.state.transaction() as state:
        state.execute("INSERT OR REPLACE INTO agent_lines VALUES (?, ?, ?, ?, ?)", row)
        state.execute(
            "DELETE FROM agent_lines WHERE path NOT IN"
            " (SELECT path FROM agent_lines WHERE noted > ? ORDER BY noted DESC LIMIT ?)",
            (now - _WATCHED_SECONDS, _MOST_FILES),
        )


def _written(hive: Hive, file: Path) -> _Written | None:
    data = hive.state.value("SELECT written FROM agent_lines WHERE path = ?", str(file))
    return msgspec.msgpack.decode(data, type=_Written) if data else None


def _modified(file: Path) -> int:
    return file.stat().st_mtime_ns if file.is_file() else 0


def _read(file: Path) -> str:
    """A file's text, which is empty if the file is gone or too large."""
    if not file.is_file() or file.stat().st_size > _MOST_BYTES:
        return ""
    return text_at(file.resolve()) or ""


def _is_work_of_git(file: Path, since: float) -> bool:
    """Whether a checkout, merge or reset has run since then, or the file is an older version."""
    second = int(since)
    for move in _git(file, "reflog", "-n20", "--date=unix", "--format=%gd %gs").splitlines():
        when, action = move.removeprefix("HEAD@{").split("} ", 1)
        if int(when) >= second and not action.startswith("commit"):
            return True
    blob = _git(file, "hash-object", "--", file.name).strip()
    older = ("log", "--all", "-n1", "--format=%h", f"--until=@{second}", f"--find-object={blob}")
    return bool(_git(file, *older, "--", file.name))


def _git(file: Path, *words: str) -> str:
    """What git prints in the file's folder, which is nothing outside a repository."""
    try:
        return git(str(file.parent), "--literal-pathspecs", *words, seconds=10)
    except OSError:
        return ""


def _essence(text: str) -> str:
    """The tokens that no formatter changes: no spaces, quotes, commas, semicolons or `()`."""
    return " ".join(token for token in _TOKEN.findall(text) if token not in "()")


def _fingerprint(line: str) -> int:
    return zlib.crc32(_essence(line).encode())


def _changed_lines(written: list[str], known: set[int], text: str) -> list[tuple[str, str]]:
    """Each written line that is gone, with the new line that took its place."""
    whole = f" {_essence(text)} "
    fresh = [line.strip() for line in text.splitlines() if _fingerprint(line) not in known]
    pairs = []
    for line in written:
        if f" {_essence(line)} " in whole:
            continue
        if best := process.extractOne(line, fresh, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS):
            pairs.append((line, fresh.pop(best[2])))
    return pairs


def _substitutions(was: str, now: str, text: str) -> Iterator[_Substitution]:
    """A line's substitutions that could hold elsewhere: not of values or of local names."""
    before, after = (list(_TOKEN.finditer(line)) for line in (was, now))
    old_words, new_words = ([token[0] for token in tokens] for tokens in (before, after))
    if sorted(old_words) == sorted(new_words):
        return
    for kind, a, b, c, d in SequenceMatcher(None, old_words, new_words, False).get_opcodes():
        if kind != "replace" or max(b - a, d - c) > _MOST_TOKENS:
            continue
        old = was[before[a].start() : before[b - 1].end()]
        new = now[after[c].start() : after[d - 1].end()]
        is_text = any(m.start() < before[a].start() < m.end() for m in _TEXT.finditer(was))
        is_value = any(not _essence(part) or part[0].isdigit() for part in (old, new))
        if not (is_text or is_value or _is_local(new, text)):
            yield _Substitution(old, new, was, now)


def _pattern_of(code: str) -> str:
    """An RE2 pattern that finds this code, but not as part of a longer name or operator."""
    edge = r"[^\w.]" if re.match(r"\w", code) else r"[^=!<>&|?+*-]"
    end = r"\b" if re.search(r"\w$", code) else rf"(?:$|{edge})"
    return f"(?:^|{edge})" + r"\s*".join(map(re.escape, code.split())) + end


def _is_local(code: str, text: str) -> bool:
    name = re.escape(code.split(".")[0])
    forms = (_DECLARES, _IS_ASSIGNED, _IS_PARAMETER)
    return any(re.search(form.format(name), text, re.MULTILINE) for form in forms)

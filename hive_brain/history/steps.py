"""Turns a shell command into steps that are fit to keep: no secret, no path of this machine."""

import re
from itertools import groupby
from pathlib import Path, PurePosixPath

from hive_brain.core.secrets import MASK, concealed, without_private
from hive_brain.core.shell import split_words

PATH = "<path>"

# Longer, and it is a script for one occasion.
_LONGEST_COMMAND = 1000
# The shell would read a placeholder such as PATH as two redirections, so its brackets are swapped.
_PLACEHOLDER = re.compile(r"<(\w+)>")
_OPEN, _CLOSE = "\ue000", "\ue001"
_SEPARATORS = ("&&", "||", ";", "\n")
_TRIMMING = frozenset(("head", "tail", "grep", "cat", "less", "wc"))
_LOOKING = _TRIMMING | {
    *("ls", "ll", "pwd", "tree", "find", "fd", "rg", "ag", "egrep", "stat", "file", "du", "df"),
    *("echo", "printf", "which", "type", "command", "whoami", "date", "env", "printenv", "ps"),
    *("sed", "awk", "sort", "uniq", "cut", "tr", "column", "diff", "nl", "jq", "xargs", "man"),
    *("sleep", "true", "test", "[", "apply_patch"),
}
_GIT_LOOKING = {
    *("status", "diff", "log", "show", "branch", "blame", "grep", "ls-files", "rev-parse"),
    *("remote", "config", "reflog"),
}
_CONTROL = frozenset(("for", "while", "until", "if", "case", "{", "&"))
# They only lead up to the program that does the work.
_RUNNERS = re.compile(
    r"(?:\w+=\S* |env |sudo |time |timeout \S+ |npx |(?:uv|poetry|pipenv) run |bundle exec "
    r"|\S*python[\d.]* -m )*"
)
_VALUE = r"""(?!["']?\$)(?:"[^"]*"|'[^']*'|[^\s"']+)"""
_CREDENTIAL = r"(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|token|key|auth|credentials?|otp)"
# On a command line the name alone marks a secret, however plain its value looks.
_SECRET_ARGUMENTS = [
    re.compile(rf"({before}){_VALUE}", re.IGNORECASE)
    for before in (
        rf"{_CREDENTIAL}(?:_\w+)?=",
        rf"(?<!\S)--?[\w-]*{_CREDENTIAL} +(?!-)",
        rf"\bset +\S*{_CREDENTIAL} +",
        rf"""(?:authorization|cookie|{_CREDENTIAL})\\?"?: *(?:(?:bearer|basic|token) +)?+""",
        r"\b(?:mysql\w*|mariadb)\b[^|;&]*? (?-i:-p)",
        r"\b(?:sshpass|login|mongo\w*)\b[^|;&]*? -p *",
        r"\bredis-cli\b[^|;&]*? -a +",
        r"<<< *",
        rf"\b(?:echo|printf) +(?=[^;&\n]*\|[^;&\n]*(?:login|sudo|{_CREDENTIAL}))(?:-n |.?%s.? )?+",
    )
]
# Each of those needs one of these, which one quick search finds.
_MAY_HOLD_SECRET = re.compile(rf"{_CREDENTIAL}|cookie|mysql|mariadb|login|mongo|redis|sudo|<<<")
_PATH_START, _PATH_END = r"(?<![\w./~}-])", r"(?![\w.-])"
_USER_FOLDER = re.compile(rf"{_PATH_START}/(?:(?:home|Users)/[^/\s\"']+|root){_PATH_END}")
_LOCAL_PATH = re.compile(
    rf"{_PATH_START}(?:/(?:tmp|private|var/folders|mnt|media|Volumes|workspaces?)/|[A-Z]:\\)[^\s\"':]*"
)


def steps_of(command: str, cwd: str) -> list[str]:
    """A command's steps, less those that only look around. Words are joined by single spaces."""
    if len(command) > _LONGEST_COMMAND or re.search(r"<<(?!<)", command):
        return []
    steps: list[list[str]] = [[]]
    command = masked_arguments(concealed(without_private(command).replace("\\\n", " ")))
    for word in words_of(_portable(command, cwd)):
        if word in _SEPARATORS:
            steps.append([])
        elif word != "2>&1":
            steps[-1].append(word)
    if any(step[0] in _CONTROL for step in steps if step):
        return []
    texts = (" ".join(_untrimmed(step)) for step in steps)
    return [text for text in texts if text.isprintable() and _does_something(text)]


def hides_failure(command: str) -> bool:
    """Whether the shell can report success although a step failed."""
    return not {"|", "||", ";", "\n"}.isdisjoint(words_of(command[:_LONGEST_COMMAND].strip()))


def only_looks(command: str) -> bool:
    """Whether all that a command prints is other text, such as a file, a log or a diff."""
    texts = map(" ".join, step_words(command))
    return not any(_does_something(text) for text in texts if not text.startswith("cd "))


def step_words(command: str) -> list[list[str]]:
    """The words of each of a command's steps."""
    steps = groupby(words_of(command[:_LONGEST_COMMAND]), _SEPARATORS.__contains__)
    return [list(words) for is_separator, words in steps if not is_separator]


def words_of(command: str) -> list[str]:
    """A command's words and operators as they were typed. It may hold placeholders."""
    words = split_words(_PLACEHOLDER.sub(rf"{_OPEN}\1{_CLOSE}", command))
    return [word.replace(_OPEN, "<").replace(_CLOSE, ">") for word in words]


def without_runners(step: str) -> list[str]:
    """A step's words from its program on."""
    return words_of(_RUNNERS.sub("", step, 1))


def _does_something(step: str) -> bool:
    if (
        not (words := without_runners(step))
        or step in ("cd .", "cd '.'")
        or {"--help", "--version"} & set(words)
    ):
        return False
    program = PurePosixPath(words[0]).name
    if program in _LOOKING and "|" in words:
        return _does_something(" ".join(words[words.index("|") + 1 :]))
    if program == "git":
        return _GIT_LOOKING.isdisjoint([word for word in words[1:] if word[0].isalpha()][:1])
    return program not in _LOOKING and not program.startswith("#")


def _untrimmed(words: list[str]) -> list[str]:
    """Agents shorten output to save tokens, which is no part of the procedure."""
    for place, word in enumerate(words[:-1]):
        if word == "|" and words[place + 1] in _TRIMMING:
            return words[:place]
    return words


def masked_arguments(command: str) -> str:
    """A command without the credentials that only their place in it shows to be such."""
    if not _MAY_HOLD_SECRET.search(command.lower()):
        return command
    for argument in _SECRET_ARGUMENTS:
        command = argument.sub(rf"\1{MASK}", command)
    return command


def _portable(command: str, cwd: str) -> str:
    for folder, name in ((cwd, "."), (str(Path.home()), "~")):
        if folder := folder.rstrip("/"):
            command = re.sub(_PATH_START + re.escape(folder) + _PATH_END, name, command)
    return _LOCAL_PATH.sub(PATH, _USER_FOLDER.sub("~", command))

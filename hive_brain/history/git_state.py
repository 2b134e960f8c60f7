"""Tells from a conversation's commands where it left its work in git."""

import re
from collections.abc import Iterator, Sequence

from hive_brain.conversations.model import Turn
from hive_brain.history.steps import step_words
from hive_brain.notes.sentences import clipped

_DONE = {
    "commit": "committed",
    "push": "pushed",
    "merge": "ran a merge",
    "rebase": "ran a rebase",
    "stash": "stashed changes",
    "open a PR": "opened a pull request",
    "merge a PR": "asked to merge a pull request",
}
_WITH_PULL_REQUEST = {"create": "open a PR", "merge": "merge a PR"}
_NAMES_ONE = re.compile(r"\b(?:commit|push|merge|rebase|stash|create)\b")
_ACTION = re.compile(
    r"(?:\w+=\S* )*(?:git (?:-c \S+ |-C (?!/tmp/)\S+ )*(commit|push|merge|rebase|stash)"
    r"|gh pr (create|merge))(?: |$)"
)
_CHANGES_NOTHING = frozenset(("--dry-run", "--help", "--abort", "--delete", "list", "show"))
# An experiment in a repository of its own.
_ELSEWHERE = re.compile(r"\bcd [\"']?(?:/tmp/|/tmp\s|/private/|\$\(mktemp)")
# Such as an agent's plans. Any other folder may be a checkout that the conversation moved to.
_IN_NO_PROJECT = re.compile(
    r"/(?:tmp|private|var|etc)/|/(?:root|(?:home|Users)/[^/]+)/\.(?!.*worktree)"
)
_SUBJECT = re.compile(r"""(?<!\S)-a?m ?(?:"\$\(cat <<.*\n\s*(.+)|"([^"$\n]+)|'([^'\n]+)|(\w+))""")
_LONGEST = 70


def git_state(turns: Sequence[Turn]) -> str:
    """The last step of each kind, in order. What the person did outside the agent is not seen."""
    steps: dict[str, str] = {}
    for kind, text in _steps(turns):
        steps.pop(kind, None)
        if text:
            steps[kind] = text
    kinds = list(steps)
    if "commit" in kinds and not {"push", "open a PR"} & set(kinds[kinds.index("commit") :]):
        steps["commit"] += " (no push seen)"
    return ", then ".join(steps.values())


def _steps(turns: Sequence[Turn]) -> Iterator[tuple[str, str]]:
    """The kind of each step, and what to say of it. With no text, it undoes the last such."""
    for turn in turns:
        if turn.kind == "edit" and not _IN_NO_PROJECT.match(turn.text):
            yield "edit", "edited files (no commit seen)"
        elif turn.kind == "command" and turn.is_ok is not None and (found := _actions(turn.text)):
            if not turn.is_ok:  # It is not known which of its steps did.
                error = turn.errors and f" ({clipped(turn.errors, _LONGEST)})"
                if tried := [action for action in found if action != "stash"]:
                    yield (
                        f"failed {tried[-1]}",
                        f"tried to {' and '.join(tried)}, which failed{error}",
                    )
                continue
            for action, step in found.items():
                yield f"failed {action}", ""
                if action == "commit" or "--continue" in step:
                    yield from (("edit", ""), ("failed merge", ""))
                subject = _SUBJECT.search(step) if action == "commit" else None
                named = f' "{clipped("".join(subject.groups("")), _LONGEST)}"' if subject else ""
                is_undone = action == "stash" and re.search(r" (?:pop|apply|drop)\b", step)
                yield action, "" if is_undone else _DONE[action] + named


def _actions(command: str) -> dict[str, str]:
    """What a command does in git, each with its step. To quote an action is not to run it."""
    if not _NAMES_ONE.search(command) or _ELSEWHERE.search(command):
        return {}
    steps = (" ".join(words) for words in step_words(command) if _CHANGES_NOTHING.isdisjoint(words))
    matches = filter(None, map(_ACTION.match, steps))
    return {found[1] or _WITH_PULL_REQUEST[found[2]]: found.string for found in matches}

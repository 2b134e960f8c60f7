"""Tells the person's own words from what an agent adds to a prompt."""

import re
from collections.abc import Iterable, Iterator

from hive_brain.agents.transcripts.reader import Said

# Agents wrap what they add to a prompt in tags of their own. HTML tags have one-word names.
_ADDED = re.compile(r"^[ \t]*<([a-z]+(?:[-_ ][a-z]+)+|skill)(?: [^>\n]*)?>.*?</\1>", re.M | re.S)
_APPENDED = re.compile(r"<(system[-_]reminder|hook_context)>.*?(?:</\1>|\Z)", re.S)
_QUERY = re.compile(r"<user_query>(.*?)</user_query>", re.S)
# What stands for a pasted picture, with no words beside it.
_ONLY_IMAGES = re.compile(r"(?:\[image(?: #\d+)?\]\s*)+", re.I)
# Nobody types more.
_LONGEST_PROMPT = 100_000


def said(prompt: str | None) -> Iterator[Said]:
    """The person's own words in a prompt, if it has any."""
    if not prompt or len(prompt) > _LONGEST_PROMPT:
        return
    text = "\n".join(_QUERY.findall(prompt)) or prompt
    text = _ADDED.sub("", _APPENDED.sub("", text)).strip()
    if text and not _ONLY_IMAGES.fullmatch(text):
        yield Said(text)


def answered(answers: Iterable[tuple[str, object]]) -> Iterator[Said]:
    """The person's answers, each after the agent's question, without which it means little."""
    lines = [
        f"{question} → {', '.join(map(str, answer)) if isinstance(answer, list) else answer}"
        for question, answer in answers
        if answer
    ]
    if lines:
        yield Said("\n".join(lines), is_verbatim=False)


def tagged(text: str, tag: str) -> str:
    """What stands in the first such tag."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()

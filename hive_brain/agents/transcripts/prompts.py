"""Tells the person's own words from what an agent adds to a prompt."""

import re
from collections.abc import Iterable, Iterator

from hive_brain.agents.transcripts.reader import Said
from hive_brain.core.secrets import private_tags

# The tags in which agents wrap what they add to a prompt. Any other is the person's own.
_AGENTS_TAG = "|".join(
    (
        r"[a-z_-]+[-_ ](?:notification|reminder|instructions|hook|boilerplate)",
        r"(?:environment|session|loaded|goal|skill|\w+[-_]internal|[a-z-]+browser)[-_]context",
        r"(?:ide|local-command|background-task)[-_][a-z_-]+",
        r"system[-_](?:instruction|message|info|guidance)|skill|(?:agent|manually_attached)_skills",
        r"command-(?:name|message|args)|bash-std(?:out|err)|(?:teammate|cross-session)-message",
        r"mcp-[a-z]+-update|new-diagnostics|scheduled-task|available-deferred-tools",
        r"turn_aborted|user_(?:action|shell_command|info)|collaboration_mode|hook_prompt",
        r"model_switch|personality_spec|recommended_plugins|state_snapshot|current_datetime",
        r"(?:attached|tagged|image|open_and_recently_viewed)_files|additional_(?:meta)?data",
        r"(?:code|terminal)_selection|cursor_commands|external_links|git_status|project_layout",
    )
)
_ADDED = re.compile(rf"^[ \t]*<({_AGENTS_TAG})(?: [^<>\n]*)?>.*?(</\1>|\Z)", re.M | re.S)
# These may follow on the person's line, and be cut off.
_APPENDED = re.compile(r"(?<!`)<(system[-_]reminder|hook_context)>.*?(?:</\1>|\Z)", re.S)
# What stands for a pasted picture, with no words beside it.
_ONLY_IMAGES = re.compile(r"(?:\[image(?: #\d+)?\]\s*)+", re.I)


def said(prompt: str | None) -> Iterator[Said]:
    """The person's own words in a prompt, if it has any. Private parts are still in their tags."""
    text = _APPENDED.sub(lambda added: private_tags(added[0]), prompt or "")
    text = _ADDED.sub(lambda added: private_tags(added[0]) if added[2] else added[0], text).strip()
    if text and not _ONLY_IMAGES.fullmatch(text):
        yield Said(text)


def after(mark: str, prompt: str) -> str:
    """What follows the mark with which an agent ends its own part of a prompt, or else all."""
    added, found, typed = prompt.partition(mark)
    return private_tags(added) + typed if found else prompt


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

"""Cuts a conversation into exchanges, a prompt and what followed it, and makes a note of each.

To the indexes and the ranker an exchange is a note, whose passages' lines are the turns' numbers.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from hive_brain.conversations.model import Conversation, Turn
from hive_brain.core.dates import Date
from hive_brain.core.text import listed, shortened
from hive_brain.index.entry import IndexedFile, fill_record
from hive_brain.language.analyzer import analyze
from hive_brain.notes.inline import InlineReader
from hive_brain.notes.model import Note, Passage, Role
from hive_brain.notes.passages import read_outline
from hive_brain.notes.sentences import as_title
from hive_brain.notes.structure import Block
from hive_brain.vault.files import digest_of

# An agent can work for hours on one prompt. Ranking costs by the passage, so that is cut up.
_MOST_CHARACTERS = 4000
_PROMPT_IN_TITLE = 300
# A shorter prompt, such as "yes" or "do the second", goes on with the subject before it.
_SHORTEST_SUBJECT = 25
_LONGEST_COMMAND = 400
_FILES_NAMED = 3
_BLOCK = re.compile(
    r"""^(?:
        (?P<fence>[ \t]*+(?P<ticks>```++)[^`\n]*+$(?s:.*?)(?:\n[ \t]*+(?P=ticks).*|\Z))
      | (?P<heading>\#{1,6}[ ].*)
      | (?P<table>\|.*\n\|[-:| ]++(?:\n\|.*)++)
      | (?P<paragraph>[ \t]*+\S.*(?:\n(?![ \t]*+(?:```|$)|\#{1,6}[ ]|\|).*)*+)
    )""",
    re.MULTILINE | re.VERBOSE,
)
_LISTING = re.compile(r"^ *(?:```|\|)", re.MULTILINE)


class Exchange(NamedTuple):
    path: str
    # The prompt that it answers.
    subject: str
    turns: list[Turn]
    # The number of the reply with which the agent ended, if that is among the turns.
    conclusion: int


def exchanges(conversation: Conversation, turns: list[Turn]) -> Iterator[Exchange]:
    subject = conversation.title
    for answered in _by_prompt(turns):
        first, last = answered[0], answered[-1]
        if first.kind == "prompt" and len(first.text) >= _SHORTEST_SUBJECT:
            subject = as_title(first.text, _PROMPT_IN_TITLE)
        for part in _parts(answered):
            conclusion = last.number if last.kind == "reply" and last is part[-1] else 0
            yield Exchange(f"{conversation.path}/{part[0].number}", subject, part, conclusion)


def index_exchange(
    conversation: Conversation, exchange: Exchange, revision: int, known_digest: str | None
) -> IndexedFile:
    """The exchange, ready to be stored. If its digest is `known_digest`, only its new stamp."""
    edited = dict.fromkeys(turn.text for turn in exchange.turns if turn.kind == "edit")
    properties = {
        "conversation": [conversation.id],
        "agent": [conversation.agent],
        "project": [conversation.project],
    } | ({"files": list(edited)} if edited else {})
    at = exchange.turns[-1].at
    digest = digest_of(msgspec.msgpack.encode((properties, exchange)))
    record = IndexedFile(exchange.path, revision, at, digest)
    if digest != known_digest and (passages := list(_passages(exchange))):
        note = Note(
            path=exchange.path,
            title=exchange.subject,
            aliases=[],
            tags=[],
            links=[],
            properties=properties,
            passages=passages,
            created=Date(at),
            updated=None,
            memory=None,
            problems=[],
        )
        fill_record(record, note, analyze(exchange.subject))
    return record


def _by_prompt(turns: list[Turn]) -> list[list[Turn]]:
    groups: list[list[Turn]] = []
    for turn in turns:
        if turn.kind == "prompt" or not groups:
            groups.append([])
        groups[-1].append(turn)
    return groups


def _parts(turns: list[Turn]) -> Iterator[list[Turn]]:
    start = size = 0
    for end, turn in enumerate(turns, 1):
        size += len(turn.text) + len(turn.errors)
        if size >= _MOST_CHARACTERS or end == len(turns):
            yield turns[start:end]
            start, size = end, 0


def _passages(exchange: Exchange) -> Iterator[Passage]:
    seen = set()
    for place, turn in enumerate(exchange.turns):
        if turn.kind == "todos" or (key := (turn.text, turn.errors)) in seen:
            continue
        seen.add(key)
        if turn.kind == "edit":
            yield Passage(f"Edited {turn.text}", turn.number, stripped=turn.text, role="edit")
        elif turn.kind == "command":
            yield _command(turn, exchange.turns[place + 1 :])
        else:
            role: Role = "conclusion" if turn.number == exchange.conclusion else turn.kind
            for passage in read_outline(turn.text, 0, InlineReader(), _blocks).passages:
                is_listing = role != "prompt" and _LISTING.search(passage.text)
                yield replace(passage, line=turn.number, role="listing" if is_listing else role)


def _blocks(text: str) -> Iterator[Block]:
    """A message's headings, code and paragraphs. markdown-it would take a third of the import."""
    line = position = 0
    for match in _BLOCK.finditer(text):
        line += text.count("\n", position, position := match.start())
        size, kind = match[0].count("\n") + 1, match.lastgroup or ""
        level = len(match[0].split()[0]) if kind == "heading" else 0
        yield Block(kind, line, line + size, level, frozenset(range(size * (kind == "fence"))))


def _command(turn: Turn, following: list[Turn]) -> Passage:
    """A command with its error lines and, if it passed later, the files edited in between."""
    text = f"$ {shortened(turn.text, _LONGEST_COMMAND)}"
    if not turn.errors:
        return Passage(text, turn.number, role="command")
    plain = text = f"{text}\n{turn.errors}"
    edited: dict[str, None] = {}
    for later in following:
        if later.kind == "edit":
            edited[later.text] = None
        elif later.text == turn.text and later.is_ok and not later.errors:
            if edited:
                text += f"\nIt passed after edits to {listed(list(edited), _FILES_NAMED)}."
            break
    return Passage.of(text, plain, turn.number, role="error")

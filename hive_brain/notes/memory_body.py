"""The body of a memory's note: its title, its claim and its evidence."""

import re
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from hive_brain.core.secrets import mask_new_lines
from hive_brain.notes.frontmatter import split_frontmatter
from hive_brain.notes.hidden import escape_comments, visible_body
from hive_brain.notes.memory import (
    EVIDENCE_HEADING,
    EVIDENCE_ITEM,
    find_evidence,
    from_hivemind_spelling,
    split_claim,
)
from hive_brain.notes.parse import readable_text
from hive_brain.notes.sentences import as_title, sentences

MAX_TITLE_CHARACTERS = 80

# What makes a line a heading or a list item, and the stop after its last word.
_AROUND_TITLE = re.compile(r"\A(?:#{1,6} +|[-*+] +(?![\d *]))|(?<=[^\s./*:])[.:]\Z")
_WRAP_IN_QUOTE = re.compile(r"\n(?:> )+")
_METADATA = re.compile(r"\r?\n## Metadata\b(?!.*\n##? )", re.DOTALL | re.IGNORECASE)


class Evidence(Struct, frozen=True, forbid_unknown_fields=True):
    """What a claim rests on. `reliability` runs from 0 to 1."""

    source: Annotated[str, Meta(pattern=r"\S", max_length=500)]
    content: Annotated[str, Meta(max_length=20_000)] = ""
    reliability: Annotated[float, Meta(ge=0, le=1)] = 0.5


class Body(NamedTuple):
    """What a memory's note says under its title."""

    claim: str
    evidence: list[Evidence]


def title_for(claim: str) -> str:
    """A claim's first sentence, or as much of it as makes a title, in its own spelling."""
    for start, end in sentences(claim):
        text = _AROUND_TITLE.sub("", claim[start:end])
        if any(map(str.isalnum, text)) and not text.startswith(("```", "~~~")):
            return as_title(_WRAP_IN_QUOTE.sub("\n", text), MAX_TITLE_CHARACTERS)
    return "Memory"


def render_body(title: str, claim: str, evidence: list[Evidence]) -> str:
    """Write a memory's title, claim and evidence as markdown.

    All of it is meant to be read, so what would be a comment in Obsidian is escaped.
    """
    closing = " #" if title.endswith(" #") else ""  # Markdown drops a heading's last lone #.
    return with_evidence(escape_comments(f"# {title}{closing}\n\n{claim}\n"), evidence)


def with_evidence(text: str, evidence: list[Evidence]) -> str:
    """A note's text with this added to its evidence, or as its last section of content."""
    if not evidence:
        return text
    section, metadata = find_evidence(text), _METADATA.search(text)
    end = section.end() if section else metadata.start() if metadata else len(text)
    end = len(text[:end].rstrip("\r\n"))
    lines = [""] if section else ["", "", f"## {EVIDENCE_HEADING}", ""]
    for item in evidence:
        reliability = f"{item.reliability:.4f}".rstrip("0").rstrip(".")
        lines.append(f"- {' '.join(item.source.split())} (reliability {reliability})")
        lines += [f"  > {line}".rstrip() for line in item.content.splitlines()]
    added = escape_comments("\n".join(lines), after=text[:end])
    added = added.replace("\n", "\r\n" if "\r\n" in text else "\n")
    return text[:end] + added + text[end:]


def read_body(data: bytes) -> Body:
    """Read the claim and the evidence from a memory's file, with credentials masked."""
    front = split_frontmatter(mask_new_lines(readable_text(data, []))[0])
    properties, body = from_hivemind_spelling(front.properties, front.body)
    claim, section = split_claim(visible_body(body, properties))
    evidence = [
        Evidence(
            item["source"], re.sub(r"\n  > ?", "\n", item["quote"])[1:], float(item["reliability"])
        )
        for item in re.finditer(EVIDENCE_ITEM, section)
    ]
    return Body(claim, evidence)

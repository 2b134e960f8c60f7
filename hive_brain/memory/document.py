"""The body of a memory's note: its title, its claim and its evidence."""

import re
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from hive_brain.notes.hidden import drop_hidden
from hive_brain.notes.memory import respell
from hive_brain.notes.parse import readable_text
from hive_brain.notes.properties import split_frontmatter
from hive_brain.notes.sentences import sentences, split_to_fit
from hive_brain.secrets import mask_new_lines

EVIDENCE_HEADING = "Evidence"
MAX_TITLE_CHARACTERS = 80

_TITLE = re.compile(r"\A\s*# .*\n?")
_ITEM = r"- (?P<source>.*) \(reliability (?P<reliability>[01](?:\.\d+)?)\)(?P<quote>(?:\n  >.*)*)"
_SECTION = re.compile(rf"\n## {EVIDENCE_HEADING}\n(?:\n*{_ITEM})++\s*\Z")
_MARKUP = re.compile(r"^[\s>#*+-]+|[`*\[\]]|%%")


class Evidence(Struct, frozen=True, forbid_unknown_fields=True):
    """What a claim rests on. `reliability` runs from 0 to 1."""

    source: Annotated[str, Meta(min_length=1, max_length=500)]
    content: Annotated[str, Meta(max_length=20_000)] = ""
    reliability: Annotated[float, Meta(ge=0, le=1)] = 0.5


class Body(NamedTuple):
    claim: str
    evidence: list[Evidence]


def title_for(claim: str) -> str:
    """Its first sentence, or as much of it as makes a title."""
    visible = drop_hidden(claim)
    for start, end in sentences(visible):
        text = " ".join(_MARKUP.sub("", visible[start:end]).split()).rstrip(".:")
        if text and not visible.startswith(("```", "~~~"), start):
            start, end = split_to_fit(text, MAX_TITLE_CHARACTERS)[0]
            return text[start:end] + "…" * (end < len(text))
    return "Memory"


def render_body(title: str, claim: str, evidence: list[Evidence]) -> str:
    return with_evidence(f"# {title}\n\n{claim}\n", evidence)


def with_evidence(text: str, evidence: list[Evidence]) -> str:
    """A note's text with this evidence added at its end."""
    if not evidence:
        return text
    lines = (
        [] if _SECTION.search(text.replace("\r\n", "\n")) else ["", f"## {EVIDENCE_HEADING}", ""]
    )
    for item in evidence:
        reliability = f"{item.reliability:.4f}".rstrip("0").rstrip(".")
        lines.append(f"- {' '.join(item.source.split())} (reliability {reliability})")
        lines += [f"  > {line}".rstrip() for line in item.content.splitlines()]
    newline = "\r\n" if "\r\n" in text else "\n"
    return text + newline * (not text.endswith("\n")) + newline.join(lines) + newline


def read_body(data: bytes) -> Body:
    front = split_frontmatter(mask_new_lines(readable_text(data, []))[0])
    body = drop_hidden(respell(front.properties, front.body)[1])
    section = _SECTION.search(body)
    evidence = [
        Evidence(
            item["source"], re.sub(r"\n  > ?", "\n", item["quote"])[1:], float(item["reliability"])
        )
        for item in re.finditer(_ITEM, section[0] if section else "")
    ]
    return Body(_TITLE.sub("", body[: section.start() if section else None]).strip(), evidence)

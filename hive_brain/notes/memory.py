"""Recognises a typed memory in a note's properties, in our spelling and in HivemindOS's."""

import re
from collections.abc import Callable

from hive_brain.notes.edit_properties import other_properties
from hive_brain.notes.frontmatter import Frontmatter, head_before_code
from hive_brain.notes.model import (
    EARLIER_PROJECTS,
    LINK_PROPERTIES,
    MACHINE_ID,
    MEMORY_TYPES,
    STATUSES,
    MemoryProperties,
    Properties,
    first_value,
    fold,
)

_HIVEMIND_TYPE = "agent-memory"
_HIVEMIND_NAMES = {
    "memoryType": "type",
    "memoryKey": "key",
    "supersededBy": "superseded_by",
    "evolutionReason": "reason",
    "agentName": "agent",
    "createdAt": "created",
    "updatedAt": "updated",
}
_HIVEMIND_KEYS = {fold(name): ours for name, ours in _HIVEMIND_NAMES.items()}
_IS_HIVEMIND = re.compile(rf"^type: *[\"']?{_HIVEMIND_TYPE}", re.MULTILINE | re.IGNORECASE)
EVIDENCE_HEADING = "Evidence"
EVIDENCE_ITEM = (
    r"- (?P<source>.*) \(reliability (?P<reliability>0(?:\.\d+)?|1(?:\.0+)?)\)"
    r"(?P<quote>(?:\r?\n  >.*)*)"
)
_EVIDENCE = re.compile(rf"\n## {EVIDENCE_HEADING}(?:[\r\n]+{EVIDENCE_ITEM})+")
_TYPED_EVIDENCE = re.compile(rf"^## {EVIDENCE_HEADING}[ \t]*$(?:\n(?!##? ).*+)*+", re.MULTILINE)
_CODE_FIRST = re.compile(r"(?:[ \t]*\n)*+((?: {4}|\t)[ \t]*\S)")
_TITLE = re.compile(r"\A\s*# .*\n?")
_RETIRED = re.compile(r"^[ \t]*status: *[\"']?(superseded|archived)\W*$", re.MULTILINE)
_TYPE = re.compile(
    rf"^[ \t]*(?:type|memoryType): *[\"']?({'|'.join(MEMORY_TYPES)})\W*$", re.MULTILINE
)
# What `evolve` writes anew, or leaves with the old version.
OUR_PROPERTIES = (
    *("type", "id", "status", "earlier_status", "key", "project", "title", "confidence", "tags"),
    *("tag", "created", "updated", "agent", "source", "machine", MACHINE_ID, "reason", "lost"),
    *("confirmations", "confirmed", "confirmed_by", "confirmed_from", "restated_as"),
    *("modified", EARLIER_PROJECTS, *LINK_PROPERTIES),
)
_TRAILING_METADATA = re.compile(
    r"^## Metadata[ \t]*$(?:\n(?!##? ).*+)*+\Z", re.MULTILINE | re.IGNORECASE
)


def from_hivemind_spelling(properties: Properties, body: str) -> tuple[Properties, str]:
    """A HivemindOS memory's properties and body in our spelling. Other notes pass unchanged."""
    if fold(first_value(properties, "type") or "") != _HIVEMIND_TYPE:
        return properties, body
    ours = {new: properties[old] for old, new in _HIVEMIND_KEYS.items() if old in properties}
    rest = {key: values for key, values in properties.items() if key not in _HIVEMIND_KEYS}
    return rest | ours, _TRAILING_METADATA.sub("", body)


def find_evidence(text: str) -> re.Match[str] | None:
    """The last section that lists evidence in the form that we write."""
    return next(reversed(list(_EVIDENCE.finditer(text))), None)


def handwritten_evidence(claim: str) -> str:
    """The section in which a person gave evidence in a form of their own."""
    return section[0] if (section := _TYPED_EVIDENCE.search(claim)) else ""


def split_claim(body: str) -> tuple[str, str]:
    """A memory's claim without its title, and its evidence section."""
    section = find_evidence(body)
    claim = body[: section.start()] + body[section.end() :] if section else body
    return trim_claim(_TITLE.sub("", claim)), section[0] if section else ""


def trim_claim(claim: str) -> str:
    """Strip the white space around a claim, but for indentation that makes its first line code."""
    return claim.rstrip()[code.start(1) :] if (code := _CODE_FIRST.match(claim)) else claim.strip()


def spelling_for(text: str) -> Callable[[str], str]:
    """Turns our name for a property into the one that this note uses."""
    theirs = (
        {ours: name for name, ours in _HIVEMIND_NAMES.items()} if _IS_HIVEMIND.search(text) else {}
    )
    return lambda name: theirs.get(name, name)


def users_own_properties(text: str) -> str:
    """The lines of a memory's frontmatter that are not ours, as they were typed."""
    theirs = _HIVEMIND_NAMES if _IS_HIVEMIND.search(text) else ()
    return other_properties(text, (*OUR_PROPERTIES, *theirs))


def retired_despite_damage(front: Frontmatter) -> Properties:
    """The type and status of a retired memory whose frontmatter does not parse, if it is one."""
    text = front.unparsed + front.body
    head = head_before_code(text) if "archived" in text or "superseded" in text else ""
    if (status := _RETIRED.search(head)) and (kind := _TYPE.search(head)):
        return {"type": [kind[1]], "status": [status[1]]}
    return {}


def read_memory(properties: Properties, body: str, problems: list[str]) -> MemoryProperties | None:
    """The memory that these properties describe, if any. Faults are added to `problems`."""
    kind = fold(first_value(properties, "type") or "")
    if kind == _HIVEMIND_TYPE:
        problems.append("an agent-memory needs a memoryType; it is indexed as an ordinary note")
    if kind not in MEMORY_TYPES:
        return None
    # People use `status` for their own purposes too (accepted, done); those stay in recall. A
    # merge can leave several, of which the safest holds.
    statuses = set(map(fold, properties.get("status", ())))
    return MemoryProperties(
        type=kind,
        id=first_value(properties, "id"),
        status=next((status for status in reversed(STATUSES) if status in statuses), "active"),
        key=first_value(properties, "key"),
        confidence=_confidence(first_value(properties, "confidence"), problems),
        agent=first_value(properties, "agent"),
        claim=split_claim(body)[0],
    )


def _confidence(text: str | None, problems: list[str]) -> float | None:
    if text is None:
        return None
    try:
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
        if 0 <= number <= 1:
            return number
    except ValueError:
        pass
    problems.append(f"confidence: {text[:40]!r} is not a number from 0 to 1")
    return None

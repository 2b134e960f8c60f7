"""Recognises a typed memory in a note's properties, in our spelling and in HivemindOS's."""

import re
from collections.abc import Callable
from typing import cast

from hive_brain.notes.model import MEMORY_TYPES, Memory, Properties, Status, first_value, fold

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
_TRAILING_METADATA = re.compile(
    r"^## Metadata[ \t]*$(?:\n(?!##? ).*+)*+\Z", re.MULTILINE | re.IGNORECASE
)


def respell(properties: Properties, body: str) -> tuple[Properties, str]:
    """A HivemindOS memory's properties and body in our spelling. Other notes pass unchanged."""
    if fold(first_value(properties, "type") or "") != _HIVEMIND_TYPE:
        return properties, body
    ours = {new: properties[old] for old, new in _HIVEMIND_KEYS.items() if old in properties}
    rest = {key: values for key, values in properties.items() if key not in _HIVEMIND_KEYS}
    return rest | ours, _TRAILING_METADATA.sub("", body)


def spelling_for(text: str) -> Callable[[str], str]:
    """Turns our name for a property into the one that this note uses."""
    theirs = (
        {ours: name for name, ours in _HIVEMIND_NAMES.items()} if _IS_HIVEMIND.search(text) else {}
    )
    return lambda name: theirs.get(name, name)


def read_memory(properties: Properties, problems: list[str]) -> Memory | None:
    """The memory that these properties describe, if any. Faults are added to `problems`."""
    kind = fold(first_value(properties, "type") or "")
    if kind == _HIVEMIND_TYPE:
        problems.append("an agent-memory needs a memoryType; it is indexed as an ordinary note")
    if kind not in MEMORY_TYPES:
        return None
    status = fold(first_value(properties, "status") or "")
    return Memory(
        type=kind,
        id=first_value(properties, "id"),
        # People use `status` for their own purposes too (accepted, done); those stay in recall.
        status=cast(Status, status) if status in ("superseded", "archived") else "active",
        key=first_value(properties, "key"),
        confidence=_confidence(first_value(properties, "confidence"), problems),
        agent=first_value(properties, "agent"),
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

"""Lays memories out as a skill, in their own words and with no language model."""

from hive_brain.notes.inline import wikilink
from hive_brain.notes.model import Note

_STEPS, _PITFALLS, _BACKGROUND = "Steps", "Pitfalls", "Background"
_SECTION_OF_TYPE = {
    "instruction": _STEPS,
    "action": _STEPS,
    "error": _PITFALLS,
    "learning": _PITFALLS,
}
_MAX_CHARACTERS_PER_MEMORY = 1200


def compose(topic: str, memories: list[Note]) -> tuple[str, str]:
    """The skill's description and its body."""
    sections: dict[str, list[Note]] = {_STEPS: [], _PITFALLS: [], _BACKGROUND: []}
    for note in memories:
        sections[_SECTION_OF_TYPE.get(note.memory.type if note.memory else "", _BACKGROUND)].append(
            note
        )
    lines = [f"# {topic[:1].upper()}{topic[1:]}", "", f"Use this when the task involves {topic}."]
    for heading, notes in sections.items():
        lines += ["", f"## {heading}", ""] if notes else []
        for number, note in enumerate(notes, 1):
            lines.append(_item(f"{number}. " if heading == _STEPS else "- ", note))
    lines += ["", "## Sources", "", *(f"- {wikilink(note.path, note.title)}" for note in memories)]
    covered = "; ".join(note.title for note in memories)
    description = f"Use when the task involves {topic}. Covers: {covered}."
    return description, "\n".join(lines) + "\n"


def _item(marker: str, note: Note) -> str:
    texts = [p.text for p in note.passages if p.text != note.title and not p.is_properties]
    kept: list[str] = []
    for text in texts:
        if sum(map(len, kept)) + len(text) > _MAX_CHARACTERS_PER_MEMORY:
            kept.append(f"The rest is in {wikilink(note.path, note.title)}.")
            break
        kept.append(text)
    body = "\n".join([f"**{note.title}**", *kept])
    return marker + body.replace("\n", "\n" + " " * len(marker))

"""Lays sources out as a skill, in their own words and with no language model."""

import re
from collections.abc import Iterator
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

from hive_aeon.skills.sources import Excerpt, SkillSources
from hive_brain.language.analyzer import words
from hive_brain.notes.inline import plain_text, wikilink
from hive_brain.notes.model import Note
from hive_brain.notes.sentences import sentences

STEPS, PITFALLS, CHECKS, BACKGROUND = "Steps", "Pitfalls", "Checks", "Background"
SECTION_OF_TYPE = {"instruction": STEPS, "action": STEPS, "error": PITFALLS, "learning": PITFALLS}
_SECTION_OF_HEADING = {
    PITFALLS: re.compile(r"(?i)\b(pitfall|gotcha|warning|troubleshoot|caveat|mistake|known issue)"),
    CHECKS: re.compile(r"(?i)\b(checks?\b|verif|validat|done when)"),
    STEPS: re.compile(r"(?i)\b(steps?\b|procedure|how to|checklist|runbook)"),
}
_IF_EMPTY = {
    PITFALLS: "None is recorded. If you meet one, save it with `hive-brain remember`.",
    CHECKS: "None is recorded. Say in your report how you checked the result.",
}
_WARNS = re.compile(r"(?i)(never|do not|don't|avoid|beware|warning)\b")
_CHECKS = re.compile(
    r"(?i)((then|finally),? |(after|once|when) [^,]+, )?"
    r"(verify|check(?! out)|confirm|ensure|make sure|watch)\b"
)
_COMES_EARLY = re.compile(r"(?i)^(before|start by)\b|\bfirst\b")
_COMES_LATE = re.compile(r"(?i)^(after|afterwards|once)\b|\b(finally|lastly)\b")
_STEP_NUMBER = re.compile(r"(?i)\bstep (\d{1,3})\b")
_NUMBERED = re.compile(r"^\d+[.)] +", re.MULTILINE)
_BULLET = re.compile(r"^[-*+] +(?:\[.\] +)?", re.MULTILINE)
_CODE_BLOCK = re.compile(r"(?s)```.*?```|~~~.*?~~~")
# Steps are what a skill is for, so they get the most room.
_CHARACTERS_PER_SOURCE = {STEPS: 4000, PITFALLS: 1200, CHECKS: 1200, BACKGROUND: 500}
_MOST_BACKGROUND = 5


class ComposedSkill(NamedTuple):
    """A skill's text in its sources' own words, before any model rewords it."""

    description: str
    instructions: str
    # Kept apart, so that a model cannot reword the links.
    sources: str


def compose(topic: str, sources: SkillSources) -> ComposedSkill:
    """Sort what the sources say into steps, pitfalls, checks and background."""
    sections: dict[str, list[str]] = {STEPS: [], PITFALLS: [], CHECKS: [], BACKGROUND: []}
    for excerpt in sorted(sources.excerpts, key=_position_in_procedure):
        for section, items in _items(excerpt):
            sections[section] += items
    # The checks that are spread over the steps, together as a last list to go through.
    sections[CHECKS] += [check for step in sections[STEPS] for check in _checks_in(step)]
    for workflow in sources.workflows:
        does = f"{workflow.summary} Its steps: {', '.join(workflow.steps)}."
        sections[STEPS].append(f"**Run `{workflow.invoke}`**\n{does}")
        sections[CHECKS].append(f"`{workflow.invoke}` exits 0, as it does only on success.")
    del sections[BACKGROUND][_MOST_BACKGROUND:]
    use = f"Use when the task involves {topic}."
    lines = [f"# {topic[:1].upper()}{topic[1:]}", "", "## When to use", "", use]
    for heading, items in sections.items():
        if body := _list(items, is_ordered=heading == STEPS) or _IF_EMPTY.get(heading):
            lines += ["", f"## {heading}", "", body]
    titles = sources.titles()
    links = _list([wikilink(*source) for source in titles.items()], is_ordered=False)
    description = f"{use} Covers: {'; '.join(titles.values())}."
    return ComposedSkill(description, "\n".join(lines), f"## Sources\n\n{links}")


def without_asides(sources: SkillSources) -> SkillSources:
    """Drop the ordinary notes that only mention the topic, if other sources say what to do."""
    useful = [e for e in sources.excerpts if e.note.memory or _instructs(e)]
    return sources._replace(excerpts=useful) if any(map(_instructs, useful)) else sources


def _instructs(excerpt: Excerpt) -> bool:
    return any(section != BACKGROUND for section, _ in _items(excerpt))


def _position_in_procedure(excerpt: Excerpt) -> tuple[int, int]:
    """A key to sort by, from what the excerpt says of itself: "before…", "finally…", "step 2"."""
    text = excerpt.passages[0].plain
    opening = next(iter(_sentences(text)), "")
    phase = -1 if _COMES_EARLY.search(opening) else 1 if _COMES_LATE.search(opening) else 0
    number = _STEP_NUMBER.search(f"{excerpt.note.title} {opening}")
    return (0, int(number[1])) if number else (phase, 0)


def _items(excerpt: Excerpt) -> Iterator[tuple[str, list[str]]]:
    """The excerpt as list items, each group with the section that it belongs in."""
    note = excerpt.note
    for headings, passages in groupby(excerpt.passages, lambda passage: passage.headings):
        text = "\n".join(passage.text for passage in passages)
        heading = headings[-1] if headings else note.title
        section = _section(note, "" if heading == note.title else heading, plain_text(text))
        if section in (STEPS, CHECKS) and not excerpt.is_sure:
            section = BACKGROUND
        items = _fitting(_split(text), _CHARACTERS_PER_SOURCE[section], note)
        if len(items) == 1 and heading != section and not _opens_with(text, heading):
            items = [f"**{heading}**\n{items[0]}"]
        yield section, items


def _opens_with(text: str, title: str) -> bool:
    """Whether a text begins with its title, as when the title was made from its first words."""
    return " ".join(words(text)).startswith(" ".join(words(title)))


def _section(note: Note, heading: str, text: str) -> str:
    for section, pattern in _SECTION_OF_HEADING.items():
        if pattern.search(heading):
            return section
    if _NUMBERED.search(text):
        return STEPS
    if _WARNS.match(text):
        return PITFALLS
    if all(map(_CHECKS.match, _sentences(text))):
        return CHECKS
    if note.memory:
        return SECTION_OF_TYPE.get(note.memory.type, BACKGROUND)
    return STEPS if "`" in text else BACKGROUND


def _split(text: str) -> list[str]:
    """A list's items, the first with what leads up to it. Other text stays whole."""
    outside_code = _CODE_BLOCK.sub(lambda block: " " * len(block[0]), text)
    marks = list(_NUMBERED.finditer(outside_code)) or list(_BULLET.finditer(outside_code))
    if not marks:
        return [text]
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    items = []
    for mark, end in zip(marks, ends, strict=True):
        first, _, rest = text[mark.end() : end].rstrip().partition("\n")
        items.append(f"{first}\n{dedent(rest)}".strip())
    return [f"{text[: marks[0].start()].strip()}\n{items[0]}".strip(), *items[1:]]


def _fitting(items: list[str], room: int, note: Note) -> list[str]:
    """The whole items that fit, then a link to the rest: half a command is worse than a link."""
    kept: list[str] = []
    for item in items:
        if (room := room - len(item)) < 0:
            return [*kept, f"Read {'on in ' * bool(kept)}{wikilink(note.path, note.title)}."]
        kept.append(item)
    return kept


def _checks_in(step: str) -> list[str]:
    """A step's checks, without what is to be done after each, which must not be done twice."""
    return [re.sub(r"[,;] (and )?then .*", ".", s) for s in _sentences(step) if _CHECKS.match(s)]


def _sentences(text: str) -> list[str]:
    prose = _CODE_BLOCK.sub("", text)
    return [prose[start:end] for start, end in sentences(prose)]


def _list(items: list[str], *, is_ordered: bool) -> str:
    lines = []
    # A procedure may repeat a step on purpose, though not twice in a row.
    unique = [item for item, _ in groupby(items)] if is_ordered else dict.fromkeys(items)
    for number, item in enumerate(unique, 1):
        marker = f"{number}. " if is_ordered else "- "
        lines.append(marker + item.replace("\n", "\n" + " " * len(marker)))
    return "\n".join(lines)

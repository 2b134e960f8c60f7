"""Puts a note together from the bytes of its file. No content makes this fail."""

import re
from contextlib import suppress

from ulid import ULID

from hive_brain.core.dates import Date
from hive_brain.core.secrets import HOW_TO_KEEP, find_secrets, mask
from hive_brain.notes.frontmatter import FORMAT_PROPERTY, split_frontmatter
from hive_brain.notes.hidden import drop_hidden, drop_payloads, visible_body
from hive_brain.notes.inline import InlineReader, plain_text
from hive_brain.notes.lesson import is_lesson, is_named_as_a_lesson, lesson_note, with_readings
from hive_brain.notes.memory import (
    OUR_PROPERTIES,
    from_hivemind_spelling,
    read_memory,
    retired_despite_damage,
)
from hive_brain.notes.model import (
    NO_LINE,
    Note,
    Passage,
    Properties,
    all_values,
    first_value,
    fold,
    property_tags,
    stem_of,
)
from hive_brain.notes.passages import MAX_HEADING_CHARACTERS, cut_lines, read_outline
from hive_brain.notes.sentences import as_title

MAX_NOTE_CHARACTERS = 2_000_000
MAX_PASSAGES = 50_000

_CREATED_KEYS = ("created", "date", "created_at", "date created")
_UPDATED_KEYS = ("updated", "updated_at")
# These name or file the note. All other properties are content, and are searched as such.
_FILING_PROPERTIES = frozenset(
    (
        *(*OUR_PROPERTIES, "metadata", FORMAT_PROPERTY, "alias", "aliases", "permalink", "publish"),
        *("cssclass", "cssclasses", "excalidraw-plugin", *_CREATED_KEYS, *_UPDATED_KEYS),
    )
)
_CONTENT_UNLESS_MEMORY = frozenset(("id", "status", "key", "project", "source", "reason"))
_TYPED_NAME = re.compile(r"^[ \t-]*+[\"']?([^\n:\"']++)[\"']?:", re.MULTILINE)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)([01]\d)\2([0-3]\d)")


def parse_note(path: str, data: bytes) -> Note:
    """Parse a file into a note, with credentials masked. Faults go into its `problems`."""
    problems: list[str] = []
    written = readable_text(data, problems)
    text = _without_secrets(written, problems)
    front = split_frontmatter(text)
    if front.problem:
        problems.append(front.problem)
    if is_lesson(front, text) or (not front.properties and is_named_as_a_lesson(path, text)):
        created = _date(front.properties, _CREATED_KEYS, problems)
        return with_readings(lesson_note(path, front, created, problems), text, written)
    properties, body = from_hivemind_spelling(front.properties, front.body)
    if "type" not in properties:
        properties = properties | retired_despite_damage(front)
    inline = InlineReader()
    body = visible_body(body, properties, path)
    outline = read_outline(body, front.body_line, inline)
    if len(outline.passages) > MAX_PASSAGES:
        problems.append(f"only the first {MAX_PASSAGES:,} passages are indexed; split it")
    memory = read_memory(properties, body, problems)
    header = text[: len(text) - len(front.body)]
    lines = drop_hidden(front.unparsed) or _describe(properties, header, inline, bool(memory))
    described = [
        Passage.of(piece.text, plain_text(piece.text), 1, is_properties=True)
        for piece in cut_lines(lines, 1)
    ]
    title = first_value(properties, "title") or outline.title or stem_of(path)
    title = as_title(title, MAX_HEADING_CHARACTERS)
    _check_dates(properties, problems)
    return Note(
        path=path,
        title=title,
        aliases=all_values(properties, "aliases", "alias"),
        tags=_unique([fold(tag.strip("#/")) for tag in property_tags(properties) + inline.tags]),
        links=_unique(inline.links),
        properties=properties,
        passages=described + outline.passages[:MAX_PASSAGES] or [Passage(title, NO_LINE)],
        created=_created(properties, problems) or _date_in_name(path),
        updated=_date(properties, _UPDATED_KEYS, problems),
        memory=memory,
        problems=_unique(problems),
    )


def readable_text(data: bytes, problems: list[str]) -> str:
    """Decode a file, with `\\n` line ends and without payloads. Faults go into `problems`."""
    text = data.decode("utf-8-sig", errors="replace")
    if "\ufffd" in text and "\ufffd".encode() not in data:
        problems.append("not valid UTF-8, so some characters are unreadable; save it as UTF-8")
    text = drop_payloads(text.replace("\r\n", "\n").replace("\r", "\n"))
    if len(text) > MAX_NOTE_CHARACTERS:
        problems.append(f"only the first {MAX_NOTE_CHARACTERS:,} characters are indexed; split it")
    return text[:MAX_NOTE_CHARACTERS]


def _without_secrets(text: str, problems: list[str]) -> str:
    secrets = find_secrets(text)
    for secret in secrets[:3]:
        line = text.count("\n", 0, secret.start) + 1
        problems.append(
            f"line {line} holds a credential ({secret.kind}), masked in recall. {HOW_TO_KEEP}"
        )
    return mask(text, secrets)


def _describe(properties: Properties, header: str, inline: InlineReader, is_memory: bool) -> str:
    """The properties that carry content, as `name: values`, in the case typed in `header`."""
    typed = {fold(name): name for name in _TYPED_NAME.findall(header)}
    lines = []
    for key, values in properties.items():
        text = ", ".join(values)
        inline.plain(text)  # Any property may hold links.
        name = key.partition(".")[0]
        is_content = name not in _FILING_PROPERTIES or (
            not is_memory and name in _CONTENT_UNLESS_MEMORY
        )
        if is_content and text.lower() not in ("true", "false"):
            label = typed.get(key) or ".".join(typed.get(part, part) for part in key.split("."))
            lines.append(drop_hidden(f"{label}: {text}"))
    return "\n".join(lines)


def _unique(items: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, items)))


def _date(properties: Properties, keys: tuple[str, ...], problems: list[str]) -> Date | None:
    for key in keys:
        if text := first_value(properties, key):
            try:
                return Date.parse(text)
            except ValueError as error:
                problems.append(f"{key}: {error}")
    return None


def _created(properties: Properties, problems: list[str]) -> Date | None:
    """When the note was created.

    An id that we gave holds the milliseconds, which order what is written within a second.
    """
    created = _date(properties, _CREATED_KEYS, problems)
    with suppress(ValueError):
        exact = ULID.from_str(first_value(properties, "id") or "").timestamp
        if created and abs(exact - created.start) < 1:
            return Date(exact)
    return created


def _check_dates(properties: Properties, problems: list[str]) -> None:
    """Add a problem for each property that has the form of a day but is none."""
    keys = [key for key, values in properties.items() if _ISO_DAY.fullmatch(values[0])]
    for key in keys:
        _date(properties, (key,), problems)


def _date_in_name(path: str) -> Date | None:
    if match := _DAY_IN_NAME.search(stem_of(path)):
        with suppress(ValueError):
            return Date.parse("-".join(match.group(1, 3, 4)))
    return None

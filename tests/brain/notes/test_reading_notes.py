from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.vault import memory, parse, text_of
from hive_brain.notes.model import MEMORY_TYPES
from hive_brain.notes.passages import MAX_PASSAGE_CHARACTERS
from hive_brain.notes.structure import block_structure, parse_blocks

NOTE = """\
---
title: Field guide
aliases: [Guide, Handbook]
tags: [Birds, "#nature/uk"]
habitat: wetland
---
# Herons

Herons stand still for a long time, and then strike at a fish. #fishing

## Nests

They nest in [[Tall trees|trees]] near ![[River#Banks]], see the [map](Maps/North%20fen.md).

> [!warning] Keep away
> Do not approach a colony in spring, when the chicks are small.

| Species | Height |
| ------- | ------ |
| Grey    | 98 cm  |

## Jobs

- [ ] Count the nests along the northern bank before April ends
- [x] Buy binoculars

```python
# not a heading, %% not a comment %% and #not-a-tag
```
"""


def test_a_note_gives_its_names_tags_and_links():
    note = parse(NOTE)
    assert note.title == "Field guide"
    assert note.aliases == ["Guide", "Handbook"]
    assert note.tags == ["birds", "nature/uk", "fishing"]
    assert note.links == ["Tall trees", "River", "Maps/North fen"]
    assert note.problems == []


def test_passages_know_their_heading_and_line():
    found = [(p.line, p.heading, p.text.split("\n")[0][:28]) for p in parse(NOTE).passages]
    assert found == [
        (1, "", "habitat: wetland"),
        (9, "Herons", "Herons stand still for a lon"),
        (13, "Nests", "They nest in [[Tall trees|tr"),
        (18, "Nests", "| Species | Height |"),
        (24, "Jobs", "- [ ] Count the nests along "),
        (27, "Jobs", "```python"),
    ]
    assert "> [!warning] Keep away\n> Do not approach" in text_of(parse(NOTE))
    assert "Warning: Keep away\nDo not approach" in parse(NOTE).passages[2].plain
    assert "%% not a comment %%" in text_of(parse(NOTE))


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + NOTE.encode(),
        NOTE.replace("\n", "\r\n").encode(),
        NOTE.replace("\n", "\r").encode(),
        NOTE.rstrip().encode(),
        NOTE.replace("tags:", "Tags:").replace("title:", "TITLE:").encode(),
        NOTE.replace("---\n", "--- \n").encode(),
    ],
    ids=["bom", "crlf", "cr", "no final newline", "key case", "trailing space"],
)
def test_how_a_file_was_saved_makes_no_difference(saved):
    assert parse(saved) == parse(NOTE)


def test_a_bom_does_not_hide_the_first_heading():
    assert parse("\ufeff# Title\n\nText").title == "Title"


def test_invalid_utf8_is_a_warning_not_a_stop():
    note = parse(b"caf\xe9 opens at nine")
    assert "opens at nine" in text_of(note)
    assert "UTF-8" in note.problems[0]


def test_values_stay_the_text_that_was_typed():
    note = parse(
        "---\ntitle: 2025-01-05\ntags: [2024, no]\nup: [[Home]]\nat: 12:30\nzip: 0123\n"
        "v: 1.10\ncontent: x\non: call\n2024: good\nempty:\n---\nText"
    )
    assert note.title == "2025-01-05"
    assert note.tags == ["2024", "no"]
    typed = [note.first(key) for key in ("up", "at", "zip", "v", "content", "on", "2024", "empty")]
    assert typed == ["[[Home]]", "12:30", "0123", "1.10", "x", "call", "good", None]
    assert (note.links, note.problems) == (["Home"], [])


@pytest.mark.parametrize("tags", ["a, b", "a b", "[a, b]", "\n- a\n-\n- B", '"#a #b"'])
def test_every_way_of_typing_tags(tags):
    assert parse(f"---\ntags: {tags}\n---\n").tags == ["a", "b"]


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ("made: {{date}}", "line 2: a value that starts with {{ needs quotes"),
        ("a: 1\ntitle: a: b", "line 3"),
        ("due: 2025-02-30", "due: '2025-02-30' is not a date"),
        ("created: 01/02/2024", "more than one date"),
        ("created: 0001-01-01T00:00:00Z", "created"),
        ("schedule: */5 * * * *", "needs quotes"),
        ("type: fact\nconfidence: high", "confidence"),
        ("a: " + "[" * 50_000, "nests deeper"),
        ("a: &a [*a]", "does not parse"),
        (
            "a0: &a0 []\n" + "\n".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]" for n in range(1, 12)),
            "aliases expand",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_header_is_named_and_the_body_is_kept(header, reason):
    note = parse(f"---\n{header}\n---\nThe body survives.")
    assert reason in note.problems[0]
    assert note.passages[-1].text == "The body survives."
    assert note.passages[-1].line == header.count("\n") + 4


def test_the_text_of_a_broken_header_is_searchable():
    assert "pelican" in text_of(parse("---\ntitle: a: pelican\n---\nText"))


@pytest.mark.parametrize(
    "text", ["---\nJust prose\n---\nmore", "{\nJust prose\n}\n", "---\nJust prose"]
)
def test_what_only_looks_like_frontmatter_is_text(text):
    note = parse(text)
    assert "Just prose" in text_of(note) + note.passages[0].heading
    assert note.problems == []


@pytest.mark.parametrize(
    "date",
    ["2024-03-25", "2024/03/25", "25.03.2024", "25/03/2024", "March 25, 2024", "[[2024-03-25]]"],
)
def test_date_spellings(date):
    created = parse(f"---\ncreated: {date}\n---\n").created.start
    assert created == datetime.fromisoformat("2024-03-25").timestamp()


def test_a_daily_note_is_dated_by_its_name():
    assert parse("x", "Daily/2024-03-25.md").created == parse("---\ndate: 2024-03-25\n---").created


def test_comments_are_left_out_and_lines_still_count():
    note = parse("A %% one %% B\n%%\ntwo\n```\n%%\n<!-- three\n-->\n# H\nKept `%%` too.\n%%\nfour")
    assert [(p.line, p.text) for p in note.passages] == [(1, "A  B"), (9, "Kept `%%` too.")]


@pytest.mark.parametrize(
    "payload",
    [
        "![x](data:image/png;base64," + "iVBORw0K" * 650_000 + ")",
        "```\n"
        + ("MIIDdzCCAl+gAwIBAgIEAgAAuTANBgkqhkiG9w0BAQUFADBaMQswCQYDVQQGEwJJ\n" * 9)
        + "```",
        "```compressed-json\nN4KAkARALgngDgUw\n\ngLgAQQQDwMYEMA2A\n```",
        '<svg viewBox="0 0 9 9"><path d="M0 0L9 9"/></svg>',
    ],
    ids=["data uri", "wrapped base64", "drawing", "svg"],
)
def test_payloads_are_dropped_and_prose_is_kept(payload):
    note = parse(f"Before.\n\n{payload}\n\nAfter.")
    left = ([], ["![x](data:image/png;base64,…)"], ["```", "…", "```"])
    assert text_of(note).split() in (["Before.", *words, "After."] for words in left)
    assert note.problems == []


@pytest.mark.parametrize(
    "text",
    [
        "Wavy ~~~\n\nKept %% secret %%",
        "Three ticks ```\n\nKept %% secret %%",
        "> ```\n> unclosed\n\nKept %% secret %%",
        "    %%time\n    x = 1\n\nKept\n\n    %%bash\n    ls",
        "Use the <svg> tag.\n\nKept\n\nClose it with </svg>.",
        "```yaml\ntext: |\n      ```\n  %% Kept %%\n```\n%% secret %%",
    ],
)
def test_what_only_looks_like_code_or_a_comment(text):
    assert "Kept" in text_of(parse(text)) and "secret" not in text_of(parse(text))


@pytest.mark.parametrize(
    "layout", ["1. Do:\n   ```\n   {}\n   ```", "> ```\n> {}\n> ```", "    {}"]
)
def test_code_is_verbatim_at_any_depth(layout):
    code = "if [[ -f pid ]]; then cp <source> <code>; echo 2**8**1; fi #include"
    note = parse(layout.format(code))
    assert code in text_of(note)
    assert (note.tags, note.links) == ([], [])


def test_inline_tags_in_any_script():
    assert parse("#हिन्दी #🔥hot, #会議。 #12 a#b").tags == ["हिन्दी", "🔥hot", "会議"]


def test_a_drawing_gives_its_labels_only():
    drawing = '## Text Elements\nLoad balancer ^a1b2c3d4\n\n## Drawing\n```json\n{"x": 17}\n```'
    assert "Load balancer" in (text := text_of(parse(drawing, "map.excalidraw.md")))
    assert "17" not in text and "a1b2" not in text


def test_a_long_table_repeats_its_header():
    rows = "".join(f"| item {number} | {number} |\n" for number in range(200))
    passages = parse(f"| Name | Price |\n|--|--|\n{rows}").passages
    assert len(passages) > 3
    assert passages[0].text.startswith("| Name | Price |\n|--|--|\n| item 0 |")
    for passage in passages[1:]:
        assert passage.text.startswith(f"| Name | Price |\n| item {passage.line - 2} |")


def test_note_size_is_capped_with_a_reason():
    note = parse("A sentence goes here. " * 100_000)
    assert "only the first" in note.problems[0]
    assert max(len(passage.text) for passage in note.passages) <= MAX_PASSAGE_CHARACTERS


@pytest.mark.parametrize("kind", [*MEMORY_TYPES, "Decision", "FACT"])
def test_memory_types_in_any_case(kind):
    assert parse(memory("Text", kind)).memory.type == kind.lower()


def test_other_types_are_not_memories():
    assert parse(memory("Text", "recipe")).memory is None


def test_the_hivemind_spelling_reads_the_same():
    ours = memory(
        "# T\nBody", "decision", key="db", superseded_by='"[[New]]"', reason="scale",
        agent="ada", created="2026-01-02", updated="2026-02-03",
    )  # fmt: skip
    theirs = memory(
        "# T\nBody\n\n## Metadata\n- host: box", "agent-memory", memoryType="decision",
        memoryKey="db", supersededBy='"[[New]]"', evolutionReason="scale", agentName="ada",
        createdAt="2026-01-02", updatedAt="2026-02-03",
    )  # fmt: skip
    ours, theirs = parse(ours), parse(theirs)
    assert (theirs.memory, theirs.properties) == (ours.memory, ours.properties)
    assert (theirs.created, theirs.updated) == (ours.created, ours.updated)
    assert text_of(theirs) == text_of(ours) == "Body"


MARKUP = [
    "---",
    "\n",
    "\n\n",
    "%%",
    "```",
    "# ",
    "[[",
    "]]",
    "|",
    "> ",
    "- ",
    "a: ",
    "<!--",
    "word ",
]


STRUCTURE = [*MARKUP, "\t", "  ", "1. ", "2) ", "* ", "===", "_", "## ", "é", "\xa0", "+"]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(STRUCTURE), max_size=40).map("".join))
def test_reading_shapes_finds_the_blocks_that_reading_the_text_does(text):
    def lines(blocks):
        rows = text.split("\n")
        return [
            (b.kind, b.start, b.level, "\n".join(rows[b.start : b.end]).rstrip()) for b in blocks
        ]

    assert lines(block_structure(text)) == lines(parse_blocks(text + "\n"))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(MARKUP) | st.text(max_size=5), max_size=40).map("".join))
def test_any_text_parses_into_passages_on_its_own_lines(text):
    note = parse(text)
    lines = text.replace("\r\n", "\n").replace("\r", "\n").count("\n") + 1
    assert note.passages
    assert all(passage.text.strip() and passage.line <= lines for passage in note.passages)

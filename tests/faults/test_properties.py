"""Generated histories and generated notes. `--long` runs many more of each."""

import random
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

import msgspec
import pytest
import yaml
from hypothesis import HealthCheck, Phase, assume, given, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from helpers.faults import COMMON, any_note, assert_same, observe, observe_afresh
from helpers.vault import Vault, memory, parse
from hive_brain.core.errors import WriteRefusedError
from hive_brain.notes.edit_properties import set_properties
from hive_brain.service.operations import run_on

QUERIES = [" ".join(COMMON[:25]), " ".join(COMMON[25:50]), "which port does billing listen on"]
FOLDERS = st.sampled_from(["Area 1", "Area 1/Deep", "Area 10", "area 1", "Café", ".trash"])
NAMES = st.sampled_from(["a.md", "A.md", "b.MD", "2026-03-04.md", "会議.md", "a.txt"])
PATHS = NAMES | st.builds("{}/{}".format, FOLDERS, NAMES)
PORTS = st.builds("Billing listens on port {}.".format, st.integers(1, 3))
LINKS = st.sampled_from(['"[[a]]"', '"[[b]]"', '"[[Area 1/a]]"'])
# Among more look-alikes, not every memory is compared with every other.
MOST_COMPARED = 8
AT_ONCE = st.sampled_from([True, False])
CONTENTS = st.one_of(
    st.integers(0, 99).map(lambda number: any_note(random.Random(number))),
    st.builds(memory, PORTS),
    st.builds(memory, PORTS, supersedes=LINKS),
    st.builds(memory, PORTS, depends_on=LINKS, key=st.just("port")),
    st.sampled_from([b"", b"\0binary", b"\xff port", b"---\na: b: c\n---\nport"]),
)


def limits(examples, **options):
    return settings(
        max_examples=examples,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        **options,
    )


class Editing(RuleBasedStateMachine):
    """One open index follows a person's changes, told only where to look."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.vault = Vault(Path(self.folder.name))
        self.opened = self.vault.open()
        self.hive = self.opened.__enter__()
        self.hints = set()

    def entries(self):
        return sorted(str(p.relative_to(self.vault.path)) for p in self.vault.path.rglob("*"))

    def notes(self):
        return [path for path in self.entries() if (self.vault.path / path).is_file()]

    def count_memories(self):
        return sum(b"type:" in (self.vault.path / path).read_bytes() for path in self.notes())

    def hint(self, paths, at_once):
        """Changes that are not noticed at once pile up, as they do while the indexer is busy."""
        self.hints.update(paths)
        if at_once:
            self.hive.indexer.update(self.hints)
            self.hints = set()

    @initialize(notes=st.dictionaries(PATHS, CONTENTS, min_size=6))
    def begin(self, notes):
        self.save("Area 1/Deep/Old.md", memory("Billing listens on port 1."))
        self.save("Area 10/New.md", memory("Billing listens on port 2."))
        for path, content in notes.items():
            self.save(path, content)
        self.hint([], at_once=True)

    @rule(path=PATHS, content=CONTENTS, at_once=AT_ONCE)
    def save(self, path, content, at_once=False):
        is_memory = isinstance(content, str) and "type:" in content
        if is_memory and self.count_memories() >= MOST_COMPARED:
            content = content.replace("type:", "kind:")
        self.vault.write(path, content)
        self.hint([path], at_once)

    @precondition(notes)
    @rule(data=st.data(), content=CONTENTS, at_once=AT_ONCE)
    def edit(self, data, content, at_once):
        self.save(data.draw(st.sampled_from(self.notes())), content, at_once)

    @precondition(entries)
    @rule(data=st.data(), at_once=AT_ONCE)
    def move(self, data, at_once):
        old = data.draw(st.sampled_from(self.entries()))
        source = self.vault.path / old
        new = data.draw(FOLDERS if source.is_dir() else PATHS)
        target = self.vault.path / new
        if not target.is_relative_to(source) and not target.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            self.hint([old, new], at_once)

    @precondition(entries)
    @rule(data=st.data(), at_once=AT_ONCE)
    def delete(self, data, at_once):
        path = data.draw(st.sampled_from(self.entries()))
        entry = self.vault.path / path
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        self.hint([path], at_once)

    @precondition(lambda self: not self.hints)
    @invariant()
    def equals_a_fresh_index(self):
        seen = observe(partial(run_on, self.hive), QUERIES)
        assert_same(seen, observe_afresh(self.vault, QUERIES))

    def teardown(self):
        self.opened.__exit__(None, None, None)
        self.folder.cleanup()


def test_any_edits_moves_and_deletions_leave_a_fresh_index(vault, size, rng):
    # Shrinking a failure would take minutes.
    chosen = limits(size(8, 60), stateful_step_count=size(12, 25), phases=[Phase.generate])
    run_state_machine_as_test(seed(rng.random())(Editing), settings=chosen)


@pytest.fixture
def holds(size, rng):
    """Checks a property for generated arguments."""
    return lambda check, *strategies: limits(size(200, 3000))(
        seed(rng.random())(given(*strategies)(check))
    )()


LINES = st.lists(
    st.sampled_from(
        [
            *("---", "type: fact", "tags: [a, b]", "created: 2026-02-30", "created: 0001-01-01"),
            *("confidence: nan", "aliases:", "  - x", "a: &a [*a]", "? [a]", "supersedes: [[a]]"),
            *("# Title", "## [[a|b]] #tag", "```", "%%", "<!--", "-->", "| a | b |", "|-|-|", ""),
            *("> [!note] Hm", "- [ ] task ^id", "    code", "===", "![[a.png]]", "Plain words."),
        ]
    )
    | st.text(
        st.characters(exclude_categories=["Cs"], exclude_characters="\r\n\ufeff"), max_size=8
    ),
    max_size=20,
)
NOTES = st.builds(lambda head, body: "\n".join(["---", *head, "---", *body]), LINES, LINES)


def test_any_bytes_spliced_into_a_note_still_parse(holds):
    def check(text, junk, place):
        data = text.encode()
        note = parse(data[:place] + junk + data[place:])
        assert note.passages and note.title
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(note), type=type(note)) == note

    holds(check, NOTES, st.binary(max_size=8), st.integers(0, 100))


def test_line_ends_and_a_bom_never_change_what_is_read(holds):
    def check(text, newline, bom):
        assert parse(bom + text.replace("\n", newline)) == parse(text)

    endings = st.sampled_from(["\r\n", "\r"])
    holds(check, NOTES | LINES.map("\n".join), endings, st.sampled_from(["", "\ufeff"]))


def test_every_word_of_plain_markdown_is_in_a_passage_that_starts_before_it(holds):
    def check(shapes):
        text = "\n".join(shape.format(f"word{number}x") for number, shape in enumerate(shapes))
        passages = parse(text).passages
        for line, row in enumerate(text.split("\n"), 1):
            for word in re.findall(r"word\d+x", row):
                assert any(
                    word in " ".join(p.headings) or (word in p.text and p.line <= line)
                    for p in passages
                ), word

    shapes = [
        "{}",
        "",
        "- {}",
        "  - {}",
        "1. {}",
        "> {}",
        "\n## Part\n{}",
        "```\n{}\n```",
        "    {}",
    ]
    shapes += ["\n| a | b |\n|-|-|\n| {} | c |", "**{}**", "[[Page|{}]]", "Much more. " * 60 + "{}"]
    holds(check, st.lists(st.sampled_from(shapes), max_size=25))


# A property as people type it: `{}` stands for its name.
SPELLINGS = [
    *("{}: plain", "{}:", "{}: 12:30 # why", "{}: 'it''s'", '{}: "a\\n  b"', "{}: é 会議 😀"),
    *("{}: []", "{}: [a,\n  b]", "{}:\n  - a\n  - b", "{}:\n- a\n-", "{}:\n  a: 1\n  b:"),
    *("{}: |\n  a\n\n  b", "{}: >-\n  a\n  # b", "{}: two\n  lines", "{}:   # empty"),
    *('"{}": [[Link]]', "{} : spaced", "{}: |", "{}: !!str a", "{}: a\u00a0"),
    *("{}:\n  - a # why\n  # more\n  - b", "{}: | # why\n  a", "{}: a\tb", "{}:\n  plain"),
]
KEYS = ["status", "tags", "zip", "on"]
PROPERTIES = st.dictionaries(
    st.sampled_from(KEYS),
    st.tuples(st.sampled_from(SPELLINGS), st.sampled_from(["", "\n", "# c\n"])),
)
TEXT = st.text(max_size=12)
VALUES = st.none() | TEXT | st.integers() | st.lists(TEXT, min_size=1, max_size=3)


def test_a_splice_sets_its_property_and_keeps_every_other_byte(holds):
    def check(properties, key, value, body, newline, bom):
        def saved(text):
            return text.replace("\n", newline)

        typed = {k: (f"{spelling.format(k)}\n", gap) for k, (spelling, gap) in properties.items()}
        start = [*typed, key].index(key)
        parts = ["".join(part) for part in typed.values()]
        head = bom + saved("---\n" + "".join(parts[:start]))
        gap = typed[key][1] if key in typed else ""
        tail = saved(gap + "".join(parts[start + 1 :]) + "---\n" + body)
        text = bom + saved("---\n" + "".join(parts) + "---\n" + body)
        spliced = set_properties(text, {key: value})
        assert spliced.startswith(head) and spliced.endswith(tail)
        assert set_properties(spliced, {key: value}) == spliced
        assert newline == "\n" or "\n" not in spliced.replace(newline, "")
        before, after = (
            yaml.load(t[len(bom) + 3 : -len(saved("---\n" + body))], yaml.CBaseLoader) or {}
            for t in (text, spliced)
        )
        before.pop(key, None)
        wanted = str(value) if isinstance(value, int) else value
        assert (after.pop(key, None), after) == (wanted, before)

    bodies = st.sampled_from(["", "Text", "status: body\n---\nMore\n"])
    newlines, boms = st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"])
    holds(check, PROPERTIES, st.sampled_from(KEYS), VALUES, bodies, newlines, boms)


def test_a_splice_into_any_note_is_read_back_or_refused(holds):
    def check(text):
        try:
            spliced = set_properties(text, {"status": "archived"})
        except WriteRefusedError:
            assume(False)
        assert parse(spliced).properties == parse(text).properties | {"status": ["archived"]}
        lines = iter(spliced.split("\n"))
        assert all(line in lines for line in text.split("\n"))

    holds(check, NOTES | LINES.map("\n".join))

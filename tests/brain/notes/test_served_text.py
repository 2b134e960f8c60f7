"""What is served is what was written, less what is hidden."""

import re
import textwrap

import pytest

from helpers.vault import memory, parse, text_of
from hive_brain.core.routes import READ_NOTE, WIKI
from hive_brain.index.entry import text_to_embed
from hive_brain.language.analyzer import analyze
from hive_brain.language.claims import read_claim
from hive_brain.notes.inline import link_target, wikilink
from hive_brain.notes.memory_body import Evidence, read_body, render_body, title_for, with_evidence
from hive_brain.notes.sentences import sentences

TECHNICAL = [
    "delete **/*.pyc and **/*.log",
    "between 2**10 and 2**20",
    "if a ==b or c== d",
    "cp <source> <target>",
    "Map<String, List<T>>",
    "if [[ -z $HOST || -z $PORT ]]; then",
    "handlers[name](event)",
    "write &amp; and &lt;",
    "git log topic ^main",
    "sort  -u > file",
    r"C:\Users\new\*.txt and \[x\]",
    'printf("%d%% done, %5.1f%% left")',
    "for %%f in (*.log) do del %%f",
    "`<!-- kept -->` and `%% kept %%`",
    "**bold** ==marked== [[Page#Part|label]] [site](https://example.org/a) <b>x</b>",
    'prefix "data:image/png;base64," to it',
]
LAYOUTS = [
    "{}",
    "- {}\n  - {}",
    "1. {}\n\n   {}",
    "> {}\n> {}",
    "> [!note] {}\n> {}",
    "## {}",
    "```sh\n{}\n\n\n  {}\n```",
    "Run:\n\n    {}\n        {}",
    "|  Name  | Use |\n|---|---|\n|  a   | {} |",
    "{}  \n{}",
]
SENTENCE = (
    "Never restart the walrus importer on the primary host while the nightly Postgres export is "
    "running, e.g. from 2 to 4, unless Maria Lopez or `ops-lead` has paused the U.S. queue first."
)


def squeezed(text):
    return " ".join(text.split())


def test_every_served_piece_stands_in_its_note(vault, rng):
    def phrase():
        return f"topic{rng.randrange(12)} {rng.choice(TECHNICAL)}" + ". More words" * rng.randrange(
            4
        )

    def block():
        if rng.random() < 0.15:
            return rng.choice(["%% private\n\nprivate %%", "<!-- private -->"])
        return rng.choice(LAYOUTS).format(phrase(), phrase())

    notes = {
        f"n{n}.md": f"# {phrase()}\n\n" + "\n\n".join(block() for _ in range(12)) for n in range(25)
    }
    for path, text in notes.items():
        vault.write(path, text)
        note, visible = parse(text), re.sub(r"%% private\n\nprivate %%", "\n\n", text)
        visible = visible.replace("<!-- private -->", "")
        for passage in note.passages:
            assert passage.text in visible
            assert passage.text.split("\n")[0] in text.split("\n")[passage.line - 1]
            assert all(heading in text for heading in (note.title, *passage.headings))
    for topic in (f"topic{number}" for number in range(12)):
        for hit in vault.recall(topic)["hits"]:
            lines, excerpt = notes[hit["path"]].split("\n"), hit["excerpt"]
            assert all(line in notes[hit["path"]] for line in excerpt.split("\n"))
            assert all(excerpt[start:end] == topic for start, end in hit["highlights"])
            assert not hit["highlights"] or topic in lines[hit["line"] - 1]
        reply = vault.answer(topic, budget=rng.choice([20, 60, 150, 500]))
        blocks = re.split(r"(?m)^\[\d+\].*\n", reply["text"])[1:]
        assert blocks and "private" not in reply["text"]
        for source, quoted in zip(reply["sources"], blocks, strict=True):
            assert all(part.strip() in notes[source["path"]] for part in re.split("[\n…]", quoted))


@pytest.mark.parametrize("text", TECHNICAL)
def test_text_is_whole_in_a_title_a_heading_a_property_and_a_passage(text):
    note = parse(f"---\nMy_Field: '{text}'\n---\n# {text}\n\n{text}\n")
    assert [passage.text for passage in note.passages] == [f"My_Field: {text}", text]
    assert note.title == note.passages[1].heading == text
    assert title_for(f"{text}.\n\nMore.") == text


@pytest.mark.parametrize("text", TECHNICAL[:7] + TECHNICAL[8:13])
def test_no_word_of_technical_text_is_lost_to_matching(text):
    note = parse(text)
    assert analyze(note.passages[0].plain) == analyze(text)
    assert note.links == []


def test_markup_is_neither_matched_nor_embedded():
    text = '# A [[B|bee]]\n\n**Un**tie <span class="red">the</span> [[Rope|knot]] ^a1b2c3'
    assert text_to_embed(parse(text).passages[0]) == "A bee\nUntie the knot"


@pytest.mark.parametrize(
    "content",
    [
        "Wrap notes in %% like this %% or <!-- like this -->.",
        "%% opens a comment, and `%%d` does not",
        r"LaTeX wants 50\%\% and vim %\\%, <\!-- too %%",
        'The icon is <svg width="9"><path/></svg> now.',
        "Use this:\n\n    for %%f in (*) do echo <!-- %%f -->\n\n```py\na = '%\\%'\n\n\nb = 2\n```",
        "Press #",
        "Allow ssh-rsa AAAAB3NzaC1yc2E" + "Ab9+x" * 70 + " ada@laptop",
        "Look in " + "/src/main/java/BillingService2" * 8,
    ],
    ids=lambda content: content[:20],
)
def test_a_memory_is_served_as_it_was_given(vault, content):
    saved = vault.remember(content)
    word = re.search(r"\w+", content)[0]
    assert vault.recall(word)["hits"][0]["title"] == title_for(content)
    assert content in vault.answer(word)["text"]
    assert content in vault.call(READ_NOTE, path=saved["path"])["text"]
    assert any(content in page for page in vault.call(WIKI)["pages"].values())


def test_evidence_that_is_added_later_closes_no_comment():
    text = memory(render_body("Odds", "It is x%% sure.", []))
    evidence = [Evidence("log", "so %% of\n  them", 0.5)]
    assert read_body(with_evidence(text, evidence).encode()) == ("It is x%% sure.", evidence)


def test_the_wiki_keeps_the_lines_of_evidence(vault):
    vault.remember("Builds need make.", evidence=[{"source": "log", "content": "cd a\nmake  b"}])
    assert any("\n  cd a\n  make  b\n" in page for page in vault.call(WIKI)["pages"].values())


@pytest.mark.parametrize(
    "text",
    [
        "Script:\n\n    echo %%a <!-- b --> %%c",
        "- Step\n\n      x = a %% b %% c",
        "$$\n%% first form\na = b\n%% second form\n$$\n\nIt is tight.",
        "Both $a %% b$ and $c %% d$ hold.",
        "From 50%% to 70%% of them.",
        "Strip with ${file%%.*} and ${parts[0]%%/*} in turn.",
        'for /f "tokens=1,2" %%a in (x) do (\necho %%a %%~nb\n)',
        r"Type \<!-- and --> by hand, or 5%\%.",
        "Run:\n\n```\n:(){ :|:& };:\n```",
    ],
)
def test_what_is_no_comment_is_served(text):
    assert text_of(parse(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "- Kept\n    - a %% private %%\n\n    <!-- private -->",
        "Kept\n\t%% private %%",
        "Kept costs $5 %% private %% or $6",
        "Kept $HOME %% private a/$ b %%",
        "Kept\n\n$$\na %% private %%\n$$\n%% private\n\nprivate %%",
        "Kept in 2024%%private%% %%I think private%%",
        'Kept printf("%d%%") %% private %%',
        "Kept for %%f in (*) do x\n\n%%a private%%",
        "---\nrate: 5 %%\n---\nKept %% private %%",
        "# Kept %% private %%\n\nText",
    ],
)
def test_what_is_hidden_stays_hidden(vault, text):
    vault.write("a.md", text)
    note, page = parse(text), vault.call(READ_NOTE, path="a.md")["text"]
    for shown in (repr(note.passages) + note.title, page):
        assert "Kept" in shown and "private" not in shown


def test_base64_leaves_a_mark():
    assert text_of(parse(f"echo {'iVBORw0K' * 40} | base64 -d")) == "echo … | base64 -d"


@pytest.mark.parametrize("title", ["C# and 2^8", "a[i](j)", "x || y", "50 %% off", "ends in \\"])
def test_a_link_is_labelled_with_the_whole_title(title):
    link = wikilink("Notes/A b.md", title)
    assert title in re.sub(r"\\(.)", r"\1", link)
    assert [link_target(link)] == parse(f"{link} {link}").links == ["Notes/A b"]


@pytest.mark.parametrize("margins", [("", ""), ("- ", "  "), ("> ", "> ")])
def test_a_hard_wrap_ends_no_sentence(margins):
    for width in range(30, 121):
        lines = textwrap.wrap(SENTENCE, width, break_on_hyphens=False)
        text = margins[0] + f"\n{margins[1]}".join(lines)
        expected = len(sentences(margins[0] + SENTENCE))
        assert len(sentences(text)) == expected == 1, text
        assert title_for(text) == title_for(margins[0] + SENTENCE)


@pytest.mark.parametrize(
    "lines",
    [
        ["The port is 80", "The host is oak"],
        ["Billing listens on port 8080", "Search listens on port 9090"],
        ["owner: the platform team, who also run the queue", "region: eu"],
        ["fetch the feed", "write a digest"],
        ["# Notes on the", "first part", "- one", "- two"],
        ["```", "find . -name x", "echo Done. Now \\\n  more", "```"],
        ["Run `git commit -m 'Fix. Now'` or find . -name x, see [[Dr No. Two]]"],
    ],
)
def test_what_stands_alone_is_one_sentence(lines):
    text = "\n".join(lines)
    assert [text[start:end] for start, end in sentences(text)] == lines


def test_a_wrapped_claim_is_read_as_the_same_claim():
    assert read_claim(textwrap.fill(SENTENCE, 50)) == read_claim(SENTENCE)


def test_passages_and_packs_hold_whole_sentences(vault):
    filler = [f"Shelf {n} holds the spare parts that nobody has asked for yet." for n in range(30)]
    text = textwrap.fill(" ".join([*filler[:8], SENTENCE, *filler[8:]]), 72)
    vault.write("Ops.md", text)
    assert all(passage.text.endswith(("yet.", "first.")) for passage in parse(text).passages)
    for budget in (60, 90, 500):
        assert SENTENCE in squeezed(vault.answer("walrus importer", budget=budget)["text"])
    assert vault.answer("walrus importer", budget=20)["text"].endswith(" …")


def test_a_long_sentence_is_one_passage():
    text = textwrap.fill("It holds " + "one more part, " * 50 + "and no more.", 72)
    assert [passage.text for passage in parse(text).passages] == [text]

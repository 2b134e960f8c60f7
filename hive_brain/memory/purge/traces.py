"""Recognises a memory in other text: by its id, its file's names, and its words.

Words are compared without case, markup, punctuation or escapes. A phrase that is short enough to
turn up by chance is no trace by itself.
"""

import html
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import unquote

from hive_brain.index.memory.links import name_ending
from hive_brain.notes.frontmatter import read_frontmatter
from hive_brain.notes.memory import EVIDENCE_HEADING
from hive_brain.notes.memory_body import read_body
from hive_brain.notes.model import Note, all_values, fold, stem_of
from hive_brain.notes.sentences import sentences
from hive_brain.vault.writer import Snapshot

PURGED = "purged memory"
OUR_ID = re.compile(r"[0-9A-HJKMNP-TV-Z]{26}")

# Excerpts and titles are cut in mid-sentence, so this many words in a row count too.
_WORDS_IN_A_ROW = 8
_TELLING_LETTERS, _TELLING_LETTERS_IN_THREE_WORDS = 18, 12
# Thai, Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
_WIDE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")

Words = tuple[str, ...]


def words_of(text: str) -> Words:
    """A text's words, without case, markup, punctuation or escapes."""
    return tuple(_WORD.findall(_plain(text)))


class Traces:
    """The names and phrases by which one memory is recognised."""

    def __init__(
        self, note: Note, files: list[Snapshot], paths: Collection[str], others: list[str]
    ) -> None:
        """`files` are its note and any bookkeeping about it. `paths` are all that it has had, and
        `others` those of the other notes."""
        text = files[0].text
        identifier = note.memory.id if note.memory else None
        self._id = identifier if identifier and OUR_ID.fullmatch(identifier) else None
        ending = name_ending(self._id) if self._id else ".md"
        self.paths = set(paths)
        self._name = _name_pattern(paths, others, self._id)
        names = tuple(fold(f"{stem_of(path)}.md") for path in paths)
        self._lookalikes = [name for path in others if (name := fold(path)).endswith(names)]
        # A file's name holds the title that the memory had at the time.
        titles = (stem_of(path.removesuffix(ending)) for path in paths)
        texts = [*_texts(note, files), *(title for title in titles if _is_telling(words_of(title)))]
        self.text = "\n".join(texts)
        self.words = set(words_of(f"{self.text} {text}"))
        whole = {words_of(part) for text in texts for part in (text, *_sentences(text))}
        # Evidence may cite a note, whose name is its own.
        cited = {words_of(name) for path in others for name in (path, path[:-3])}
        self._sentences = whole - cited - {()}
        rows = (row for text in texts for row in _rows(words_of(text)))
        self._by_longest_word: dict[str, set[str]] = defaultdict(set)
        for phrase in filter(_is_telling, {*self._sentences, *rows}):
            self._by_longest_word[max(phrase, key=len)].add(_joined(phrase))

    def spare(self, text: str) -> None:
        """Stop counting the phrases that this text holds, since they are not the memory's alone."""
        for word, phrase in list(self._found(words_of(text))):
            self._by_longest_word[word].remove(phrase)

    def phrases(self) -> set[Words]:
        """The telling phrases. The longer ones are known by their parts."""
        found = (tuple(it.split()) for each in self._by_longest_word.values() for it in each)
        return {phrase for phrase in found if len(phrase) <= _WORDS_IN_A_ROW}

    def is_named_in(self, text: str) -> bool:
        """Whether the text holds the memory's id, a link to it or its file's name."""
        text = _plain(text)
        for other in self._lookalikes:
            text = text.replace(other, "")
        return bool(self._name.search(text))

    def is_name(self, value: object) -> bool:
        """Whether the value is just the memory's id or path."""
        return isinstance(value, str) and (value in self.paths or value == self._id)

    def is_in(self, text: str) -> bool:
        """Whether the text names the memory, or holds a telling phrase of it."""
        return self.is_named_in(text) or any(self._found(words_of(text)))

    def may_be_in(self, text: str) -> bool:
        """As `is_in`, but short phrases count too."""
        joined = _joined(words_of(text))
        return any(_joined(short) in joined for short in self._sentences) or self.is_in(text)

    def is_all_of(self, line: str, frame: Collection[str] = ()) -> bool:
        """Whether the line is one of the memory's sentences, with only words of `frame` around."""
        joined = _joined(words_of(line))
        rests = (joined.replace(_joined(sentence), " ", 1) for sentence in self._sentences)
        return any(rest != joined and set(rest.split()).issubset(frame) for rest in rests)

    def _found(self, words: Words) -> Iterator[tuple[str, str]]:
        joined = _joined(words)
        for word in self._by_longest_word.keys() & words:
            yield from ((word, p) for p in self._by_longest_word[word] if p in joined)


def _texts(note: Note, files: list[Snapshot]) -> list[str]:
    """The memory's texts, as typed and as served, which may differ in markup."""
    bodies = [read_body(file.text.encode()) for file in files]
    headers = [note.properties, *(read_frontmatter(file.text).properties for file in files[1:])]
    return [
        note.title,
        bodies[0].claim,
        *(part for b in bodies for item in b.evidence for part in (item.source, item.content)),
        *(p.text for p in note.passages if p.heading != EVIDENCE_HEADING),
        *note.aliases,
        *(text for header in headers for text in all_values(header, "restated_as", "reason")),
    ]


def _name_pattern(
    paths: Collection[str], others: list[str], identifier: str | None
) -> re.Pattern[str]:
    taken = {fold(stem_of(path)) for path in others}
    whole = {fold(path[:-3]) for path in paths}
    short = {fold(stem_of(path)) for path in paths} - taken
    names = "|".join(map(re.escape, whole | short))
    patterns = [rf"\[\[(?:{names})\\?(?:[|#]|\]\])", rf"(?<![\w-])(?:{names})\.md(?!\w)"]
    if identifier:  # Every name that we gave it ends alike.
        patterns += [identifier.lower(), rf"{name_ending(identifier)[:-3]}(?:\.md|[|#\]])"]
    return re.compile("|".join(patterns))


def _plain(text: str) -> str:
    """The text folded, and without the escapes of JSON, addresses and HTML."""
    if "\\" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return fold(html.unescape(unquote(text)))


def _sentences(text: str) -> Iterable[str]:
    return (text[start:end] for start, end in sentences(text))


def _rows(words: Words) -> Iterable[Words]:
    return (words[at : at + _WORDS_IN_A_ROW] for at in range(len(words) - _WORDS_IN_A_ROW + 1))


def _is_telling(phrase: Words) -> bool:
    letters = len(text := "".join(phrase)) + len(_WIDE.findall(text))
    return letters >= (_TELLING_LETTERS_IN_THREE_WORDS if len(phrase) > 2 else _TELLING_LETTERS)


def _joined(words: Words) -> str:
    return f" {' '.join(words)} "

"""Reads an agent's reply: what it reports, decides, leaves to do and asks."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from hive_brain.language.own_words import split_sentences
from hive_brain.notes.sentences import clipped

_FENCED = re.compile(r"^[ \t]*(```+|~~~+)[^\n]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.M | re.S)
_HEADING = re.compile(r"#{1,6} +(?:\d+\. )?(.+)|\*\*([^*]+)\*\*:?$")
_ITEM = re.compile(r"([ \t]*)(?:[-*+•]|\d{1,2}[.)]) +(?:\[ \] )?")
_RULE = re.compile(r"[-|:=_*\s]*$")
_TABLE_HEAD = re.compile(r"^\|.*\n\|[-|: ]+$", re.MULTILINE)
_DECORATION = re.compile(r"(`[^`\n]*`)|\*\*|[✅✓✔🎉]\ufe0f? ?")
# Where in the code, more exactly than a summary needs.
_FOLDERS = re.compile(r"(?<=`)[\w.-]+/(?:[\w.-]+/)+(?=[\w.-]+\.\w+[:`])")
_LINK = re.compile(r"(?<![\w\]])\[([^\[\]\n]+)\]\([^()\s]+\)")
_LINES = re.compile(r" \(lines? [\d, -]+\)")
_STOPS = (".", "!", "?", "。")
_FIRST_ITEMS = 3
_LONGEST_INLINE_CODE = 100
# "Found the root cause" does not say what it is.
_FEW_WORDS = 6
_MOST_OPTIONS = 8
_READ_CHARACTERS = 30_000

_FILLER = re.compile(
    r"(?:(?:all )?(?:done|set|good|fixed)|perfect|great|excellent|ok(?:ay)?|got it|sure|I see"
    r"|(?:good|great|nice) (?:catch|questions?|points?|call|idea|thinking)"
    r"|you['’]re (?:absolutely )?right"
    r"|(?:here['’]s|here (?:is|are)) (?:what|how|why|[\w ]*summary).*"
    r"|(?:the |final )?(?:summary|changes?|fix(?:es)?)(?: (?:of|made|were|I made)\b[\w ]*)?"
    r"|what (?:was |I )?(?:changed|done|did|fixed)|files (?:changed|modified)"
    r"|let me know\b.*|.*\banything else\b.*)[.!:?]*",
    re.IGNORECASE,
)
_CHECKS = r"(?:(?:all|and|the|unit|integration|`?(?:tests?|checks?|lint\w*|build|fmt)`?),? )++"
_PASS = r"(?:now |still |is |are )*(?:pass(?:es|ed|ing)?|clean|green)(?: now)?,? ?"
_ALL_PASSES = re.compile(rf"(?:{_CHECKS}{_PASS})+[.!]?", re.IGNORECASE)
# Leads in to a list or to code, and says nothing alone.
_NEEDS_ITS_SEQUEL = re.compile(
    r"^(?:\S+ ){0,3}\S+$"
    r"|\b(?:be|is|are|was|were|like|with|for|to|as|by|now|this|shows?|following):$"
)
_ANNOUNCES = re.compile(
    r"(?:(?:now|next|first|then|ok(?:ay)?),? )?(?:let me(?! know)|let['’]s|I['’]ll|I will"
    r"|I['’]m going to|I need to)\b|now (?:I |\w+ing\b)",
    re.IGNORECASE,
)
_EXPLAINS = re.compile(
    r"\b(?:root cause\b.*(?::| is| was)|the (?:real |actual )?(?:issue|bug|problem|cause|culprit)"
    r"(?::| was| is that)(?! fixed| resolved)|(?:was|is|are|were) caused by"
    r"|(?:fail(?:s|ed|ing)|happen(?:s|ed)|broke) because) ",
    re.IGNORECASE,
)
_CAUSE = re.compile(r"(?:the )?(?:root cause|problem|bug|cause)(?: is| was)?:?$", re.IGNORECASE)
_VERDICT = re.compile(r"(?:\w+ )?(?:verdict|conclusion|recommendation|bottom line)\b", re.I)
_DECIDES = re.compile(
    r"\b(?:I|we)(?:['’]ve| have)? (?:decided|chose|went with|opted|settled on|switched to)\b"
    r"|^(?:decision|decided): ",
    re.IGNORECASE,
)
_OFFERS_CHOICE = re.compile(
    r"^(?:which|what would you)\b|\b(?:option|of these|of those)\b", re.IGNORECASE
)
_OPTION = re.compile(r"^(?:#+ |\*\*)(Option \w\b[^*\n]*)", re.MULTILINE)
_DECISIONS = re.compile(r"(?:\w+ ){0,2}decisions(?: made)?:?$", re.IGNORECASE)
_TO_DO_LIST = re.compile(
    r"(?:\w+ )?(?:next steps?|remaining(?: \w+){0,2}|to-?dos?|follow-?ups?|open (?:questions|items"
    r"|issues)|(?:left|still) to do|not (?:yet )?(?:done|implemented|addressed)|outstanding"
    r"|what['’]s (?:left|next)|action items|.*\bmanual steps\b.*"
    r"|.*\byou(?:['’]ll)? need to(?: do)?)"
    r"(?: \(.*\))?:?$",
    re.IGNORECASE,
)
_LEAVES_TO_DO = re.compile(
    r"^(?:next(?: steps?)?|remaining|to-?do|follow-?up|left to do|still to do): |^tomorrow\b"
    r"|\b(?:the )?next step (?:is|would be|will be)\b|\b(?:for|do) tomorrow\b|\btomorrow['’]s\b"
    r"|\bstill (?:needs?|have|has) to\b|\bstill needs?\b|\bremains? to be\b|\bwhat remains\b"
    r"|\byou(?:['’]ll| will| may| might)(?: also| still)? (?:need|want) to\b"
    r"|\b(?:I|we) (?:have not|haven['’]t)\b|\bnot (?:yet (?:been )?\w+ed|\w+ed yet)\b"
    r"|\b(?:as|in|for) a follow-?up\b",
    re.IGNORECASE,
)


class Statement(NamedTuple):
    """A sentence, an item of a list or a row of a table, without its markup."""

    text: str
    # The heading or the line that leads in to it.
    under: str
    # 0 in prose, 1 in a list or a table, 2 in a list within a list.
    depth: int

    @property
    def is_code(self) -> bool:
        return not self.depth and self.text.startswith("`") and self.text.endswith("`")


class Reply:
    """What one reply says."""

    def __init__(self, markdown: str) -> None:
        self._markdown = markdown[:_READ_CHARACTERS]
        self._statements = list(_statements(self._markdown))

    def report(self, limit: int) -> str:
        """What it says was done or found, in about `limit` characters.

        Its opening and a cause or verdict come before prose, and that before details."""
        left_out = {*self.to_do(), self.question()}
        telling = [
            each
            for each in dict.fromkeys(self._statements)
            if each.text not in left_out and not _ANNOUNCES.match(each.text)
        ]
        passed = [each for each in telling if _ALL_PASSES.fullmatch(each.text)]
        telling = [each for each in telling if each not in passed]
        causes = [each for each in telling if each.text == self.cause]
        verdicts = [each for each in telling if _VERDICT.match(each.under)][:1]
        first_items = [each for each in telling if each.depth == 1][:_FIRST_ITEMS]
        details = sorted(telling, key=lambda each: 0 if each in first_items else each.depth)
        chosen: set[Statement] = set()
        room = limit
        for each in dict.fromkeys([*telling[:1], *causes, *verdicts, *passed[:1], *details]):
            if len(each.text) > room and room < limit / 2:
                break
            chosen.add(each)
            room -= len(each.text) + 1
        return clipped(_joined([each for each in telling + passed if each in chosen]), limit)

    @cached_property
    def cause(self) -> str:
        """The first statement that says why something went wrong."""
        for each in self._statements:
            is_whole = not each.text.endswith(("?", ":")) and len(each.text.split()) > _FEW_WORDS
            names_cause = _EXPLAINS.search(each.text) or _CAUSE.match(each.under)
            if is_whole and names_cause and not _ANNOUNCES.match(each.text):
                return each.text
        return ""

    def decisions(self) -> list[str]:
        return self._picked(_DECIDES, _DECISIONS)

    def to_do(self) -> list[str]:
        return self._picked(_LEAVES_TO_DO, _TO_DO_LIST)

    def question(self) -> str:
        """The question with which it ends, if it waits for an answer."""
        last = [each for each in self._statements if not each.depth][-2:] + self._statements[-1:]
        return next((each.text for each in last if each.text.endswith("?")), "")

    def options(self) -> list[str]:
        """What its closing question lets the person choose from."""
        if not _OFFERS_CHOICE.search(self.question()):
            return []
        named = [_plain(text) for text in _OPTION.findall(self._markdown)]
        items = [each for each in self._statements[-_MOST_OPTIONS:] if each.depth == 1]
        return named or [each.text for each in items if each.under == items[-1].under]

    def announcement(self) -> str:
        """Its last sentence, if that says what the agent is about to do."""
        last = self._statements[-1].text if self._statements else ""
        return last.rstrip(":") if _ANNOUNCES.match(last) else ""

    def _picked(self, cue: re.Pattern[str], heading: re.Pattern[str]) -> list[str]:
        """The statements with this cue, and the items under such a heading."""
        picked = []
        for place, each in enumerate(self._statements):
            if each.depth == 1 and heading.match(each.under):
                rest = takewhile(lambda it: it.depth > 1, self._statements[place + 1 :])
                picked.append(_with_details(each.text, [it.text for it in rest]))
            elif cue.search(each.text) and not each.text.endswith(("?", ":")):
                picked.append(each.text)
        return picked


def _with_details(item: str, details: list[str]) -> str:
    return f"{item} {'; '.join(details)}".strip() if item.endswith(":") else item


def _statements(markdown: str) -> Iterator[Statement]:
    under = ""
    for line in _TABLE_HEAD.sub("", _FENCED.sub(_inlined, markdown)).splitlines():
        if _RULE.match(line):
            continue
        if heading := _HEADING.match(line):
            under = _plain(heading[1] or heading[2])
            continue
        if item := _ITEM.match(line):
            depth, texts = 2 if item[1] else 1, [_plain(line[item.end() :])]
        elif line.startswith("|"):
            depth, texts = 1, [", ".join(filter(None, map(_plain, line.split("|"))))]
        else:
            depth, texts = 0, split_sentences(_plain(line.lstrip("> ")))
        for text in texts:
            if text and not _FILLER.fullmatch(text) and (depth or not _TO_DO_LIST.match(text)):
                yield Statement(text, under, depth)
            if not depth:
                under = text if text.endswith(":") else ""


def _inlined(fenced: re.Match[str]) -> str:
    """One short line of code, such as a command, is part of what is said. More is left out."""
    code = fenced[2].strip()
    return f"`{code}`" if code and "\n" not in code and len(code) <= _LONGEST_INLINE_CODE else ""


def _plain(markdown: str) -> str:
    markdown = _LINES.sub("", _FOLDERS.sub("…/", _LINK.sub(r"\1", markdown)))
    return " ".join(_DECORATION.sub(lambda mark: mark[1] or "", markdown).split())


def _joined(statements: list[Statement]) -> str:
    """Statements on one line, each list after its heading."""
    parts, shown = [], {""}
    for each, following in zip(statements, [*statements[1:], None], strict=False):
        text = each.text
        if each.depth and each.under not in shown and not _FILLER.fullmatch(each.under):
            parts.append(f"{each.under.rstrip(':')}:")
        shown |= {each.under, text}
        is_together = following and following.under in (each.under, text)
        if following and is_together and (following.depth > each.depth or following.is_code):
            parts.append(text if text.endswith(_STOPS) else f"{text.rstrip(':')}:")
        elif not text.endswith(":") or not _NEEDS_ITS_SEQUEL.search(text):
            is_listed = following and is_together and each.depth and following.depth
            parts.append(
                text if text.endswith(_STOPS) else text.rstrip(":") + ".;"[bool(is_listed)]
            )
    return " ".join(parts).rstrip(";:")

"""Reads an agent's reply: what it reports, decides, leaves to do and asks."""

import re
from collections.abc import Iterator, Set
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from hive_brain.language.analyzer import analyze
from hive_brain.language.own_words import split_sentences
from hive_brain.notes.sentences import clipped

_FENCED = re.compile(r"^[ \t]*(```+|~~~+)[^\n]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.M | re.S)
_HEADING = re.compile(r"#{1,6} +(?:\d+\. )?(.+)|\*\*([^*]+)\*\*:?$")
_ITEM = re.compile(r"([ \t]*)(?:[-*+•]|\d{1,2}[.)]) +(?:\[ \] )?")
_RULE = re.compile(r"[-|:=_*\s]*$")
_TABLE = re.compile(r"^(\|.*)\n\|[-|: ]+\n((?:\|.*\n?)*)", re.MULTILINE)
_DECORATION = re.compile(r"(`[^`\n]*`)|\*\*|[✅✓✔🎉]\ufe0f? ?")
# Where in the code, more exactly than a summary needs.
_FOLDERS = re.compile(r"(?<=`)[\w.-]+/(?:[\w.-]+/)+(?=[\w.-]+\.\w+[:`])")
_LINK = re.compile(r"(?<![\w\]])\[([^\[\]\n]+)\]\([^()\s]+\)")
_LINES = re.compile(r" \(lines? [\d, -]+\)")
_STOPS = (".", "!", "?", "。")
# In characters.
_LONGEST_INLINE_CODE, _SHORTEST_POINT, _SHORT_CELL = 100, 110, 12
_CODE = "[code]"
# "Found the root cause" does not say what it is.
_FEW_WORDS = 6
_MOST_OPTIONS = 8
_READ_CHARACTERS, _LAST_CHARACTERS = 30_000, 400

_FILLER = re.compile(
    r"(?:(?:all )?(?:done|set|good|fixed)|perfect|great|excellent|ok(?:ay)?|got it|sure|I see"
    r"|(?:good|great|nice|excellent) (?:catch|questions?|points?|call|idea|thinking)"
    r"|you['’]re (?:absolutely )?right(?: to [\w ]+)?|exactly"
    r"|(?:\w+ )?complete"
    r"|(?:here['’]s|here (?:is|are)) (?:what|how|why|[\w ]*summary).*"
    r"|(?:the |final )?(?:summary|changes?|fix(?:es)?)(?: (?:of|made|were|I made)\b[\w ]*)?"
    r"|what (?:was |I )?(?:changed|done|did|fixed)|files (?:changed|modified)"
    r"|(?:the|all) \w+ (?:is|are) (?:now )?complete|(?:\w+, )?I now have a clear \w+"
    r"|you (?:raise|make) a good point"
    r"|(?:now |I think )?I (?:now )?(?:see|understand)(?: the \w+)?(?: now)?"
    r"|let me know\b.*|.*\banything else\b.*)[.!:?]*",
    re.IGNORECASE,
)
_CHECKS = r"(?:(?:all|and|the|unit|integration|`?(?:tests?|checks?|lint\w*|build|fmt)`?),? )++"
_PASS = r"(?:now |still |is |are )*(?:pass(?:es|ed|ing)?|clean|green)(?: now)?,? ?"
_ALL_PASSES = re.compile(
    rf"(?:{_CHECKS}{_PASS})+(?:(?:and|with) [\w ,]{{1,50}})?[.!]?", re.IGNORECASE
)
# Leads in to code, and says nothing alone.
_NEEDS_ITS_SEQUEL = re.compile(
    r"^(?:\S+ ){0,3}\S+:(?: \[code\])?$"
    r"|\b(?:be|is|are|was|were|like|with|for|to|as|by|now|this|see|shows?|following):"
    r"(?: \[code\])?$"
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
_VERDICT = re.compile(
    r"(?:\w+ )?(?:verdict|conclusion|recommend\w+(?: \w+)?|bottom line|solution|fix|assessment)"
    r"(?::|$)",
    re.IGNORECASE,
)
_TELLS_OF_CHANGE = re.compile(
    r"(?:I(?:['’]ve| have)? (?:\w+ly )?)?(?:add|chang|fix|implement|mov|remov|replac|updat)ed\b"
    r"|the fix\b",
    re.IGNORECASE,
)
# The state before a change, and praise, tell nobody what to do next.
_ASIDE = re.compile(r"(?:before|strengths|positives?|what['’]s good|test plan):?$", re.IGNORECASE)
_DECIDES = re.compile(
    r"\b(?:I|we)(?:['’]ve| have)? (?:decided|chose|went with|opted|settled on|switched to)\b"
    r"|^(?:decision|decided): ",
    re.IGNORECASE,
)
# Each cause and each decision has one of these, so most replies need not be read for them.
_CAUSE_WORDS = ("cause", "issue", "bug", "problem", "culprit")
_DECISION_WORDS = ("deci", "chose", "went with", "opted", "settled on", "switched to")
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
    is_item: bool


class Reply:
    """What one reply says."""

    def __init__(self, markdown: str) -> None:
        self._markdown = markdown[:_READ_CHARACTERS]

    @cached_property
    def _statements(self) -> list[Statement]:
        return list(dict.fromkeys(_statements(self._markdown)))

    @cached_property
    def _points(self) -> list[list[Statement]]:
        """What it tells, in sentences and whole lists."""
        left_out = {*self.to_do(), *self.options(), f"{self.announcement()}:"}
        telling = [
            each
            for each in self._statements
            if each.text not in left_out
            and not (each.text.endswith("?") or _ANNOUNCES.match(each.text))
            and not (_ASIDE.match(each.under) or _ALL_PASSES.fullmatch(each.text))
        ]
        leading_in = {each.under for each in self._statements if each.is_item}
        whole = (each for each in telling if each.text not in leading_in and not _dangles(each))
        return [
            list(point) for _, point in groupby(whole, lambda it: it.under if it.is_item else it)
        ]

    def report(self, limit: int, terms: Set[str] = frozenset()) -> str:
        """What it says was done or found, in about `limit` characters.

        It is read from the top, but a cause, a verdict, a change and what has most of the request's
        terms count wherever they stand."""
        points = self._points
        firsts = [point[0] for point in points]
        causes = [it for it in firsts if it.text == self.cause]
        verdicts = [it for it in firsts if _VERDICT.match(it.under) or _VERDICT.match(it.text)]
        changes = [it for it in firsts if _TELLS_OF_CHANGE.match(it.text)]
        fitting = sorted(firsts, key=lambda it: -_shared(terms, f"{it.under} {it.text}"))
        wanted = firsts[:1] + causes + verdicts[:1] + fitting[:1] + changes[:1] + firsts
        checks = (it.text for it in self._statements if _ALL_PASSES.fullmatch(it.text))
        passed = [f"{text.rstrip('.!')}." for text in checks][:1]
        told: dict[int, str] = {}
        room = limit - sum(map(len, passed))
        for place in dict.fromkeys(map(firsts.index, wanted)):
            if told and room < min(_SHORTEST_POINT, len(points[place][0].text)):
                break
            is_last = len(told) == len(points) - 1
            told[place] = _worded(points[place], room if is_last else min(room, limit // 2))
            room -= len(told[place]) + 1
        # The end may yet be cut off. A list under a heading reads as well near the start.
        early = [firsts.index(it) for it in fitting[:1] if it.is_item and it.under]
        places = sorted(told, key=lambda place: (place not in (0, *early), place))
        return " ".join([*map(told.__getitem__, places), *passed])

    def filler(self) -> str:
        """Its first words, if they say no more than "Done."."""
        first = "".join(split_sentences(_plain(self._markdown.partition("\n")[0]))[:1])
        return first if _FILLER.fullmatch(first) and not first.endswith(":") else ""

    @property
    def is_brief(self) -> bool:
        """Whether it says little more than that all is done."""
        return sum(len(each.text.split()) for point in self._points for each in point) < _FEW_WORDS

    def about(self, terms: set[str]) -> str:
        """The statement that has most of these terms, if that is half of them or more."""
        texts = [each.text for each in self._statements if not _dangles(each)]
        shared = {text: _shared(terms, text) for text in texts}
        best = max(shared, key=shared.__getitem__, default="")
        return best if best and 2 * shared[best] >= max(len(terms), 1) else ""

    @cached_property
    def cause(self) -> str:
        """The first statement that says why something went wrong."""
        for each in self._statements if self._may_hold(_CAUSE_WORDS) else ():
            is_whole = (
                not each.text.endswith(("?", ":", _CODE)) and len(each.text.split()) > _FEW_WORDS
            )
            names_cause = _EXPLAINS.search(each.text) or _CAUSE.match(each.under)
            if is_whole and names_cause and not _ANNOUNCES.match(each.text):
                return each.text
        return ""

    def decisions(self) -> list[str]:
        return self._picked(_DECIDES, _DECISIONS) if self._may_hold(_DECISION_WORDS) else []

    def to_do(self) -> list[str]:
        return self._picked(_LEAVES_TO_DO, _TO_DO_LIST)

    def question(self) -> str:
        """The question with which it ends, if it waits for an answer."""
        last = [each for each in self._statements if not each.is_item][-2:] + self._statements[-1:]
        return next((each.text for each in last if each.text.endswith("?")), "")

    def options(self) -> list[str]:
        """What its closing question lets the person choose from."""
        if not _OFFERS_CHOICE.search(self.question()):
            return []
        named = [_plain(text) for text in _OPTION.findall(self._markdown)]
        items = [each for each in self._statements[-_MOST_OPTIONS:] if each.is_item]
        return named or [each.text for each in items if each.under == items[-1].under]

    def choice(self, label: str) -> str:
        """The last thing that it lists under this number or letter."""
        line = rf"^[#* ]*(?:Option )?{re.escape(label)}[.):]\W* (.+)"
        return _plain("".join(re.findall(line, self._markdown, re.I | re.M)[-1:]))

    def announcement(self) -> str:
        """Its last sentence, if that says what the agent is about to do."""
        is_open = self._markdown.endswith(":")  # In any language.
        if not (is_open or _ANNOUNCES.search(self._markdown[-_LAST_CHARACTERS:])):
            return ""  # Which spares reading all of it.
        last = self._statements[-1].text if self._statements else ""
        return last.rstrip(":") if is_open or _ANNOUNCES.match(last) else ""

    def _may_hold(self, words: tuple[str, ...]) -> bool:
        return any(map(self._markdown.lower().__contains__, words))

    def _picked(self, cue: re.Pattern[str], heading: re.Pattern[str]) -> list[str]:
        """The statements with this cue, and the items under such a heading."""
        return [
            each.text
            for each in self._statements
            if (each.is_item and heading.match(each.under))
            or (cue.search(each.text) and not each.text.endswith(("?", ":")))
        ]


def _statements(markdown: str) -> Iterator[Statement]:
    under = ""
    for line in _lines(markdown):
        if heading := _HEADING.match(line):
            under = _plain(heading[1] or heading[2])
        elif item := _ITEM.match(line):
            if (text := _plain(line[item.end() :])) and not _FILLER.fullmatch(text):
                yield Statement(text, under, True)
        else:
            for text in split_sentences(_plain(line.lstrip("> "))):
                if text and not _FILLER.fullmatch(text) and not _TO_DO_LIST.match(text):
                    yield Statement(text, under, False)
                under = text if text.endswith(":") else ""


def _lines(markdown: str) -> list[str]:
    """The lines, each with its inner list or the line of code that it leads in to."""
    lines: list[str] = []
    for line in _TABLE.sub(_as_list, _FENCED.sub(_inlined, markdown)).splitlines():
        last, inner = lines[-1].rstrip("* ") if lines else "", _ITEM.match(line)
        if inner and inner[1] and (outer := _ITEM.match(last)) and len(outer[1]) < len(inner[1]):
            is_name = len(last[outer.end() :].split()) == 1  # Of the file that the details are of.
            joint = " " if last.endswith(":") else ": " if is_name else "; "
            lines[-1] += joint + line[inner.end() :]
        elif line.strip() == _CODE or re.fullmatch(r"\s*`[^`]+`", line):
            if last.endswith(":"):
                lines[-1] += f" {line}"
        elif not _RULE.match(line):
            lines.append(line)
    return lines


def _as_list(table: re.Match[str]) -> str:
    """An item for each row. A short cell, such as a number, needs the name of its column."""
    names, *rows = (
        [
            cell.strip()
            for cell in re.sub("[✅✓✔]\ufe0f?(?= *\\|)", "yes", line).strip("| ").split("|")
        ]
        for line in (table[1], *table[2].splitlines())
    )
    items = ""
    for row in rows:
        cells = [it for it in zip(names, row, strict=False) if it[1] and it[0] != "#"] or [("", "")]
        rest = (f"{name} {cell}" if len(cell) < _SHORT_CELL else cell for name, cell in cells[1:])
        items += f"- {cells[0][1]} ({', '.join(rest)})\n"
    return items


def _inlined(fenced: re.Match[str]) -> str:
    """One short line of code, such as a command, is part of what is said. More is left out."""
    code = fenced[2].strip()
    return f"`{code}`" if code and "\n" not in code and len(code) <= _LONGEST_INLINE_CODE else _CODE


def _plain(markdown: str) -> str:
    markdown = _LINES.sub("", _FOLDERS.sub("…/", _LINK.sub(r"\1", markdown)))
    return " ".join(_DECORATION.sub(lambda mark: mark[1] or "", markdown).split())


def _shared(terms: Set[str], text: str) -> int:
    return len(terms & set(analyze(text))) if terms else 0


def _dangles(statement: Statement) -> bool:
    """Whether it only leads in to code that was left out."""
    return not statement.is_item and bool(_NEEDS_ITS_SEQUEL.search(statement.text))


def _worded(point: list[Statement], room: int) -> str:
    """A sentence, or a list after its heading with an equal share for each item. Gaps show."""
    first, heading = point[0], ""
    if first.is_item and first.under and not _FILLER.fullmatch(first.under):
        heading = f"{clipped(first.under, max(room, _SHORTEST_POINT)).rstrip(':')}: "
    room -= len(heading)
    items: list[str] = []
    for place, each in enumerate(point):
        if place and room < min(len(each.text), _SHORTEST_POINT * 2 // 3):
            items.append(f"and {len(point) - place} more")
            break
        share = max(room // (len(point) - place), _SHORTEST_POINT)
        items.append(clipped(re.sub(":$", "…", each.text), share))
        room -= len(items[-1]) + 2
    text = heading + "; ".join([*(item.removesuffix(".") for item in items[:-1]), items[-1]])
    return text if text.endswith((*_STOPS, "…", _CODE)) else f"{text}."

"""Finds values that a name declares to be credentials: in settings, flags, prose and tables."""

import re
from collections.abc import Iterator

from hive_brain.core.secrets import words
from hive_brain.core.secrets.names import LOGIN, MEMORY_KEY, PASSWORD, PIN, Name, read_name
from hive_brain.core.secrets.nearby import Topic, values_near
from hive_brain.core.secrets.values import Found, Looks, looks, read_value

Spans = Iterator[tuple[int, int]]

_REACH = 60
_MOST_WORDS = 14
_MOST_IN_A_LIST = 50
_LONGEST_ROW = 2000

_LETTER = r"A-Za-z0-9\u00c0-\u024f\u0400-\u04ff"
_NAME_START = re.compile(rf"[{_LETTER}_.-]*")  # Matched backwards.
_NAME_END = re.compile(rf"(?:[_.-]{{0,2}}[{_LETTER}]){{0,{_REACH}}}")
# Otherwise "pass" is the verb, or a test's result.
_NAMES_PASS = re.compile(
    r"(?<!--- )(?:(?i:pass)(?: ?=|[\"'*]| \|)|[Pp]ass(?::| [^a-z#:]| is| for))"
)

_CLOSING = r"""(?:\\?["'`*\]]|__){0,4}"""
_ASSIGNMENT = re.compile(
    rf"""{_CLOSING}(?:[ \t]?\([^()\n]{{1,40}}\){_CLOSING})?
    (?: (?::[ ]?&?(?:str|[Ss]tring)|[ ]string)?[ \t]{{0,80}}
        (?::-(?=\S+\}})|::?=?|[?]?=>?|：|＝|->|→)(?:\*\*|__)?(?:[ \t]+|(?![:=]))
      | (?:>(?=[^<\n]{{1,200}}</)|</\w+>\s{{0,40}}<(?:string|value|td)>|["'][ ]value=)
      | (?<=["'])(?P<argument>,)[ ]?(?=["'][^"'\n]{{4,200}}["'][ ]?\))
      | (?P<call>\()(?=["'])
      | ,?\s{{1,40}}"?value"?:[ ]
    )""",
    re.VERBOSE,
)
_SETS = re.compile(r"(?i)(?:^|\.)(?:set|with|password$)")
# The next setting or section is no value.
_BELOW = re.compile(
    r"(?:[|>]-?)?[ \t]*\r?\n[\s>]{0,40}(?:```\w*\s{1,40}|- )?"
    r"(?!#?(?:[A-Z][A-Z\d_]*=(?!=)|[A-Za-z_.-]+[=:][^=\s])|\[[\w.-]+\]\s*(?:\n|$))"
    r"(?=\S{1,4000}+(?<!:)[ \t]*(?:\r?\n|$))"
)
_NEXT_IN_LIST = re.compile(r"""["'`]?(?:, ?(?=["'])| (?:and|or) |\r?\n *- (?=\S+\r?(?:\n|$)))""")
_END_OF_FIELD = re.compile(r"""[*`"'.]*[ \t]*(?:$|[\r\n,;|}\])<&]|\\n|[#(]|//|-|\w+[=:])""")
_END_OF_SENTENCE = re.compile(r"[.!]?[ \t]*(?:$|[\r\n])|[.!] ")
_FALLBACK = re.compile(r"""(?:["']?[)\]])? (?:\|\||\?\?|or) (?=["'])""")
_PHRASE = re.compile(r"[a-z]{3,12}(?: [a-z]{3,12}){3,23}(?=\.?[ \t]*(?:$|[\r\n|]))")
_SPACES = re.compile(r"[ \t]+")

_GAP = re.compile(
    rf"{_CLOSING}(?:['’]s|,(?= \S+,| (?:type|enter|use) ))?(?=[ \t]|[^\x00-\x7f])|(?<=[^\x00-\x7f])"
)
_TOKEN = re.compile(
    r"[ \t]*((?:« |「)?[^\s\u3000-\u9fff\uac00-\ud7af：，]{1,200}+|[^\sA-Za-z0-9\"'`「]{1,20})"
)
_STATES = re.compile(
    r"(?i)is|was|are|becomes|remains|stays|reads|equals|it[’']s|ist|lautet|war|est|es|era|é|è|är|er"
    r"|je|jest|là|adalah|это|هي|היא|คือ|[=→]|->|=>|.*[:：是为為はが는은]"
)
_FILLER = re.compile(
    r"(?i)\d|now|still|just|currently|simply|actually|literally|always|again|set|jetzt|ahora|теперь"
)
_CHANGES = re.compile(r"(?i)\b(?:(?:re)?set|chang|updat|rotat|switch|default|hasło)")
_OF_THE = re.compile(r"(?i)\b(?:with|of|about|for|in) (?:the|a|our) (?:\w+ )?$")
# "X is the password", "use X as the admin password"
_SAID_BEFORE = re.compile(
    r"(?<!\S)(\S+) +\(?(?:is|was|as) (?:the|my|our|your|its) (?:[\w-]+ ){0,3}$"
)
_USER = re.compile(r"`?[\w.@\\-]{2,60}`?(?: ?/ ?|:|(?<=`) and )|[\w.]+@[\w.]+ and ")

# Its arguments are accounts; syntax.py knows the forms that take a password.
_PASSWD_COMMAND = re.compile(r"(?:smb|ht|g|k)?passwd +(?!is |was |for |to |[=:])")
_FOREIGN = re.compile(rf"(?i){words.FOREIGN_PASSWORD}|mdp|clave|parola|sifre")
_MERE_WORDS = re.compile(r"(?<![\"'`“„«])[A-Za-z][a-z]{,19}(?:-[A-Za-z][a-z]+)?(?: [a-z]+)*")

_RULE_ROW = re.compile(r"\n[ \t>]*(?=[-: ]*\|)(?=[|: ]*-)[-:| \t]+\r?(?=\n)")
_CSV_HEADER = re.compile(r"[A-Za-z_]+(?:,[A-Za-z_]+)+\r?")
_REST_OF_CELL = re.compile(r"([^|\n]{0,40}?)[ \t]*\|[ \t]*")
_ROW_MARGIN = re.compile(r"[ \t>]*\|?[ \t]*")
_BETWEEN_CELLS = re.compile(r"(?<!\\)\|[ \t]*")
_COMMA = re.compile(",")


def named_values(text: str, cues: list[tuple[int, int]]) -> Iterator[Found]:
    """Find the values that belong to a credential's name. `cues` are where such names stand."""
    last_end = 0
    for start, end in cues:
        if end <= last_end:
            continue
        end = start + len(text[start:end].rstrip())
        start -= _end_of(_NAME_START, text[max(start - _REACH, 0) : start][::-1], 0)
        last_end = end = _end_of(_NAME_END, text, end)
        before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
        name = _name_at(text, start, end, before)
        yield from values_near(text, start, end, _topic(text, name, start, end))
        if name:
            spans = [*_after(text, name, start, end, before), *_in_table(text, name, start, end)]
            if name is not LOGIN and (said := _SAID_BEFORE.search(before)):
                spans += _value(text, start - len(before) + said.start(), name, name.beside)
            if spans and _FOREIGN.search(text, start, end):
                # Only in English can we tell a remark from a password made of words.
                spans = [span for span in spans if not _MERE_WORDS.fullmatch(text, *span)]
            yield from ((*span, name.kind) for span in spans)


def _topic(text: str, name: Name | None, start: int, end: int) -> Topic:
    """What a passage with this name in it speaks of."""
    following = _TOKEN.match(text, end)
    if not name or name in (MEMORY_KEY, PIN) or _PASSWD_COMMAND.match(text, start):
        return Topic.ACCOUNT
    if following and following[1].isalpha() and _is_about_it(following[1]):
        return Topic.ACCESS if name is PASSWORD else Topic.ACCOUNT
    if name is LOGIN:
        return Topic.ACCESS
    return Topic.PASSWORD if name.kind == "Password" else Topic.KEY


def _name_at(text: str, start: int, end: int, before: str) -> Name | None:
    """The kind of credential that the word at this place names, if any."""
    spelled = text[start:end]
    if spelled.lower() == "pwd" and before.endswith(("?", "&")):
        return None  # Part of a meeting's link, which is meant to be shared.
    if spelled.lower() == "pass" and not _NAMES_PASS.match(text, start):
        return None
    if re.search(r"\barn:\S*$", before) or (before.endswith("${") and text[end : end + 2] != ":-"):
        return None  # Part of a reference.
    if spelled == "key" and not before.strip() and text.startswith(": ", end):
        return MEMORY_KEY
    qualifier = re.search(r"[\w-]*(?= $)", before[-20:])
    return read_name(spelled, qualifier[0].lower().replace("-", "") if qualifier else "")


def _after(text: str, name: Name, start: int, end: int, before: str) -> Spans:
    """Find the value that follows a name: after a sign, a flag or a heading, or in a sentence."""
    spelled = text[start:end]
    if name is LOGIN:
        yield from _in_login(text, _end_of(re.compile("[:*]*"), text, end))
    elif sign := _ASSIGNMENT.match(text, end):
        if below := _BELOW.match(text, sign.end()):
            yield from _listed(text, below.end(), name, max(name.assigned, Looks.CHOSEN))
        elif sign["argument"] and not re.search(r"\w\( ?[\"']#?$", before):
            return  # Two items of a list, and not define("PASSWORD", "X").
        elif not sign["call"] or _SETS.search(spelled):
            is_whole = sign[0] == "=" and not before.endswith(("(", ", "))
            yield from _assigned(text, sign.end(), name, is_whole=is_whole)
    elif re.match(r"--?\w", spelled) or re.fullmatch(r"ENV |\s*setx? ", before):
        if spaces := _SPACES.match(text, end):
            yield from _assigned(text, spaces.end(), name, is_whole=False)
    elif re.match(r"#+ |> \[!|\*\*", before) and (
        below := _BELOW.match(text, _end_of(re.compile(_CLOSING), text, end))
    ):
        yield from _listed(text, below.end(), name, name.beside)
    elif before.endswith(("-e ", "--env ", "$")):
        return  # A variable that is passed on.
    elif (gap := _GAP.match(text, end)) and not before.endswith("/") and spelled[-6:] != "passwd":
        yield from _in_sentence(text, name, gap.end(), before)


def _assigned(text: str, position: int, name: Name, *, is_whole: bool) -> Spans:
    """Find the value that is assigned to a name.

    If more words follow, the first may only begin a remark.
    """
    _, end, is_quoted = read_value(text, position)
    is_whole = is_whole or is_quoted or bool(_END_OF_FIELD.match(text, end))
    yield from _listed(text, position, name, name.assigned if is_whole else name.stated)
    yield from _passphrase(text, position, name)
    if fallback := _FALLBACK.match(text, end):
        yield from _value(text, fallback.end(), name, name.stated)


def _in_sentence(text: str, name: Name, position: int, before: str) -> Spans:
    """Find the value in a sentence: "the password for prod is now X"."""
    first = position
    least: Looks | None = name.beside  # What the next word must look like, if it can be the value.
    for count in range(_MOST_WORDS):
        if not (token := _TOKEN.match(text, position)) or "\\n" in token[1]:
            return
        word, position = token[1], token.end()
        if least == name.stated:
            yield from _stated(text, token.start(1), name, before)
        elif least:
            if name is PASSWORD and word.startswith(("'", '"', "“")):  # As in SQL.
                least = name.assigned if word[0] == "'" else name.stated
            yield from _value(text, token.start(1), name, least)
        if word.endswith(":") and (below := _BELOW.match(text, position)):
            yield from _value(text, below.end(), name, name.beside)
        if not count and text[first - 1] != "," and _is_about_it(word):
            return
        if _STATES.fullmatch(word):
            least = name.stated
        elif word in ("-", "–", "—", "be", "type", "enter", "use", "--body", "--value") or (
            word == "to" and _CHANGES.search(before + text[max(first - 20, 0) : position])
        ):
            least = name.beside
        elif word.rstrip(",\"')").endswith((".", "。", ";", "|")) or word.startswith('""'):
            return
        elif not _FILLER.fullmatch(word):
            least = None


def _stated(text: str, position: int, name: Name, before: str) -> Spans:
    """Find the value after a word such as "is"."""
    start, end, is_quoted = read_value(text, position)
    value, least = text[start:end], name.stated
    if name in (PASSWORD, PIN):
        is_number = value.isdigit() and _END_OF_FIELD.match(text, end)
        is_last_word = len(value) > 6 and value.isalpha() and _END_OF_SENTENCE.match(text, end)
        if is_number or (
            name is PASSWORD
            and (is_quoted or (is_last_word and _is_english_subject(text, start, value, before)))
        ):
            least = Looks.PLAIN
    yield from _listed(text, position, name, least)
    yield from _passphrase(text, position, name)


def _is_english_subject(text: str, start: int, value: str, before: str) -> bool:
    """Whether an English sentence gives this word as the password.

    Only in English do we know the words that describe a password and so are none.
    """
    is_said = text[max(start - 8, 0) : start].endswith((" is ", " is now "))
    return is_said and value.islower() and not _OF_THE.search(before)


def _is_about_it(word: str) -> bool:
    """Whether the word after a name only speaks of the credential: the password file."""
    word = word.lower().strip(",:")
    return word in words.ABOUT_A_SECRET and word not in ("at", "reset", "changed", "updated")


def _in_login(text: str, position: int) -> Spans:
    """Find the password after a user's name: "log in with admin / X"."""
    for _ in range(_MOST_WORDS // 2):
        if not _SPACES.match(text, position) or not (token := _TOKEN.match(text, position)):
            return
        if "\\n" in token[1] or token[1] in ("page", "route", "url", "URL", "under"):
            return
        if user := _USER.match(text, token.start(1)):
            yield from _value(text, user.end(), PASSWORD, Looks.CHOSEN)
        position = token.end()


def _in_table(text: str, name: Name, start: int, end: int) -> Spans:
    """Find values in the cells under a heading, or else in the cell beside a label."""
    head = text[max(start - _LONGEST_ROW, 0) : start].rpartition("\n")[2]
    line_end = text.find("\n", end, end + _LONGEST_ROW)
    if line_end > 0 and _CSV_HEADER.fullmatch(head + text[start:line_end]):
        yield from _in_column(text, name, line_end, head.count(","), _COMMA)
        return
    rest = _REST_OF_CELL.match(text, end)
    if rest and any(map(_is_about_it, rest[1].split()[:1])):
        return
    if line_end > 0 and (rule := _RULE_ROW.match(text, line_end, line_end + _LONGEST_ROW)):
        column = len(_cells(head, _BETWEEN_CELLS)) - 1
        yield from _in_column(text, name, rule.end(), column, _BETWEEN_CELLS)
        if rest and name is not LOGIN:  # A table of two columns often has no headings.
            yield from _value(text, rest.end(), name, name.beside)
    elif rest and (head.lstrip(" >").startswith("|") or (not rest[1] and " | " in rest[0])):
        yield from _cell(text, rest.end(), name)


def _in_column(text: str, name: Name, line_end: int, column: int, border: re.Pattern[str]) -> Spans:
    while position := line_end + 1:
        row = text[position : position + _LONGEST_ROW].partition("\n")[0]
        is_heading = _RULE_ROW.match(text, position + len(row)) or _CSV_HEADER.fullmatch(row)
        if is_heading or not border.search(row):
            return
        if column < len(cells := _cells(row, border)):
            cell_end = cells[column + 1] - 1 if column + 1 < len(cells) else len(row)
            cell = row[: cell_end if border is _COMMA else None]
            yield from ((position + a, position + b) for a, b in _cell(cell, cells[column], name))
        line_end = text.find("\n", position)


def _cells(row: str, border: re.Pattern[str]) -> list[int]:
    """Where each cell's text starts."""
    margin = _end_of(_ROW_MARGIN, row, 0)
    return [margin, *(match.end() for match in border.finditer(row, margin))]


def _cell(text: str, position: int, name: Name) -> Spans:
    """Find the value in a table's cell.

    A cell may as well describe the name as hold its value, and then starts with a capital.
    """
    start, end, _ = read_value(text, position)
    is_whole = _END_OF_FIELD.match(text, end) and not re.fullmatch("[A-Z][a-z]+", text[start:end])
    yield from _value(text, position, name, name.assigned if is_whole else name.beside)


def _listed(text: str, position: int, name: Name, least: Looks) -> Spans:
    """Find a value, and those that follow it in a list."""
    for _ in range(_MOST_IN_A_LIST):
        if not (spans := list(_value(text, position, name, least))):
            return
        yield from spans
        if not (separator := _NEXT_IN_LIST.match(text, spans[0][1])):
            return
        position, least = separator.end(), max(name.beside, least)
        if text.startswith(('":', "':"), read_value(text, position)[1]):
            return  # The next field's name.


def _value(text: str, position: int, name: Name, least: Looks) -> Spans:
    """Find the value at a position, if it looks at `least` so much like a credential."""
    start, end, _ = read_value(text, position)
    is_link = text.startswith("](", end)
    if not is_link and name.holds(text[start:end], least):
        yield start, end


def _passphrase(text: str, position: int, name: Name) -> Spans:
    phrase = _PHRASE.match(text, position) if name is PASSWORD else None
    if phrase and looks(phrase[0]):
        yield phrase.span()


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position

"""Obsidian's inline markup as plain text to match against, and the links and tags it holds.

markdown-it knows none of Obsidian's own syntax, and its inline pass would take two thirds of the
indexing time, so it finds the blocks and one expression reads what is inside them.
"""

import html
import re
from html.entities import html5
from urllib.parse import quote, unquote

CODE_SPAN = r"(?P<ticks>`++)[^\n]{0,2000}?(?<!`)(?P=ticks)(?!`)"
_HTML_TAGS = (
    "a|abbr|audio|b|big|blockquote|br|center|code|del|details|div|em|figcaption|figure|font|h[1-6]|"
    "hr|i|iframe|img|ins|kbd|li|mark|ol|p|picture|pre|s|small|source|span|strong|sub|summary|sup|"
    "table|tbody|td|th|thead|tr|u|ul|video"
)
_INLINE = re.compile(
    rf"""
    (?=[`!\[<\#*=^&])  # Spares trying each kind of markup at every letter.
    (?:
      (?P<code>{CODE_SPAN}|`++)
    | (?P<wikilink>!?\[\[(?![ ](?:![ ])?(?:-[a-zA-Z][ ]|"?\$))(?P<target>[^\[\]\n]++)\]\])
    | (?P<link>!?\[(?P<label>(?:\\.|[^\[\]\n]|\[[^\[\]\n]*+\])*+)\]
        \([ ]*+(?P<address><[^<>\n]*+>|(?:[^()\s]|\([^()\s]*+\))*+)(?:[ ]++"[^"\n]*+")?[ ]*+\))
    | (?P<html></?(?P<element>{_HTML_TAGS})(?:\s[^<>]*+)?/?>)
    | (?P<tag>\#(?<![^\s]\#)[^\s!-,.:-@\[-^`{{-~\u2000-\u206f\u3000-\u303f\uff00-\uff20]++)
    | (?P<emphasis>\*\*(?<![A-Za-z0-9/]\*\*)(?=[^\s*])(?P<strong>(?:[^*\n]|\*(?!\*))++)\*\*(?!\d)
        | ==(?<!\w==)(?=[^\s=])(?P<marked>[^=\n]++)==(?![A-Za-z0-9]))
    | (?P<block_id>\^(?<![^\s]\^)(?=[a-z]*\d)[a-z0-9]{{6}}[ \t]*$)
    | (?P<entity>&(?:[a-z]{{2,8}}|\#\d{{1,6}});)
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
_HAS_MARKUP = re.compile(r"[`\[<#*=^&]")
_ENDS_A_NAME = re.compile(r"[A-Za-z0-9_\])]")
_CALLOUT = re.compile(r"\[!(?<![^\s>]\[!)([\w-]+)(?:\|[^\]\n]{0,200})?\][+-]?[ \t]*")
_ATTACHMENT = re.compile(r"\.(?!md$)[a-z][a-z0-9]{1,5}$", re.IGNORECASE)
_LINK_MARKS = re.compile(r"[\[\]|#^]")
_LABEL_MARKS = re.compile(r"(?=[\[\]])|(?<=%)(?=%)|(?<=<)(?=!--)|(?=\\$)")
_MARKDOWN_LINK = re.compile(r"\[(?:\\.|[^\]\\])*\]\(<?([^>]*)>?\)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_SIMPLE_CODE = re.compile(r"(?<!`)`([^`]+)`(?!`)")
# What some reader acts on even in code: comments, links, Templater's commands, Dataview's queries.
_ACTS_IN_CODE = re.compile(r"%%|<%|<!--|\[\[|\]\(|^\$?=|^$|^.{1000}")
# Where a backslash goes: in the marks of links, tags, HTML, comments, formulas, block ids and
# Dataview's fields, and in a line's first mark if that would start a block.
_ACTS_IN_PROSE = re.compile(r"(?=[\\\[\]<$^]|#(?!\d+(?![\w/-])))|(?<=[%<])(?=[%!])|(?<=:)(?=:)")
_STARTS_A_BLOCK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+>~=|]|[*_]+(?: |$)))")


def link_target(text: str) -> str:
    """The note that a link means: `Home` for `[[Home#Plans|label]]` and `[label](Home.md)`."""
    markdown = _MARKDOWN_LINK.fullmatch(text := text.strip())
    inner = unquote(markdown[1]) if markdown else text.removeprefix("[[").removesuffix("]]")
    if markdown and inner.lower().endswith(".md"):  # Its name may hold a | or a #.
        return inner[:-3]
    return inner.partition("|")[0].partition("#")[0].strip("\\ ").removesuffix(".md")


def wikilink(path: str, title: str) -> str:
    """A link to the note at `path` that stays right when another note shares its name."""
    label = _LABEL_MARKS.sub(r"\\", title)
    # A wikilink has no way to escape these.
    if _LINK_MARKS.search(path) or label != title or "|" in title:
        return f"[{label}]({quote(path)})"
    target = path[:-3]
    return f"[[{target}]]" if label == target else f"[[{target}|{label}]]"


def as_plain_markdown(text: str) -> str:
    """Anyone's text as one line that shows as it was written. Only code and emphasis still act."""
    parts = _SIMPLE_CODE.split(" ".join(text.split()))
    line = "".join(as_code(part) if n % 2 else _escaped(part) for n, part in enumerate(parts))
    return _STARTS_A_BLOCK.sub(r"\g<0>\\", line)


def as_code(text: str) -> str:
    """Anyone's text as inline code, or escaped if it would act even there."""
    text = " ".join(text.split()).replace("`", "'")
    return _escaped(text) if _ACTS_IN_CODE.search(text) else f"`{text}`"


def _escaped(text: str) -> str:
    return _ACTS_IN_PROSE.sub(r"\\", text.replace("`", "'"))


def plain_text(markdown: str) -> str:
    """The text without its markup."""
    return InlineReader().plain(markdown)


class InlineReader:
    """Reads the text of one note, gathering its links and tags on the way."""

    def __init__(self) -> None:
        self.links: list[str] = []
        self.tags: list[str] = []

    def plain(self, markdown: str) -> str:
        """`[!warning] Hot **[[Stove|stove]]**` reads `Warning: Hot stove`."""
        if not _HAS_MARKUP.search(markdown):
            return markdown
        if "[!" in markdown:
            markdown = _CALLOUT.sub(lambda match: f"{match[1].capitalize()}: ", markdown)
        return _INLINE.sub(self._replace, markdown)

    def _replace(self, match: re.Match[str]) -> str:
        match match.lastgroup:
            case "wikilink":
                return self._wikilink(match["target"], is_embed=match[0][0] == "!")
            case "link" if not _is_call(match):
                address = match["address"].strip("<>")
                return self._link(match["label"], address, is_embed=match[0][0] == "!")
            case "tag":
                if not match[0][1:].isdigit():
                    self.tags.append(match[0][1:])
                return match[0]
            case "emphasis":
                return self.plain(match["strong"] or match["marked"])
            case "entity" if match[0][1] == "#" or match[0][1:] in html5:
                return html.unescape(match[0])
            case "html" if not _is_placeholder(match):
                return " " if match[0].startswith(("<br", "</td", "</th", "</li", "</p")) else ""
            case "block_id":
                return ""
        return match[0]

    def _wikilink(self, inner: str, *, is_embed: bool) -> str:
        target = link_target(inner)
        if is_embed and _ATTACHMENT.search(target):
            return ""
        if target:
            self.links.append(target)
        destination, _, label = inner.partition("|")
        return label or destination.partition("#^")[0].strip("#").replace("#", " > ")

    def _link(self, label: str, address: str, *, is_embed: bool) -> str:
        text = self.plain(label)
        if is_embed:
            return text
        if _SCHEME.match(address):
            return address if text in ("", address) else f"{text} ({address})"
        if target := link_target(unquote(address)):
            self.links.append(target)
        return text


def _is_call(link: re.Match[str]) -> bool:
    """Whether what has the form of a link is code, like `handlers[name](event)`."""
    follows_name = link.start() and _ENDS_A_NAME.match(link.string, link.start() - 1)
    is_address = _SCHEME.match(link["address"]) or ".md" in link["address"]
    return bool(follows_name and link[0][0] == "[" and not is_address)


def _is_placeholder(tag: re.Match[str]) -> bool:
    """Whether what has the form of an HTML tag is a word, as in `cp <source> <target>`."""
    if "/" in tag[0] or "=" in tag[0] or tag["element"] in ("br", "hr"):
        return False
    return tag.string.find(f"</{tag['element']}>", tag.end(), tag.end() + 2000) < 0

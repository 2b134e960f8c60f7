"""Obsidian's inline markup as plain text, and the links and tags it holds.

markdown-it knows none of Obsidian's own syntax, and its inline pass would take two thirds of the
indexing time, so it finds the blocks and one expression reads what is inside them.
"""

import html
import re
from urllib.parse import quote, unquote

CODE_SPAN = r"(?P<ticks>`++)[^\n]{0,2000}?(?<!`)(?P=ticks)(?!`)"
ESCAPE_IN_COMMENT_MARK = re.compile(r"\\(?:(?<=%\\)(?=%)|(?<=<\\)(?=!--))")
_HTML_TAGS = (
    "a|abbr|audio|b|big|blockquote|br|center|code|del|details|div|em|figcaption|figure|font|h[1-6]|"
    "hr|i|iframe|img|ins|kbd|li|mark|ol|p|picture|pre|s|small|source|span|strong|sub|summary|sup|"
    "table|tbody|td|th|thead|tr|u|ul|video"
)
_INLINE = re.compile(
    rf"""
      (?P<code>{CODE_SPAN}|`++)
    | (?P<wikilink>!?\[\[(?P<target>[^\[\]\n]++)\]\])
    | (?P<link>!?\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+)\]
        \([ ]*+(?P<address><[^<>\n]*+>|(?:[^()\s]|\([^()\s]*+\))*+)(?:[ ]++"[^"\n]*+")?[ ]*+\))
    | (?P<html></?(?:{_HTML_TAGS})(?:\s[^<>]*+)?/?>)
    | (?P<tag>\#(?<![^\s]\#)[^\s!-,.:-@\[-^`{{-~\u2000-\u206f\u3000-\u303f\uff00-\uff20]++)
    | (?P<emphasis>\*\*(?=[^\s*])(?P<strong>(?:[^*\n]|\*(?!\*))++)\*\*
        | ==(?<!\w==)(?=[^\s=])(?P<marked>[^=\n]++)==)
    | (?P<block_id>\^(?<![^\s]\^)[A-Za-z0-9-]++[ \t]*$)
    | (?P<entity>&(?:[a-z]{{2,8}}|\#\d{{1,6}});)
    """,
    re.MULTILINE | re.VERBOSE,
)
_HAS_MARKUP = re.compile(r"[`\[<#*=^&\\]")
_CALLOUT = re.compile(r"\[!(?<![^\s>]\[!)([\w-]+)(?:\|[^\]\n]{0,200})?\][+-]?[ \t]*")
_ATTACHMENT = re.compile(r"\.(?!md$)[a-z][a-z0-9]{1,5}$", re.IGNORECASE)
_LINK_MARKS = re.compile(r"[\[\]|#^]")
_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\(<?([^>]*)>?\)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)


def link_target(text: str) -> str:
    """The note that a link means: `Home` for `[[Home#Plans|label]]` and `[label](Home.md)`."""
    markdown = _MARKDOWN_LINK.fullmatch(text := text.strip())
    inner = unquote(markdown[1]) if markdown else text.removeprefix("[[").removesuffix("]]")
    if markdown and inner.lower().endswith(".md"):  # Its name may hold a | or a #.
        return inner[:-3]
    return inner.partition("|")[0].partition("#")[0].strip("\\ ").removesuffix(".md")


def wikilink(path: str, title: str) -> str:
    """A link to the note at `path` that stays right when another note shares its name."""
    label = " ".join(_LINK_MARKS.sub(" ", title).split())
    if _LINK_MARKS.search(path):  # A wikilink has no way to escape these.
        return f"[{label}]({quote(path)})"
    target = path[:-3]
    return f"[[{target}]]" if label == target else f"[[{target}|{label}]]"


class InlineReader:
    """Reads the text of one note, gathering its links and tags on the way."""

    def __init__(self) -> None:
        self.links: list[str] = []
        self.tags: list[str] = []

    def plain(self, markdown: str) -> str:
        """`[!warning] Hot **[[Stove|stove]]**` reads `Warning: Hot stove`."""
        if not _HAS_MARKUP.search(markdown):
            return markdown
        markdown = _CALLOUT.sub(lambda match: f"{match[1].capitalize()}: ", markdown)
        return ESCAPE_IN_COMMENT_MARK.sub("", _INLINE.sub(self._replace, markdown))

    def _replace(self, match: re.Match[str]) -> str:
        match match.lastgroup:
            case "wikilink":
                return self._wikilink(match["target"], is_embed=match[0][0] == "!")
            case "link":
                address = match["address"].strip("<>")
                return self._link(match["label"], address, is_embed=match[0][0] == "!")
            case "tag":
                if not match[0][1:].isdigit():
                    self.tags.append(match[0][1:])
                return match[0]
            case "emphasis":
                return self.plain(match["strong"] or match["marked"])
            case "entity":
                return html.unescape(match[0])
            case "html":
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

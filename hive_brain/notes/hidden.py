"""Drops what a reader of the note never sees: comments and payloads. Line numbers are kept."""

import re

_DATA_URI = re.compile(r"data:[\w/+.-]{0,80}(?:;[\w=-]{1,40}){0,4}?;base64,[A-Za-z0-9+/=%]*")
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/]{60,}+={0,2}(?:\n\n?[A-Za-z0-9+/]{60,}+={0,2})*+")
_BASE64_AT_LEAST = 200
_HEXADECIMAL = re.compile(r"[0-9a-fA-F\s]+")
_EXCALIDRAW_BANNER = re.compile(r"^==⚠.*$", re.MULTILINE)

# Code is matched too, because a comment mark inside code is just text.
_CODE_OR_HIDDEN = re.compile(
    r"""
      (?P<fence>```++|~~~++)(?P<language>[^`\n]*+)\n
        (?s:.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)
    | (?P<ticks>`++)[^\n]*?(?<!`)(?P=ticks)(?!`)
    | `++ | ~~~++
    | %%(?s:.*?)%%
    | %%(?<![^\n]%%)(?s:.*)
    | <!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->
    | <svg\b(?:[^<]++|<(?!/?svg))*+</svg>
    """,
    re.MULTILINE | re.VERBOSE,
)
_DRAWING_LANGUAGES = {"compressed-json", "handdrawn-ink", "handwritten-ink"}
_TLDRAW_MARK = "START_OF_TLDRAW_DATA"


def drop_payloads(text: str) -> str:
    """Remove base64, which can be megabytes long, before anything else looks at the text."""
    return _BASE64_RUN.sub(_drop_base64, _DATA_URI.sub("", text))


def drop_hidden(body: str, *, is_drawing: bool) -> str:
    def replace(match: re.Match[str]) -> str:
        if match["fence"]:
            language = match["language"].strip()
            hidden = (
                language in _DRAWING_LANGUAGES
                or _TLDRAW_MARK in match[0]
                or (is_drawing and language == "json")
            )
        else:
            hidden = match[0][0] in "%<"
        return _line_breaks(match) if hidden else match[0]

    if is_drawing:
        body = _EXCALIDRAW_BANNER.sub("", body)
    return _CODE_OR_HIDDEN.sub(replace, body)


def _drop_base64(match: re.Match[str]) -> str:
    is_payload = len(match[0]) >= _BASE64_AT_LEAST and not _HEXADECIMAL.fullmatch(match[0])
    return _line_breaks(match) if is_payload else match[0]


def _line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")

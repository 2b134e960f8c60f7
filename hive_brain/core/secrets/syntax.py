"""Finds credentials by their place: in an address, a header, a command, SQL or a key file."""

import re
from collections.abc import Iterator

from hive_brain.core.secrets.values import (
    Found,
    Looks,
    is_placeholder,
    lines_around,
    looks,
    read_value,
)

_ARGUMENTS = r"\b[^|;&\n]{0,200}? "
_COMMAND = "Password in a Command"
# Each pattern ends where the value starts, unless it has a group `value`.
_RULES = [
    (kind, least, re.compile(pattern))
    for kind, least, pattern in (
        (
            "Password in an Address",
            Looks.HARMLESS,
            r"""://([^/\s@:"']*):(?!\d{1,5}[/?#,]|\1@)"""
            r"""(?!(?i:(?:my|db_?)?pass(?:word)?|pwd?|secret|token)@)"""
            r"""(?P<value>[^\s"'/]{1,200}|[^\s"'@]{1,200})@(?=[\w\[$<{/])""",
        ),
        ("Password in an Address", Looks.PLAIN, r"\w:(?P<value>[^\s:\"']{1,200})@tcp\("),
        ("Authorization", Looks.RANDOM, r"(?i)\bbearer +"),
        (
            "Authorization",
            Looks.CHOSEN,
            r"""(?i)authorization\W{0,3}(?:[:=] ?|, ?(?=["']))\\?f?["'`]?"""
            r"(?:(?:basic|bearer|token|bot|\w*key|ssws) +)?",
        ),
        (
            "Cookie",
            Looks.RANDOM,
            r"(?i)cookie\b[^\n]{0,200}?(?:sess|sid|auth|jwt|remember)[\w.-]{0,20}=",
        ),
        ("Password", Looks.PLAIN, r"(?i)\bidentified (?:with \w+ )?by +(?=['\"])"),
        ("Password", Looks.CHOSEN, r"(?i)\b(?:identified by +|pragma key ?= ?)"),
        (_COMMAND, Looks.PLAIN, rf"\b(?:curl|wget){_ARGUMENTS}-u ?[\"']?[\w.@\\-]*:"),
        (
            _COMMAND,
            Looks.CHOSEN,
            r"(?m)(?:^\s*-u |\s-U |--(?:proxy-)?user[ =])[\"']?[\w.@\\-]*[:%]",
        ),
        (_COMMAND, Looks.PLAIN, rf"\b(?:(?:mysql|mariadb)\w*|7z){_ARGUMENTS}-p(?=\S)"),
        (_COMMAND, Looks.CHOSEN, r"\b(?:add_user \w+|net user \w+|enable secret(?: \d)?) +(?!/)"),
        (
            "Password",
            Looks.CHOSEN,
            r"(?i)(?:auth|login|credentials?)=?\([\"'][\w.@+-]+[\"'], ?(?=[\"'])",
        ),
        (_COMMAND, Looks.CHOSEN, r" -[uU] [A-Za-z][\w.@-]* -[pP] (?![\d.]+:)| /u:\S+ /p:"),
        ("Password", Looks.CHOSEN, r"[\w*]:[56]432:[\w*-]+:[\w*-]+:"),  # A line of .pgpass.
        (
            "Password",
            Looks.HARMLESS,
            r'\bpsk="(?![^"]*(?i:pass|secret|key|psk))(?P<value>\w+(?: \w+){3,9})"',
        ),
        ("Key in an Address", Looks.RANDOM, r"[?&]code=(?=[\w%-]{32})"),
        (_COMMAND, Looks.PLAIN, r"\bsshpass +-p ?"),
        (_COMMAND, Looks.CHOSEN, rf"\b(?:login|mongo\w*|mysql){_ARGUMENTS}-p +"),
        (_COMMAND, Looks.PLAIN, rf"\bredis-cli{_ARGUMENTS}-a +"),
        (_COMMAND, Looks.PLAIN, rf"\b(?:sqlcmd|ipmitool|mosquitto_\w+|(?:un)?zip){_ARGUMENTS}-P +"),
        (_COMMAND, Looks.PLAIN, rf"\bldap\w+{_ARGUMENTS}-w +"),
        (_COMMAND, Looks.PLAIN, r"(?:\bsqlplus +|:thin:)\w+/(?P<value>[^\s@\"']+)"),
        (_COMMAND, Looks.PLAIN, r"\bhtpasswd +-\w*b\w* +(?:-\w+ +)*(?:\S*[./]\S* +)?[\w.@-]+ +"),
        (_COMMAND, Looks.PLAIN, r"(?i)\bConvertTo-SecureString +(?:-String +)?"),
        (
            _COMMAND,
            Looks.PLAIN,
            r"\b(?:echo|printf) +(?:-n +)?(?:[\"']?\w+:)?"
            r"(?=\S+ *\|[^|\n]{0,200}(?:passwd|-stdin|--with-token|sudo -S))",
        ),
    )
]
_BREAK = r"(?:[\s>]|\\[rn]){0,200}+"
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
    rf"(?:{_BREAK}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,99}}+)*+"
    # Empty lines are what is left of a body that was dropped as a payload.
    rf"(?=\n\n\n|{_BREAK}[A-Za-z0-9+/]{{16}})"
    rf"(?:(?:{_BREAK}[A-Za-z0-9+/=.]++){{0,999}}+{_BREAK}-----END [A-Z0-9 ]{{1,50}}-----"
    rf"|(?:{_BREAK}[A-Za-z0-9+/=]{{20,}}+)++)"
)


def values_by_syntax(text: str, cues: list[tuple[int, int]]) -> Iterator[Found]:
    """Find private keys, and the credentials in the lines around the `cues`."""
    if "PRIVATE KEY" in text:
        yield from ((*key.span(), "Private Key") for key in _PRIVATE_KEY.finditer(text))
    for start, end in lines_around(text, cues):
        for kind, least, rule in _RULES:
            for match in rule.finditer(text, start, end):
                has_value = "value" in rule.groupindex
                first, last = (
                    match.span("value") if has_value else read_value(text, match.end())[:2]
                )
                value = text[first:last]
                if looks(value) >= least and not is_placeholder(value):
                    yield first, last, kind

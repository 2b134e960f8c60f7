"""Splits shell scripts into words and commands, with tree-sitter's grammar for Bash.

The grammar tells what is quoted, nested or a comment. The rest is cut at blanks and operators, so
no text is lost where the grammar finds an error.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_QUOTED = frozenset(("string", "raw_string", "ansi_c_string"))
_SUBSTITUTION, _COMMENT, _HERE_DOCUMENT = "command_substitution", "comment", "heredoc_body"
_NOT_CODE = _QUOTED | {_COMMENT, _HERE_DOCUMENT}
_SEPARATORS = "();|&\n`"
# In the first, a redirection such as `2>&1` is one word. In the second, its operator stands alone.
_TYPED_WORD = re.compile(rb"&&|\|\|?|[;\n]|(?:\\.|&(?!&)|[^\s;|&])+")
_ARGUMENT = re.compile(rb"&>>?|[<>]+[&|]?|[();|&\n`]|(?:\\.|[^ \t<>();|&\n`])+", re.DOTALL)


def split_words(script: str) -> list[str]:
    """The words as typed, with their quotes. `&&`, `||`, `|`, `;` and a line end are words too."""
    source = _encoded(script)
    return _cut(source, _nodes(_parse(source), _NOT_CODE | {_SUBSTITUTION}), _TYPED_WORD)


def split_commands(script: str) -> list[list[str]]:
    """Every command that a script may run, as words without their quotes.

    It errs towards too many. Here-documents, which may be fed to a shell, and comments, which not
    every shell knows, are read as commands too; continued lines are read both apart and joined.
    Raises ValueError if the script does not parse."""
    shlex.split(script)  # Quotes must pair up in here-documents and comments too.
    if _parse(source := _encoded(script)).has_error:
        raise ValueError("it is not valid Bash")
    commands, sources = [], list(dict.fromkeys((source, source.replace(b"\\\n", b""))))
    for source in sources:
        commands += _commands(source)
        for node in _nodes(_parse(source), _NOT_CODE):
            if node.type == _COMMENT:
                sources.append(b":" + _text(node)[1:].replace(b"#", b"_"))
            elif node.type == _HERE_DOCUMENT:
                sources.append(_text(node))
            for substitution in _nodes(node, {_SUBSTITUTION}, nested=True):
                commands += _commands(_text(substitution))
    return commands


def _commands(source: bytes) -> list[list[str]]:
    typed = _cut(source, _nodes(_parse(source), _NOT_CODE), _ARGUMENT)
    words = (word for each in typed for word in _unquoted(each))
    runs = groupby(words, lambda word: bool(word) and not word.strip(_SEPARATORS))
    return [list(run) for is_separator, run in runs if not is_separator]


def _cut(source: bytes, opaque: Iterable["Node"], word: re.Pattern[bytes]) -> list[str]:
    """The matches of `word`, to which each opaque node is plain letters.

    A comment keeps its blanks, and a here-document is left out."""
    masked = bytearray(source)
    for node in opaque:
        hidden = rb"\S" if node.type == _COMMENT else rb"(?s)."
        filler = b" " if node.type == _HERE_DOCUMENT else b"_"
        masked[node.start_byte : node.end_byte] = re.sub(hidden, filler, _text(node))
    found = (source[match.start() : match.end()] for match in word.finditer(masked))
    return [text.decode(errors="surrogatepass") for text in found]


def _unquoted(typed: str) -> list[str]:
    try:
        return shlex.split(typed) or [typed]
    except ValueError:  # Prose, as in a comment.
        return [typed]


def _nodes(root: "Node", kinds: Collection[str], *, nested: bool = False) -> Iterator["Node"]:
    """The nodes of these kinds below the root. Those inside another only if `nested`."""
    waiting = list(root.children)
    while waiting:
        if (node := waiting.pop()).type in kinds:
            yield node
        if nested or node.type not in kinds:
            waiting += node.children


def _text(node: "Node") -> bytes:
    return node.text or b""


def _encoded(script: str) -> bytes:
    return script.encode(errors="surrogatepass")


def _parse(source: bytes) -> "Node":
    from tree_sitter import Parser

    return Parser(_bash()).parse(source).root_node  # Threads cannot share a parser.


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())

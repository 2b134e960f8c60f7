"""A template sandbox with limits on memory and time, which Jinja's own lacks.

Every value that a template makes is measured, and the few calls that can make far more than they
are given are checked before they run.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from inspect import unwrap
from itertools import permutations
from operator import length_hint
from string import Formatter
from types import SimpleNamespace
from typing import Any, NoReturn

from jinja2 import Environment, StrictUndefined, Undefined, nodes, pass_context
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

MAX_CHARACTERS = 2_000_000

MAX_CHARACTERS_IN_ALL = 50_000_000
MAX_TURNS = 100_000
MAX_CPU_SECONDS = 5
MAX_WIDTH = 1000
_MAX_NUMBER_BITS = 1024

_SLOW_FILTERS = ("pprint", "striptags", "urlize", "wordwrap")
TOO_LARGE = f"a template may give {MAX_CHARACTERS:,} characters; ask for less"

# Their cost is that of the text times their argument.
_TAKE_A_WIDTH = {
    *("center", "ljust", "rjust", "zfill", "round", "batch", "slice", "indent", "tojson"),
    *("trim", "strip", "lstrip", "rstrip", "rfind", "rsplit", "rpartition"),
}
METHODS = _TAKE_A_WIDTH | {
    *("capitalize", "casefold", "lower", "title", "upper", "removeprefix", "removesuffix"),
    *("split", "splitlines", "partition", "join", "replace", "format", "count", "find", "index"),
    *("startswith", "endswith", "isalnum", "isalpha", "isdigit", "islower", "isspace", "isupper"),
    *("get", "items", "keys", "values", "cycle", "changed"),
}
# What follows the % or the (name) of a field.
_PERCENT_SPEC = re.compile(r"[%)]([-+ #\d.*]*)")
# Four digits, or a width that an argument gives.
_TOO_WIDE = re.compile(r"\d{4}|\*(?![<>=^])|\{")


@dataclass
class _Allowance:
    deadline: float
    characters: int = MAX_CHARACTERS_IN_ALL
    turns: int = MAX_TURNS


_allowance: ContextVar[_Allowance] = ContextVar("allowance")


@contextmanager
def allowance() -> Iterator[None]:
    """Set the limits that all templates inside the block share."""
    token = _allowance.set(_Allowance(time.thread_time() + MAX_CPU_SECONDS))
    try:
        yield
    finally:
        _allowance.reset(token)


class Sandbox(ImmutableSandboxedEnvironment):
    """A Jinja environment whose templates spend from the current `allowance`."""

    intercepted_binops = frozenset(("*", "**", "%"))

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, keep_trailing_newline=True, optimized=False)
        self.globals.clear()
        kept = self.filters.keys() - _SLOW_FILTERS
        self.filters = {name: _limited(name, self.filters[name]) for name in kept}
        # Jinja works out at compile time whatever needs no context.
        self.filters["_measured"] = pass_context(lambda _, value: _measured(value))
        self.filters["_counted"] = _counted
        self.tests = {name: _limited(name, test) for name, test in self.tests.items()}

    def metered(self, source: str) -> nodes.Template:
        """Parse a template, and add the filters that count its loops and measure its values."""
        tree: nodes.Template = _Meters().visit(self.parse(source))
        tree.set_environment(self)
        return tree

    def concat(self, pieces: Iterable[str]) -> str:
        kept, size = [], 0
        for piece in pieces:
            kept.append(piece)
            if (size := size + len(piece)) > MAX_CHARACTERS:
                refuse(TOO_LARGE)
        _spend(size)
        return "".join(kept)

    def getitem(self, obj: Any, argument: Any) -> Any:
        _spend(1)
        return super().getitem(obj, argument)

    def call(self, context: Context, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(method, Undefined):
            if (name := getattr(method, "__name__", "that")) not in METHODS:
                refuse(f"a template cannot call {name}; use a filter")
            given = [value for key, value in kwargs.items() if key != "_loop_vars"]
            _check_call(f".{name}", unwrap(method).__self__, *args, *given)
        return super().call(context, method, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            _check_call("format", left, right)
        elif operator == "**" or not all(isinstance(side, int | float) for side in (left, right)):
            refuse("a template cannot raise to a power or repeat a text")
        return super().call_binop(context, operator, left, right)


class _Meters(NodeTransformer):
    """Sends each loop through `_counted`, and each new or printed value through `_measured`."""

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        match self.generic_visit(node):
            case nodes.For() as loop:
                loop.iter = _through("_counted", loop.iter)
            case nodes.Output() | nodes.Concat() as joined:
                joined.nodes = [_through("_measured", part) for part in joined.nodes]
        match node:
            case nodes.BinExpr() | nodes.Concat() | nodes.Compare() | nodes.Call() | nodes.List():
                return _through("_measured", node)
            case nodes.Dict() | nodes.Tuple(ctx="load") | nodes.Getitem(arg=nodes.Slice()):
                return _through("_measured", node)
        return node


def _through(name: str, node: nodes.Node) -> nodes.Expr:
    if isinstance(node, nodes.TemplateData):
        return node
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _counted(items: Iterable[Any]) -> Iterator[Any]:
    left = _allowance.get()
    for item in items:
        _spend(1)
        left.turns -= 1
        if left.turns < 0:
            refuse(f"a template may loop {MAX_TURNS:,} times; narrow it down")
        yield item


def _measured(value: Any) -> Any:
    if isinstance(value, Iterator) and not isinstance(value, LoopContext):
        value = list(value)
    if isinstance(value, int) and value.bit_length() > _MAX_NUMBER_BITS:
        refuse("a number in the template is too large")
    _spend(size_of(value))
    return value


def _spend(characters: int) -> None:
    left = _allowance.get()
    left.characters -= characters
    if left.characters < 0:
        refuse(f"a template may handle {MAX_CHARACTERS_IN_ALL:,} characters in all; ask for less")
    if time.thread_time() > left.deadline:
        refuse(f"a template may compute for {MAX_CPU_SECONDS} seconds; simplify it")


def _limited(name: str, function: Any) -> Callable[..., Any]:
    """Wrap a filter or a test, so that its call is checked and its result measured."""

    @wraps(function)
    def limited(*args: Any, **kwargs: Any) -> Any:
        given = [a for a in args if not isinstance(a, Context | Environment | nodes.EvalContext)]
        _check_call(name, *given, *kwargs.values())
        return _measured(function(*args, **kwargs))

    return limited


def _check_call(name: str, subject: Any, *arguments: Any) -> None:
    """Refuses a call by the most that it could add to what it is given."""
    _spend(1)
    if most_added(name, subject, arguments) > MAX_CHARACTERS_IN_ALL:
        refuse(TOO_LARGE)


def refuse(reason: str) -> NoReturn:
    raise SecurityError(reason)


def size_of(value: Any) -> int:
    """About how many characters a value takes to print. A list may hold one text many times."""
    size, depth, level = 0, 0, [value]
    while level:
        inner: list[Any] = []
        depth += 1
        for item in level:
            if isinstance(item, str):
                size += len(item)
            elif isinstance(item, int):
                size += item.bit_length() // 4
            elif isinstance(item, SimpleNamespace | Mapping | MappingView | list | tuple):
                item = vars(item) if isinstance(item, SimpleNamespace) else item
                inner += [*item, *item.values()] if isinstance(item, Mapping) else item  # type: ignore[arg-type]
            if size + len(inner) * depth > MAX_CHARACTERS:
                refuse(TOO_LARGE)
        size, level = size + len(inner) * depth, inner
    return size


def most_added(name: str, subject: Any, arguments: Sequence[Any]) -> int:
    """The most characters that a call can add to what it is given.

    `.name` is a method. Calls that are not listed give a few times what they take, at most.
    """
    width = _width(name, arguments) if name.lstrip(".") in _TAKE_A_WIDTH else 0
    match name:
        case "indent":
            return width * len(str(subject).splitlines())
        case "tojson":
            return width * size_of(subject)
        case "replace" | ".replace":  # Named arguments come in any order.
            pairs = permutations(map(str, arguments[:3]), 2)
            return max((str(subject).count(old) * len(new) for old, new in pairs), default=0)
        case "join":
            return length_hint(subject) * size_of(arguments)
        case ".join":
            return len(subject) * sum(map(length_hint, arguments))
        case "sum" if any(isinstance(start, list | tuple) for start in arguments):
            return length_hint(subject) * size_of(subject) // 100  # Copying a list is cheap.
        case "format" if not isinstance(subject, int | float):
            return _formatted(_PERCENT_SPEC.findall(str(subject)), arguments)
        case ".format":
            fields = Formatter().parse(subject)
            return _formatted([spec for _, _, spec, _ in fields if spec is not None], arguments)
    return 0


def _width(name: str, arguments: Sequence[Any]) -> int:
    width = max((abs(a) if isinstance(a, int) else size_of(a) for a in arguments), default=0)
    if width > MAX_WIDTH:
        refuse(f"{name} takes a number or a length of up to {MAX_WIDTH:,}")
    return width


def _formatted(specs: list[str], arguments: Sequence[Any]) -> int:
    if any(map(_TOO_WIDE.search, specs)):
        refuse(f"write out the widths in a format, and keep them below {MAX_WIDTH:,}")
    return len(specs) * (MAX_WIDTH + size_of(arguments))

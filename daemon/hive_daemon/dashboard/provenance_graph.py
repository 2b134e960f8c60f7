"""Lays out a memory's provenance: what it rests on above it, what rests on it below."""

import textwrap
from collections import defaultdict

from msgspec import Struct

from hive_brain.memory.requests import Memory

WIDTH, HEIGHT = 208, 72
_ACROSS, _DOWN = WIDTH + 20, HEIGHT + 44
_MOST_IN_A_ROW = 5
_MOST_ROWS = 8


class Node(Struct):
    """A memory's box, with its title cut into lines."""

    memory: Memory
    lines: list[str]
    x: float
    y: float
    width: int = WIDTH
    height: int = HEIGHT


class Drawing(Struct):
    """The boxes and arrows of the graph, and how many memories had no room."""

    width: float
    height: float
    nodes: list[Node]
    # SVG paths, each from a base to what is built on it.
    edges: list[str]
    left_out: int


def draw_graph(root: Memory, bases: list[Memory], dependents: list[Memory]) -> Drawing:
    """Places a memory's bases in rows above it, and its dependents in one row below."""
    known = {memory.id: memory for memory in (*dependents, *bases, root)}
    rows = _rows(root, known)
    rows[-1] = [memory for memory in dependents if all(memory not in row for row in rows.values())]
    shown = [row[:_MOST_IN_A_ROW] for _, row in sorted(rows.items(), reverse=True) if row]
    width = max(map(len, shown)) * _ACROSS
    nodes = {
        memory.id: Node(
            memory,
            textwrap.wrap(memory.title, 27, max_lines=2, placeholder="…"),
            (width - len(row) * _ACROSS + _ACROSS - WIDTH) / 2 + column * _ACROSS,
            level * _DOWN + 2,
        )
        for level, row in enumerate(shown)
        for column, memory in enumerate(row)
    }
    edges = [
        _edge(nodes[base], node)
        for node in nodes.values()
        for base in node.memory.depends_on
        if base in nodes
    ]
    height = (len(shown) - 1) * _DOWN + HEIGHT + 4
    return Drawing(width, height, list(nodes.values()), edges, len(known) - len(nodes))


def _rows(root: Memory, known: dict[str, Memory]) -> dict[int, list[Memory]]:
    """The memories by height above the root. Each base stands above all that is built on it."""
    levels: dict[str, int] = {}
    frontier = [root.id]
    for level in range(_MOST_ROWS):
        levels |= dict.fromkeys(frontier, level)
        above = (base for name in frontier for base in known[name].depends_on)
        frontier = [name for name in dict.fromkeys(above) if name in known and name != root.id]
    rows = defaultdict(list)
    for name, level in levels.items():
        rows[level].append(known[name])
    return rows


def _edge(base: Node, built: Node) -> str:
    (x1, y1), (x2, y2) = (base.x + WIDTH / 2, base.y + HEIGHT), (built.x + WIDTH / 2, built.y - 2)
    return f"M{x1:g} {y1:g} C{x1:g} {y1 + 26:g} {x2:g} {y2 - 26:g} {x2:g} {y2:g}"

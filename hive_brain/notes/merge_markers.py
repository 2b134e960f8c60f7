"""Reads the versions of a note in which a merge left its markers."""

import re

MERGE_PROBLEM = "it holds merge markers, so the safer side counts; keep one side"

# The part after ||||||| is the common ancestor, which neither side stands by.
_MARKER = re.compile(r"^(?:<{7,}(?: .*)?|\|{7,}(?: .*)?|={7,}|>{7,}(?: .*)?)\r?$\n?", re.MULTILINE)
_MOST_SIDES = 8


def merge_sides(text: str) -> list[str]:
    """The text as each side had it, or nothing if it holds no whole set of markers."""
    sides: list[str] = []
    waiting = [text] if "<<<<<<<" in text else []
    while waiting and len(sides) + len(waiting) < _MOST_SIDES:
        # Markers that were committed can come back inside those of a later merge.
        if both := _both_sides(side := waiting.pop()):
            waiting += reversed(both)
        else:
            sides.append(side)
    return [] if sides == [text] else sides + waiting


def _both_sides(text: str) -> list[str]:
    """The two texts that the outermost markers stand between, or nothing."""
    parts: dict[str, list[str]] = {"<": [], "|": [], "=": []}
    within, depth, position = "", 0, 0
    for marker in _MARKER.finditer(text):
        sign = marker[0][0]
        depth += sign == "<"
        if depth == 1:
            for side in within or parts:
                parts[side].append(text[position : marker.start()])
            within, position = sign.replace(">", ""), marker.end()
        depth -= sign == ">" and depth > 0
    return [] if depth or not position else ["".join(parts[s]) + text[position:] for s in "<="]

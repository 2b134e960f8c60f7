"""Numbers and text as people are shown them. On the hot path, so it imports nothing."""

# Stands where text is left out, so that nobody takes the rest for the whole.
LEFT_OUT = "…"
_REORDERING = dict.fromkeys((*range(0x202A, 0x202F), *range(0x2066, 0x206A)), "\ufffd")


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}{LEFT_OUT}"


def hanging_indent(text: str, margin: str = "  ") -> str:
    """For an item of a list. Its lines stay lines, as two commands must, and start no item."""
    return f"\n{margin}".join(text.splitlines())


def without_bidi_marks(text: str) -> str:
    """For what a person approves: without the marks that would show it in another order."""
    return text.translate(_REORDERING)


def split_at_spans(text: str, spans: list[tuple[int, int]]) -> list[tuple[str, bool]]:
    """Stretches of the text, and whether each is one of the spans."""
    found, position = [], 0
    for start, end in spans:
        found += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [*found, (text[position:], False)]

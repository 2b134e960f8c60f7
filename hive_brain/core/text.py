"""Numbers and text as people are shown them. On the hot path, so it imports nothing."""

# Stands where text is left out, so that nobody takes the rest for the whole.
LEFT_OUT = "…"
_REORDERING = dict.fromkeys((*range(0x202A, 0x202F), *range(0x2066, 0x206A)), "\ufffd")


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """A number with its noun: `1 note`, `2,000 notes`."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listed(names: list[str], most: int) -> str:
    """The first names, and how many more there are: `a, b and 3 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def dollars(amount: float) -> str:
    """An amount as `$1.50`, with four decimals if it is under a cent."""
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def shortened(text: str, limit: int) -> str:
    """The text, cut to `limit` characters and an ellipsis if it is longer."""
    return text if len(text) <= limit else f"{text[:limit]}{LEFT_OUT}"


def hanging_indent(text: str, margin: str = "  ") -> str:
    """Indent all lines but the first, so that a list's item keeps its lines and starts no other."""
    return f"\n{margin}".join(text.splitlines())


def without_bidi_marks(text: str) -> str:
    """Replace the marks that would show a text in another order, before a person approves it."""
    return text.translate(_REORDERING)


def split_at_spans(text: str, spans: list[tuple[int, int]]) -> list[tuple[str, bool]]:
    """Cut a text at the edges of the spans: each part, and whether it is one of them."""
    found, position = [], 0
    for start, end in spans:
        found += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [*found, (text[position:], False)]


def quoted_lines(opening: str, text: str) -> str:
    """Mark every line of a text as quoted, so that there is no closing line for it to forge."""
    return "\n".join([opening, *(f"| {line}".rstrip() for line in text.splitlines())])

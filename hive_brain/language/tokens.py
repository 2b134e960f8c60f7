"""The token estimate behind every budget."""

import math
import re

CJK = r"\u1100-\u11ff\u3040-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
CHARACTERS_PER_TOKEN = 4

_TOKEN = re.compile(rf"[^\W{CJK}]+|\S")
_ASCII_TOKEN = re.compile(r"\w+|\S")


def count_pieces(text: str) -> int:
    """Count the words, punctuation marks and CJK characters."""
    return len((_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text))


def estimate_tokens(text: str) -> int:
    return max(math.ceil(len(text) / CHARACTERS_PER_TOKEN), count_pieces(text))

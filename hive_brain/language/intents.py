"""What kind of answer a question asks for, and the words by which a passage shows its kind."""

import re

from hive_brain.language.analyzer import analyze

_ASKS_FOR = {
    "reason": r"\b(?:why|reasons?|how come|rather than|instead of)\b",
    "own words": r"\b(?:did I|I (?:said|say|ask(?:ed)?|told|tell|want(?:ed)?|prefer(?:red)?)|my)\b",
    "command": r"\b(?:how (?:do|can) (?:I|we|you)|how to|command|one.?liner|run)\b",
    "change": r"\b(?:chang|add|updat|edit|modif)|\w\.[a-z]{1,4}\b",
    "fault": r"\b(?:fail|error|bug|wrong|cause|fix|broke|panic|crash|hang|stuck)|\bagain\W*$",
}

_LOOKS_BACK = re.compile(
    r"(?:^|[.?!,:] +)(?:(?:so|and|but|ok) )?"
    r"(?:(?:why|what|how|where|when|which|who)\b(?: \w+){0,3}?"
    r" (?:did(?:n['’]t)? (?:we|I|you)|was|were|had)|(?:did|didn['’]t|haven['’]t) (?:we|I))\b"
    r"|\b(?:last (?:time|week|month)|the other day|yesterday)\b[^.!\n]*\?"
    r"|\b(?:do you (?:remember|recall)|remind me)\b",
    re.IGNORECASE | re.MULTILINE,
)

# As terms.
TELLS = {
    "reason": analyze("because since reason cause due otherwise instead rather would avoid"),
    "fault": analyze("issue problem bug root found missing wrong"),
    "change": analyze("added updated changed removed fixed replaced moved renamed"),
    "narration": analyze("let"),
}


def intents(question: str) -> dict[str, bool]:
    """For each kind of answer, whether the question may ask for it."""
    return {kind: bool(re.search(cue, question, re.IGNORECASE)) for kind, cue in _ASKS_FOR.items()}


def looks_back(prompt: str) -> bool:
    """Whether a prompt asks about earlier work."""
    return bool(_LOOKS_BACK.search(prompt))

"""What in the wording of a message tells a rule from a one-off correction and from noise.

A rule speaks of kinds of things in the timeless present ("migrations are append-only"). A one-off
points at one thing, often in the past ("you swapped the arguments"). Noise asks, orders new work,
chats or quotes a program. Words alone say little of this, so a sentence is also read as an outline.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from hive_brain.language.own_words import split_sentences

_TOKEN = re.compile(r"""`[^`]*`|"[^"]*"|[\w@$/-]+(?:[.']\w+)*(?:\(\))?|[,:;?!]|[=<>]+""")
_SPELLED_OUT = [
    (re.compile(short, re.IGNORECASE), full)
    for short, full in {
        r"\b(can'?t|cannot)\b": "can not",
        r"\bwon'?t\b": "will not",
        r"\b(do|does|did|is|are|was|were|should|would|could|must|has|have)n'?t\b": r"\1 not",
        r"\b(it|that|there|what|here)'?s\b": r"\1 is",
        r"\blet'?s\b": "let us",
        r"'re\b": " are",
        r"'ve\b": " have",
        r"'ll\b": " will",
        r"'d\b": " would",
        r"\bi'?m\b": "i am",
        r"\bu\b": "you",
        r"\bpl[sz]\b": "please",
    }.items()
]
_SHAPES = re.compile(
    r"""(?P<QUOTE>".*)|(?P<NUMBER>\d.*)|(?P<FILE>.*(/|\.[a-z]{1,4}$).*)"""
    r"|(?P<CODE>`.*|.*([_.(=<>]|[a-z][A-Z]).*)|(?P<MARK>\W)"
    r"|(?P<PAST>.{2,}[^e]ed)|(?P<GERUND>.{3,}ing)|(?P<PLURAL>.+[^sui']s)|(?P<ADVERB>.{3,}ly)"
    r"|(?P<WORD>.*)",
    re.DOTALL,
)
_CUES = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "lasting": r"from (now|here) on|going forward|in (the )?future|next time|future reference"
        r"|(every|any|each) (single )?time|in general|as a rule|by default|at all times|\bever\b"
        r"|no exceptions?|\b(whenever|everywhere|anywhere|across|throughout)\b|goes for|applies to",
        "standing order": r"^\W*(from (now|here) on|(going|moving) forward|in (the )?future"
        r"|next time|henceforth|for future reference)\b(?! (we|i) )[^?]*$"
        r"|\b(from now on|going forward)[.!]*$",
        "plea": r"^(can|could|would|will) (you|we) (please |mind )?"
        r"(always|never|stop \w+ing|quit|not)"
        r"|^why (do|are) you (always|keep|still)|\b(have to|did not i) (tell|say)",
        "wide": r"\b(this|our|the whole|the entire|any|all|every|my) (\w+ ){0,2}"
        r"(repo|repositor|project|code ?base|team|org\b|services)|around here",
        "repeated": r"\byou (keep|always|tend)|\b(stop|quit) \w+ing|how many times|told you"
        r"|said (this|it) before|^again\b|\b(second|third|fourth) time",
        "passing": r"\b(for now|this (time|once|one|case|pr|task|run)|just (for|this)|right now"
        r"|that one|for this)\b",
        "custom": r"\bwe (do not|never|always|only|use|prefer|keep|write|avoid|put|name|call)\b",
        "taste": r"\bi (prefer|hate|expect|always want|never want|would rather|do not (want|like))",
        "exhortation": r"(^|[.,:;] |please )(always|never(?! mind)|do not|avoid|prefer|no \w+)\b",
        "symptom": r"\b(?!(we|i|you|should|must|please|and|but|so)\b)\w+ (is |are )?(always|never)"
        r" \w+(s|ed|ing)\b",
        "aftermath": r"\b(after|since|with) (your|that|the last)\b|\byour (\w+ )?(change|edit|fix"
        r"|patch|version|commit|refactor)\b|\byou (just )?(\w+ed|wrote|made|put|set|left|forgot)\b",
        "contrast": r", not\b|\binstead\b|\brather than\b",
        "question": r"^(what|why|how|where|which|who|is|are|does|did|should|would|will)\b.*\?",
        "output": r"^\W*(\w*(error|exception|warning)|fatal|panic|hint|npm)\b\S*( \w+)?[:!]",
    }.items()
}
_POINTERS = frozenset({"the", "this", "that", "these", "those", "it", "there", "your"})

# Kept as they are in a sentence's outline, where other words give way to their class.
FUNCTION_WORDS = frozenset(
    """a about after again all already also always an and any are as at back be because been before
    but by can could did do does each ever every for from get gets go goes had has have here how i
    if in instead into is it its just let me more must my need needs never new no not now of off
    on one only or our out over please rather should so still than that the them then there these
    they this those through to too under up us use want was we were what when where which why will
    with without would yet you your""".split()  # noqa: SIM905
)

_CLASSES = {
    "BUILD": """add build create implement write make generate scaffold set integrate configure
        install upgrade update migrate port convert refactor rewrite optimise optimize deploy
        publish prepare draft design plan sketch translate document enable support fix finish start
        run open commit push merge rebase clean extract hook wire spin bootstrap""",
    "INQUIRE": """explain describe summarise summarize show tell list find search look check review
        investigate debug compare analyse analyze audit profile read walk help suggest give figure
        estimate benchmark count think see try trace diagnose outline research brainstorm""",
    "FIX": """change rename swap move remove delete drop revert undo restore replace flip bump
        lower raise shorten reword redo inline put take switch correct increase decrease reduce
        trim cut center centre align capitalise capitalize reorder""",
    "ADVISE": """prefer prefers preferred preference avoid avoided favour favor stick follow follows
        keep treat default ask stop quit leave remember""",
    "NORM": """convention conventions policy rule rules standard standards style guideline
        guidelines practice habit agreed decided standardised standardized principle house""",
    "BAN": """banned forbidden forbids allowed prohibited discouraged mandatory required require
        requires acceptable unacceptable frozen limits insists approval nobody exceptions""",
    "WIDE": """everywhere anywhere whenever wherever throughout across anything everything anyone
        everyone whatever general generally normally usually future forward onwards nowhere unless
        whole globally consistently""",
    "PLACE": "codebase repo repos repository project projects team org company monorepo shop",
    "BELONG": "belong belongs live lives stay stays sit sits come comes ship ships carry uses",
    "FAULT": """wrong typo missing broken broke breaks incorrect misspelled misspelt swapped
        inverted backwards reversed duplicate duplicated twice extra stray unused leftover redundant
        mixed accidentally mistake crashes overlaps overflows misaligned outdated stale""",
    "SLIP": "forgot missed left meant wanted asked said supposed wrote lost dropped",
    "SPOT": """line button label title heading header footer page modal dialog banner tooltip icon
        sidebar dropdown menu chart paragraph sentence step row column loop condition logo spinner
        padding margin placeholder screen card""",
    "ORDINAL": "first second third fourth last previous other top bottom above below original",
    "TODAY": "today yesterday tomorrow tonight morning afternoon later moment currently",
    "CHAT": """thanks thank thx ty cheers great nice cool perfect awesome good ok okay yes yeah yep
        sure hi hello hey sorry lol haha hmm wow lgtm interesting brilliant excellent lovely bye
        alright fine oh ah""",
    "FAILURE": "error warning fatal panic failed exception traceback err cannot denied refused",
}
WORD_CLASSES = {word: name for name, words in _CLASSES.items() for word in words.split()}


def features_of(text: str) -> set[str]:
    """The names of the features that a message has, as `corrections/weights.json` lists them."""
    text = text.replace("’", "'").replace("“", '"').replace("”", '"')
    sentences = [_spelled_out(sentence) for sentence in split_sentences(text)]
    found = {"bias"}
    every_word: list[str] = []
    for sentence in sentences:
        tokens = _TOKEN.findall(sentence)
        found.update(_of_sentence(tokens))
        found.update(f"cue {name}" for name, cue in _CUES.items() if cue.search(sentence))
        every_word += map(str.lower, tokens)
    pointers = sum(word in _POINTERS for word in every_word)
    plurals = sum(_shape(word) == "PLURAL" for word in every_word if word not in FUNCTION_WORDS)
    found.add(f"cue pointers {min(pointers, 3)}")
    found.add(f"cue generic {max(-2, min(plurals - pointers, 2))}")
    found.add(f"cue length {min(len(every_word) // 4, 4)}")
    return found


def claims_to_last(sentence: str) -> bool:
    """Whether it says in so many words that it holds beyond the task in hand."""
    marks = ("lasting", "wide", "repeated", "custom", "taste", "exhortation")
    return not features_of(sentence).isdisjoint(f"cue {mark}" for mark in marks)


def _of_sentence(tokens: list[str]) -> Iterator[str]:
    words = ["^", *map(str.lower, tokens), "$"]
    yield from (f"word {word}" for word in words)
    yield f"first {words[1]}"
    letters = " ".join(words)
    yield from (f"letters {letters[start : start + 4]}" for start in range(len(letters) - 3))
    yield from (f"pair {a} {b}" for a, b in pairwise(words))
    for classes in (WORD_CLASSES, {}):
        outline = ["^", *(_part(token, classes) for token in tokens), "$"]
        for size in (1, 2, 3):
            for start in range(len(outline) - size + 1):
                yield "outline " + " ".join(outline[start : start + size])
    # With no grammar at hand, the first little word is the best sign of what the subject is.
    opening = _part(tokens[0], WORD_CLASSES) if tokens else ""
    yield f"cue opening {opening}"
    yield f"outline {opening} … {next((w for w in words[2:] if w in FUNCTION_WORDS), '')}"


def _part(token: str, classes: dict[str, str]) -> str:
    word = token.lower()
    if word in FUNCTION_WORDS or word in ",:;?!":
        return word
    return classes.get(word) or _shape(token)


def _shape(token: str) -> str:
    match = _SHAPES.fullmatch(token)
    return str(match and match.lastgroup)


def _spelled_out(sentence: str) -> str:
    for short, full in _SPELLED_OUT:
        sentence = short.sub(full, sentence)
    return sentence

"""Whether two memories are the same in all that they say. Only one of them stays in recall, so any
difference counts unless it is known to be one of form."""

import re
from collections import Counter
from itertools import zip_longest

from hive_brain.core.secrets import MASK
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.entry import key_of
from hive_brain.index.memory.links import is_named_by_us, memory_id
from hive_brain.language import vocabulary as english
from hive_brain.language.analyzer import exact_term, words
from hive_brain.language.periods import calendar_name
from hive_brain.notes.frontmatter import read_frontmatter
from hive_brain.notes.hidden import drop_hidden, drop_payloads
from hive_brain.notes.memory import OUR_PROPERTIES, split_claim
from hive_brain.notes.memory_body import title_for
from hive_brain.notes.model import STATUSES, Note, fold, stem_of
from hive_brain.notes.sentences import sentences
from hive_brain.vault.names import portable_name

# What matters to the letter: code, struck-out text, headings, indentation, and bits against bytes.
_LITERAL = re.compile(r"(?<!`)`++[^`]++`+|~~.*?~~|^#.*|^[ \t]+\S.*|(?<=\d) ?[kKMGT]b\b", re.M)
_NUMBER = re.compile(r"[$€£]?\d[\d,.:]*%?|\d{4}-\d\d-\d\d")
# These come and go as "X has Y" becomes "there is Y in X", or the active the passive.
_BEING, _RECASTING = {"is", "are"}, {"there", "we", "by"}
_RECAST = _BEING | _RECASTING | {"has", "have", "in", "with", "of"}
# No short forms: "prod" and "production" may be two branches, "docs" a folder.
_SYNONYMS = {
    "begins": "starts", "begin": "start", "runs_on": "uses", "run_on": "use",
    "PostgreSQL": "Postgres", "k8s": "Kubernetes",
}  # fmt: skip
# The clauses that these join cannot change places.
_JOINING = frozenset((
    "and", "or", "but", "so", "then", "because", "since", "as", "if", "unless", "when", "whenever",
    "while", "until", "before", "after", "once", "although", "though", "therefore", "hence", "thus",
    "which", "where", "than", "not", "only", "except",
))  # fmt: skip


def claim_text(note: Note) -> str:
    """What a memory says, as it was written, without its title and its evidence."""
    return (note.memory and note.memory.claim) or note.title


def own_title(note: Note) -> str | None:
    """A memory's title if it says something of its own, rather than being made from a claim."""
    if "title" not in note.properties and is_named_by_us(note):
        name = portable_name(note.title.rstrip("…"))
        if name.startswith(stem_of(note.path).rpartition(" ")[0]):
            return None  # Even if the claim was reworded since.
    made = title_for(claim_text(note))
    return None if words(fold(note.title)) == words(fold(made)) else note.title


def says_the_same(note: Note, other: Note) -> bool:
    """Whether two memories, whose claims restate each other, agree in all else too."""
    ours, theirs = claim_text(note), claim_text(other)
    if _frame(note) != _frame(other) or _LITERAL.findall(ours) != _LITERAL.findall(theirs):
        return False
    pairs = zip_longest(*([t[a:b] for a, b in sentences(t)] for t in (ours, theirs)), fillvalue="")
    is_masked = MASK in f"{ours} {_frame(note)}"  # Two masks may stand for two values.
    return not is_masked and all(differ_in_form_only(*pair) for pair in pairs)


def plain_copies(catalog: Catalog, stored: Stored) -> list[Stored]:
    """The copies of a memory's note that were never changed. They go when it goes."""

    def said(note: Note) -> tuple[object, ...]:
        return claim_text(note), _frame(note), *map(note.first, ("type", "key", "project"))

    paths = catalog.memories_with_id(memory_id(catalog, stored.note))
    twins = catalog.notes(key_of(path) for path in paths if path != stored.note.path)
    return [twin for twin in twins if said(twin.note) == said(stored.note)]


def hides_a_difference(*texts: str) -> bool:
    """Whether these notes' claims differ and hold what no index has: a long key, or a comment."""
    claims = {split_claim(read_frontmatter(text).body)[0] for text in texts}
    return len(claims) > 1 and any(drop_hidden(drop_payloads(claim)) != claim for claim in claims)


def differ_in_form_only(first: str, second: str) -> bool:
    """Whether two sentences with the same terms and values agree in their wording too."""
    ours, theirs = _spelled(first, second), _spelled(second, first)
    counts = Counter(ours), Counter(theirs)
    own = [set(counts[0] - counts[1]), set(counts[1] - counts[0])]
    differing = own[0] | own[1]
    is_recast = bool(differing & _BEING and differing & _RECASTING)
    for side, other in (own, own[::-1]):
        stems = {exact_term(word) for word in other if word.islower()}
        for word in side - {"the"}:
            is_inflected = word.islower() and exact_term(word) in stems
            is_of_a_value = _is_value(word) or (word == "on" and any(map(calendar_name, ours)))
            if not is_of_a_value and not (is_recast and (word in _RECAST or is_inflected)):
                return False
    skipped = differing | {"the"}
    kept = [[w for w in side if w not in skipped and not _is_value(w)] for side in (ours, theirs)]
    if kept[0] == kept[1]:
        return "by" not in differing  # "A owns B" is "B is owned by A", and not "A is owned by B".
    return _JOINING.isdisjoint(ours) and (is_recast or _moves_a_phrase(*kept))


def _frame(note: Note) -> tuple[object, ...]:
    """All that a memory says beside its claim. Tags, evidence and provenance can be merged."""
    said = {name: v for name, v in note.properties.items() if name not in OUR_PROPERTIES}
    status = [value for value in note.properties.get("status", ()) if fold(value) not in STATUSES]
    return fold(own_title(note) or ""), said, status


def _spelled(sentence: str, other: str) -> list[str]:
    """A sentence's words with their symbols and case, but for a capital that only opens it."""
    sentence = re.sub(r"\b(runs?) on\b", r"\1_on", re.sub(r"(?<=[\w`)%])[.!]$", "", sentence))
    # "The billing service" is "Billing", but "the payment service" is not "the payment".
    sentence = re.sub(
        rf"^[Tt]he (?i:({re.escape(other.split(' ')[0])})) service\b", r"\1", sentence
    )
    found = [word.removesuffix(",") if word.lower() != "no," else word for word in sentence.split()]
    if found and found[0][1:] == found[0][1:].lower() and found[0] not in words(other)[1:]:
        found[0] = found[0].lower()
    return [_SYNONYMS.get(word, word) for word in found]


def _is_value(word: str) -> bool:
    """Whether it is part of an amount or a date, which were compared by what they come to."""
    lower = word.lower()
    is_unit = lower in english.UNITS or lower.removesuffix("s") in english.UNITS
    is_amount = lower in english.NUMBERS or lower in english.MULTIPLIERS
    is_date = calendar_name(lower) and not lower.endswith("days")  # Mondays are every Monday.
    return bool(is_unit or is_amount or is_date or _NUMBER.fullmatch(word))


def _moves_a_phrase(ours: list[str], theirs: list[str]) -> bool:
    """Whether only a phrase has moved, as in "On Mondays we deploy" and "We deploy on Mondays"."""
    return any(
        exact_term(a[start]) in english.PREPOSITIONS and a[start:] + a[:start] == b
        for a, b in ((ours, theirs), (theirs, ours))
        for start in range(len(a))
    )

"""Whether one rule repeats or contradicts another. `claims.py` asks the same of memories."""

import re
from functools import lru_cache

from hive_brain.language.claims import Verdict, compare, read_claim
from hive_brain.language.stance import asks_the_forbidden, read_stance

# A correction often opens with a "no" that denies nothing in it.
_PROTEST = re.compile(r"\A(?:(?:no|nope|wrong|stop|again)\s*[,.:!—]\s*)+", re.IGNORECASE)


def repeats(new: str, old: str) -> bool:
    """Whether the new rule asks for nothing that the old one does not."""
    if new.casefold().split() == old.casefold().split():
        return True
    ours, theirs = read_stance(new), read_stance(old)
    is_turned = any(
        theirs.directions.get(term, way) != way for term, way in ours.directions.items()
    )
    if is_turned or ours.exceptions != theirs.exceptions:
        return False
    adds_nothing = ours.wanted <= theirs.wanted and ours.forbidden <= theirs.forbidden
    if adds_nothing and not contradicts(new, old):
        # All of what it wants, or all of what it forbids: less than that is a wider rule.
        sides = (ours.wanted, theirs.wanted), (ours.forbidden, theirs.forbidden)
        return any(one and one == other for one, other in sides)
    verdict = _as_claims(new, old)
    return bool(verdict and not verdict.is_conflict)


@lru_cache(maxsize=100_000)
def contradicts(one: str, other: str) -> bool:
    """Whether nobody could obey both rules."""
    first, second = read_stance(one), read_stance(other)
    if (first.wanted | first.forbidden).isdisjoint(second.wanted | second.forbidden):
        return False
    if asks_the_forbidden(first, second) or asks_the_forbidden(second, first):
        return True
    if first.forbids or second.forbids:  # Two bans never clash.
        return False
    verdict = _as_claims(one, other)
    return bool(verdict and verdict.is_conflict)


def _as_claims(one: str, other: str) -> Verdict | None:
    return compare(read_claim(_PROTEST.sub("", one)), read_claim(_PROTEST.sub("", other)))

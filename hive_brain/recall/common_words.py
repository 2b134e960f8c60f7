"""Words that carry a question's grammar rather than its subject.

They are indexed like any other, so that "to be or not to be" can be found. But a manual seldom
says "I" or "my", and rarity alone would make those the most telling words of a question.
"""

from functools import cache

from hive_brain.index.analyzer import analyze

_ENGLISH = """
a about after again all also am an and any anybody anyone anything are aren as at be because been
before being between both but by can cannot could couldn did didn do does doesn doing don during
each either else ever for from get got had hadn has hasn have haven having he hello her here hers
herself hey hi him himself his how i if in into is isn it its itself just me might mine more most
much must my myself no nor not now of off oh ok okay on once one onto or other our ours ourselves
out over please quite rather really shall she should shouldn so some somebody someone something
such than thank thanks that the their theirs them themselves then there these they this those
though through to too up upon us very was wasn we were weren what whatever when where whether which
while who whom whose why will with within would wouldn yes yet you your yours yourself
"""


def common_terms(terms: list[str]) -> frozenset[str]:
    return _english()


@cache
def _english() -> frozenset[str]:
    return frozenset(analyze(_ENGLISH))

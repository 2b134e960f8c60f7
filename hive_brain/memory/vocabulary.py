"""The English that comparing claims needs. Every list holds terms, as the analyzer makes them."""

from hive_brain.index.analyzer import exact_term


def _terms(words: str) -> frozenset[str]:
    return frozenset(map(exact_term, words.split()))


def _groups(lines: str) -> dict[str, tuple[str, bool]]:
    """Each word's group, named by its first word, and whether it stands after the group's `/`."""
    groups = {}
    for line in lines.strip().splitlines():
        same, _, opposite = line.partition("/")
        for words, is_opposite in ((same, False), (opposite, True)):
            groups |= dict.fromkeys(_terms(words), (exact_term(same.split()[0]), is_opposite))
    return groups


NEGATIONS = _terms("no not never none without nothing nobody neither cannot avoid non")
AUXILIARIES = _terms(
    "is are was were be been am has have had do does did must should may can will would shall"
)
FILLERS = AUXILIARIES | _terms("""
    a an the our we us you your i my it its they their them this that these those there here also
    still just always any every each all ever longer currently now very really please and so then
    which who of per as get got being use using used
""")
PREPOSITIONS = _terms("in on at for to from by with over through via when during under into within")
# These narrow down where a claim applies, as in "in staging" or "for admins".
SCOPING = _terms("in on for to from when during")
# The two sides of these cannot change places.
COMPARING = _terms("over than before after to above below")
DIRECTIONS = _terms("to from over under by into")
DETERMINERS = _terms("a an the our their its this each every all")
BOUNDS = _terms("minimum limit default")

PAST = _terms("grew rose fell went wrote chose made took became began said found")
# Verbs that say little: swapping one for another rewords a claim.
LIGHT_VERBS = _terms("""
    run go set keep kept make made happen take come give sit live stay hold last move put send sent
    store save build built write written locate name called held went base follow become became
""")
# Any number of things can be their object at once.
INCLUSIVE_VERBS = _terms("""
    support include accept contain check need require available offer provide handle cover track
    like love know speak depend import export read serve sell complain show monitor test validate add fix log
    allow enable visit attend learn work ask say said find found mention mock
""")
# Only one thing can be their subject.
EXCLUSIVE_WORDS = _terms("own owner lead maintain manage responsible head chair default primary")
VERBS = (
    LIGHT_VERBS
    | INCLUSIVE_VERBS
    | _terms("""
    use own lead maintain manage start begin end expire cost listen return talk connect retry prefer
    grow grew rise rose fall fell drop increase decrease reduce improve approve reject deny block
    open close ship deliver deploy launch release get pay charge weigh score output raise sample
    rotate serve load fail pass eat drink meet report audit install preserve sign encrypt cache
    limit cap convert cause bring choose chose pick want expect point produce process respond reply
    leave sell complain escalate wrote review emit publish sync trigger restart scale default target reach exceed wait remove delete create
    """)
)

# Words of one line mean the same; those after the slash mean the opposite.
GROUPS = _groups("""
    allow permit enable accept approve welcome fine okay ok / forbid forbidden prohibit ban disable deny reject block disallow refuse
    require need mandatory necessary compulsory / optional unnecessary
    include contain / exclude omit lack
    like love enjoy prefer favor favour / dislike hate
    increase rise rose grow grew raise improve / decrease fall fell drop reduce shrink shrank decline
    pass succeed / fail
    automatic automated auto / manual
    public / private
    synchronous sync / asynchronous async
    safe / dangerous
    true / false
    start begin began launch
    end expire finish deadline due until
    limit cap maximum max
    minimum min least
    production prod
    development dev
    database db
    documentation docs
    configuration config
    repository repo
    application app
    cost price fee
    ship deliver
    open / closed
""")
# The groups that take a stance on something, rather than name it.
STANCES = _terms("allow require like open")
NEGATING_PREFIXES = ("un", "non", "dis", "in", "im")

NUMBERS = {
    word: float(number)
    for words, step, first in (
        ("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
         "fifteen sixteen seventeen eighteen nineteen", 1, 0),
        ("twenty thirty forty fifty sixty seventy eighty ninety", 10, 20),
    )
    for number, word in zip(range(first, 100, step), words.split(), strict=False)
} | {"once": 1.0, "twice": 2.0}  # fmt: skip
MULTIPLIERS = {
    "hundred": 1e2,
    "thousand": 1e3,
    "k": 1e3,
    "m": 1e6,
    "million": 1e6,
    "billion": 1e9,
    "bn": 1e9,
}
# Each unit's dimension, and its size in that dimension's smallest.
UNITS = {
    name: (dimension, size)
    for dimension, sizes in {
        "time": {
            "ms millisecond": 0.001, "s sec second": 1, "min minute": 60, "h hr hour": 3600,
            "day": 86_400, "week": 604_800, "month": 2_628_000, "year": 31_536_000,
        },
        "size": {"byte": 1, "kb kib": 1e3, "mb mib": 1e6, "gb gib": 1e9, "tb tib": 1e12},
        "percent": {"% percent": 1},
    }.items()
    for names, size in sizes.items()
    for name in names.split()
}  # fmt: skip
FREQUENCIES = _terms("hourly daily nightly weekly fortnightly monthly quarterly yearly annually")

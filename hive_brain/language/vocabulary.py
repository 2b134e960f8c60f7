"""The English words by which memories and rules are read and compared.

Sets hold terms, as the analyzer makes them. Strings are patterns that match words as written.
"""

from hive_brain.language.analyzer import exact_term


def _terms(words: str) -> frozenset[str]:
    return frozenset(map(exact_term, words.split()))


def _groups(text: str) -> dict[str, tuple[str, bool]]:
    """Each word's group, named by its first word, and whether it stands after the group's `/`."""
    groups: dict[str, tuple[str, bool]] = {}
    for group in text.split(";"):
        same, _, opposite = group.partition("/")
        for words, is_opposite in ((same, False), (opposite, True)):
            groups |= dict.fromkeys(_terms(words), (exact_term(same.split()[0]), is_opposite))
    return groups


_CLAUSE_NEGATIONS = "no|not|never|nothing|nobody|cannot|avoid"
# Each denies the word that follows it. The last four deny no more than that: "non-blocking calls".
NEGATIONS = _terms(_CLAUSE_NEGATIONS.replace("|", " ") + " none neither non without")
# Each denies its whole clause: a negation, or a word that speaks against its object.
DENYING = (
    rf"{_CLAUSE_NEGATIONS}|dont|\w+n['’]t|(?:avoid|skip|omit|forbid|prohibit|disallow|disable)\w*"
    "|stop|quit|ban|banned|deprecated|unnecessary|optional|off limits|free of|choose whether"
)
# What follows these is turned down for something else.
CONTRASTING = "instead of|rather than|in place of"
# "Prefer new over old", and "replace old with new".
PREFERRING = "prefers?|favou?r|choose|pick|would rather"
REPLACING = "replace|switch(?:ed)? from|moved? from"
# What follows these is a reason, an exception, or a condition.
EXPLAINING = "because|since|so that|otherwise|even (?:if|for|when|in)"
EXCEPTING = "except|other than|apart from|outside"
LACKING = "without|unless|until"

NEGATING_PREFIXES = ("un", "non", "dis", "in", "im")
AUXILIARIES = _terms("is are was were be been am has have had do does did must should may can will")
# These set a claim apart from one without them: "may rebase", "was green".
MOODS = {exact_term(word): mood for mood, words in {
    "possible": "may can might could", "past": "was were did had", "future": "will",
    "advised": "should",
}.items() for word in words.split()}  # fmt: skip
DETERMINERS = _terms("a an the our their its this each every all")
FILLERS = AUXILIARIES | DETERMINERS | _terms("""
    we us you your i my it they them that these those there here also still just always any ever
    longer currently now very really please and so then which who of per as get got being use
""")  # fmt: skip
# A rule also drops the words that only make it one ("remember", "going forward"). It keeps a few
# that can tell two rules apart: "in May", "per request", "the current branch".
RULE_FILLERS = FILLERS - _terms("may per currently get") | _terms("""
    only prefer need want make sure remember keep told tell say said fine allow permit acceptable
    free feel good better best go going forward future onwards rule time anymore instead like repo
    repository project codebase team directly straight put add write everywhere anywhere everything
    require favor favour choose pick actually already look again bother stay statement
""")  # fmt: skip
CONJUNCTIONS = _terms("and but unless because which while with")
PREPOSITIONS = _terms("in on at for to from by with over through via when during under into within")
# These narrow down where a claim applies, as in "in staging" or "for admins".
SCOPING = _terms("in on for to from when during")
# The two sides of these cannot change places.
COMPARING = _terms("over than then before after to above below")
DIRECTIONS = _terms("to from over under by into")
RESTRICTING = _terms("only unless until except")

# Words that a restatement may add or drop.
EMPTY = _terms("""
    run set keep kept happen held located decision decided note remember sit stay store write
    written build built base name format size system
""")
ORDINALS = frozenset(("first", "second", "third", "three", "four", "other", "again", "copy"))
GENERIC = _terms("service team environment project plan")
# Words that say little: swapping one for another rewords a claim.
LIGHT = EMPTY | _terms("""
    go went make made take come give hold last move put send sent save follow become became tool
    option way time number amount total rate level up out off down back only or
""")
# These have room for any number of objects.
INCLUSIVE_VERBS = _terms("""
    support include accept contain check require available offer provide handle cover track love
    know speak depend import export read show monitor test validate add fix log allow visit attend
    learn work ask say said find found mention mock serve sell complain own lead maintain manage
""")
# A rule that does one of these to a forbidden thing is on the side of the ban.
REMEDIES = _terms("""
    delete remove drop strip clean purge fix replace move migrate convert rewrite refactor mask
    redact scrub hide sanitize escape revoke rotate flag detect catch scan check lint audit report
    warn alert reject refuse block deny fail prevent protect guard revert mock stub
""")
PLACING = _terms("store save place")
# The object of these is what is chosen.
CHOOSING_VERBS = _terms("use prefer favor favour choose chose pick keep stick")
SWITCHING_VERBS = _terms("replace switch move")
# Only one thing can fill these.
EXCLUSIVE_WORDS = _terms("""
    own owner lead maintain manage responsible head chair default primary main official standard
    provider preferred
""")
PAST = _terms("grew rose fell went wrote chose made took became began said found")
VERBS = INCLUSIVE_VERBS | PAST | _terms("""
    run set keep happen go make take come give sit stay hold last move put send store save
    build write follow become use own lead maintain manage start begin end expire cost listen
    return talk connect retry prefer like need grow rise fall drop increase decrease reduce improve
    approve reject deny block open close ship deliver deploy launch release get pay charge weigh
    score output raise sample rotate load fail pass eat drink meet report audit install preserve
    sign encrypt cache limit cap convert cause bring choose pick want expect point produce process
    respond reply leave review emit publish sync trigger restart scale default target reach exceed
    wait remove delete create call
""")  # fmt: skip
# The usual names for versions of one thing, each of which can have its own settings.
VARIANTS = _terms("""
    production staging development test local internal external client server frontend backend
    mobile desktop web ios android linux macos windows unit integration read write minimum maximum
    default public free paid enterprise admin guest old new legacy weekday weekend inbound outbound
    debug release soft hard
""")

# The words of a group mean the same; those after the slash mean the opposite.
GROUPS = _groups("""
    allow permit enable accept approve welcome fine okay ok
        / forbid forbidden prohibit ban disable deny reject block disallow refuse;
    require need mandatory necessary compulsory / optional unnecessary;
    include contain / exclude omit lack; like love enjoy prefer favor favour / dislike hate;
    increase rise rose grow grew raise improve / decrease fall fell drop reduce shrink decline;
    pass succeed / fail; automatic automated auto / manual; public / private;
    synchronous sync / asynchronous async; safe / dangerous; true / false;
    fast faster / slow slower;
    more higher larger bigger most / less lower smaller fewer; before / after;
    newest latest / oldest; mutable / immutable; online / offline; start begin began launch;
    end expire finish deadline due; limit cap; maximum max; minimum min; production prod;
    development dev; database db; documentation docs; configuration config; repository repo;
    application app; cost price fee; ship deliver; postgres postgresql;
    javascript js; typescript ts; kubernetes k8s; delete remove
""")
GROUP_NAMES = frozenset(name for name, _ in GROUPS.values())
# The groups that are for or against something, rather than name it.
ATTITUDES = _terms("allow require like open include")
# Kinds of thing of which one is usually chosen.
CLASSES = {term: name for name, words in {
    "database": "postgres mysql sqlite mongodb redis dynamodb mariadb oracle cassandra memcached",
    "language": "python go rust java kotlin typescript javascript ruby swift php scala elixir",
    "format": "json xml yaml toml csv protobuf parquet",
    "indentation": "tabs spaces",
    "place": "client server browser backend frontend",
    "zone": "utc local",
    "manner": "lazily eagerly",
    "length": "short terse brief concise long detailed verbose",
    "shade": "dark light",
    "cloud": "aws gcp azure",
    "packages": "npm yarn pnpm pip poetry uv",
    "merging": "rebase squash merge",
}.items() for term in _terms(words)}  # fmt: skip

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS: dict[str, float] = {
    **{word: number for number, word in enumerate(f"{_SMALL} {_TEENS}".split())},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    "once": 1,
    "twice": 2,
}
MULTIPLIERS = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9}
_CURRENCIES = {"$": "dollar usd", "€": "euro eur", "£": "gbp"}
_SIZES: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "day": 86_400,
        "week": 604_800,
        "month": 2_628_000,
        "year": 31_536_000,
    },
    "size": {"byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    **{symbol: {f"{symbol} {name}": 1} for symbol, name in _CURRENCIES.items()},
    "percent": {"% percent": 1},
}
# Each unit's dimension, and its size in that dimension.
UNITS = {
    name: (dimension, size)
    for dimension, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}

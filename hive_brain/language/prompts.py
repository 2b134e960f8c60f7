"""Reads a person's prompt to an agent: what it asks for, decides and puts off."""

import re

from hive_brain.language.analyzer import analyze
from hive_brain.language.common_words import common_terms
from hive_brain.language.everyday_words import SMALL_TALK
from hive_brain.language.own_words import own_sentences, split_sentences
from hive_brain.notes.sentences import clipped

# What is asked for around any work, and says nothing of what that work is.
_ROUTINE = SMALL_TALK.union(
    analyze(
        """
        commit push pr pull request draft create open make write give message description change
        everything stage git branch two separate individual option first second last bye goodbye
        exit quit clear today day awesome excellent cheers retry resume want like
        implement ready apply
        """
    )
)
# What any piece of work may be called.
_GENERAL = _ROUTINE.union(
    analyze(
        """
        fix add update remove use run check review look take see try explain help start work
        test lint build error bug issue problem fail code file thing stuff bit rest local new
        """
    )
)
_POINTS_BACK = re.compile(
    r"\b(?:this|that|these|those|it|them|both|the (?:rest|same|other|first|second|last))\b", re.I
)
_COMMAND_NAME = re.compile(r"\A/[\w:-]+(?!\S)")
_OUTPUT = re.compile(r"[=*#-]{3}|[❯✓✗⏺⎿+] |\S+:\d+|(?:FAIL|FAILED|Traceback)\b")
_ABOUT_THE_AGENT = re.compile(
    r"/(?:add-dir|agents|clear|compact|compress|config|context|cost|doctor|effort|exit|help|hooks"
    r"|login|logout|mcp|memory|model|new|permissions|plugin|quit|rename|resume|status|usage)(?!\S)"
)
_AGREES = re.compile(r"(?:yes|yeah|yep|sure|go ahead|do it|please do)\b", re.IGNORECASE)
_PICKS = re.compile(r"(?:(?:let['’]s )?(?:do|go with) )?(?:option )?(\w)(?:,? please)?\W*", re.I)
_ASKS = re.compile(r"\b(?:(?:can|could) (?:you|we)|please|let['’]s|we should|I want)\b", re.I)
_CHOICE = re.compile(r"\d+|[a-z]")
_PLAN = re.compile(r"(?:[^\n]{0,60}\bplan\b[^\n]{0,20}\n+#{1,3}|#) +(.+)", re.IGNORECASE)
_OPENING = re.compile(
    r"\A(?:(?:ok(?:ay)?|yeah|so|hm+|well|hey|hi|great|cool|nice|thanks|alright)\b[,.!… ]+)+", re.I
)
_DECIDES = re.compile(
    r"\b(?:(?:let['’]?s|we['’]ll|we will) (?:not |just |only )?(?:go (?:with|for)|use|keep|stick"
    r"|switch|drop|stay)|(?:we|I)(?:['’]ve| have)? (?:decided|agreed|chose|settled on)"
    r"|^decision:|from now on)",
    re.IGNORECASE,
)
_PUTS_OFF = re.compile(
    r"\b(?:tomorrow|next (?:time|week|session)|(?:for|until|till) later|remind me"
    r"|(?:do|fix|add|handle|tackle|revisit|address) (?:\w+ ){1,3}later"
    r"|(?:in|for|as) a (?:future|later|follow-?up|separate (?:PR|branch))|next step is"
    r"|I['’]ll follow up"
    r"|still (?:need|have) to)\b|\btodo:",
    re.IGNORECASE,
)
_WE = r"(?:we|i|you|things)"
_GREETING = re.compile(r"ok(?:ay)?|so|hey|hi|hello|good morning|please|now|and|i m back")
_WHERE_WORK_STANDS = re.compile(
    rf"(?:(?:{_GREETING.pattern}|(?:can|could) you"
    r"|(?:tell|show|remind|give) me|do you (?:know|remember)) )*(?:"
    rf"where (?:did |have |had |do )?{_WE} (?:had |have )?(?:last )?"
    r"(?:(?:leave|left)(?: it| things)?(?: off)?|stop(?:ped)?|g[eo]t to|end(?:ed)? up|stand)"
    rf"|where (?:(?:were|was|are|am) {_WE}|{_WE} (?:were|was|are))(?: at| up to)?"
    rf"|what (?:(?:were|was|have|are) {_WE}|{_WE} (?:were|was))(?: been| last)? "
    r"(?:working on|doing|up to|in the middle of)"
    rf"|what did {_WE} (?:last (?:do|work on)|(?:do|work on) (?=last))"
    rf"|what (?:was|is) the last thing {_WE} (?:did|worked on|(?:were|was) (?:doing|working on))"
    r"|what happened (?=(?:in the )?last)"
    r"|what (?:is|was) (?:still )?(?:left(?: to do)?|next|the next step)|what remains(?: to do)?"
    r"|what (?:are|were) the next steps"
    r"|(?:let us )?(?:pick up|continue|carry on|resume)(?: from)? "
    rf"where {_WE} (?:left off|stopped|were)"
    r"|catch me up|(?:bring|get) me up to speed|(?:the |a )?hand ?off"
    r"|(?:a )?(?:recap|summari[sz]e)(?: of)? (?=(?:the |our )?(?:last|previous))"
    r")(?: ?(?:again|here|last|please|before|earlier|now|recently|yesterday|last (?:time|night)"
    r"|(?:in |on |with )?(?:this|the|our) (?:project|repo(?:sitory)?|branch)"
    r"|(?:in |from )?(?:the |our )?(?:last|previous) (?:session|conversation|chat)))*"
)
_LONGEST_QUESTION = _LONGEST_ROUTINE = 200
# A request of fewer words than this leans on what was pasted with it.
_FEWEST_WORDS = 8
_READ_CHARACTERS = 1000
# With fewer terms of its own a request is vague, and with one that points back it needs more.
_FEWEST_TERMS, _FEWEST_BESIDE_POINTER = 2, 4

# Stands between a request and what the person added while the agent was at work.
ADDED = " / And then: "
# Stands between the agent's question and the person's answer.
_ANSWERED = "? → "


def telling_terms(prompt: str) -> set[str]:
    """A prompt's terms, less the common words of its language."""
    return set(analyze(prompt)) - common_terms(prompt)


def asks_where_work_stands(prompt: str) -> bool:
    """Whether a prompt asks "where did we leave off?" in some way, and names no subject."""
    if len(prompt) > _LONGEST_QUESTION:
        return False
    spelled_out = re.sub(r"(?<=what)['’]?s\b", " is", prompt.lower())
    spelled_out = re.sub(r"['’]d\b", " did", re.sub(r"\blet['’]?s\b", "let us", spelled_out))
    parts = [" ".join(re.findall(r"\w+", part)) for part in re.split(r"[?.!]", spelled_out)]
    asked = [part for part in parts if part and not _GREETING.fullmatch(part)]
    return bool(asked) and all(map(_WHERE_WORK_STANDS.fullmatch, asked))


def agrees(prompt: str) -> bool:
    """Whether a prompt begins with a yes."""
    return bool(_AGREES.match(prompt))


def choice_in(prompt: str) -> str:
    """The number or letter that a prompt picks, if it does no more than that."""
    return found[1] if (found := _PICKS.fullmatch(prompt)) else ""


def is_routine(prompt: str) -> bool:
    """Whether a prompt names no work of its own: "yes", "2", "commit and push", `/exit`."""
    if _ABOUT_THE_AGENT.match(prompt) or asks_where_work_stands(prompt):
        return True
    is_short = len(prompt) <= _LONGEST_ROUTINE
    return is_short and all(map(_CHOICE.fullmatch, telling_terms(prompt) - _ROUTINE))


def subject_terms(request: str) -> set[str]:
    """The terms that set a request apart from any other."""
    return telling_terms(_COMMAND_NAME.sub("", request[:_LONGEST_ROUTINE])) - _GENERAL


def is_vague(request: str) -> bool:
    """Whether a request needs what was said around it: "fix tests", "can we cache this?"."""
    points_back = agrees(request) or _POINTS_BACK.search(request)
    return len(subject_terms(request)) < (_FEWEST_BESIDE_POINTER if points_back else _FEWEST_TERMS)


def request_in(prompt: str) -> str:
    """What a prompt asks for, on one line. Of a plan that is handed over, its title."""
    if plan := _PLAN.match(prompt):
        return plan[1].strip()
    own = own_sentences(prompt)
    whole = " ".join(prompt[:_READ_CHARACTERS].replace("```", " ").split())
    if not own or _OUTPUT.match(own[0]):
        # A question may follow the output.
        asks = [each for each in own[-1:] if each.endswith("?") or _ASKS.search(each)]
        return " ".join([*asks, "Pasted:", whole]) if "\n" in prompt else whole
    typed = " ".join(own)
    if len(typed.split()) < _FEWEST_WORDS or typed.endswith(":"):
        typed = whole
    return _OPENING.sub("", typed) or typed


def brief_request(request: str, limit: int) -> str:
    """A request within about `limit` characters."""
    if len(request) <= limit:
        return request
    for joint in (ADDED, _ANSWERED):
        if joint in request:
            return joint.join(_brief(it, limit * 2 // 3) for it in request.split(joint, 1))
    return _brief(request, limit)


def _brief(request: str, limit: int) -> str:
    """What a request asks often comes after the background."""
    asks = [each for each in split_sentences(request)[1:] if _ASKS.search(each)]
    if not asks or asks[-1] in (start := clipped(request, limit)):
        return clipped(request, limit)
    ask = clipped(asks[-1], limit // 2)
    return f"{clipped(start, limit - len(ask))} {ask}"


def decisions_in(prompt: str) -> list[str]:
    """The sentences in which the person settles something that they name."""
    return _sentences_with(_DECIDES, prompt)


def put_off_in(prompt: str) -> list[str]:
    """The sentences in which the person leaves something for later."""
    is_pasted = len(prompt) > _READ_CHARACTERS / 2  # A reviewer's "later" is to be done now.
    return [] if is_pasted else _sentences_with(_PUTS_OFF, prompt)


def _sentences_with(cue: re.Pattern[str], prompt: str) -> list[str]:
    if not cue.search(prompt) or _PLAN.match(prompt):
        return []
    return [
        _OPENING.sub("", sentence)
        for sentence in own_sentences(prompt)
        if cue.search(sentence)
        and not sentence.endswith(("?", ":"))
        and not is_routine(cue.sub("", sentence))
    ]

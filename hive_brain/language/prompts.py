"""Reads a person's prompt to an agent: what it asks for, decides and puts off."""

import re

from hive_brain.language.analyzer import analyze
from hive_brain.language.common_words import common_terms
from hive_brain.language.own_words import own_sentences
from hive_brain.notes.sentences import as_title

SMALL_TALK = frozenset(
    analyze(
        """
        ok okay yes yeah yep no nope sure fine good great nice cool perfect thanks thank please hi
        hello hey hmm sorry right wrong go ahead carry continue proceed next again try stop wait
        done finish keep let look sound seem work lgtm nevermind until just now still
        """
    )
)
# What is asked for around any work, and says nothing of what that work is.
_ROUTINE = SMALL_TALK.union(
    analyze(
        """
        commit push pr pull request draft create open make write give message description change
        everything stage git branch two separate individual option first second last bye goodbye
        exit quit clear today day awesome excellent cheers retry resume
        """
    )
)
_SLASH_COMMAND = re.compile(r"/[\w:-]+\s*\Z")
_CHOICE = re.compile(r"\d+|[a-z]")
_PLAN = re.compile(r"\A(?:[^\n]{0,60}\bplan\b[^\n]{0,20}\n+)?#{1,3} +(.+)", re.IGNORECASE)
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
    r"|still (?:need|have) to)\b|\btodo:",
    re.IGNORECASE,
)
# A request of fewer words than this leans on what was pasted with it.
_FEWEST_WORDS = 8
_READ_CHARACTERS = 1000


def telling_terms(prompt: str) -> set[str]:
    """A prompt's terms, less the common words of its language."""
    return set(analyze(prompt)) - common_terms(prompt)


def is_routine(prompt: str) -> bool:
    """Whether a prompt names no work of its own: "yes", "2", "commit and push", `/exit`."""
    if _SLASH_COMMAND.match(prompt):
        return True
    terms = telling_terms(prompt[:_READ_CHARACTERS]) - _ROUTINE
    return all(map(_CHOICE.fullmatch, terms))


def request_in(prompt: str) -> str:
    """What a prompt asks for, on one line. Of a plan that is handed over, its title."""
    if plan := _PLAN.match(prompt):
        return plan[1].strip()
    typed = " ".join(own_sentences(prompt))
    if len(typed.split()) < _FEWEST_WORDS or typed.endswith(":"):
        typed = " ".join(prompt[:_READ_CHARACTERS].replace("```", " ").split())
    return as_title(_OPENING.sub("", typed) or typed, _READ_CHARACTERS)


def decisions_in(prompt: str) -> list[str]:
    """The sentences in which the person settles something that they name."""
    return _sentences_with(_DECIDES, prompt)


def put_off_in(prompt: str) -> list[str]:
    """The sentences in which the person leaves something for later."""
    return _sentences_with(_PUTS_OFF, prompt)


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

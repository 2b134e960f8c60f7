"""The terms that turn up in any talk with a coding agent, whatever its subject."""

from hive_brain.language.analyzer import analyze

SMALL_TALK = frozenset(
    analyze(
        """
        ok okay yes yeah yep no nope sure fine good great nice cool perfect thanks thank please hi
        hello hey hmm sorry right wrong go ahead carry continue proceed next again try stop wait
        done finish keep let look sound seem work lgtm nevermind until just now still
        """
    )
)
# Any large vault holds all of these somewhere, so to find them there shows nothing.
EVERYDAY = SMALL_TALK.union(
    analyze(
        """
        help tell say show explain summarize summarise describe mean think know want need like
        today time thing way one two first last latest other rest instead approach idea plan step
        bit little lot new old better best short shorter long longer simple simpler fast faster
        slow small smaller big add remove delete create make write read open close change update
        edit fix move rename copy split merge replace convert extract sort use run rerun retry
        check find list get set put take give start clean tidy refactor simplify implement improve
        handle review undo revert install upgrade bump commit push print return call code file
        folder directory line function method class module helper variable name type value string
        number array loop comment docstring import test unit bug error warning issue problem fail
        pass broken log lint format diff branch build version readme dependency script output
        earlier previous ago remember recall remind said told ask answer discuss mention decide
        happen found learn cause reason root
        """
    )
)

"""Takes a conversation from a hook, for history, lessons (its words) and drafts (its commands)."""

import logging
import os
from pathlib import Path

from hive_brain.agents.table import AGENTS, agent_homes
from hive_brain.agents.transcripts.find import Transcript, discover
from hive_brain.agents.transcripts.reader import Said, Talk
from hive_brain.core.background import run_and_log_failure
from hive_brain.core.database import Database
from hive_brain.corrections.learn import learn
from hive_brain.corrections.requests import Remarks
from hive_brain.history.commands import Trace
from hive_brain.history.importer import catch_up
from hive_brain.history.scan import Scan, scanned_transcripts
from hive_brain.hive import Hive

log = logging.getLogger(__name__)


def hand_over(hive: Hive, agent: str, conversation: str, path: str | None, cwd: str) -> None:
    """Read what is new in a conversation. Without a path it is looked for."""
    if agent not in AGENTS or not (conversation := conversation or path or ""):
        return
    named = path and Transcript(agent, Path(cwd, os.path.expanduser(path)))
    found = [named] if named and named.path.exists() else _find(hive.state, agent, conversation)
    run_and_log_failure(lambda: _keep_in_history(hive, found))
    if (sighting := hive.history.sighting(conversation)) and sighting.fate == "forgotten":
        return
    texts: dict[str, None] = {}
    trace = Trace(conversation, cwd)

    def listen(event: Talk) -> None:
        trace.add(event)
        if isinstance(event, Said) and event.is_verbatim:
            texts[event.text] = None

    scan = Scan(hive.state, conversation)
    for problem in scan.read(found, listen):
        log.warning("%s: %s", problem.path, problem.reason)
    trace.save(hive.state)
    if texts:
        remarks = Remarks(
            texts=tuple(texts), source="transcript", cwd=cwd, agent=agent, conversation=conversation
        )
        learn(hive, remarks, use_model=hive.is_daemon)  # Else this is the hook's process.
    scan.save()


def _keep_in_history(hive: Hive, found: list[Transcript]) -> None:
    """These first, since they may lie outside the agent's home. With no daemon, the others too."""
    catch_up(hive, [each for each in found if not each.is_memory_file])
    if not hive.is_daemon:
        catch_up(hive)


def _find(state: Database, agent: str, conversation: str) -> list[Transcript]:
    """A conversation's transcripts: in the agent's home, or where `usage` has found some."""
    homes = (home for home in agent_homes() if home.startswith(f"{agent}="))
    known = {*discover(homes), *scanned_transcripts(state, agent)}
    return sorted(transcript for transcript in known if transcript.may_hold(conversation))

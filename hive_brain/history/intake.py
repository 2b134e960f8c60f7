"""Takes a conversation from a hook, for history, lessons (its words) and drafts (its commands)."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hive_brain.agents.table import AGENTS, agent_homes
from hive_brain.agents.transcripts.find import Transcript, discover
from hive_brain.agents.transcripts.reader import Edited, Origin, Said, Talk
from hive_brain.conversations.checkouts import checkout_root, visits_to
from hive_brain.conversations.model import Sighting
from hive_brain.core.background import run_and_log_failure
from hive_brain.core.database import Database
from hive_brain.corrections.learn import learn
from hive_brain.corrections.requests import Remarks
from hive_brain.history.commands import Trace, forget_commands
from hive_brain.history.consent import Bounds, history_settings
from hive_brain.history.importer import catch_up
from hive_brain.history.scan import Scan, scanned_transcripts
from hive_brain.hive import Hive
from hive_brain.projects.names import project_of

_Record = tuple[list[Talk], Origin]

log = logging.getLogger(__name__)


def hand_over(hive: Hive, agent: str, conversation: str, path: str | None, cwd: str) -> None:
    """Read what is new in a conversation. Without a path it is looked for."""
    if agent not in AGENTS or not (conversation := conversation or path or ""):
        return
    named = path and Transcript(agent, Path(cwd, os.path.expanduser(path)))
    found = [named] if named and named.path.exists() else _find(hive.state, agent, conversation)
    run_and_log_failure(lambda: _keep_in_history(hive, found))
    if is_off_limits(hive, conversation, cwd):
        return
    scan, records = Scan(hive.state, conversation), list[_Record]()
    for problem in scan.read(found, lambda *record: records.append(record)):
        log.warning("%s: %s", problem.path, problem.reason)
    if is_off_limits(hive, conversation, cwd, _folders(records)):
        forget_commands(hive.state, [conversation])
        return
    texts: dict[str, None] = {}
    trace = Trace(conversation, cwd)
    for event in _own_talk(hive, agent, records):
        trace.add(event)
        if isinstance(event, Said) and event.is_verbatim:
            texts[event.text] = None
    trace.save(hive.state)
    if texts:
        remarks = Remarks(
            texts=tuple(texts), source="transcript", cwd=cwd, agent=agent, conversation=conversation
        )
        learn(hive, remarks, use_model=hive.is_daemon)  # Else this is the hook's process.
    scan.save()


def is_off_limits(hive: Hive, conversation: str, cwd: str, folders: Iterable[str] = ()) -> bool:
    """Whether a conversation was forgotten or is excluded, so that nothing is learned from it."""
    sighting = hive.history.sighting(conversation) or Sighting(conversation)
    if sighting.fate == "forgotten":
        return True
    if not (settings := history_settings(hive)).exclude:
        return False
    if not sighting.folder:  # History has not read it.
        sighting.folder = checkout_root(cwd) or cwd
        sighting.project = project_of(sighting.folder) or sighting.folder
    sighting.visits |= visits_to({cwd, *folders}, sighting.folder)
    return Bounds(settings).excludes(sighting)


def _folders(records: list[_Record]) -> Iterator[str]:
    """Where a conversation worked, or edited a file."""
    for events, origin in records:
        yield origin.cwd
        edits = (event for event in events if isinstance(event, Edited))
        yield from (os.path.dirname(os.path.join(origin.cwd, edit.path)) for edit in edits)


def _own_talk(hive: Hive, agent: str, records: list[_Record]) -> Iterator[Talk]:
    """The events, but for copies of what another conversation has in history, or had there."""
    from hive_brain.history.turns import with_turns  # Slow to load, and only this hook needs it.

    for events, origin in records:
        pairs = list(with_turns(events, agent, origin))
        owners = hive.history.owners([turn.fingerprint for _, turn in pairs if turn])
        for event, turn in pairs:
            if not turn or owners.get(turn.fingerprint) in (None, origin.conversation):
                yield event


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

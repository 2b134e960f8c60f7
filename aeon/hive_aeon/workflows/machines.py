"""Tells which machine runs a duty, and which one writes the notes that all machines share.

The latter is the keeper. Each machine claims the role in a note that only it writes, and every
machine works the same keeper out from those notes, so sync has nothing to merge.
"""

import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import Struct

from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.dates import now
from hive_brain.core.locks import Lock
from hive_brain.hive import Hive
from hive_brain.notes.edit_properties import render_properties
from hive_brain.notes.frontmatter import split_frontmatter
from hive_brain.notes.model import REPORT_TYPE, fold
from hive_brain.notes.parse import readable_text
from hive_brain.vault.exclusions import MACHINES_FOLDER
from hive_brain.vault.files import UnreadableError, read_file
from hive_brain.vault.writer import Writer

# Time for the claim of the machine that set the vault up to arrive.
_WAIT = timedelta(days=7)
_RENEW_AFTER = timedelta(days=7)
_SILENT_AFTER = timedelta(days=21)
_ID_IN_LABEL = re.compile(r"\(([0-9a-f]{8})\)\Z")
_ABOUT = (
    "This machine's claim to write the notes that duties share between machines. Only this "
    "machine changes it. `hive-brain aeon take-over` gives the role to another.\n"
)


class Claim(Struct):
    """A machine's claim to be the keeper, as the properties of its note."""

    machine: str
    created: datetime
    # When the keeper's duties last ran, to the week.
    updated: datetime
    # Set by a machine that waits to hear from the one that set the vault up.
    starts: datetime | None = None
    takeovers: int = 0

    @property
    def is_silent(self) -> bool:
        return now() - self.updated.astimezone() > _SILENT_AFTER


def machine_label(hive: Hive) -> str:
    """This machine, as in `laptop (0a215dac)`. The name is for people, and only the id counts."""
    return f"{socket.gethostname().partition('.')[0]} ({hive.machine_id})"


def is_this_machine(hive: Hive, name: str) -> bool:
    """Whether a label, an id or a host name means this machine."""
    if found := _ID_IN_LABEL.search(name := fold(name).strip()):
        return found[1] == hive.machine_id
    host = fold(socket.gethostname())
    return name in (hive.machine_id, host, host.partition(".")[0])


def is_pinned_here(hive: Hive, pin: str) -> bool:
    """Whether a duty's `machine` property means this machine.

    A host name that once meant this machine goes on meaning it after the machine is renamed.
    """
    file = Path(hive.dirs.file("pins-by-name"))
    if fold(pin) in (file.read_text("utf-8").splitlines() if file.exists() else ()):
        return True
    if (is_here := is_this_machine(hive, pin)) and hive.machine_id not in pin:
        with suppress(OSError), file.open("a", encoding="utf-8") as pins:
            pins.write(f"{fold(pin)}\n")
    return is_here


def is_on_duty_here(hive: Hive, workflow: Workflow) -> bool:
    """Whether the workflow is an enabled duty that is not pinned to another machine."""
    is_here = not workflow.machine or is_pinned_here(hive, workflow.machine)
    return workflow.is_duty and workflow.enabled and is_here


def writes_shared_notes(hive: Hive, workflow: Workflow) -> bool:
    """Whether a run here may write notes that the same duty would write on another machine."""
    if not workflow.is_duty:
        return True
    if workflow.machine:
        return is_pinned_here(hive, workflow.machine)
    with Lock(hive.dirs.file("keeper.lock")):
        _claim_or_renew(hive)
    return bool((claim := keeper(hive)) and is_this_machine(hive, claim.machine))


def keeper(hive: Hive) -> Claim | None:
    """The claim that holds: the last takeover, or else the first to start."""
    started = [c for c in _claims(hive) if not c.starts or c.starts.astimezone() <= now()]
    return min(
        started,
        key=lambda c: (-c.takeovers, (c.starts or c.created).timestamp(), c.machine[-9:]),
        default=None,
    )


def take_over(hive: Hive) -> None:
    """Make this machine the keeper."""
    with Lock(hive.dirs.file("keeper.lock")):
        takeovers = max((claim.takeovers for claim in _claims(hive)), default=0) + 1
        _save(hive, Claim(machine_label(hive), now(), now(), takeovers=takeovers))


def knows_other_machines(hive: Hive) -> bool:
    return any(not is_this_machine(hive, claim.machine) for claim in _claims(hive))


def _claim_or_renew(hive: Hive) -> None:
    if claim := keeper(hive):
        is_old = now() - claim.updated.astimezone() > _RENEW_AFTER
        if is_old and is_this_machine(hive, claim.machine):
            _save(hive, msgspec.structs.replace(claim, machine=machine_label(hive), updated=now()))
    elif _was_set_up_here(hive.writer):
        _save(hive, Claim(machine_label(hive), now(), now()))
    elif not any(_claims(hive)):
        _save(hive, Claim(machine_label(hive), now(), now(), starts=now() + _WAIT))


def _was_set_up_here(writer: Writer) -> bool:
    """Whether `init` set the vault up here: none of its duties came from another machine."""
    shipped = (files("hive_brain_data") / "vault_template" / "Workflows").iterdir()
    added = set(map(fold, writer.journal.paths_written("init")))
    paths = (f"Workflows/{file.name}" for file in shipped)
    return all(fold(path) in added or not writer.exists(path) for path in paths)


def _claims(hive: Hive) -> Iterator[Claim]:
    """Every machine's claim, from the disk: the index may lack what sync has just brought."""
    for file in Path(hive.dirs.vault, MACHINES_FOLDER).glob("Duties ????????.md"):
        with suppress(UnreadableError, msgspec.ValidationError):
            text = readable_text(read_file(str(file.parent), file.name).data, [])
            values = {k: v[0] for k, v in split_frontmatter(text).properties.items() if v}
            yield msgspec.convert(values, Claim, strict=False)


def _save(hive: Hive, claim: Claim) -> None:
    values = {
        name: f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        if isinstance(value, datetime)
        else value
        for name, value in msgspec.structs.asdict(claim).items()
        if value
    }
    text = render_properties({"type": REPORT_TYPE, **values}) + _ABOUT
    path = f"{MACHINES_FOLDER}/Duties {hive.machine_id}.md"
    hive.writer.save(path, hive.writer.read(path), text, None)

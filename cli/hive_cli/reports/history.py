"""Importing history with progress, and printing its conversations."""

from datetime import datetime
from itertools import count
from typing import Any

from hive_brain.agents.table import agent_homes
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.routes import IMPORT_HISTORY
from hive_brain.core.text import counted, hanging_indent
from hive_cli.terminal.output import BOLD, DIM, WARNING, styled, tell

_SHORTEST_ID = 13
_SPEAKERS = {"prompt": "you", "reply": "agent", "command": "ran", "edit": "edited"}


def run_import(dirs: VaultDirs, *, since: str | None = None, project: str | None = None) -> Any:
    """Imports from the agents' homes as this process sees them."""
    from hive_brain.hive import Hive  # With a daemon, listing and showing need none of these.
    from hive_cli.reports.long_work import asking, with_progress
    from hive_cli.terminal.progress import Bars

    fields = {"since": since, "project": project, "home": agent_homes()}
    with Bars() as bars, asking(dirs, lambda: Hive.for_indexing(dirs, afresh=False)) as ask:
        return with_progress(ask, IMPORT_HISTORY, fields, bars, "Conversations")


def tell_imported(imported: Any, *, quietly: bool = False) -> None:
    """Prints how an import went, `quietly` only to stderr."""
    for problem in imported["problems"]:
        tell(f"{problem['path']}: {problem['reason']}")
    for notice in imported["notices"]:
        tell(notice)
    updated = f" and updated {imported['updated']:,}" if imported["updated"] else ""
    added = counted(imported["added"], "new conversation")
    (tell if quietly else print)(
        f"Imported {added}{updated}; history holds {imported['conversations']:,}."
    )
    if imported["conversations"] and not imported["follow"]:
        tell("Later ones are not read, until you run `hive-brain history follow on`.")


def tell_journal(update: Any) -> None:
    """Prints what turning the journal on has written, and how far back it goes."""
    from hive_brain.notes.model import JOURNAL_FOLDER

    for notice in update["notices"]:
        tell(notice)
    if update["since"]:
        tell(
            f"Wrote {counted(len(update['written']), 'note')} in {JOURNAL_FOLDER}/. Conversations "
            f"from {update['since']} on get one; `hive-brain history journal on --since WHEN` "
            "goes further back."
        )


def print_conversations(conversations: list[Any]) -> None:
    if not conversations:
        tell("No conversation was found. `hive-brain history import` reads what agents have.")
    length = _id_length([each["id"] for each in conversations])
    rows = [
        (it["id"][:length], _when(it["ended"]), it["agent"], _project(it)) for it in conversations
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for conversation, row in zip(conversations, rows, strict=True):
        about = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        print(styled(about, DIM), styled(f" {conversation['title']}"))
        for reason in conversation["why"]:
            print(styled(f"    turn {reason['turn']}: {reason['prompt']}"))


def print_conversation(shown: Any) -> None:
    print(styled(shown["title"], BOLD))
    about = (
        shown["id"],
        shown["agent"],
        shown["project"],
        shown["branch"],
        _when(shown["started"]),
    )
    print(styled(", ".join(filter(None, about)), DIM))
    for turn in shown["turns"]:
        label = f"{turn['number']:>4} {_SPEAKERS.get(turn['kind'], turn['kind']):<6}"
        margin = " " * (len(label) + 1)
        if is_prompt := turn["kind"] == "prompt":
            print()
        print(
            styled(label, DIM),
            styled(hanging_indent(turn["text"], margin), BOLD if is_prompt else None),
        )
        if turn["is_ok"] is False:
            outcome = turn["errors"] or "(failed)"
            print(margin + styled(hanging_indent(outcome, margin), WARNING))
    if shown["next_turn"]:
        tell(f"More: hive-brain history show {shown['id']} --start {shown['next_turn']}")


def _id_length(ids: list[str]) -> int:
    """How much of each id tells it from the others. Some agents begin theirs with the time."""
    return next(n for n in count(_SHORTEST_ID, 5) if len({id[:n] for id in ids}) == len(ids))


def _when(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def _project(conversation: Any) -> str:
    return str(conversation["project"]).rpartition("/")[2].partition("@")[0]

"""What `connect` offers once the agents are connected: history, and its journal."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from hive_brain.client import call
from hive_brain.conversations.store import HistoryStore
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.routes import HISTORY_CHOICES, JOURNAL
from hive_cli.reports.history import run_import, tell_imported, tell_journal
from hive_cli.terminal.confirm import confirm
from hive_cli.terminal.output import tell

_HISTORY = (
    "Let your agents recall past conversations? This reads those that all agents have on this "
    "machine, now and as they happen, and keeps a masked copy here, outside the vault."
)
_NO_LONGER_FOLLOWED = (
    "New conversations are no longer read. Those in history stay, until you forget or exclude them."
)
_JOURNAL = (
    "Write a short note about each conversation into the vault, beginning with the last 7 days? "
    "Whoever has the vault can read it."
)


def add_offer_flags(parser: ArgumentParser) -> None:
    for name, meaning in (
        ("history", "import and follow agents' conversations"),
        ("journal", "write a note about each into the vault"),
    ):
        parser.add_argument(f"--{name}", action=BooleanOptionalAction, help=f"{meaning}, unasked")


def make_offers(dirs: VaultDirs, args: Namespace) -> None:
    """Asks what no flag has settled. With no terminal, the answer is no."""
    can_ask = bool(sys.stdin and sys.stdin.isatty())
    is_known = HistoryStore(dirs).exists  # If not, the vault need not be opened to learn no.
    choices = call(dirs, HISTORY_CHOICES, {}) if is_known else {"has_imported": False}
    wanted = args.history
    if wanted is None and not choices["has_imported"]:
        wanted = can_ask and confirm(_HISTORY)
    if wanted:
        imported = run_import(dirs)
        choices = call(dirs, HISTORY_CHOICES, {"follow": True})
        tell_imported(imported | {"follow": True}, quietly=args.json)
    elif args.history is False and choices["has_imported"]:
        call(dirs, HISTORY_CHOICES, {"follow": False})
        tell(_NO_LONGER_FOLLOWED)
    elif args.history is None and not choices["has_imported"]:
        tell("`hive-brain history import` lets your agents recall their past conversations.")
    journal = args.journal
    if journal is None and can_ask and choices["has_imported"] and choices["journal"] is None:
        journal = confirm(_JOURNAL)
    if journal is not None:
        call(dirs, HISTORY_CHOICES, {"journal": journal})
    if journal:
        tell_journal(call(dirs, JOURNAL, {}))

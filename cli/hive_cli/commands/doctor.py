"""Check the whole set-up, and name the fix for each fault. Changes and downloads nothing.

Exits 1 if there is a fault. Advice, such as to start the daemon, is not a fault.

example:
  hive-brain doctor --json
"""

from argparse import ArgumentParser, Namespace

from hive_brain.core.errors import HiveError
from hive_brain.core.text import counted
from hive_brain.location.find import find_vault
from hive_cli.doctor.checks import examine
from hive_cli.doctor.examination import fault
from hive_cli.terminal.output import BOLD, DIM, MATCH, WARNING, add_json_flag, print_json, styled

_STYLES = {"ok": DIM, "advice": WARNING, "fault": MATCH}


def configure(parser: ArgumentParser) -> None:
    add_json_flag(parser)


def run(args: Namespace) -> int:
    try:
        checks = examine(find_vault(args.vault))
    except HiveError as error:
        checks = {"vault": [fault(str(error))]}
    rows = [(name, finding) for name, findings in checks.items() for finding in findings]
    faults = sum(finding.level == "fault" for _, finding in rows)
    if args.json:
        findings = [{"check": name} | finding._asdict() for name, finding in rows]
        print_json({"ok": not faults, "findings": findings})
    else:
        for name, (level, message) in rows:
            print(
                styled(f"{level:<7}", _STYLES[level]), styled(f"{name:<9}", BOLD), styled(message)
            )
        print(f"\n{counted(faults, 'fault')}." if faults else "\nNo faults.")
    return 1 if faults else 0

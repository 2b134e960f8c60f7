"""Have the system run this vault's daemon from login on, and restart it after a failure.

It is a systemd user unit on Linux and a LaunchAgent on macOS. It does not see your shell's
variables: put keys into secrets.env in the home folder. Install it again after you move hive-brain.

example:
  hive-brain service install --vault ~/Notes
  hive-brain service install --dry-run
  hive-brain service status --json
  hive-brain service uninstall
"""

from argparse import ArgumentParser, Namespace

from hive_brain.location.find import find_vault
from hive_cli.terminal.output import BOLD, add_json_flag, print_json, styled, tell
from hive_daemon.system_service import service_for
from hive_daemon.system_service.install import install, service_status, uninstall


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, command, summary in (
        ("install", _install, "write the service's file and start it"),
        ("uninstall", _uninstall, "stop the service and remove its file"),
        ("status", _status, "show whether it is installed and running"),
    ):
        action = actions.add_parser(name, help=summary)
        action.set_defaults(command=command)
        add_json_flag(action)
    dry_run = "print the file, and change nothing"
    actions.choices["install"].add_argument("--dry-run", action="store_true", help=dry_run)


def _install(args: Namespace) -> None:
    service = service_for(find_vault(args.vault))
    if not args.dry_run:
        install(service)
        _status(args)
        return
    service = service.renewed()
    if args.json:
        print_json({"file": str(service.file), "text": service.render()})
    else:
        tell(f"It would write {service.file}:")
        print(service.render(), end="")


def _uninstall(args: Namespace) -> None:
    service = service_for(find_vault(args.vault))
    removed = uninstall(service)
    if args.json:
        print_json({"removed": removed, "file": str(service.file)})
    else:
        print(styled(f"Removed {service.file}" if removed else "No service was installed."))


def _status(args: Namespace) -> None:
    status = service_status(service_for(find_vault(args.vault)))
    if args.json:
        print_json(status)
    elif not status["installed"]:
        print("No service is installed: `hive-brain service install` adds one.")
    else:
        state = f"running, pid {status['pid']}" if status["running"] else "not running"
        rows = {"Service": state, "File": status["file"], "Output": status["output"]}
        for name, value in rows.items():
            print(styled(f"{name:<8}", BOLD), styled(value))
        tell(status["problem"])

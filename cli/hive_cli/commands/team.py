"""Set up your signing key, and pin the owners whose approvals count on this machine.

example:
  hive-brain team init
  hive-brain team add Grace "ssh-ed25519 AAAA…" --scope repo:oak
  hive-brain team remove Grace
  hive-brain team export > from-laptop.json
  hive-brain team join from-laptop.json
  hive-brain team list --json
"""

import os
import shlex
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from hive_brain.core.database import Database
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError, NotFoundError, UsageError
from hive_brain.core.git import git
from hive_brain.core.state import open_state
from hive_brain.lessons.keys import (
    Signer,
    create_key,
    has_key,
    import_key,
    locked_key,
    read_public_key,
    unlock_key,
)
from hive_brain.lessons.scopes import ORG, person_scope, read_scope
from hive_brain.lessons.team import (
    BrokenPinsError,
    Owner,
    Team,
    export_team,
    load_team,
    pin_team,
    read_export,
)
from hive_brain.location.find import create_state, find_vault
from hive_brain.location.moves import adoption_question
from hive_cli.terminal.confirm import ask_passphrase, confirm, require_terminal
from hive_cli.terminal.output import BOLD, DIM, add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    founding = actions.add_parser("init", help="make your key, and pin yourself as an owner")
    founding.add_argument("--name", help="your name (default: the one that git has)")
    founding.set_defaults(action=_init)
    adding = actions.add_parser("add", help="pin a person's key, or change what someone owns")
    adding.add_argument("name", metavar="NAME")
    adding.add_argument("key", nargs="+", metavar="KEY", help="as their `team list` prints it")
    adding.set_defaults(action=_add)
    for action in (founding, adding):
        action.add_argument(
            "--scope", action="append", metavar="S", help="what is owned; repeatable (default: org)"
        )
    removing = actions.add_parser("remove", help="unpin an owner, which voids what they signed")
    removing.add_argument("name", metavar="NAME")
    removing.add_argument("key", nargs="*", metavar="KEY", help="only this key of theirs")
    removing.set_defaults(action=_remove)
    exporting = actions.add_parser("export", help="print your encrypted key and pins, for `join`")
    exporting.set_defaults(action=_export)
    joining = actions.add_parser("join", help="be the same owner here as on your other machine")
    joining.add_argument(
        "file", metavar="FILE", help="such as <(ssh laptop hive-brain team export)"
    )
    joining.set_defaults(action=_join)
    listing = actions.add_parser("list", help="list the pinned owners, yourself first")
    add_json_flag(listing)
    listing.set_defaults(action=_list)


def run(args: Namespace) -> None:
    """Runs the action with the state open."""
    dirs = find_vault(args.vault)
    create_state(dirs)
    with closing(open_state(dirs)) as state:
        args.action(args, dirs, state)


def _init(args: Namespace, dirs: VaultDirs, state: Database) -> None:
    require_terminal("set up a team")
    with suppress(BrokenPinsError):
        if load_team(state).owners and has_key(dirs.home):
            raise HiveError("this vault has a team already: `hive-brain team add` extends it")
    if question := adoption_question(dirs.state):
        tell(f"Before you pin anew: {question}")
    name = _name(args.name or _name_in_git() or Team().me)
    scopes = _scopes(args, name)
    signer = unlock_key(dirs.home, ask_passphrase()) if has_key(dirs.home) else _new_key(dirs)
    pin_team(state, Team((me := Owner(name, signer.public_key, scopes),)), signer)
    tell(f"{name} now owns {', '.join(scopes)}. A teammate trusts your approvals with:")
    _print_add_command(me)
    tell("On another machine of your own, use `hive-brain team join` instead of `team init`.")


def _add(args: Namespace, dirs: VaultDirs, state: Database) -> None:
    require_terminal("add an owner")
    team, name = _existing_team(state), _name(args.name)
    key, known = read_public_key(" ".join(args.key)), team.keys_of(name)
    is_further_key = known and all(owner.key != key for owner in known)
    scopes = known[0].scopes if is_further_key and not args.scope else _scopes(args, name)
    extended = team.with_owner(Owner(name, key, scopes))
    if is_further_key:
        tell(f"{name}'s other key stays pinned; `hive-brain team remove NAME KEY` unpins one.")
    _repin(dirs, state, extended, f"Trust what {key} signs for {', '.join(scopes)}, as {name}?")


def _remove(args: Namespace, dirs: VaultDirs, state: Database) -> None:
    require_terminal("remove an owner")
    team, key = _existing_team(state), args.key and read_public_key(" ".join(args.key))
    gone = [o for o in team.keys_of(args.name) if o != team.owners[0] and key in ([], o.key)]
    if not gone:
        raise NotFoundError(f"{args.name!r} has no such key to remove; see `hive-brain team list`")
    which = " with that key" if key else " elsewhere" if team.keys_of(args.name) != gone else ""
    kept = Team(tuple(owner for owner in team.owners if owner not in gone))
    _repin(dirs, state, kept, f"Void every rule that {args.name} has signed{which}?")


def _export(args: Namespace, dirs: VaultDirs, state: Database) -> None:
    exported = export_team(state, locked_key(dirs.home))
    tell("This holds your encrypted key. Keep it out of the vault, and delete it after `join`.")
    print(exported)


def _join(args: Namespace, dirs: VaultDirs, state: Database) -> None:
    require_terminal("join their other machine")
    try:
        theirs, locked = read_export(Path(args.file).read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {args.file} ({error.strerror}): check the path") from error
    me, present = theirs.owners[0], Team()
    with suppress(BrokenPinsError):
        present = load_team(state)
    _print_owners(theirs.owners)
    if present.owners and person_scope(present.me) != person_scope(me.name):
        tell(f"You are {present.me} here, and rules for {person_scope(present.me)} would end.")
    if not confirm(f"Are you {me.name}, and do you trust these owners here too?"):
        raise HiveError("nothing was changed")
    if has_key(dirs.home):
        signer = unlock_key(dirs.home, ask_passphrase("Your passphrase on this machine"))
    else:
        signer = import_key(dirs.home, locked, ask_passphrase(), me.key)
    team = Team((Owner(me.name, signer.public_key, me.scopes),))
    others = [o for o in present.owners[1:] if all(o.key != their.key for their in theirs.owners)]
    for owner in (*others, *theirs.owners):
        team = team.with_owner(owner)
    pin_team(state, team, signer)
    if any(owner.key == signer.public_key for owner in theirs.owners):
        tell("Done: what you sign on either machine holds on both.")
    else:
        tell("This machine has a key of its own. Your other one, and teammates, trust it with:")
        _print_add_command(team.owners[0])


def _list(args: Namespace, dirs: VaultDirs, state: Database) -> None:
    owners = load_team(state).owners
    if args.json:
        print_json(msgspec.to_builtins(owners))
        return
    _print_owners(owners)
    if not owners:
        tell("No owner is pinned. `hive-brain team init` sets up a team of one.")


def _print_owners(owners: tuple[Owner, ...]) -> None:
    for owner in owners:
        print(f"{styled(owner.name, BOLD)}  owns {styled(', '.join(owner.scopes))}")
        print(styled(f"  {owner.key}", DIM))


def _print_add_command(owner: Owner) -> None:
    """Prints the command with which a teammate pins this owner."""
    flags = [word for scope in owner.scopes for word in ("--scope", scope)]
    print(styled(shlex.join(["hive-brain", "team", "add", owner.name, owner.key, *flags])))


def _repin(dirs: VaultDirs, state: Database, team: Team, question: str) -> None:
    if not confirm(question):
        raise HiveError("nothing was changed")
    pin_team(state, team, unlock_key(dirs.home, ask_passphrase()))
    tell("Done.")


def _existing_team(state: Database) -> Team:
    (team := load_team(state)).require_owners()
    return team


def _new_key(dirs: VaultDirs) -> Signer:
    tell("Approvals are signed with a key that only you can open. It cannot be recovered.")
    passphrase = ask_passphrase("Choose a passphrase")
    if ask_passphrase("The same passphrase again") != passphrase:
        raise HiveError("the two differ, so no key was made: try again")
    return create_key(dirs.home, passphrase)


def _scopes(args: Namespace, name: str) -> tuple[str, ...]:
    return tuple(read_scope(scope, os.getcwd(), name) for scope in args.scope or [ORG])


def _name(text: str) -> str:
    if not (name := " ".join(text.split())) or not name.isprintable():
        raise UsageError("that name is empty or cannot be printed; give another")
    return name


def _name_in_git() -> str:
    try:
        return git(".", "config", "user.name").strip()
    except OSError:
        return ""

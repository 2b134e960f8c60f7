"""Propose and review team rules. A lesson reaches agents once an owner has signed it.

example:
  hive-brain lesson propose "Use pnpm, not npm." --pattern 'npm install' --fix "pnpm add"
  hive-brain lesson list --status pending
  hive-brain lesson approve 01JB…
  hive-brain lesson lock 01JB… --scope org
  hive-brain lesson reject 01JB…
  hive-brain lesson restore 01JB…
  hive-brain lesson classify "We use pnpm here, not npm."
  hive-brain lesson learn < <(gh api repos/acme/shop/pulls/12/comments)
"""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace, _SubParsersAction

from hive_brain.client import call
from hive_brain.core.dirs import home
from hive_brain.core.errors import HiveError, UsageError
from hive_brain.core.routes import CLASSIFY, LEARN, LESSONS, PROPOSE, RESTORE, WHY_LESSON
from hive_brain.core.text import counted
from hive_brain.corrections.reviews import read_comments
from hive_brain.location.find import find_vault
from hive_cli.reports.lessons import print_lesson, print_summary
from hive_cli.reports.memories import tell_masked
from hive_cli.terminal.confirm import ask_passphrase, confirm, require_terminal
from hive_cli.terminal.output import add_json_flag, print_json, styled, tell
from hive_cli.terminal.piped import piped_bytes, piped_text

_SCOPES = "org, team[:NAME], repo[:NAME] or person[:NAME]"
_DECISIONS = {
    "approve": ("approved", "sign lessons, so that agents get them"),
    "lock": ("locked", "sign rules that agents always get, and that block contrary lessons"),
    "reject": ("rejected", "turn lessons down, or retire rules"),
}
_PROPOSAL = {
    "scope": ("S", f"{_SCOPES} (default: this repository if it has a remote, else team)"),
    "pattern": ("REGEX", "what breaks the rule, in RE2 syntax"),
    "fix": ("TEXT", "what to do when the pattern matches"),
    "file": ("PATH", "the file that the correction was about"),
    "said_by": ("NAME", "who said it (default: you)"),
}

_MOST_BYTES = 10_000_000


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    proposing = actions.add_parser("propose", help="write a pending lesson, or confirm one")
    proposing.add_argument("text", metavar="TEXT", help="the rule; - reads stdin")
    for name, (value, meaning) in _PROPOSAL.items():
        proposing.add_argument(f"--{name.replace('_', '-')}", metavar=value, help=meaning)
    proposing.add_argument(
        "--glob", action="append", default=[], help="only for these files; repeatable"
    )
    proposing.set_defaults(command=_propose)
    listing = actions.add_parser("list", help="list the lessons")
    listing.add_argument("--status", action="append", help="only with this status; repeatable")
    listing.set_defaults(command=_list)
    for verb, (verdict, meaning) in _DECISIONS.items():
        deciding = actions.add_parser(verb, help=meaning)
        deciding.add_argument("ids", nargs="+", metavar="ID")
        deciding.set_defaults(command=_decide, verb=verb, verdict=verdict, scope=None, despite=[])
        if verdict != "rejected":
            deciding.add_argument("--scope", metavar="S", help=f"move it to {_SCOPES}")
            deciding.add_argument(
                "--despite", action="append", metavar="ID", help="a lock that it only seems against"
            )
    _add_classify_and_learn(actions)
    restoring = actions.add_parser("restore", help="return a note to what was signed")
    restoring.add_argument("id", metavar="ID")
    restoring.set_defaults(command=_restore)
    for action in (proposing, listing):
        add_json_flag(action)


def _add_classify_and_learn(actions: _SubParsersAction[ArgumentParser]) -> None:
    classifying = actions.add_parser(
        "classify", help="say whether a message is a rule, a one-off or noise"
    )
    classifying.add_argument("text", metavar="TEXT", help="the message; - reads stdin")
    classifying.set_defaults(command=_classify)
    learning = actions.add_parser("learn", help="propose the rules in review comments")
    add = learning.add_argument
    add(
        "text", nargs="?", default="-", metavar="TEXT", help="text or GitHub's JSON; default: stdin"
    )
    add("--file", metavar="F", help="the file that the comment is about")
    add("--by", metavar="NAME", help="who wrote it (default: its GitHub login, else you)")
    learning.set_defaults(command=_learn)
    for action in (classifying, learning):
        add_json_flag(action)


def _propose(args: Namespace) -> None:
    fields = {name: getattr(args, name) for name in _PROPOSAL}
    fields |= {"text": piped_text() if args.text == "-" else args.text, "files": args.glob}
    reply = call(find_vault(args.vault), PROPOSE, fields | {"cwd": os.getcwd()})
    if args.json:
        print_json(reply)
    else:
        print(f"{reply['id']}  {reply['outcome']}, {reply['status']}")
    tell_masked(reply["masked"])
    if reply["blocked_by"]:
        tell(f"It contradicts a locked rule: `hive-brain why {reply['blocked_by'][0]}`.")
    elif reply["status"] == "pending":
        who = " or ".join(reply["approvers"]) or "an owner (`hive-brain team init` makes you one)"
        tell(f"It waits for {who}: `hive-brain lesson approve {reply['id']}`.")


def _list(args: Namespace) -> None:
    lessons = call(find_vault(args.vault), LESSONS, {"status": args.status})
    if args.json:
        print_json(lessons)
        return
    for lesson in lessons:
        print_summary(lesson)
    if not lessons:
        tell("No lessons. Correct a connected agent, or run `hive-brain lesson propose TEXT`.")


def _decide(args: Namespace) -> None:
    require_terminal(f"{args.verb} a lesson")
    import msgspec

    from hive_brain.lessons.model import Lesson
    from hive_cli.terminal.signing import sign_and_record, to_be_signed

    dirs = find_vault(args.vault)
    found = [msgspec.convert(call(dirs, WHY_LESSON, {"id": name}), Lesson) for name in args.ids]
    despite = tuple(call(dirs, WHY_LESSON, {"id": name})["id"] for name in args.despite)
    lessons = [
        to_be_signed(dirs, each, args.verdict, cwd=os.getcwd(), scope=args.scope, despite=despite)
        for each in dict.fromkeys(found)
    ]
    for lesson in lessons:
        print_lesson(msgspec.to_builtins(lesson))
    if not confirm(f"{args.verb.capitalize()} {counted(len(lessons), 'lesson')}?"):
        raise HiveError("nothing was signed")
    sign_and_record(dirs, lessons, args.verdict, ask_passphrase())
    tell(f"{args.verdict.capitalize()}.")


def _restore(args: Namespace) -> None:
    print_summary(call(find_vault(args.vault), RESTORE, {"id": args.id}))


def _classify(args: Namespace) -> None:
    from msgspec import to_builtins

    from hive_brain.core.settings import load_settings
    from hive_brain.corrections.wording import by_wording

    text = _message(args.text)
    # Only a model's calls need a vault, to be counted in.
    if load_settings(home()).providers:
        verdict = call(find_vault(args.vault), CLASSIFY, {"text": text})
    else:
        verdict = to_builtins(by_wording(text))
    tell(verdict["notice"])
    if args.json:
        print_json(verdict)
    else:
        print(verdict["label"])


def _learn(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    given = {name: value for name, value in (("file", args.file), ("said_by", args.by)) if value}
    fields = given | {"source": "review", "cwd": os.getcwd()}
    comments = read_comments(_message(args.text))
    learned = [each for comment in comments for each in call(dirs, LEARN, comment | fields)]
    for notice in {each["verdict"]["notice"] for each in learned}:
        tell(notice)
    if args.json:
        print_json(learned)
        return
    for each in learned:
        for rule, lesson in zip(each["verdict"]["rules"], each["lessons"], strict=True):
            print(styled(f"{lesson['id']}  {lesson['outcome']}, {lesson['status']}  {rule}"))
    if not any(each["lessons"] for each in learned):
        tell("No new rule was found. To write one yourself, run `hive-brain lesson propose TEXT`.")


def _message(argument: str) -> str:
    """The text of the argument, or of stdin for "-"."""
    if argument == "-" and sys.stdin.isatty():
        raise UsageError("no text: give it as an argument, or pipe it in")
    data = piped_bytes(_MOST_BYTES) if argument == "-" else os.fsencode(argument)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError("the text is not UTF-8: save it as that") from error
    if not text.strip():
        raise UsageError("the text is empty: give the message as an argument, or pipe it in")
    return text

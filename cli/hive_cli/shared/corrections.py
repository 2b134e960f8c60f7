"""The actions of `lesson` that read what a person said: `classify` and `learn`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace, _SubParsersAction

from hive_brain.client import call
from hive_brain.core.dirs import home
from hive_brain.core.errors import UsageError
from hive_brain.core.routes import CLASSIFY, LEARN
from hive_brain.corrections.reviews import read_comments
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json, styled, tell
from hive_cli.terminal.piped import piped_bytes

_MOST_BYTES = 10_000_000


def add_actions(actions: _SubParsersAction[ArgumentParser]) -> None:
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


def _classify(args: Namespace) -> None:
    from msgspec import to_builtins

    from hive_brain.core.settings import load_settings
    from hive_brain.corrections.wording import by_wording

    text = _text(args.text)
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
    comments = read_comments(_text(args.text))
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


def _text(argument: str) -> str:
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

"""Show what a memory rests on, with the agents and evidence of each link, and its past versions.
For a lesson: who set it, their words, and what it has blocked.

example:
  hive-brain why 01JB… --mermaid
"""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from hive_brain.client import call
from hive_brain.core.errors import NotFoundError
from hive_brain.core.routes import WHY, WHY_LESSON
from hive_brain.core.text import shortened
from hive_brain.location.find import find_vault
from hive_cli.reports.lessons import print_why
from hive_cli.terminal.output import BOLD, DIM, WARNING, add_json_flag, print_json, styled

_MAX_DEPTH = 40


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="its id or path")
    parser.add_argument("--mermaid", action="store_true", help="print a Mermaid flowchart")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    try:
        root = call(dirs, WHY, {"id": args.id})
    except NotFoundError as no_memory:
        try:
            lesson = call(dirs, WHY_LESSON, {"id": args.id})
        except NotFoundError:
            raise no_memory from None
        (print_json if args.json else print_why)(lesson)
        return
    if args.json:
        print_json(root)
        return
    known = {memory["id"]: memory for memory in [root, *root["chain"]]}
    if args.mermaid:
        print(styled("\n".join(_mermaid(known))))
        return
    print("\n".join(_tree(root, known, set(), 0)))
    for earlier in root["history"]:
        print(styled(f"Earlier: {earlier['title']}  {_facts(earlier)}", DIM))
    for label in ("superseded_by", "dependents", "conflicts"):
        if root[label]:
            print(styled(f"{label.replace('_', ' ').capitalize()}: {', '.join(root[label])}"))


def _tree(memory: Any, known: dict[str, Any], shown: set[str], depth: int) -> Iterator[str]:
    yield f"{styled(memory['title'], BOLD)}  {styled(_marks(memory), WARNING)}".rstrip()
    if memory["id"] in shown or depth > _MAX_DEPTH:
        return
    shown.add(memory["id"])
    branches = [
        _tree(known[n], known, shown, depth + 1) for n in memory["depends_on"] if n in known
    ]
    branches += [iter([styled(f"{name} (gone)", WARNING)]) for name in memory["missing"]]
    for detail in [_facts(memory), *map(_evidence, memory["evidence"])]:
        yield ("│ " if branches else "  ") + styled(detail, DIM)
    for branch in branches:
        is_last = branch is branches[-1]
        yield ("└─ " if is_last else "├─ ") + next(branch)
        yield from (("   " if is_last else "│  ") + line for line in branch)


def _mermaid(known: dict[str, Any]) -> Iterator[str]:
    nodes = {identifier: f"m{number}" for number, identifier in enumerate(known)}
    yield "flowchart BT"
    for identifier, memory in known.items():
        lines = [
            memory["title"],
            _marks(memory),
            _facts(memory),
            *map(_evidence, memory["evidence"]),
        ]
        yield f'  {nodes[identifier]}["{"<br>".join(map(_escaped, filter(None, lines)))}"]'
        for base in memory["depends_on"]:
            yield from [f"  {nodes[base]} --> {nodes[identifier]}"] if base in nodes else []
        for number, name in enumerate(memory["missing"]):
            node = nodes[identifier]
            yield f'  {node}g{number}["{_escaped(name)} (gone)"] -.-> {node}'


def _escaped(text: str) -> str:
    """Writes punctuation as entity codes, so that a note's words are never read as Mermaid."""
    return re.sub(r"[^\w .,:()/-]", lambda match: f"#{ord(match[0])};", text)


def _marks(memory: Any) -> str:
    marks = [memory["status"]] * (memory["status"] != "active") + ["stale"] * memory["stale"]
    return ", ".join(marks + ["disputed"] * bool(memory["conflicts"]))


def _facts(memory: Any) -> str:
    labelled = {"by": "agent_id", "from": "source", "confidence": "confidence", "reason:": "reason"}
    facts = [
        f"{label} {memory[name]}" for label, name in labelled.items() if memory[name] is not None
    ]
    return ", ".join(
        filter(None, [memory["id"], memory["type"], (memory["created"] or "")[:10], *facts])
    )


def _evidence(item: Any) -> str:
    quoted = shortened(" ⏎ ".join(item["content"].splitlines()), 200)
    return f"evidence: {item['source']} (reliability {item['reliability']:g}) {quoted}".rstrip()

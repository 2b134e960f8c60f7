"""Times each page of the dashboard in Chromium, from the click to the load event.

example:
  python benchmarks/dashboard.py WORK
"""

import argparse
import os
import statistics
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import memories
from harness import show
from hooks import add_lessons

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from helpers.browser import chromium, sign_in
from helpers.transcripts import append, claude_file, claude_reply
from helpers.vault import Vault, memory
from helpers.workflows import workflow
from hive_aeon.routes import RUN_WORKFLOW

LOADED = "performance.getEntriesByType('navigation')[0].loadEventStart"


def fill(vault, home, count):
    memories.write(vault.path, memories.facts(count))
    for n in range(200):
        bases = f'["[[Built {n - 1}]]", "[[{n}]]"]' if n % 10 else f'["[[{n}]]"]'
        vault.write(f"Built {n}.md", memory(f"Finding f{n} follows.", depends_on=bases))
        vault.write(f"Rival {n}.md", memory(f"Queue q{n // 2} holds {n % 2 + 5} jobs."))
    for n in range(50):
        step = f'write_note: {{path: Reports/{n}.md, text: "{{{{ now }}}}"}}'
        vault.write(f"Duty {n}.md", workflow("recall: billing", step, every="1d"))
    for day in range(90):
        at = (datetime.now(UTC) - timedelta(days=day)).isoformat()
        replies = (claude_reply(f"{day}-{n}", at=at, session=str(day)) for n in range(500))
        append(claude_file(home, str(day)), *replies)


def time_pages(vault, rounds):
    run = [vault.call(RUN_WORKFLOW, name=f"Duty {n % 50}") for n in range(200)][-1]
    addresses = [
        *("", "?q=billing+gateway+port", "recall?q=who+owns+the+tax+worker"),
        *("memories", "memories?page=400", "memories?type=decision&project=oak&q=ledger"),
        *("memory?id=Built+9.md", "conflicts", "approvals?tab=rules", "aeon"),
        *(f"run?run={run['id']}", "usage?days=90"),
    ]
    with chromium() as browser:
        page = sign_in(browser, vault)

        def load(address, edit):
            page.goto("about:blank")
            if edit:  # It ends all that the daemon had worked out about the vault.
                vault.write("Scratch.md", str(time.time()))
            time.sleep(0.3)
            if not page.goto(page.root + address).ok:
                raise RuntimeError(address)
            return round(page.evaluate(LOADED))

        for address in addresses:
            figures = {"first ms": load(address, False)}
            for name, edit in (("median ms", False), ("after an edit", True)):
                figures[name] = statistics.median(load(address, edit) for _ in range(rounds))
            show(address or "home", figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    vault, home = Vault(args.work.resolve()), args.work.resolve() / "user"
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ.update(
        HOME=str(home), HIVE_BRAIN_HOME=str(vault.home), HIVE_BRAIN_VAULT=str(vault.path)
    )
    vault.configure(embeddings="")
    fill(vault, home, args.memories)
    try:
        vault.start()
        add_lessons(vault, 100)
        vault.cli("usage")
        status = vault.settled()
        show("vault", {name: status[name] for name in ("memories", "conflicts", "semantic")})
        time_pages(vault, args.rounds)
    finally:
        vault.close()


if __name__ == "__main__":
    main()

"""Write, recall and evolve memories in a throwaway vault: `python examples/basics.py`."""

import os
import tempfile

from hive_brain import Evidence, HiveMemory

with tempfile.TemporaryDirectory() as vault, tempfile.TemporaryDirectory() as home:
    os.environ["HIVE_BRAIN_HOME"] = home  # So that not even an index is left behind.
    hive = HiveMemory(vault)

    test = hive.write(
        "Postgres handles 400 invoices a second.",
        evidence=[Evidence(source="load test", content="No stalls in an hour.", reliability=0.9)],
        confidence=0.9,
        agent_id="tester",
    )
    choice = hive.write(
        "Billing runs on Postgres.", type="decision", agent_id="architect", dependencies=[test.id]
    )
    print(hive.answer("What does billing run on?"), end="\n\n")

    hive.evolve(test.id, "Postgres handles 90 invoices a second.", reason="The cache was warm.")
    print("The decision rested on the old figure. It is stale:", hive.why(choice.id).stale)
    for memory in hive.query("invoices a second", top_k=1):
        print("Now in force:", memory.claim)

"""Three agents research one market and share what they find: `python examples/research_agents.py`.

Each asks the hive before it looks anything up. The sources are made up and stand in for a search
tool; the reuse and the conflicts are what hive-brain really finds.
"""

import os
import tempfile

from hive_brain import Evidence, HiveMemory

# For each question: what a search would turn up, where, and how reliable that is.
SOURCES = {
    "How many e-bikes were sold?": ("5 million e-bikes were sold in 2025.", "trade body", 0.9),
    "What is the average price?": ("The average price is 2,400 euros.", "retail panel", 0.8),
    "How fast is demand growing?": ("Demand is growing 12% a year.", "trade body", 0.9),
    "Who supplies batteries?": ("Voltix supplies most batteries.", "annual report", 0.8),
    "What do forums expect?": ("Demand is growing 30% a year.", "forum post", 0.3),
    "Which subsidy applies?": ("A subsidy of 300 euros applies to cargo models.", "ministry", 1.0),
}
ASSIGNMENTS = {
    "market-analyst": [0, 1, 2],
    "supply-analyst": [0, 3, 4],
    "policy-analyst": [1, 3, 5],
}


def research(hive, agent, question):
    """True if another agent's finding could be reused."""
    if hive.answer(question, scope="agent-memory"):
        print(f"{agent} reuses: {hive.query(question, top_k=1)[0].claim}")
        return True
    claim, source, reliability = SOURCES[question]
    evidence = [Evidence(source=source, reliability=reliability)]
    hive.write(claim, evidence, confidence=reliability, agent_id=agent, project="e-bikes")
    print(f"{agent} finds:  {claim}")
    return False


with tempfile.TemporaryDirectory() as vault, tempfile.TemporaryDirectory() as home:
    os.environ["HIVE_BRAIN_HOME"] = home  # So that not even an index is left behind.
    hive, questions = HiveMemory(vault), list(SOURCES)
    reused = [research(hive, a, questions[n]) for a, own in ASSIGNMENTS.items() for n in own]
    print(f"\nReuse rate: {sum(reused)} of {len(reused)} ({sum(reused) / len(reused):.0%})")

    conflicts = hive.get_conflicts()
    print(f"Conflicts caught: {len(conflicts)}")
    for conflict in conflicts:
        winner = max(map(hive.why, conflict.memories), key=lambda memory: memory.confidence)
        hive.resolve_conflict(conflict.id, winner.id, "the more reliable source", "coordinator")
        print(f"  {' / '.join(conflict.claims)}\n  settled for {winner.agent_id}: {winner.claim}")

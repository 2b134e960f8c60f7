"""Where agents keep transcripts. The command line asks, because the daemon's variables differ."""

import os

from hive_brain.agents.table import AGENTS, locate


def agent_homes() -> list[str]:
    """Each as AGENT=FOLDER."""
    return [f"{name}={locate(agent.history, os.getcwd())}" for name, agent in AGENTS.items()]

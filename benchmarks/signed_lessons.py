"""Fills a scratch vault with approved lessons, as a team of one would."""

import os
from unittest.mock import patch

import msgspec

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.routes import DECIDE, PROPOSE
from hive_brain.hive import Hive
from hive_brain.lessons.book import Book
from hive_brain.lessons.keys import create_key
from hive_brain.lessons.signing import sign
from hive_brain.lessons.team import Owner, Team, pin_team
from hive_brain.service.operations import run_on


def approve_lessons(vault, home, proposals):
    """Each proposal holds the fields of `lesson propose`. Gives the number of lessons made."""
    with (
        patch.dict(os.environ, HIVE_BRAIN_HOME=str(home)),
        Hive.open(VaultDirs(str(vault))) as hive,
    ):
        signer = create_key(str(home), "only for this benchmark")
        pin_team(hive.state, Team((Owner("Ada", signer.public_key, ("org",)),)), signer)
        for proposal in proposals:
            run_on(hive, PROPOSE, proposal | {"scope": "org"})
        decisions = [sign(lesson, "approved", signer) for lesson in Book.of(hive).lessons]
        for start in range(0, len(decisions), 50):
            run_on(hive, DECIDE, {"decisions": msgspec.to_builtins(decisions[start : start + 50])})
        return len(decisions)

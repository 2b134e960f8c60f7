"""A team of one, and rules that its owner has signed."""

from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from hive_brain.core.atomic import create_file
from hive_brain.core.routes import DECIDE, PROPOSE, WHY_LESSON
from hive_brain.core.state import open_state
from hive_brain.lessons.keys import create_key
from hive_brain.lessons.model import Lesson
from hive_brain.lessons.signing import sign
from hive_brain.lessons.team import Owner, Team, pin_team
from hive_brain.location.find import create_state

PASSPHRASE = "correct horse battery"


@cache
def _key_of(_person):
    """Made once, since locking a key is slow on purpose."""
    with TemporaryDirectory() as home:
        return create_key(home, PASSPHRASE), Path(home, "signing-key").read_bytes()


def found_team(vault, name="Ada", *others, scopes=("org",)):
    vault.signer, locked = _key_of(name)
    create_file(vault.home / "signing-key", locked, mode=0o600)
    create_state(vault.dirs)
    with closing(open_state(vault.dirs)) as state:
        pin_team(state, Team((Owner(name, vault.signer.public_key, scopes), *others)), vault.signer)


def signed(vault, identifier, decision="approved", signer=None, **changes):
    lesson = msgspec.convert(vault.call(WHY_LESSON, id=identifier), Lesson)
    lesson = msgspec.structs.replace(lesson, **changes)
    return msgspec.to_builtins(sign(lesson, decision, signer or vault.signer))


def decide(vault, identifier, decision="approved", signer=None, **changes):
    return vault.call(DECIDE, decisions=[signed(vault, identifier, decision, signer, **changes)])[0]


def add_rule(vault, text, decision="approved", **fields):
    return decide(vault, vault.call(PROPOSE, text=text, **fields)["id"], decision)["id"]

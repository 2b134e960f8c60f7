"""Signs a person's decisions on lessons. The passphrase never leaves this process."""

from contextlib import closing

import msgspec

from hive_brain.client import call
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.routes import DECIDE
from hive_brain.core.state import open_state
from hive_brain.lessons.keys import unlock_key
from hive_brain.lessons.model import Lesson, Verdict
from hive_brain.lessons.scopes import read_scope
from hive_brain.lessons.signing import refuse_unsignable, sign, without_unsigned_exceptions
from hive_brain.lessons.team import load_team


def to_be_signed(
    dirs: VaultDirs,
    lesson: Lesson,
    verdict: Verdict,
    *,
    cwd: str | None = None,
    scope: str | None = None,
    despite: tuple[str, ...] = (),
) -> Lesson:
    """The lesson as the person must be shown it. Raises if they could not sign it."""
    with closing(open_state(dirs)) as state:
        team = load_team(state)
    lesson = msgspec.structs.replace(
        lesson,
        scope=read_scope(scope, cwd, team.me) if scope else lesson.scope,
        despite=despite or without_unsigned_exceptions(lesson).despite,
    )
    refuse_unsignable(lesson, verdict, team)
    return lesson


def sign_and_record(
    dirs: VaultDirs, lessons: list[Lesson], verdict: Verdict, passphrase: str
) -> None:
    """Unlocks the person's key, signs the verdict on each lesson, and has the decisions stored."""
    signer = unlock_key(dirs.home, passphrase)
    decisions = [sign(lesson, verdict, signer) for lesson in lessons]
    call(dirs, DECIDE, {"decisions": msgspec.to_builtins(decisions)})

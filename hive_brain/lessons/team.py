"""The owners whose signatures count on this machine. They are pinned outside the vault."""

import getpass
import os
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hive_brain.core.database import Database
from hive_brain.core.errors import HiveError, UsageError
from hive_brain.lessons.model import Decision
from hive_brain.lessons.scopes import ORG, person_scope, scope_includes
from hive_brain.location.moves import adoption_question

if TYPE_CHECKING:
    from hive_brain.lessons.keys import Signer


class BrokenPinsError(HiveError):
    """The pinned owners do not match their signature, or were left behind by a move."""


class Owner(Struct, frozen=True):
    """A person's public key, and the scopes whose lessons they decide."""

    name: str
    key: str
    scopes: tuple[str, ...]

    def owns(self, scope: str) -> bool:
        """Whether they may decide its lessons.

        Owners of the org stand in for every scope but a person's own.
        """
        if scope.startswith("person:"):
            return scope == person_scope(self.name)
        return ORG in self.scopes or self.is_named_for(scope)

    def is_named_for(self, scope: str) -> bool:
        """Whether it is one of their own scopes, and not one that they only stand in for."""
        return any(scope_includes(own, scope) for own in self.scopes)


class Team(Struct, frozen=True):
    """The owners that are pinned on this machine."""

    # The first is this machine's user. A person with several keys is listed once for each.
    owners: tuple[Owner, ...] = ()

    @property
    def me(self) -> str:
        """The name of this machine's user."""
        return self.owners[0].name if self.owners else getpass.getuser()

    def require_owners(self) -> None:
        if not self.owners:
            raise HiveError("there is no team yet: `hive-brain team init` sets one up")

    def require_own_key(self, signer: "Signer") -> None:
        if self.owners[0].key != signer.public_key:
            raise HiveError("your key is not the one that this team was set up with: restore it")

    def approvers(self, scope: str) -> tuple[str, ...]:
        """Who must approve: the scope's own owners, else those who stand in for them."""
        able = [owner for owner in self.owners if owner.owns(scope)]
        named = [owner for owner in able if owner.is_named_for(scope)]
        return tuple(dict.fromkeys(owner.name for owner in named or able))

    def keys_of(self, name: str) -> list[Owner]:
        """A person's entries, one for each of their keys."""
        return [owner for owner in self.owners if person_scope(owner.name) == person_scope(name)]

    def with_owner(self, new: Owner) -> "Team":
        """The team with this owner added. The person's other keys take the new name and scopes."""
        theirs = self.keys_of(new.name)
        if any(owner.key == new.key for owner in self.owners if owner not in theirs):
            raise HiveError("that key is pinned under another name: use that name, or remove it")
        owners = (replace(new, key=o.key) if o in theirs else o for o in self.owners)
        return Team(tuple(dict.fromkeys((*owners, new))))

    def signer_of(self, decision: Decision) -> Owner | None:
        """The owner of its scope who signed a decision, if one did."""
        from hive_brain.lessons.keys import is_signed  # Not loaded in a vault with no rules.

        message, signature = decision.message(), decision.signature
        able = (owner for owner in self.owners if owner.owns(decision.rule.scope))
        return next((owner for owner in able if is_signed(owner.key, message, signature)), None)


def stored_pins(state: Database) -> list[tuple[bytes, str]]:
    """The pinned owners and their signature, unverified: one row, or none."""
    return state.rows("SELECT owners, signature FROM team")


class _Export(Struct):
    key: bytes
    owners: bytes
    signature: str


def load_team(state: Database) -> Team:
    """Read the pinned owners. Raises BrokenPinsError if they do not match their signature.

    So a line that is added to them without the passphrase is noticed.
    """
    for owners, signature in stored_pins(state):
        if not (team := _verified(owners, signature)):
            raise BrokenPinsError(
                "the pinned owners were changed without your key, so no approval counts; "
                "`hive-brain team init` pins them anew"
            )
        return team
    _refuse_if_left_behind(state)
    return Team()


def export_team(state: Database, locked_key: bytes) -> str:
    """A person's encrypted key and their signed pins, for their other machine."""
    load_team(state).require_owners()
    [pins] = stored_pins(state)
    return msgspec.json.encode(_Export(locked_key, *pins)).decode()


def read_export(text: bytes) -> tuple[Team, bytes]:
    """Read what `export_team` gave: the team and the encrypted key."""
    with suppress(msgspec.DecodeError):
        export = msgspec.json.decode(text, type=_Export)
        if team := _verified(export.owners, export.signature):
            return team, export.key
    raise UsageError("that is not what `hive-brain team export` prints, or it was changed")


def pin_team(state: Database, team: Team, signer: "Signer") -> None:
    """Sign the list of owners, and store it as this machine's."""
    team.require_own_key(signer)
    owners = msgspec.json.encode(team)
    state.execute("REPLACE INTO team VALUES (1, ?, ?)", owners, signer.sign(owners))


def _verified(owners: bytes, signature: str) -> Team | None:
    from hive_brain.lessons.keys import is_signed

    team = msgspec.json.decode(owners, type=Team)
    return team if team.owners and is_signed(team.owners[0].key, owners, signature) else None


def _refuse_if_left_behind(state: Database) -> None:
    """Raise BrokenPinsError if the pins may be in the state of a vault that has moved.

    With no pins no rule holds, which must not pass in silence.
    """
    folder = os.path.dirname(state.value("SELECT file FROM pragma_database_list"))
    if question := adoption_question(folder):
        raise BrokenPinsError(question)

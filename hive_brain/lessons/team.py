"""The owners whose signatures count on this machine. They are pinned outside the vault."""

import getpass
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from hive_brain.database import Database
from hive_brain.errors import HiveError
from hive_brain.lessons.model import Decision
from hive_brain.lessons.scopes import ORG, includes, person_scope

if TYPE_CHECKING:
    from hive_brain.lessons.keys import Signer


class Owner(Struct, frozen=True):
    name: str
    key: str
    scopes: tuple[str, ...]

    def owns(self, scope: str) -> bool:
        """Owners of the org stand in for every scope but a person's own."""
        if scope.startswith("person:"):
            return scope == person_scope(self.name)
        return ORG in self.scopes or self.is_named_for(scope)

    def is_named_for(self, scope: str) -> bool:
        return any(includes(own, scope) for own in self.scopes)


class Team(Struct, frozen=True):
    # The first is this machine's user.
    owners: tuple[Owner, ...] = ()

    @property
    def me(self) -> str:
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
        return tuple(o.name for o in [o for o in able if o.is_named_for(scope)] or able)

    def signer_of(self, decision: Decision) -> Owner | None:
        """The owner of its scope who signed it."""
        from hive_brain.lessons.keys import is_signed  # Not loaded in a vault with no rules.

        message, signature = decision.message(), decision.signature
        able = (owner for owner in self.owners if owner.owns(decision.rule.scope))
        return next((owner for owner in able if is_signed(owner.key, message, signature)), None)


def load_team(state: Database) -> Team:
    """The pins are signed too, so a line added to them without the passphrase is noticed."""
    for owners, signature in state.rows("SELECT owners, signature FROM team"):
        from hive_brain.lessons.keys import is_signed

        team = msgspec.json.decode(owners, type=Team)
        if not is_signed(team.owners[0].key, owners, signature):
            raise BrokenPinsError(
                "the pinned owners were changed without your key, so no approval counts; "
                "`hive-brain team init` pins them anew"
            )
        return team
    return Team()


def pin_team(state: Database, team: Team, signer: "Signer") -> None:
    team.require_own_key(signer)
    owners = msgspec.json.encode(team)
    state.execute("REPLACE INTO team VALUES (1, ?, ?)", owners, signer.sign(owners))


class BrokenPinsError(HiveError):
    """The pinned owners do not match their signature."""

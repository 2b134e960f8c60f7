"""Operations on what models have spent, and on agents at work."""

from msgspec import Struct

from hive_aeon.agent.desk import send_correction
from hive_brain.hive import Hive
from hive_brain.llm.ledger import Ledger, Spent
from hive_brain.llm.settings import Budget


class SpendingRequest(Struct, forbid_unknown_fields=True):
    run: str | None = None


class Spending(Struct):
    budget: Budget
    models: list[Spent]


class SteerRequest(Struct, forbid_unknown_fields=True):
    text: str
    run: str | None = None


class Steered(Struct):
    run: str


def spending(hive: Hive, request: SpendingRequest) -> Spending:
    """Tokens and cost by model: today's, or one run's."""
    budget = hive.settings.budget
    return Spending(budget, Ledger(hive.state, budget).spent(request.run))


def steer(hive: Hive, request: SteerRequest) -> Steered:
    """Send a correction to a running agent step."""
    return Steered(send_correction(hive.place, request.text, request.run))

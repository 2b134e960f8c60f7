"""`HiveMemory` does what its signatures and docstrings say."""

import inspect
from typing import get_type_hints

import pytest

import hive_brain
from hive_brain import Evidence, HiveError, HiveMemory, NotFoundError, SearchFilters, UsageError
from hive_brain.core import routes
from hive_brain.memory.requests import EvolveRequest, RememberRequest
from hive_brain.recall.requests import Filters

METHODS = [method for name, method in vars(HiveMemory).items() if not name.startswith("_")]


@pytest.mark.parametrize("method", [HiveMemory.__init__, *METHODS], ids=lambda it: it.__name__)
def test_every_argument_and_result_is_typed_and_explained(method):
    hints, text = get_type_hints(method), inspect.getdoc(method)
    for name in list(inspect.signature(method).parameters)[1:]:
        assert hints[name] is not object and f"\n    {name}: " in text
    assert "Any" not in str(hints)
    assert ("Returns:" in text) == (hints["return"] is not type(None))


def test_every_exported_name_loads():
    assert all(getattr(hive_brain, name) for name in hive_brain.__all__)


def test_no_field_of_a_request_is_out_of_reach():
    assert set(SearchFilters.__annotations__) == set(Filters.__struct_fields__)
    for method, request in (
        (HiveMemory.write, RememberRequest),
        (HiveMemory.evolve, EvolveRequest),
    ):
        unnamed = set(request.__struct_fields__) - set(inspect.signature(method).parameters)
        assert unnamed == {"content", "agent", "depends_on"}


def test_keywords_and_filters_reach_the_vault(vault):
    hive, proof = HiveMemory(), Evidence("load test")
    base = hive.write("The load test passed.", tags=["perf"], agent="tester")
    old = hive.write(
        "Billing runs on MySQL.",
        [proof],
        dependencies=[base.id],
        type="decision",
        title="Ledger store",
        key="db",
        tag="infra",
        source="review",
        project="oak",
    )
    assert (old.type, old.title, old.source, old.project) == (
        "decision", "Ledger store", "review", "oak",
    )  # fmt: skip
    assert [it.agent_id for it in hive.query("load test", tag="perf")] == ["tester"]
    assert hive.write("The load test passed.").outcome == "duplicate"
    new = hive.evolve(old.id, "Billing runs on Postgres.", reason="moved")
    assert (new.reason, new.evidence, new.depends_on) == ("moved", [proof], [base.id])
    assert [it.id for it in hive.query("billing", tag="infra", where="key=db")] == [new.id]
    assert "Postgres" in hive.answer("billing", scope="agent-memory", project="oak")
    assert hive.answer("billing", project="elm") is None


def test_the_dicts_hold_all_that_the_operations_reply(vault):
    hive = HiveMemory()
    assert hive.undo() == {"acts": [], "notes": []}
    for _ in range(2):
        hive.write("Billing runs on Postgres.", allow_duplicate=True)
    proposed = hive.consolidate()
    assert proposed["merges"] and proposed == vault.call(routes.CONSOLIDATE)
    shown = hive.diff()
    assert shown["notes"] and shown == vault.call(routes.DIFF) == hive.undo()


@pytest.mark.parametrize("with_daemon", [True, False])
def test_each_refusal_raises_the_error_that_its_docstring_names(vault, with_daemon):
    if with_daemon:
        vault.start()
    hive = HiveMemory()
    first, _, other = map(hive.write, ("It grew 12% in 2024.", "It grew 3% in 2024.", "Oaks bud."))
    [conflict] = hive.get_conflicts()
    hive.forget(other.id)
    for error, attempt in (
        (UsageError, lambda: hive.write(" ")),
        (NotFoundError, lambda: hive.write("Elms bud.", dependencies=["nothing"])),
        (NotFoundError, lambda: hive.evolve("nothing", "Elms bud.")),
        (HiveError, lambda: hive.evolve(other.id, "Elms bud.")),
        (UsageError, lambda: hive.query("oaks", since="whenever")),
        (UsageError, lambda: hive.answer("oaks", budget=1)),
        (NotFoundError, lambda: hive.why("nothing")),
        (NotFoundError, lambda: hive.forget("nothing")),
        (NotFoundError, lambda: hive.resolve_conflict("nothing", first.id)),
        (NotFoundError, lambda: hive.resolve_conflict(conflict.id, "nothing")),
        (UsageError, lambda: hive.resolve_conflict(conflict.id, other.id)),
        (UsageError, lambda: hive.undo(0)),
    ):
        with pytest.raises(HiveError) as raised:
            attempt()
        assert raised.type is error

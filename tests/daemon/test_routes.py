"""A route names its function in a string, which mypy cannot check. These tests do."""

import inspect
from collections import Counter
from pkgutil import resolve_name
from typing import get_type_hints

import msgspec
import pytest

from hive_aeon import routes as aeon
from hive_aeon.routes import ROUTES
from hive_brain.core import routes as core
from hive_brain.core.fields import NoFields
from hive_brain.core.routes import Route
from hive_brain.hive import Hive
from hive_brain.service.operations import Operation
from hive_daemon.control import SIGN_IN
from hive_daemon.dashboard.session import Sessions

SERVED = (*ROUTES, SIGN_IN)


def check_binding(route):
    assert route.method in ("GET", "POST"), "the daemon reads no other method's fields"
    check_function(Operation.at(route).function)


def check_function(function):
    assert not inspect.iscoroutinefunction(function), "nothing would await it"
    arguments = inspect.signature(function).bind("hive", "request").arguments
    assert list(arguments) == ["hive", "request"]
    hints = get_type_hints(function)
    assert hints["hive"] is Hive
    assert issubclass(hints["request"], msgspec.Struct)
    # There is no schema for a type that has no form in JSON.
    msgspec.json.schema(hints["request"])
    msgspec.json.schema(hints["return"])


def repeated_addresses(routes):
    counts = Counter((route.method, route.path) for route in routes)
    return [address for address, count in counts.items() if count > 1]


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.path}")
def test_a_route_names_an_operation(route):
    check_binding(route)


def test_the_route_that_signs_in_names_a_method_of_the_sessions():
    assert resolve_name(SIGN_IN.function) is Sessions.sign_in_address
    check_function(Sessions("token").sign_in_address)


def test_every_route_of_the_tables_is_served_once():
    declared = {x for table in (core, aeon) for x in vars(table).values() if isinstance(x, Route)}
    assert set(ROUTES) == declared
    assert repeated_addresses(SERVED) == []


def test_a_repeated_address_is_found():
    copy = Route("GET", "/v1/status", core.EVENTS.function)
    assert repeated_addresses([*SERVED, copy]) == [("GET", "/v1/status")]


def sound(hive: Hive, request: NoFields) -> NoFields: ...
def takes_no_hive(hive: str, request: NoFields) -> NoFields: ...
def takes_no_struct(hive: Hive, request: dict) -> NoFields: ...
def takes_more(hive: Hive, request: NoFields, more: int) -> NoFields: ...
def returns_no_json(hive: Hive, request: NoFields) -> Hive: ...
async def must_be_awaited(hive: Hive, request: NoFields) -> NoFields: ...


@pytest.mark.parametrize(
    ("function", "error"),
    [
        ("hive_brain.no_such_module:status", ImportError),
        (f"{core.STATUS.function}_misspelt", AttributeError),
        (core.STATUS.function.replace(":", "."), ValueError),
        (f"{__name__}:takes_no_hive", AssertionError),
        (f"{__name__}:takes_no_struct", AssertionError),
        (f"{__name__}:takes_more", TypeError),
        (f"{__name__}:returns_no_json", TypeError),
        (f"{__name__}:must_be_awaited", AssertionError),
    ],
)
def test_a_wrong_string_is_found(function, error):
    check_binding(Route("GET", "/v1/trial", f"{__name__}:sound"))
    with pytest.raises(error):
        check_binding(Route("GET", "/v1/trial", function))

"""The API against its own description. HIVE_BRAIN_FUZZ=SEED:EXAMPLES makes the run longer."""

import os
import re
from pkgutil import resolve_name
from typing import get_type_hints

import httpx2
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from openapi_spec_validator import validate
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from helpers import PROJECT
from helpers.mock_provider import MockProvider, Says
from helpers.vault import Vault, memory, repository
from helpers.workflows import workflow
from hive_aeon.routes import ROUTES
from hive_daemon.control import SIGN_IN

SEED, EXAMPLES = map(int, os.environ.get("HIVE_BRAIN_FUZZ", "8:6").split(":"))
SERVED = {(route.method, route.path): route for route in (*ROUTES, SIGN_IN)}
LONGEST_ADDRESS = 60_000  # That httpx2 sends.
PATH_FIELDS = ("cwd", "file", "files", "transcript", "reject", "edits")
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
# Generated names find nothing, so these take their place in a second call.
REAL = {"name": "Job", "id": "M1", "memory_id": "M2", "q": "walrus", "path": "Walrus.md"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A daemon with a scratch HOME, whose model and GitHub are mocks."""
    scratch = tmp_path_factory.mktemp("fuzz")
    vault, project = Vault(scratch), scratch / "project"
    repository(project)
    (project / "walrus.py").write_text("def feed_walrus(): ...\n")
    vault.write("Walrus.md", "---\ntags: [sea]\n---\nA walrus has tusks.")
    for number in (1, 2):
        vault.write(f"M{number}.md", memory(f"The walrus weighs {number} tons.", id=f"M{number}"))
    vault.write("Job.md", workflow("recall: walrus"))
    with (
        MockProvider("Tusks.") as model,
        MockProvider(Says(body=b'{"items": []}')) as github,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("HIVE_BRAIN_HOME", str(vault.home))
        patch.setenv("HIVE_BRAIN_VAULT", str(vault.path))
        vault.configure(f'sources.github_url = "{github.url}"\n{model.settings()}')
        unset = dict.fromkeys(name for name in os.environ if not name.startswith("HIVE_BRAIN_"))
        vault.start(env=unset | {"HOME": str(scratch), "PATH": os.defpath}, cwd=project)
        try:
            with vault.http() as http:
                yield http, project
        finally:
            vault.close()


@pytest.fixture(scope="module")
def schema(served):
    return schemathesis.openapi.from_dict(served[0].get("/openapi.json").json())


def confined(value, project, field=""):
    """With every text that could be taken for a path leading into the scratch folder."""
    if isinstance(value, dict):
        inherited = field if field in (*PATH_FIELDS, "home") else None
        return {name: confined(item, project, inherited or name) for name, item in value.items()}
    if isinstance(value, list):
        return [confined(item, project, field) for item in value]
    if field == "repeats" and value in range(2, 101):
        return 1  # Each repeat is the same calls to the mock again.
    if not isinstance(value, str):
        return value
    text = re.sub(r"\.\.+", ".", value).lstrip("/~")
    if field == "home":
        return f"codex={project}/{text}"
    return f"{project}/{text}" if field in PATH_FIELDS else text


def with_real_names(fields):
    if not isinstance(fields, dict):
        return fields
    return {name: REAL.get(name, value) for name, value in fields.items()}


@pytest.mark.parametrize(("method", "path"), [("GET", "/health"), *SERVED])
def test_no_request_is_a_server_error_and_replies_match_the_schema(served, schema, method, path):
    http, project = served
    operation = schema[path][method]
    valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)
    headers = {"Authorization": http.headers["Authorization"]}
    options = {"base_url": str(http.base_url), "headers": headers, "checks": CHECKS, "timeout": 300}

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(valid | invalid)
    def fuzz(case):
        case.query, case.body = confined(case.query, project), confined(case.body, project)
        case.call_and_validate(**options)
        case.query, case.body = with_real_names(case.query), with_real_names(case.body)
        case.call_and_validate(**options)

    fuzz()


def simplest(field, schemas):
    """The least that a part of the schema allows, with every list holding one item."""
    field = schemas[field["$ref"].rpartition("/")[2]] if "$ref" in field else field
    match field:
        case {"anyOf": [first, *_]}:
            return simplest(first, schemas)
        case {"enum": [first, *_]}:
            return first
        case {"properties": inner}:
            needed = field.get("required", ())
            return {name: REAL.get(name) or simplest(inner[name], schemas) for name in needed}
        case {"items": item}:
            return [simplest(item, schemas)]
    plain = {"string": "walrus", "boolean": False, "object": {}}
    return plain.get(field["type"], field.get("minimum", 1))


def extremes(value):
    """Copies of a value, each with one part at an extreme that random values seldom reach."""
    if isinstance(value, dict):
        return [value | {name: odd} for name, item in value.items() for odd in extremes(item)]
    if isinstance(value, list):
        return [value * 200, *([odd] for odd in extremes(value[0]))]
    if isinstance(value, str):
        return ["", "\0", "9" * 400, "é" * 5000, "9999-12-31", "999999999y"]
    return [2**63, -(2**63) - 1, 10**400, "nan"]


@pytest.mark.parametrize(("method", "path"), SERVED)
def test_no_extreme_value_is_a_server_error(served, schema, method, path):
    http, project = served
    schemas = schema.raw_schema["components"]["schemas"]
    function = resolve_name(SERVED[method, path].function)
    request = schemas[get_type_hints(function)["request"].__name__]
    usual = simplest(request, schemas)
    faults = []
    for name, field in request["properties"].items():
        for odd in extremes(simplest(field, schemas)):
            fields = confined(usual | {name: odd}, project)
            if method == "GET" and len(str(httpx2.QueryParams(fields))) > LONGEST_ADDRESS:
                continue
            reply = http.request(method, path, **{"params" if method == "GET" else "json": fields})
            if reply.is_server_error:
                faults.append(f"{name}={odd!r:.40}: {reply.text:.100}")
    assert not faults, "\n".join(faults)


def test_the_document_is_valid_and_complete(served):
    document = served[0].get("/openapi.json").json()
    validate(document)
    operations = {
        (method.upper(), path): operation
        for path, item in document["paths"].items()
        for method, operation in item.items()
    }
    assert operations.keys() == {*SERVED, ("GET", "/health")}
    assert len({operation["operationId"] for operation in operations.values()}) == len(operations)
    assert all(operation["summary"] for operation in operations.values())
    # Two structs of one name would each get their module's name in front.
    assert [name for name in document["components"]["schemas"] if not name.isalnum()] == []


def test_the_manual_lists_every_route():
    manual = (PROJECT / "docs/api.md").read_text()
    listed = set(re.findall(r"`(GET|POST) (/v1/[\w/-]+)`", manual))
    assert listed == set(SERVED)

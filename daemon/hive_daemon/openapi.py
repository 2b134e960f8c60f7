"""The OpenAPI document, drawn from the same structs that check requests and shape replies."""

from collections.abc import Mapping
from typing import Any

import msgspec

from hive_brain import __version__
from hive_brain.operations import Operation
from hive_brain.routes import Route


class Refusal(msgspec.Struct):
    detail: str


def describe(operations: Mapping[Route, Operation]) -> dict[str, Any]:
    types = [kind for o in operations.values() for kind in (o.request_type, o.reply_type)]
    references, components = msgspec.json.schema_components(
        [*types, Refusal], ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip([*types, Refusal], references, strict=True))
    paths: dict[str, dict[str, Any]] = {
        "/health": {"get": {"security": [], "responses": {"200": {"description": "It is up"}}}}
    }
    for route, operation in operations.items():
        if route.method == "GET":
            request = {"parameters": _parameters(components[operation.request_type.__name__])}
        else:
            request = {"requestBody": _json("The request", schemas[operation.request_type])}
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": operation.function.__name__,
            "summary": (operation.function.__doc__ or "").partition("\n")[0],
            "responses": {
                "200": _json("Done", schemas[operation.reply_type]),
                "4XX": _json("Refused; `detail` says why", schemas[Refusal]),
            },
            **request,
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "hive-brain", "version": __version__},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _parameters(schema: dict[str, Any]) -> Any:
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "schema": field,
        }
        for name, field in schema["properties"].items()
    ]


def _json(description: str, schema: dict[str, Any]) -> Any:
    return {"description": description, "content": {"application/json": {"schema": schema}}}

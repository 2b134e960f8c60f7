"""The OpenAPI document, drawn from the same structs that check requests and shape replies."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from hive_brain import __version__
from hive_brain.core.routes import Route
from hive_brain.service.operations import Operation


class Refusal(msgspec.Struct):
    detail: str


class Health(msgspec.Struct):
    status: str
    version: str


def openapi_document(operations: Mapping[Route, Operation]) -> dict[str, Any]:
    types = [kind for o in operations.values() for kind in (o.request_type, o.reply_type)]
    types += [Health, Refusal]
    references, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(types, references, strict=True))
    refusal = {"4XX": _json("Refused; `detail` says why", schemas[Refusal])}
    health = {
        "operationId": "get_health",
        "summary": "Whether the daemon is up, and its version.",
        "security": [],
        "responses": {"200": _json("It is up", schemas[Health])} | refusal,
    }
    paths: dict[str, dict[str, Any]] = {"/health": {"get": health}}
    for route, operation in operations.items():
        if route.method == "GET":
            name = schemas[operation.request_type]["$ref"].rpartition("/")[2]
            request = {"parameters": _parameters(components[name])}
        else:
            request = {"requestBody": _json("The request", schemas[operation.request_type])}
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": re.sub(r"/v1/|\W", "_", route.method.lower() + route.path),
            "summary": operation.summary,
            "responses": {"200": _json("Done", schemas[operation.reply_type])} | refusal,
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

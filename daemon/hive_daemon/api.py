"""The HTTP API: one thin endpoint for each operation of the service layer."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from hive_brain import __version__
from hive_brain.errors import HiveError, UsageError
from hive_brain.hive import Hive
from hive_brain.operations import Operation, read_request
from hive_brain.priority import foreground
from hive_brain.routes import Route
from hive_daemon.guard import Guard
from hive_daemon.openapi import describe

MAX_BODY_BYTES = 1_000_000

log = logging.getLogger(__name__)


def create_app(hive: Hive, routes: Sequence[Route], token: str) -> Guard:
    app = FastAPI(docs_url=None, redoc_url=None)
    operations = {route: Operation(route) for route in routes}
    for route, operation in operations.items():
        app.add_route(route.path, _endpoint(hive, operation), [route.method])
    app.openapi = lambda: describe(operations)  # type: ignore[method-assign]

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": __version__}

    return Guard(app, token)


def _endpoint(hive: Hive, operation: Operation) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            fields = await _body(request) if request.method == "POST" else _query(request)
            typed: object = read_request(operation.request_type, fields)
            # A write may take long, or wait for the background itself.
            with foreground() if request.method == "GET" else nullcontext():
                reply = await run_in_threadpool(operation.function, hive, typed)
        except HiveError as error:
            return JSONResponse({"detail": str(error)}, error.http_status)
        except Exception as error:
            log.exception("%s failed", request.url.path)
            return JSONResponse({"detail": f"{error!r}; daemon.log has the details"}, 500)
        return Response(msgspec.json.encode(reply), media_type="application/json")

    return endpoint


def _query(request: Request) -> dict[str, Any]:
    values = {name: request.query_params.getlist(name) for name in request.query_params}
    return {name: given[0] if len(given) == 1 else given for name, given in values.items()}


async def _body(request: Request) -> object:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise UsageError(f"the request's body is over {MAX_BODY_BYTES:,} bytes; send less")
    try:
        return msgspec.json.decode(body or b"{}")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"the request's body is not JSON: {error}") from error

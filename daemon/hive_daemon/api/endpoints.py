"""Serves an operation over HTTP."""

import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from hive_brain.core.background import foreground
from hive_brain.core.daemon import refuse_large_body
from hive_brain.core.errors import HiveError, UsageError
from hive_brain.hive import Hive
from hive_brain.service.operations import Operation, read_request
from hive_brain.vault.disks import reporting_full_disk

log = logging.getLogger(__name__)


def endpoint(hive: Hive, operation: Operation) -> Callable[[Request], Awaitable[Response]]:
    """An HTTP handler that reads the request, runs the operation on a thread, and gives JSON."""

    async def serve(request: Request) -> Response:
        try:
            fields = await _body(request) if request.method == "POST" else _query(request)
            typed: object = read_request(operation.request_type, fields)
            # A write may take long, or wait for the background itself.
            priority = foreground() if request.method == "GET" else nullcontext()
            with priority, reporting_full_disk(hive.dirs.state):
                reply = await run_in_threadpool(operation.function, hive, typed)
        except HiveError as error:
            return JSONResponse({"detail": str(error)}, error.http_status)
        except Exception as error:
            log.exception("%s failed", request.url.path)
            return JSONResponse({"detail": f"{error!r}; daemon.log has the details"}, 500)
        return Response(msgspec.json.encode(reply), media_type="application/json")

    return serve


def _query(request: Request) -> dict[str, Any]:
    values = defaultdict(list)
    for name, value in request.query_params.multi_items():
        values[name].append(value)
    return {name: given[0] if len(given) == 1 else given for name, given in values.items()}


async def _body(request: Request) -> object:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        refuse_large_body(body)
    try:
        return msgspec.json.decode(body or b"{}")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"the request's body is not JSON: {error}") from error

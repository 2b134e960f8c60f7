"""The HTTP application: an endpoint for each route, the dashboard, and who may reach them."""

import hmac
import os
import secrets
from collections.abc import Sequence
from urllib.parse import urlsplit

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from hive_brain import __version__
from hive_brain.core.daemon import LOOPBACK
from hive_brain.core.routes import Route
from hive_brain.hive import Hive
from hive_brain.service.operations import Operation
from hive_daemon.api.endpoints import endpoint
from hive_daemon.api.openapi import openapi_document
from hive_daemon.control import SIGN_IN
from hive_daemon.dashboard.app import create_dashboard
from hive_daemon.dashboard.session import Sessions

_PUBLIC_PATHS = ("/health", "/openapi.json")


class Guard:
    """Refuses foreign hosts and origins, then hands a request to the dashboard or the API.

    The API needs the token. The dashboard checks its own cookie.
    """

    def __init__(self, api: ASGIApp, dashboard: ASGIApp, token: str) -> None:
        self._api = api
        self._dashboard = dashboard
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._handler(Headers(scope=scope), scope["path"])(scope, receive, send)

    def _handler(self, headers: Headers, path: str) -> ASGIApp:
        host = headers.get("host", "")
        if not _is_loopback(host):  # A page that rebound its own name to 127.0.0.1.
            return JSONResponse({"detail": "this Host is not served; use 127.0.0.1"}, 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return JSONResponse({"detail": "requests from other origins are refused"}, 403)
        if path.split("/")[:2] in (["", ""], ["", "ui"]):  # It checks for its own cookie.
            return self._dashboard
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_owner = scheme.lower() == "bearer" and hmac.compare_digest(
            token.strip().encode(), self._token
        )
        if is_owner or path in _PUBLIC_PATHS:
            return self._api
        detail = "send `Authorization: Bearer` with the contents of token_file (see `status`)"
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})


def create_app(hive: Hive, routes: Sequence[Route], token: str) -> Guard:
    """Builds all that the daemon serves."""
    # Telemetry's traces would hold the queries.
    app = FastAPI(
        docs_url=None, redoc_url=None, telemetry={"tracing": False, "metrics": False, "logs": False}
    )
    sessions = Sessions(token)
    operations = {route: Operation.at(route) for route in routes}
    operations[SIGN_IN] = Operation(sessions.sign_in_address)
    for route, operation in operations.items():
        app.add_route(route.path, endpoint(hive, operation), [route.method])
    app.openapi = lambda: openapi_document(operations)  # type: ignore[method-assign]

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": __version__}

    return Guard(app, create_dashboard(hive, sessions), token)


def load_token(path: str) -> str:
    """The vault's token, made on first use and readable by its owner alone."""
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="ascii") as file:
        os.fchmod(file.fileno(), 0o600)
        if not (token := file.read().strip()):
            file.write(token := secrets.token_urlsafe(32))
    return token


def _is_loopback(host: str) -> bool:
    try:
        return "@" not in host and urlsplit(f"//{host}").hostname in LOOPBACK
    except ValueError:
        return False

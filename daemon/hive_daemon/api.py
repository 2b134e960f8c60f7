"""The HTTP API: one thin endpoint for each operation of the service layer."""

from collections.abc import Sequence

from fastapi import FastAPI

from hive_brain import __version__
from hive_brain.hive import Hive
from hive_brain.operations import Operation
from hive_brain.routes import Route
from hive_daemon.endpoints import endpoint
from hive_daemon.guard import Guard
from hive_daemon.openapi import describe
from hive_daemon.web.app import create_dashboard
from hive_daemon.web.routes import SIGN_IN


def create_app(hive: Hive, routes: Sequence[Route], token: str) -> Guard:
    # Its traces would hold the queries.
    app = FastAPI(
        docs_url=None, redoc_url=None, telemetry={"tracing": False, "metrics": False, "logs": False}
    )
    operations = {route: Operation.at(route) for route in (*routes, SIGN_IN)}
    for route, operation in operations.items():
        app.add_route(route.path, endpoint(hive, operation), [route.method])
    app.openapi = lambda: describe(operations)  # type: ignore[method-assign]

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": __version__}

    return Guard(app, create_dashboard(hive, token), token)

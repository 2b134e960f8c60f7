"""The dashboard's addresses, and the security headers of its pages."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from hive_brain.core.errors import HiveError
from hive_brain.hive import Hive
from hive_daemon.api.endpoints import endpoint
from hive_daemon.dashboard.actions import ACTIONS
from hive_daemon.dashboard.pages import View, create_pages, version
from hive_daemon.dashboard.render import render_page, render_refusal
from hive_daemon.dashboard.session import Sessions

Handler = Callable[[Request], Awaitable[Response]]

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_dashboard(hive: Hive, sessions: Sessions) -> Starlette:
    """Builds the application under /ui. All but signing in and static files needs a session."""

    def private(handler: Handler) -> Handler:
        async def guarded(request: Request) -> Response:
            return await (handler if sessions.admits(request) else _signed_out)(request)

        return guarded

    async def sign_in(request: Request) -> Response:
        return sessions.begin(request) or await _signed_out(request)

    async def current_version(request: Request) -> Response:
        return PlainTextResponse(await run_in_threadpool(version, hive))

    root = sessions.root
    routes = [
        Mount("/ui/static", StaticFiles(directory=str(files(__package__) / "static"))),
        Route("/ui/sign-in", sign_in),
        Route(f"{root}version", private(current_version)),
        *(
            Route(root + name, private(_page(hive, name, view)))
            for name, view in create_pages().items()
        ),
        *(
            Route(f"{root}do/{name}", private(endpoint(hive, action)), methods=["POST"])
            for name, action in ACTIONS.items()
        ),
        Route("/{rest:path}", _signed_out, methods=["GET", "POST"]),
    ]
    return Starlette(
        routes=routes, middleware=[Middleware(BaseHTTPMiddleware, _add_security_headers)]
    )


def _page(hive: Hive, name: str, view: View) -> Handler:
    async def page(request: Request) -> Response:
        query = {key: value for key, value in request.query_params.items() if value}
        try:
            return HTMLResponse(await run_in_threadpool(render_page, hive, name, view, query))
        except HiveError as error:
            html = await run_in_threadpool(render_refusal, hive, name, str(error))
            return HTMLResponse(html, error.http_status)

    return page


async def _signed_out(request: Request) -> Response:
    if request.method != "GET":
        return JSONResponse({"detail": "you are signed out: run `hive-brain ui`"}, 401)
    return HTMLResponse(files(__package__).joinpath("static/signed-out.html").read_bytes(), 401)


async def _add_security_headers(request: Request, handle: Handler) -> Response:
    response = await handle(request)
    is_static = request.url.path.startswith("/ui/static/")
    response.headers.update(
        _SECURITY_HEADERS | {"Cache-Control": "no-cache" if is_static else "no-store"}
    )
    return response

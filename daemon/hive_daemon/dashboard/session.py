"""Signs a browser in: a one-time address is exchanged for a cookie."""

import secrets
import threading
from hashlib import blake2b

from cachetools import TTLCache
from itsdangerous import TimestampSigner
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from hive_brain.core.errors import HiveError
from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive

_TICKET_SECONDS = 300
_COOKIE = "hive-brain"
_SESSION_SECONDS = 7 * 86_400


class SignIn(Struct):
    url: str
    expires_in_seconds: int


class Sessions:
    """The signed-in browsers. A session outlasts a restart, and ends when the token changes."""

    def __init__(self, token: str) -> None:
        self._signer = TimestampSigner(token, salt="dashboard")
        self._tickets: TTLCache[str, bool] = TTLCache(64, _TICKET_SECONDS)
        self._handling_tickets = threading.Lock()
        # Browsers send a host's cookies to all of its ports. A path that other servers cannot
        # guess keeps ours from them.
        self.root = f"/ui/{blake2b(token.encode(), digest_size=8, person=b'path').hexdigest()}/"

    def sign_in_address(self, hive: Hive, request: NoFields) -> SignIn:
        """An address that signs one browser in to the dashboard, once."""
        if not hive.daemon:
            raise HiveError("the dashboard needs the daemon: run `hive-brain start`")
        with self._handling_tickets:
            self._tickets[ticket := secrets.token_urlsafe(32)] = True
        return SignIn(f"{hive.daemon.url}/ui/sign-in?ticket={ticket}", _TICKET_SECONDS)

    def begin(self, request: Request) -> Response | None:
        """Exchanges the request's ticket for a cookie. None if it is unknown, used or too old."""
        with self._handling_tickets:
            if not self._tickets.pop(request.query_params.get("ticket", ""), False):
                return None
        # After a link on another site, as in a terminal that is a web page, a redirect would still
        # be that site's request and get no cookie. A page that refreshes starts one of our own.
        refresh = HTMLResponse(headers={"Refresh": f"0; url={self.root}"})
        response = RedirectResponse(self.root, 303) if _is_ours(request) else refresh
        cookie = self._signer.sign(secrets.token_urlsafe(16)).decode()
        response.set_cookie(
            _COOKIE, cookie, _SESSION_SECONDS, path=self.root, httponly=True, samesite="strict"
        )
        return response

    def admits(self, request: Request) -> bool:
        """Whether the request comes from one of our pages in a signed-in browser."""
        names_origin = request.method == "GET" or "origin" in request.headers  # Guard checks it.
        cookie = request.cookies.get(_COOKIE, "")
        return (
            _is_ours(request) and names_origin and self._signer.validate(cookie, _SESSION_SECONDS)
        )


def _is_ours(request: Request) -> bool:
    """Whether our own page or the address bar made the request.

    Another port of this host is the same site to a cookie, but not to this header.
    """
    return request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")

"""`http`: send one request. Gives `.status`, `.text` and, if the reply is JSON, `.json`."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec import Struct

from hive_aeon.workflows.step import Context, Effects, Kind, Result, from_environment
from hive_aeon.workflows.templating import is_template, strings_in
from hive_brain.core.daemon import LOOPBACK
from hive_brain.core.errors import HiveError
from hive_brain.core.secrets import concealed
from hive_brain.hive import Hive

MAX_REPLY_BYTES = 1_000_000
_POLL_SECONDS = 0.05
_SPELLED_HOST = re.compile(r"https?://[^/?#{}@\s]+([/?#]|\Z)")


class HttpArguments(Struct, forbid_unknown_fields=True):
    url: str
    # GET, or POST when there is something to send.
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] | None = None
    headers: dict[str, str] = {}
    json: Any = None
    body: str | None = None
    # Environment variables: that of a bearer token, and those of whole headers' values.
    token_env: str | None = None
    headers_env: dict[str, str] = {}


def _http(context: Context, arguments: HttpArguments) -> Result:
    secrets = from_environment(filter(None, [arguments.token_env, *arguments.headers_env.values()]))
    headers = {header: secrets[name].strip() for header, name in arguments.headers_env.items()}
    if arguments.token_env:
        headers["Authorization"] = f"Bearer {secrets[arguments.token_env].strip()}"
    try:
        host, status, text = asyncio.run(_within_limits(context, arguments, headers))
    except ConnectionError as error:
        raise HiveError(concealed(str(error), secrets.values())) from None
    text, answered = _concealed_reply(text, secrets.values()), f"{host} answered {status}"
    if status >= 300:
        is_redirect = status < 400
        raise HiveError(f"{answered}: {'redirects are not followed' if is_redirect else text}")
    values: dict[str, Any] = {"status": status, "text": text}
    with suppress(msgspec.DecodeError, RecursionError):
        values["json"] = msgspec.json.decode(text)
    return Result(answered, values, (answered,))


def _http_effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    reads = tuple(f"${name}" for name in _variables(typed))
    return Effects(reads=reads, contacts=(f"{_method(typed)} {typed['url']}",))


def _check_http(typed: dict[str, Any]) -> None:
    if not isinstance(typed["url"], str) or not _SPELLED_HOST.match(typed["url"]):
        raise ValueError("url: start with https://HOST/, spelled out, since an approval covers it")
    if any(map(is_template, _variables(typed))):
        raise ValueError("spell out the environment variables, since an approval covers them")
    if "json" in typed and "body" in typed:
        raise ValueError("give `json` or `body`, not both")


def _concealed_reply(text: str, secrets: Collection[str]) -> str:
    """JSON may spell a secret with escapes, which reading it as `.json` would undo."""
    spelled = [msgspec.json.encode(secret.strip()).decode()[1:-1] for secret in secrets]
    with suppress(msgspec.DecodeError, RecursionError):
        plain = msgspec.json.encode(msgspec.json.decode(text)).decode()
        if any(plain.count(secret) > text.count(secret) for secret in spelled):
            text = plain
    return concealed(text, [*secrets, *spelled])


def _variables(typed: dict[str, Any]) -> list[str]:
    return strings_in([typed.get("token_env", ()), typed.get("headers_env", ())])


def _method(fields: dict[str, Any]) -> str:
    sends = any(fields.get(name) is not None for name in ("json", "body"))
    return fields.get("method") or ("POST" if sends else "GET")


async def _within_limits(
    context: Context, arguments: HttpArguments, headers: dict[str, str]
) -> tuple[str, int, str]:
    """httpx2 limits each read; only a cancelled task ends a reply that trickles for ever."""
    exchange = asyncio.create_task(_exchange(arguments, headers))
    while not (await asyncio.wait([exchange], timeout=_POLL_SECONDS))[0]:
        context.check()
    return exchange.result()


async def _exchange(arguments: HttpArguments, headers: dict[str, str]) -> tuple[str, int, str]:
    import httpx2  # Slow to load, and most workflows do without.

    url, content = httpx2.URL(arguments.url), bytearray()
    try:
        async with (
            httpx2.AsyncClient(timeout=None, trust_env=url.host not in LOOPBACK) as client,
            client.stream(
                _method(msgspec.structs.asdict(arguments)),
                url,
                headers=arguments.headers | headers,
                json=arguments.json,
                content=arguments.body,
            ) as reply,
        ):
            async for chunk in reply.aiter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise HiveError(f"the reply is over {MAX_REPLY_BYTES:,} bytes; ask for less")
    except httpx2.LocalProtocolError as error:  # Its message quotes the header, secret or not.
        raise HiveError("a header holds a line break or the like; send that as `body`") from error
    except httpx2.HTTPError as error:
        raise ConnectionError(f"no reply from {url.host} ({error}); check the url") from error
    return url.host, reply.status_code, content.decode(reply.encoding or "utf-8", errors="replace")


HTTP = Kind(HttpArguments, _http, _http_effects, "url", _check_http)

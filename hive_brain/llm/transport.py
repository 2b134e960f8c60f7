"""What the two client libraries share: their HTTP client, and the ways in which a call fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx2

from hive_brain.llm.chat import DeclinedError, ModelError, ModelTimeoutError
from hive_brain.llm.model import Model

_TEMPORARY = (408, 409, 429)
_FIXES = {401: "check its key", 403: "check its key", 404: "check its url and the model's name"}


@contextmanager
def connection(model: Model, library_error: type[Exception]) -> Iterator[httpx2.Client]:
    """An HTTP client for a library to use. What goes wrong in the block becomes a ModelError."""
    try:
        # Notes meant for a local server must not take a detour through a proxy.
        with httpx2.Client(trust_env=not model.is_local) as client:
            yield client
    except library_error as error:
        raise _explained(model, error) from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        # The libraries take any JSON for a reply, so a wrong one shows only when it is read.
        raise ModelError(f"{model} sent an unreadable reply: check its url and protocol") from error


def _explained(model: Model, error: Exception) -> ModelError:
    if isinstance(response := getattr(error, "response", None), httpx2.Response):
        status = response.status_code
        is_temporary = status in _TEMPORARY or status >= 500
        fix = "try again later" if is_temporary else _FIXES.get(status, "check its settings")
        message = f"{model} answered {status}{_reason(response)}: {fix}"
        return DeclinedError(message, is_temporary=is_temporary, wait=_retry_after(response))
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
        message = f"{model} cannot be reached at {model.host}: start it, or check its url"
        return DeclinedError(message, is_temporary=False)
    if isinstance(error.__cause__, httpx2.TimeoutException):
        return ModelTimeoutError(f"{model} did not answer in time: allow it longer")
    return ModelError(f"the reply of {model} broke off: try again")


def _reason(response: httpx2.Response) -> str:
    # A refusal of the key quotes part of it.
    if response.status_code not in (401, 403):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            said = " ".join(response.json()["error"]["message"].split())
            return f' ("{said}")'
    return ""


def _retry_after(response: httpx2.Response) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(response.headers["retry-after"]))
    return None

"""Chroma on a server. It gets vectors and their numbers, and no text.

This speaks the REST API itself, since Chroma's own client waits forever for a hung server.
"""

import secrets
import shutil
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from hive_brain.errors import ModelUnavailableError
from hive_brain.moving.evidence import StateFolder
from hive_brain.moving.moves import former_machine_ids, former_states
from hive_brain.semantic.cache import Vectors
from hive_brain.semantic.chroma_store import CONFIGURATION, ChromaStore
from hive_brain.semantic.endpoint import http_client
from hive_brain.settings import Chroma
from hive_brain.state import open_state
from hive_brain.vault.files import digest_of

_COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"
# A query would rather go on with keywords than wait.
_QUERY_SECONDS, _UPKEEP_SECONDS = 1, 10
_PAGE = 100


@contextmanager
def chroma_on_server(folder: Path, settings: Chroma) -> Iterator[ChromaStore]:
    """`folder` stands for what the server holds: deleting it has that emptied at the next start."""
    if not (label := folder / "edition").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        label.write_text(secrets.token_hex(8))
    with http_client(settings.url or "", settings.token_env) as client:
        yield ChromaStore(partial(_Collection, client, _owners(folder), label.read_text()))


def _owners(folder: Path) -> list[str]:
    """Vaults and machines share a server, and each keeps its own collections there. These are
    our names on it: the machine's id, then those that our collections may have from before."""
    place = StateFolder(str(folder.parents[1])).place
    with closing(open_state(place)) as state:
        ids = [state.value("SELECT id FROM machine"), *former_machine_ids(place)]
    # Format 1 went by host name and folder.
    folders = (Path(state, *folder.parts[-2:]) for state in (place.state, *former_states(place)))
    hosts = (f"{socket.gethostname()} {each}".encode(errors="replace") for each in folders)
    return [*ids, *(digest_of(host)[:16] for host in hosts)]


class _Collection:
    """What `ChromaStore` uses of a collection of Chroma's own client."""

    def __init__(self, client: httpx.Client, owners: list[str], edition: str, kind: str) -> None:
        self._client = client
        name, *former = (f"hive-brain-{owner}-{kind}" for owner in owners)
        label = {"edition": edition}
        self._take_over(name, former, label)
        create = partial(self._send, "POST", "", name=name, metadata=label, get_or_create=True)
        if (found := create(configuration=CONFIGURATION))["metadata"] != label:
            self._send("DELETE", f"/{name}")
            found = create(configuration=CONFIGURATION)
        self._path = f"/{found['id']}"

    def count(self) -> int:
        return int(self._send("GET", f"{self._path}/count"))

    def get(self, **page: Any) -> Any:
        return self._send("POST", f"{self._path}/get", **page)

    def add(self, ids: list[str], embeddings: list[Vectors]) -> None:
        vectors = [vector.tolist() for vector in embeddings]
        self._send("POST", f"{self._path}/add", ids=ids, embeddings=vectors)

    def delete(self, ids: list[str]) -> None:
        self._send("POST", f"{self._path}/delete", ids=ids)

    def query(self, embeddings: list[Vectors], **wanted: Any) -> Any:
        wanted["query_embeddings"] = [vector.tolist() for vector in embeddings]
        return self._send("POST", f"{self._path}/query", _QUERY_SECONDS, **wanted)

    def _take_over(self, name: str, former: list[str], label: dict[str, str]) -> None:
        """Rename a collection of ours that has an earlier name, or delete it if it is outdated.
        Its label is random, so it shows one to be ours whatever the host was called then."""
        listed: list[Any] = []
        while page := self._send("GET", f"?limit={_PAGE}&offset={len(listed)}"):
            listed += page
        is_taken = any(each["name"] == name for each in listed)
        kind = name.split("-", 3)[3]
        for each in listed:
            is_current = each["metadata"] == label and each["name"].split("-", 3)[3:] == [kind]
            if is_current and not is_taken:
                self._send("PUT", f"/{each['id']}", new_name=name)
                is_taken = True
            elif each["name"] != name and (is_current or each["name"] in former):
                self._send("DELETE", f"/{each['name']}")

    def _send(self, method: str, path: str, seconds: float = _UPKEEP_SECONDS, **body: Any) -> Any:
        where = f"the Chroma server at {self._client.base_url.netloc.decode()}"
        try:
            reply = self._client.request(
                method, _COLLECTIONS + path, json=body or None, timeout=seconds
            )
            if not reply.is_success:
                raise ModelUnavailableError(f"{where} answered {reply.status_code}")
            return reply.json()
        except (httpx.HTTPError, ValueError) as error:
            raise ModelUnavailableError(f"{where} does not answer: {error}") from error

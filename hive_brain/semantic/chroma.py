"""Nearest-neighbour search in Chroma, in this process or on a server, which gets no text."""

import json
import logging
import os
import secrets
import shutil
import socket
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import chdir, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx2

from hive_brain.core.errors import ModelUnavailableError
from hive_brain.core.settings import Chroma
from hive_brain.core.state import open_state, read_machine_id
from hive_brain.index.catalog import VectorSlot
from hive_brain.index.stores import set_aside
from hive_brain.location.moves import former_machine_ids, former_states
from hive_brain.location.state_folder import StateFolder
from hive_brain.semantic.cache import Vectors
from hive_brain.semantic.endpoint import http_client
from hive_brain.vault.files import digest_of

CONFIGURATION = {"hnsw": {"space": "ip", "ef_search": 64}}
_NAMES = {True: "memories", False: "passages"}
_PAGE = 5000
_COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"
# A query would rather go on with keywords than wait.
_QUERY_SECONDS, _UPKEEP_SECONDS = 1, 10
_COLLECTIONS_PER_PAGE = 100

log = logging.getLogger(__name__)


class ChromaStore:
    def __init__(self, open_collection: Callable[[str], Any]) -> None:
        self._collections = {is_memory: open_collection(name) for is_memory, name in _NAMES.items()}
        self._keys = {kind: set(_all_keys(c)) for kind, c in self._collections.items()}

    def __contains__(self, slot: VectorSlot) -> bool:
        return slot.key in self._keys[slot.is_memory]

    def slots(self) -> set[VectorSlot]:
        return {VectorSlot(kind, key) for kind, keys in self._keys.items() for key in keys}

    def add(self, vectors: Mapping[VectorSlot, Vectors]) -> None:
        for kind, collection in self._collections.items():
            if new := {s.key: vector for s, vector in vectors.items() if s.is_memory == kind}:
                collection.add(ids=list(map(str, new)), embeddings=list(new.values()))
                self._keys[kind].update(new)

    def remove(self, slots: set[VectorSlot]) -> None:
        for kind, collection in self._collections.items():
            keys = [slot.key for slot in slots if slot.is_memory == kind and slot in self]
            for start in range(0, len(keys), _PAGE):
                collection.delete(ids=list(map(str, keys[start : start + _PAGE])))
            self._keys[kind].difference_update(keys)

    def nearest(self, vector: Vectors, limit: int, *, is_memory: bool) -> list[int]:
        if not (limit := min(limit, len(self._keys[is_memory]))):
            return []
        found = self._collections[is_memory].query([vector], n_results=limit, include=[])
        return list(map(int, found["ids"][0]))


def _all_keys(collection: Any) -> Iterable[int]:
    for offset in range(0, collection.count(), _PAGE):
        yield from map(int, collection.get(include=[], limit=_PAGE, offset=offset)["ids"])


@contextmanager
def embedded_chroma(folder: Path) -> Iterator[ChromaStore]:
    """Open Chroma in this process. A store that was not left as it was closed is set aside."""
    seal = Path(f"{folder}.seal")
    if folder.exists() and not (seal.exists() and seal.read_bytes() == _checksums(folder)):
        log.warning("rebuilding the vector store: it changed, or was not closed cleanly")
        set_aside(str(folder))
    seal.unlink(missing_ok=True)
    folder.mkdir(exist_ok=True)
    # Chroma reads a `.env` in the working folder when it is imported.
    with chdir(folder):
        import chromadb.config

        settings = chromadb.config.Settings(
            anonymized_telemetry=False, chroma_otel_granularity="none"
        )
        client: Any = chromadb.PersistentClient(folder, settings)
    store = ChromaStore(
        lambda name: client.get_or_create_collection(
            name, configuration=CONFIGURATION, embedding_function=None
        )
    )
    try:
        yield store
    finally:
        client.close()
        seal.write_bytes(_checksums(folder))


def _checksums(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return json.dumps({os.path.relpath(path, folder): _checksum(path) for path in files}).encode()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


@contextmanager
def chroma_on_server(folder: Path, settings: Chroma) -> Iterator[ChromaStore]:
    """Open our collections on a Chroma server. Deleting `folder` has them emptied next time."""
    if not (label := folder / "edition").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        label.write_text(secrets.token_hex(8))
    with http_client(settings.url or "", settings.token_env) as client:
        yield ChromaStore(partial(_Collection, client, _our_names(folder), label.read_text()))


def _our_names(folder: Path) -> list[str]:
    """Our names on the server: the machine's id, then those that we may have had before.

    Vaults and machines share a server, and each keeps its own collections there.
    """
    dirs = StateFolder(str(folder.parents[1])).dirs
    with closing(open_state(dirs)) as state:
        ids = [read_machine_id(state), *former_machine_ids(dirs)]
    # Format 1 went by host name and folder.
    folders = (Path(state, *folder.parts[-2:]) for state in (dirs.state, *former_states(dirs)))
    hosts = (f"{socket.gethostname()} {each}".encode(errors="replace") for each in folders)
    return [*ids, *(digest_of(host)[:16] for host in hosts)]


class _Collection:
    """What `ChromaStore` uses of a collection of Chroma's own client."""

    def __init__(
        self, client: httpx2.Client, our_names: list[str], edition: str, kind: str
    ) -> None:
        self._client = client
        name, *former = (f"hive-brain-{ours}-{kind}" for ours in our_names)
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
        while page := self._send("GET", f"?limit={_COLLECTIONS_PER_PAGE}&offset={len(listed)}"):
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
        except (httpx2.HTTPError, ValueError) as error:
            raise ModelUnavailableError(f"{where} does not answer: {error}") from error

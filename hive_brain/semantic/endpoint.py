"""Embeds text through an OpenAI-compatible endpoint, such as Ollama's."""

import os

import httpx2

from hive_brain.core.daemon import LOOPBACK
from hive_brain.core.errors import ModelUnavailableError
from hive_brain.core.settings import Embeddings
from hive_brain.semantic.cache import Vectors
from hive_brain.semantic.embedder import prefixes, unit

# A query would rather go on with keywords than wait.
_QUERY_SECONDS, _PASSAGE_SECONDS = 3, 120
_MAX_CHARACTERS = 1500


def http_client(url: str, key_variable: str | None) -> httpx2.Client:
    headers = {}
    if key_variable:
        if not (key := os.environ.get(key_variable, "").strip()):
            raise ModelUnavailableError(f"the environment variable {key_variable} is not set")
        headers["Authorization"] = f"Bearer {key}"
    # Notes meant for a local server must not take a detour through a proxy.
    is_remote = httpx2.URL(url).host not in LOOPBACK
    return httpx2.Client(base_url=url, headers=headers, trust_env=is_remote)


class EndpointEmbedder:
    def __init__(self, settings: Embeddings) -> None:
        self._client = http_client(settings.url or "", settings.api_key_env)
        self._model = settings.model
        self.query_prefix, self.passage_prefix = prefixes(settings)

    def knows(self, word: str) -> bool:
        return False  # Its vocabulary is out of reach.

    def close(self) -> None:
        self._client.close()

    def embed(self, texts: list[str], *, urgent: bool) -> Vectors:
        where = f"the embeddings endpoint at {self._client.base_url.netloc.decode()}"
        try:
            request = {"model": self._model, "input": [text[:_MAX_CHARACTERS] for text in texts]}
            timeout = _QUERY_SECONDS if urgent else _PASSAGE_SECONDS
            reply = self._client.post("embeddings", json=request, timeout=timeout)
            if not reply.is_success:  # Its body may quote the key.
                raise ModelUnavailableError(f"{where} answered {reply.status_code}")
            by_index = {item["index"]: item["embedding"] for item in reply.json()["data"]}
            return unit([by_index[index] for index in range(len(texts))])
        except httpx2.HTTPError as error:
            raise ModelUnavailableError(f"{where} does not answer: {error}") from error
        except (ValueError, LookupError, TypeError) as error:
            raise ModelUnavailableError(f"{where} did not send a vector for each text") from error

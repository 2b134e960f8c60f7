"""Chooses the embedding model for a vault, and opens it."""

from collections.abc import Iterator

import msgspec

from hive_brain.core.settings import Embeddings
from hive_brain.index.catalog import Catalog
from hive_brain.language.common_words import is_foreign
from hive_brain.semantic.embedder import Embedder, Report

ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

_NOTES_SAMPLED = 300
_PROSE_AT_LEAST = 80
# The multilingual model is ten times the download, which a handful of notes does not justify.
_PASSAGES_AT_LEAST = 100
# Once it is in use it stays for longer, so that a mixed vault is not embedded again and again.
_SHARE_TO_SWITCH, _SHARE_TO_STAY = 0.3, 0.1


def models_to_try(
    settings: Embeddings, catalog: Catalog, in_use: str | None
) -> Iterator[Embeddings]:
    """The model that the settings name, or else those that suit the vault, best first."""
    if settings.model:
        yield settings
        return
    sample = catalog.sample(_NOTES_SAMPLED)
    texts = (p.plain for stored in sample for p in stored.note.passages[:10])
    prose = [is_foreign(text) for text in texts if len(text.encode()) >= _PROSE_AT_LEAST]
    share = _SHARE_TO_STAY if in_use == MULTILINGUAL_MODEL else _SHARE_TO_SWITCH
    if sum(prose) >= max(_PASSAGES_AT_LEAST, share * len(prose)):
        yield msgspec.structs.replace(settings, model=MULTILINGUAL_MODEL)
    yield msgspec.structs.replace(settings, model=ENGLISH_MODEL)


def open_embedder(settings: Embeddings, home: str, report: Report) -> Embedder:
    """Open the model, here or at an endpoint. `report` is told how far a download is."""
    if settings.url:
        from hive_brain.semantic.endpoint import EndpointEmbedder

        return EndpointEmbedder(settings)
    from hive_brain.semantic.onnx_embedder import OnnxEmbedder

    return OnnxEmbedder(settings, home, report)

"""Erases a note's vectors, from which its words could be worked out."""

import os
import shutil
from contextlib import closing, nullcontext
from pathlib import Path

from hive_brain.hive import Hive
from hive_brain.index.analyzer import plain_words, terms_of
from hive_brain.index.catalog import Stored, VectorSlot
from hive_brain.index.entry import key_of, text_to_embed
from hive_brain.locks import Lock
from hive_brain.semantic.cache import VectorCache
from hive_brain.semantic.state import vectors_folder


def purge_vectors(hive: Hive, deleted: Stored, changed: list[Stored]) -> None:
    """`changed` are the notes that quoted it, as they were.

    Chroma only marks what is deleted, so it is thrown away and refilled from the cache.
    """
    words = plain_words(" ".join(map(text_to_embed, deleted.note.passages)))
    own_words = [w for w in words if not any(map(hive.stores.passages.frequency, terms_of(w)))]
    quoted = {VectorSlot(bool(s.note.memory), key) for s in changed for key in s.entry.vector_keys}
    keys = [*deleted.entry.vector_keys, *map(key_of, own_words)]
    keys += (slot.key for slot in hive.catalog.unused(quoted))
    folder = Path(vectors_folder(hive.place))
    paused = hive.vectors.paused() if hive.vectors else nullcontext()
    with paused, Lock(hive.place.file("vectors.lock")):
        shutil.rmtree(folder / "chroma", ignore_errors=True)
        shutil.rmtree(folder / "chroma.damaged", ignore_errors=True)
        (folder / "cache.db.damaged").unlink(missing_ok=True)
        if os.path.exists(path := f"{folder}/cache.db"):
            with closing(VectorCache(path)) as cache:
                cache.drop(keys)

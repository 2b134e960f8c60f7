"""Vectors by the hash of their text, for one model. Chroma is rebuilt from here."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hive_brain.core.database import AMONG, Database

Vectors = NDArray[np.float32]

_SCHEMA = """
CREATE TABLE vectors (key INTEGER PRIMARY KEY, vector BLOB NOT NULL)
"""


class VectorCache:
    def __init__(self, path: str) -> None:
        try:
            self._db = Database(path, [_SCHEMA])
            self.keys = set(self._db.column("SELECT key FROM vectors"))
        except sqlite3.OperationalError:
            raise  # No room, say: the file itself is sound.
        except sqlite3.DatabaseError:
            os.replace(path, f"{path}.damaged")
            Path(f"{path}-wal").unlink(missing_ok=True)
            self._db = Database(path, [_SCHEMA])
            self.keys = set()

    def get(self, keys: Iterable[int]) -> dict[int, Vectors]:
        sql = f"SELECT key, vector FROM vectors WHERE key {AMONG}"
        rows = self._db.rows(sql, json.dumps(list(keys)))
        return {key: np.frombuffer(vector, np.float32) for key, vector in rows}

    def put(self, vectors: Mapping[int, Vectors]) -> None:
        with self._db.transaction() as connection:
            rows = [(key, vector.tobytes()) for key, vector in vectors.items()]
            connection.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
        self.keys.update(vectors)

    def drop(self, keys: Collection[int]) -> None:
        self._db.execute(f"DELETE FROM vectors WHERE key {AMONG}", json.dumps(list(keys)))
        self._db.scrub()
        self.keys.difference_update(keys)

    def close(self) -> None:
        self._db.close()

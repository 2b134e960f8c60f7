"""Turns text into unit vectors with an ONNX model."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation
from tqdm import tqdm

from hive_brain.errors import ModelUnavailableError
from hive_brain.semantic.cache import Vectors
from hive_brain.settings import Embeddings

_MODEL_FILE = "onnx/model_quantized.onnx"
_MAX_TOKENS = 256
_MAX_THREADS = 4


class Embedder:
    def __init__(self, settings: Embeddings, report: Callable[[str], None]) -> None:
        """Loads the model, downloading it on first use. `report` is told how far that is."""
        try:
            tokenizer = Tokenizer.from_file(_fetch(settings.model, "tokenizer.json", report))
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # Texts run side by side, which scales better.
            self._session = onnxruntime.InferenceSession(
                _fetch(settings.model, _MODEL_FILE, report), options, ["CPUExecutionProvider"]
            )
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelUnavailableError(f"cannot load {settings.model}: {cause}") from error
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        threads = min(os.cpu_count() or 1, _MAX_THREADS)
        self._background = ThreadPoolExecutor(threads, "embed", _yield_to_queries)

    def query(self, text: str) -> Vectors:
        return self.embed(text)

    def passages(self, texts: list[str]) -> list[Vectors]:
        return list(self._background.map(self.embed, texts))

    def close(self) -> None:
        self._background.shutdown()

    def embed(self, text: str) -> Vectors:
        # One text a run: a quantized model's output depends on what else is in the batch.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), np.float32)


def _yield_to_queries() -> None:
    if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)


def _fetch(model: str, file: str, report: Callable[[str], None]) -> str:
    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"disable": False})

        def display(self, *_: object, **__: object) -> None:
            if self.total:
                report(f"downloading {model}: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

    if os.path.isdir(model):
        return os.path.join(model, file)
    try:
        return hf_hub_download(model, file, local_files_only=True)
    except FileNotFoundError:
        report(f"downloading {model}")
        return hf_hub_download(model, file, tqdm_class=Progress)

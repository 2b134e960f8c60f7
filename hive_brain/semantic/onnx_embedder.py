"""Embeds text on this machine, with ONNX Runtime."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tokenizers import Tokenizer, Truncation

from hive_brain.core.background import lower_thread_priority, yield_to_queries
from hive_brain.core.errors import ModelUnavailableError
from hive_brain.core.settings import Embeddings
from hive_brain.semantic.cache import Vectors
from hive_brain.semantic.embedder import Report, prefixes, unit
from hive_brain.semantic.model_files import ModelFiles
from hive_brain.semantic.telemetry import without_telemetry

# The import itself makes a device id and queues events for Microsoft.
with without_telemetry():
    import onnxruntime

_MAX_TOKENS = 256
_MAX_THREADS = 4
_POOLING_KEYS = {"pooling_mode_cls_token": "first", "pooling_mode_lasttoken": "last"}
_ROWS = {"mean": slice(None), "first": slice(1), "last": slice(-1, None)}


class OnnxEmbedder:
    def __init__(self, settings: Embeddings, home: str, report: Report) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts run side by side, which scales better.
        try:
            files = ModelFiles(settings.model, home, report)
            self._session = onnxruntime.InferenceSession(
                files.onnx, options, ["CPUExecutionProvider"]
            )
            tokenizer = Tokenizer.from_file(str(files.folder / "tokenizer.json"))
        except Exception as error:  # Each library has its own, and none has a common base.
            cause = str(error).strip().partition("\n")[0]
            raise ModelUnavailableError(f"cannot load {settings.model}: {cause}") from error
        longest = files.json("sentence_bert_config.json").get("max_seq_length") or _MAX_TOKENS
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=min(longest, _MAX_TOKENS))
        self._tokenizer = tokenizer.compile()
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._pooled = _ROWS[settings.pooling or _pooling(files, settings.model)]
        prompts = files.json("config_sentence_transformers.json").get("prompts") or {}
        declared = prompts.get("query", ""), prompts.get("passage") or prompts.get("document", "")
        self.query_prefix, self.passage_prefix = prefixes(settings, declared)
        threads = min(os.cpu_count() or 1, _MAX_THREADS)
        self._background = ThreadPoolExecutor(threads, "embed", lower_thread_priority)

    def embed(self, texts: list[str], *, urgent: bool) -> Vectors:
        if urgent:
            return unit([self._embed(text) for text in texts])
        return unit(list(self._background.map(self._embed_politely, texts)))

    def knows(self, word: str) -> bool:
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def close(self) -> None:
        self._background.shutdown()

    def _embed_politely(self, text: str) -> Vectors:
        yield_to_queries()
        vector = self._embed(text)
        yield_to_queries()
        return vector

    def _embed(self, text: str) -> Vectors:
        # One text a run: a quantized model's output depends on what else is in the batch.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.shape[1])[None],
        }
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        # Some models do their own pooling.
        return np.asarray(output if output.ndim == 1 else output[self._pooled].sum(axis=0))


def _pooling(files: ModelFiles, model: str) -> str:
    """How tokens' vectors become one. ONNX copies often do not say, and BGE's is not `mean`."""
    if declared := files.json("1_Pooling/config.json"):
        return next((mode for key, mode in _POOLING_KEYS.items() if declared.get(key)), "mean")
    return "first" if "bge-" in model else "mean"

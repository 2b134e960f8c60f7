"""Builds an 8-bit ONNX model from a BERT encoder's weights.

Many good embedding models are published without an ONNX file, and the usual exporter needs
PyTorch, gigabytes of it. An encoder is only a dozen operations, so the graph is laid out here.

    python -m hive_brain.semantic.bert_onnx model.safetensors model.onnx
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches numpy the bfloat16 in which some weights come.
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_ARCHITECTURES = ("bert", "roberta", "xlm-roberta")
_RUNTIME = "com.microsoft"
# Seven bits: with eight, sums overflow on processors without VNNI.
_WEIGHT_RANGE = 63
_ROWS_AT_ONCE = 8192


def build(weights_file: Path, target: Path) -> None:
    """Write a model that takes the `input_ids` of one text and gives a vector for each token."""
    config = json.loads(weights_file.with_name("config.json").read_bytes())
    is_plain = config.get("position_embedding_type", "absolute") == "absolute"
    if config["model_type"] not in _ARCHITECTURES or config["hidden_act"] != "gelu" or not is_plain:
        raise ValueError(f"it has no ONNX file, and is not one of {', '.join(_ARCHITECTURES)}")
    with safe_open(weights_file, "numpy") as weights:
        graph = _Graph(weights, config)
        states = graph.embeddings("input_ids")
        for layer in range(config["num_hidden_layers"]):
            states = graph.layer(states, f"encoder.layer.{layer}")
    # Another vault's daemon may be converting the same model.
    unfinished = target.with_name(f"{os.getpid()}-{target.name}")
    onnx.save(graph.model("input_ids", states), unfinished)
    unfinished.replace(target)


class _Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights = weights
        self._config = config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        first = "embeddings.word_embeddings.weight"
        self._prefix = next(k for k in list(weights.keys()) if k.endswith(first))[: -len(first)]

    def embeddings(self, ids: str) -> str:
        table = self._weights.get_slice(f"{self._prefix}embeddings.word_embeddings.weight")
        size = table.get_shape()[0]
        blocks = (table[r : min(r + _ROWS_AT_ONCE, size)] for r in range(0, size, _ROWS_AT_ONCE))
        rows, scales = map(np.concatenate, zip(*(_quantize(b, 127) for b in blocks), strict=True))
        words = self._add("Cast", self._add("Gather", rows, ids), to=TensorProto.FLOAT)
        words = self._add("Mul", words, self._add("Gather", scales[:, None], ids))
        # RoBERTa numbers positions from just after its padding token.
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        places = self._weight("embeddings.position_embeddings.weight")[first:]
        places = places + self._weight("embeddings.token_type_embeddings.weight")[0]
        length = self._add("Shape", ids, start=1)
        places_used = self._add("Slice", places[None], np.array([0]), length, np.array([1]))
        return self._normalize(words, places_used, "embeddings.LayerNorm")

    def layer(self, states: str, name: str) -> str:
        parts = [
            self._dense(states, f"{name}.attention.self.{p}") for p in ("query", "key", "value")
        ]
        heads = self._config["num_attention_heads"]
        attended = self._add("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._normalize(attended, states, f"{name}.attention.output.LayerNorm")
        wide = self._add("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_RUNTIME)
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._normalize(narrow, states, f"{name}.output.LayerNorm")

    def model(self, ids: str, states: str) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(ids, TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info(states, TensorProto.FLOAT, None)],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _dense(self, states: str, name: str) -> str:
        rows, scales = _quantize(self._weight(f"{name}.weight"), _WEIGHT_RANGE)
        bias = self._weight(f"{name}.bias")
        return self._add("DynamicQuantizeMatMul", states, rows.T, scales, "", bias, domain=_RUNTIME)

    def _normalize(self, states: str, skipped: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        total = self._add("Add", states, skipped)
        epsilon = self._config["layer_norm_eps"]
        return self._add("LayerNormalization", total, scale, shift, epsilon=epsilon)

    def _weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(self._prefix + name), np.float32)

    def _add(self, operation: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        output = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output


def _quantize(matrix: NDArray[Any], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers up to `largest`, and each row's scale."""
    matrix = np.asarray(matrix, np.float32)
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-9) / largest
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


if __name__ == "__main__":
    build(Path(sys.argv[1]), Path(sys.argv[2]))

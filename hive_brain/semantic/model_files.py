"""A model's files, from a folder or from the Hugging Face cache, downloaded on first use."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download, model_info, try_to_load_from_cache
from tqdm import tqdm

from hive_brain.index.entry import key_of
from hive_brain.semantic.embedder import Report
from hive_brain.semantic.telemetry import without_telemetry

# In order of preference. The last is converted.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
_DESCRIPTIONS = (
    *("tokenizer.json", "config.json", "1_Pooling/config.json"),
    *("sentence_bert_config.json", "config_sentence_transformers.json"),
)


class ModelFiles:
    def __init__(self, model: str, home: str, report: Report) -> None:
        local = Path(home, os.path.expanduser(model))
        self.folder = local if _weights_in(local) else _from_hub(model, home, report)
        if not (weights := _weights_in(self.folder)):
            raise FileNotFoundError(f"it needs tokenizer.json and one of {', '.join(_WEIGHTS)}")
        self.onnx = weights if weights.suffix == ".onnx" else _converted(weights, home, report)

    def json(self, name: str) -> dict[str, Any]:
        """The content of an optional file."""
        file = self.folder / name
        return dict(json.loads(file.read_bytes())) if file.exists() else {}


def _weights_in(folder: Path) -> Path | None:
    found = (folder / name for name in _WEIGHTS if (folder / name).exists())
    return next(found, None) if (folder / "tokenizer.json").exists() else None


def _from_hub(model: str, home: str, report: Report) -> Path:
    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"disable": False})

        def display(self, *_: object, **__: object) -> None:
            if self.unit == "B" and self.total:
                report(f"downloading {model}: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

    tokenizer = try_to_load_from_cache(model, "tokenizer.json")
    cached = Path(tokenizer).parent if isinstance(tokenizer, str) else None
    # Other programs share the cache, and may have fetched the weights but not how to pool them.
    is_complete = Path(home, "models", f"{key_of(model):016x}.complete")
    if cached and _weights_in(cached) and is_complete.exists():
        return cached
    # Else each request names the coding agent that started us.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        offered = [file.rfilename for file in model_info(model, timeout=10).siblings or ()]
    except Exception:
        if cached and _weights_in(cached):
            return cached  # Offline, this is all there will be.
        raise
    if not (weights := next((name for name in _WEIGHTS if name in offered), None)):
        raise FileNotFoundError(f"it has none of {', '.join(_WEIGHTS)}")
    # Large models keep their weights beside the graph.
    for name in filter(offered.__contains__, (*_DESCRIPTIONS, f"{weights}_data", weights)):
        with without_telemetry():
            file = hf_hub_download(model, name, tqdm_class=Progress)
    is_complete.parent.mkdir(exist_ok=True)
    is_complete.touch()
    return Path(file.removesuffix(weights))


def _converted(weights: Path, home: str, report: Report) -> Path:
    source = f"{weights.resolve()} {weights.stat().st_mtime_ns}"
    target = Path(home, "models", f"{key_of(source):016x}.onnx")
    if not target.exists():
        report("converting the model to ONNX")
        target.parent.mkdir(exist_ok=True)
        # In a process of its own, which gives its memory back.
        command = [sys.executable, "-P", "-m", "hive_brain.semantic.bert_onnx", weights, target]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        if done.returncode:
            raise ValueError(done.stderr.strip().rpartition("\n")[2])
    return target

import os
import signal

import pytest

from helpers.vault import eventually, memory
from hive_brain.core.daemon import find_daemon
from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.semantic.calibration import calibrate
from hive_brain.semantic.model_choice import ENGLISH_MODEL
from hive_brain.semantic.onnx_embedder import OnnxEmbedder
from hive_brain.service.status import status

PARAPHRASE = "automobile maintenance"


@pytest.fixture
def garage(vault, model):
    vault.configure(embeddings="")
    vault.write("a.md", "The car needs its oil changed and new brake pads.")
    vault.write("b.md", memory("Sourdough rises best in a warm kitchen."))
    return vault


def test_meaning_finds_what_keywords_cannot(garage):
    assert garage.found(PARAPHRASE) == []
    assert garage.start()["semantic"]
    reply = garage.recall(PARAPHRASE)
    assert (reply["semantic"], reply["notice"]) == (True, None)
    assert [hit["path"] for hit in reply["hits"]] == ["a.md"]
    assert garage.found("baking bread", scope="agent-memory") == ["b.md"]
    garage.write("a.md", "Tulips flower in April.")
    eventually(lambda: garage.found("spring garden blossoms") == ["a.md"])
    assert garage.found(PARAPHRASE) == []


def test_index_embeds_without_a_daemon(garage):
    assert garage.json("index", "--no-embeddings")["pending_embeddings"] == 2
    assert garage.json("index")["semantic"]
    assert garage.status()["pending_embeddings"] == 0


def test_a_foreground_embedding_makes_no_query_wait(garage):
    garage.cli("index", "--no-embeddings")
    with Hive.for_embedding(garage.dirs):
        garage.write("c.md", "walrus")
        assert garage.json("recall", "walrus")["hits"][0]["path"] == "c.md"


def test_renames_touches_and_restarts_embed_nothing(garage, model, monkeypatch):
    embedded, real = [], OnnxEmbedder.embed

    def spy(self, texts, *, urgent):
        embedded.extend(texts)
        return real(self, texts, urgent=urgent)

    monkeypatch.setattr(OnnxEmbedder, "embed", spy)

    calibrate(model)
    probes = set(embedded)

    def index(change=lambda: None):
        embedded.clear()
        with garage.open(with_vectors=True) as hive:
            for step in (lambda: None, change):
                step()
                hive.indexer.update()
                eventually(lambda: not status(hive, NoFields()).pending_embeddings)
        return [text for text in embedded if text not in probes]

    assert len(index()) >= 2
    assert index(lambda: (garage.path / "a.md").rename(garage.path / "Zeppelin.md")) == []
    (garage.path / "b.md").rename(garage.path / "Quagga.md")
    assert index(lambda: os.utime(garage.path / "Zeppelin.md")) == []
    assert "Tulips." in index(lambda: garage.write("Zeppelin.md", "Tulips."))


def test_unchanged_saves_do_not_grow_the_vector_store(garage):
    def size():
        return sum(file.stat().st_size for file in (garage.state / "vectors").rglob("*"))

    assert garage.start()["size_on_disk"] > 0
    before, text = size(), garage.read("a.md")
    for _ in range(500):
        garage.write(".save", text).replace(garage.path / "a.md")
    garage.cli("index")
    assert size() == before


def test_a_big_first_index(vault, model):
    vault.configure(embeddings="")
    for number in range(6000):
        vault.write(f"{number}.md", memory(f"Ticket {number} is closed."))
    vault.write("car.md", memory("The car needs its oil changed."))
    ready = vault.start()
    assert (ready["memories"], ready["semantic"]) == (6001, True)
    assert vault.found(PARAPHRASE, scope="agent-memory")[0] == "car.md"
    assert vault.found("ticket 5999")[0] == "5999.md"


def test_a_clean_stop_keeps_the_store_and_a_kill_costs_only_a_refill(garage):
    garage.start()
    garage.cli("stop")
    pid = garage.start()["pid"]
    assert not list((garage.state / "vectors").glob("*.damaged"))
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not find_daemon(garage.dirs))
    garage.start()
    assert garage.found(PARAPHRASE) == ["a.md"]


def test_one_process_owns_the_indexes(garage):
    first = garage.start()
    assert garage.json("start") == {"started": False, "url": first["url"], "pid": first["pid"]}
    assert "already runs" in garage.cli("serve", code=1).stderr
    rebuilt = garage.json("index", "--rebuild")
    assert (rebuilt["pid"], rebuilt["notes"], rebuilt["semantic"]) == (first["pid"], 2, True)
    assert garage.found(PARAPHRASE) == ["a.md"]


@pytest.mark.parametrize("content", [b"CHROMA_SERVER_HTTP_PORT=abc", b"\xff\xfe\0\x80"])
def test_the_working_folder_has_no_effect(garage, tmp_path, content):
    (tmp_path / ".env").write_bytes(content)
    (tmp_path / "chromadb.py").write_text("raise SystemExit")
    assert garage.json("index", cwd=tmp_path)["semantic"]
    assert garage.start(cwd=tmp_path)["semantic"]


def test_with_no_model_recall_uses_keywords_and_says_so(garage, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty cache")}
    assert "keywords only" in garage.cli("index", env=offline).stderr
    assert garage.status()["pending_embeddings"] == 0
    assert not garage.start(env=offline)["semantic"]
    reply = garage.recall("brake pads")
    assert (reply["semantic"], reply["hits"][0]["path"]) == (False, "a.md")
    assert "keywords only: cannot load" in reply["notice"]


def test_the_first_download_reports_progress(model, tmp_path, monkeypatch):
    from hive_brain.core.settings import Embeddings

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    reports = []
    OnnxEmbedder(Embeddings(model=ENGLISH_MODEL), str(tmp_path), reports.append)
    assert any(report.endswith("23 of 23 MB") for report in reports)

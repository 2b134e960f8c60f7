import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from helpers.vault import eventually
from hive_brain.core.settings import Embeddings
from hive_brain.semantic.calibration import calibrate
from hive_brain.semantic.model_choice import ENGLISH_MODEL, MULTILINGUAL_MODEL, open_embedder
from hive_brain.semantic.model_files import ModelFiles


class Endpoint(ThreadingHTTPServer):
    """OpenAI's embeddings protocol, over whatever function the test gives it."""

    def __init__(self, embed):
        super().__init__(("127.0.0.1", 0), Handler)
        self.embed, self.requests, self.status = embed, [], 200
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        vectors = self.server.embed(request["input"])
        data = [{"index": n, "embedding": list(map(float, v))} for n, v in enumerate(vectors)]
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(model):
    with Endpoint(lambda texts: 3 * model.embed(texts, urgent=True)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def garage(vault):
    vault.write("a.md", "The car needs its oil changed and new brake pads.")
    vault.write("b.md", "Sourdough rises best in a warm kitchen.")
    return vault


def test_an_endpoint_gets_its_key_and_the_models_prefixes(garage, endpoint):
    settings = f'url = "{endpoint.url}"\nmodel = "nomic-embed-text"\napi_key_env = "MY_KEY"'
    garage.configure(embeddings=settings)
    assert "MY_KEY" in garage.json("index")["embeddings"]
    status = garage.start(env={"MY_KEY": "made-up"})
    assert garage.found("automobile maintenance")[0] == "a.md"
    assert {(path, key) for path, key, _ in endpoint.requests} == {
        ("/v1/embeddings", "Bearer made-up")
    }
    sent = [text for *_, request in endpoint.requests for text in request["input"]]
    assert "search_query: automobile maintenance" in sent
    assert "search_document: Sourdough rises best in a warm kitchen." in sent
    assert "made-up" not in json.dumps(status)


def test_recall_goes_on_while_an_endpoint_fails(garage, endpoint):
    garage.configure(embeddings=f'url = "{endpoint.url}"\nmodel = "m"')
    garage.start()
    endpoint.status = 500
    reply = garage.recall("brake pads")
    assert (reply["semantic"], reply["hits"][0]["path"]) == (False, "a.md")
    assert "answered 500" in reply["notice"]
    eventually(lambda: "answered 500" in (garage.status()["embeddings"] or ""))
    endpoint.status = 200
    assert garage.json("index")["semantic"]


def test_changing_the_model_replaces_every_vector(garage, endpoint):
    def noise(texts):
        return [np.random.default_rng(zlib.crc32(t.encode())).normal(size=200) for t in texts]

    endpoint.embed = noise
    garage.configure(embeddings=f'url = "{endpoint.url}"\nmodel = "noise"')
    assert garage.start()["model"] == "noise"
    assert garage.found("automobile maintenance") == []
    assert garage.found("brake") == ["a.md"]
    garage.cli("stop")
    garage.configure(embeddings="")
    assert garage.start()["model"] == ENGLISH_MODEL
    assert garage.found("automobile maintenance") == ["a.md"]


def test_a_model_in_a_folder(garage, model):
    folder = ModelFiles(ENGLISH_MODEL, str(garage.home), print).folder
    (garage.home / "mine").symlink_to(folder)
    garage.configure(embeddings='model = "mine"')
    assert garage.start(env={"HF_HUB_OFFLINE": "1"})["model"] == "mine"
    assert garage.found("automobile maintenance") == ["a.md"]


def test_a_converted_model_agrees_with_its_published_onnx(model, tmp_path):
    from huggingface_hub import hf_hub_download

    for name in ("model.safetensors", "config.json", "tokenizer.json"):
        (tmp_path / name).symlink_to(
            hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name)
        )
    converted = open_embedder(Embeddings(model=str(tmp_path)), str(tmp_path), print)
    texts = ["A short one.", "The car needs its oil changed and new brake pads. " * 40]
    agreement = converted.embed(texts, urgent=True) * model.embed(texts, urgent=True)
    assert agreement.sum(axis=1).min() > 0.98
    assert calibrate(converted).reads_only_english


def test_a_vault_in_another_language_gets_the_multilingual_model(vault):
    vault.configure(embeddings="")
    for number in range(110):
        vault.write(
            f"{number}.md", f"Протокол совещания номер {number}: обсудили бюджет отдела на квартал."
        )
    vault.write("car.md", "В машине пора поменять масло и тормозные колодки.")
    assert vault.start()["model"] == MULTILINGUAL_MODEL
    for question in ("ремонт автомобиля", "car repair"):
        reply = vault.recall(question)
        assert (reply["semantic"], reply["hits"][0]["path"]) == (True, "car.md")
    assert not vault.answer("как испечь яблочный пирог?")["found"]

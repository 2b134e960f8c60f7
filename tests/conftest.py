import pytest

from helpers import Vault


@pytest.fixture
def vault(tmp_path, monkeypatch):
    """An empty vault with a state folder of its own. Embeddings are off until a test asks."""
    made = Vault(tmp_path)
    monkeypatch.setenv("HIVE_BRAIN_HOME", str(made.home))
    monkeypatch.setenv("HIVE_BRAIN_VAULT", str(made.path))
    made.configure()
    yield made
    made.close()


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The real embedding model, downloaded once."""
    from hive_brain.semantic.choice import ENGLISH_MODEL
    from hive_brain.semantic.embedder import open_embedder
    from hive_brain.settings import Embeddings

    return open_embedder(
        Embeddings(model=ENGLISH_MODEL), str(tmp_path_factory.mktemp("home")), print
    )

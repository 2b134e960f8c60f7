"""What the tests of fusion share."""

import pytest

from helpers.vault import memory


@pytest.fixture
def project(vault, tmp_path, monkeypatch):
    """A repository to work in, and a home folder with nobody's agent settings in it."""
    for folder in ("user", "project/.git"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def workflow(about, *steps, head=""):
    block = "\n".join(["```yaml", head, "steps:", *(f"  - {step}" for step in steps), "```"])
    return memory(f"{about}\n\n{block}", "workflow")

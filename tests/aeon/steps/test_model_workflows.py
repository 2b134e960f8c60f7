from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers.mock_provider import MockProvider, Says, calls
from helpers.vault import eventually
from helpers.workflows import approve, workflow
from hive_aeon.routes import STEER

AGENT = "agent: {task: Write the plan, folder: .}"


def test_nothing_is_sent_before_approval_and_the_run_is_undone_as_one(vault):
    note = "{id: idea, llm: Name an animal}", 'agent: {task: "{{ steps.idea.text }}", folder: .}'
    vault.write("Job.md", workflow(*note))
    with MockProvider("Walrus", calls("write", path="Plan.md", text="Tusks\n"), "Done") as provider:
        vault.configure(provider.settings())
        assert "mock/large" in vault.cli("workflow", "run", "job", "--dry-run").stdout
        assert vault.json("workflow", "run", "job", code=1)["outcome"] == "denied"
        assert not provider.requests
        approve(vault, "job")
        vault.cli("workflow", "run", "job")
    assert provider.requests[1]["messages"][-1]["content"].endswith("The task: Walrus")
    assert vault.read("Plan.md") == "Tusks\n"
    vault.cli("undo")
    assert not (vault.path / "Plan.md").exists()


@pytest.mark.parametrize("step", [AGENT, "llm: Hello"])
def test_a_silent_provider_times_the_step_out(vault, step):
    vault.write("Job.md", workflow(f"{{{step}, timeout: 2s}}"))
    with MockProvider(Says(hangs=True)) as provider:
        vault.configure(provider.settings())
        approve(vault, "job")
        assert vault.json("workflow", "run", "job", code=1)["outcome"] == "timed_out"


def test_an_agent_in_the_daemon_is_corrected_over_http(vault):
    def once_corrected(_request):
        eventually(lambda: steered)
        return "Done"

    steered = []
    vault.write("Job.md", workflow(AGENT))
    with ThreadPoolExecutor() as pool, MockProvider(once_corrected) as provider:
        vault.configure(provider.settings())
        vault.start()
        approve(vault, "job")
        running = pool.submit(vault.json, "workflow", "run", "job")
        eventually(lambda: provider.requests)
        steered.append(vault.call(STEER, text="In French"))
        assert steered == [{"run": running.result()["id"]}]
    assert provider.requests[-1]["messages"][-1]["content"].endswith("In French")

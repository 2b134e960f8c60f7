import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from helpers.vault import COMMAND, eventually
from helpers.workflows import approve, hold, holders, outcomes, python, run, tally, workflow
from hive_aeon.routes import RESUME_RUN, RUN_WORKFLOW, RUNS
from hive_brain.core.errors import HiveError, UsageError


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        token = self.headers.get("Authorization")
        self.server.seen.append((self.command, self.path, token, body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        with suppress(OSError):
            while self.path == "/trickle" and not self.server.closing.wait(0.02):
                self.wfile.write(b" ")
            reply = json.dumps({"number": 7, "echo": (token or " ").split()})
            self.wfile.write(reply.replace("/", "\\/").encode())  # As PHP writes it.

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.seen, made.statuses, made.closing = [], [], threading.Event()
        made.url = f"http://127.0.0.1:{made.server_port}"
        threading.Thread(target=made.serve_forever, args=[0.02]).start()
        yield made
        made.closing.set()
        made.shutdown()


def test_answer_remember_and_consolidate_are_one_act(vault):
    for _ in range(2):
        vault.remember("The walrus sleeps on the northern ice.", allow_duplicate=True)
    before = {file: data for file, (data, _) in vault.snapshot().items()}
    report = run(
        vault,
        "{id: asked, answer: where does the walrus sleep}",
        "{if: steps.asked.found, remember: {type: event, content: Lunch moved to noon.}}",
        "consolidate: {apply: true}",
    )
    assert outcomes(report) == ["succeeded"] * 3
    assert len(report["changed"]) == len(report["verified"]) == 3
    assert report["steps"][2]["detail"] == "applied: 1 to merge, 0 to archive"
    vault.cli("undo")
    (vault.path / "Job.md").unlink()
    assert {file: data for file, (data, _) in vault.snapshot().items()} == before


def test_inputs_conditions_and_loops(vault):
    report = run(
        vault,
        "{id: each, for_each: inputs.names.split(), if: item != 'b', "
        'write_note: {path: "Out/{{ item }}.md", text: "{{ inputs.word }}"}}',
        '{if: "{{ inputs.more }}", write_note: {path: More.md, text: x}}',
        'write_note: {path: Count.md, text: "{{ steps.each.results | length }}"}',
        top="inputs: {names: , word: hello, more: false}",
        names="a b c",
    )
    assert report["changed"] == ["Out/a.md", "Out/c.md", "Count.md"]
    assert report["skipped"] == ["1[2]", "2"]
    assert (vault.read("Out/c.md"), vault.read("Count.md")) == ("hello\n", "2\n")
    assert "names has no value" in vault.cli("workflow", "run", "Job", code=2).stderr
    with pytest.raises(UsageError, match="no input typo"):
        vault.call(RUN_WORKFLOW, name="Job", inputs={"typo": "x"})


def test_a_template_may_loop_but_not_without_end(vault):
    step = 'write_note: {path: A.md, text: "%s"}'
    report = run(
        vault,
        step % "{% for letter in 'ab' %}{{ loop.index }}/{{ loop.length }}{{ letter }}{% endfor %}",
        step % ("{% for _ in now %}" * 9 + "{% endfor %}" * 9),
    )
    assert vault.read("A.md") == "1/2a2/2b\n"
    assert "may loop 100,000 times" in report["steps"][1]["detail"]


@pytest.mark.parametrize("items", ["today", "today.typo"])
def test_for_each_needs_a_list(vault, items):
    assert outcomes(run(vault, f"{{for_each: {items}, recall: x}}")) == ["failed"]


def test_a_called_workflow_takes_inputs_and_gives_its_steps(vault):
    step = '{id: out, write_note: {path: "{{ inputs.name }}.md", text: x}}'
    vault.write("Part.md", workflow(step, top="inputs: {name: }"))
    report = run(
        vault,
        "{id: part, workflow: {name: part, inputs: {name: Inner}}}",
        'write_note: {path: Outer.md, text: "{{ steps.part.out.path }}"}',
    )
    assert [step["position"] for step in report["steps"]] == ["1.1", "1", "2"]
    assert vault.read("Outer.md") == "Inner.md\n"


def test_a_dry_run_shows_every_effect_and_has_none(vault, server):
    vault.write("Part.md", workflow(f"http: {{url: '{server.url}/a', body: x, token_env: KEY}}"))
    steps = [
        '{id: found, recall: "{{ inputs.topic }}"}',
        'write_note: {path: "{{ today }}.md", text: "{{ steps.found.text }}"}',
        'run: [touch, "{{ steps.found.text }}"]',
        "workflow: Part",
    ]
    vault.write("Job.md", workflow(*steps, top="inputs: {topic: }"))
    before = vault.snapshot()
    shown = vault.cli("workflow", "run", "Job", "--dry-run", "--input", "topic=seals").stdout
    assert "reads notes on 'seals'" in shown
    assert f"writes {datetime.now().astimezone().date()}.md" in shown
    assert "runs touch '{{ steps.found.text }}'" in shown
    assert f"contacts POST {server.url}/a" in shown and "reads $KEY" in shown
    assert shown.count("denied until approved") == 2
    assert (vault.snapshot(), server.seen, vault.call(RUNS)) == (before, [], [])


def test_text_stays_text_in_arguments_and_addresses(vault, server):
    text = "a b; $(touch x) /../?q=1#'\"{{ now }}"
    echo = python("import sys; print(sys.argv[1:])", "{{ inputs.text }}")
    report = run(
        vault,
        f"{{id: echo, run: {echo}}}",
        f'{{id: sent, http: {{url: "{server.url}/a/{{{{ inputs.text }}}}", '
        'json: {path: "{{ inputs.text }}"}}}',
        'write_note: {path: Out.md, text: "{{ steps.echo.text }} {{ steps.sent.json.number }}"}',
        top="inputs: {text: }",
        approved=True,
        text=text,
    )
    assert vault.read("Out.md") == f"{[text]} 7\n"
    ((method, path, _, body),) = server.seen
    assert (method, path.count("/"), "?" in path) == ("POST", 2, False)
    assert json.loads(body) == {"path": text}
    assert len(report["unverified"]) == 2
    assert vault.call(RUN_WORKFLOW, name="Job", inputs={"text": ".."})["outcome"] == "failed"
    assert len(server.seen) == 1


def test_the_exit_code_is_the_outcome_whatever_is_printed(vault):
    report = run(
        vault,
        "run: " + python("print('ERROR: failed, denied')"),
        "run: " + python("print('succeeded'); raise SystemExit(3)"),
        "recall: x",
        approved=True,
    )
    assert outcomes(report) == ["succeeded", "failed"]
    assert "exited with 3" in report["steps"][1]["detail"]
    assert "step 3: recall was not reached" in report["unverified"]


def test_retries_end_at_success_and_redirects_are_not_followed(vault, server):
    server.statuses = [503, 302, 200, 500, 500]
    step = f"{{http: '{server.url}/a', retry_delay: 0s, retries: %d}}"
    report = run(vault, step % 5, step % 1, approved=True)
    assert outcomes(report) == ["succeeded", "failed"]
    assert [step["attempts"] for step in report["steps"]] == [3, 2]
    assert {path for _, path, *_ in server.seen} == {"/a"}


def test_a_time_limit_ends_a_program_and_its_children(vault, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    script = '(echo up; sleep 600) > "$0" & wait'
    step = f"{{timeout: 2s, run: {json.dumps(['sh', '-c', script, str(pipe)])}}}"
    assert run(vault, step, approved=True)["outcome"] == "timed_out"
    os.set_blocking(reader, True)
    with open(reader) as output:
        assert output.read() == "up\n"  # It ends only when no writer is left.


def test_a_workflows_time_limit_ends_a_reply_that_never_does(vault, server):
    step = f"{{http: '{server.url}/trickle', retries: 10}}"
    assert outcomes(run(vault, step, top="timeout: 1s", approved=True)) == ["timed_out"]


def test_secrets_go_only_where_named_and_never_come_back(vault, server, monkeypatch):
    monkeypatch.setenv("NAMED", secret := "plain-looking-words")
    monkeypatch.setenv("UNNAMED", "other")
    leak = python("import os; raise SystemExit([os.getenv(n) for n in ('NAMED', 'UNNAMED')])")
    report = run(
        vault,
        f"{{id: sent, http: {{url: '{server.url}', token_env: NAMED}}}}",
        'write_note: {path: Out.md, text: "{{ steps.sent.text }}"}',
        f"run: {{command: {leak}, env: [NAMED]}}",
        approved=True,
    )
    assert server.seen[0][2] == f"Bearer {secret}"
    assert report["steps"][2]["detail"].endswith("['REDACTED', None]")
    files = [file for file in vault.home.parent.rglob("*") if file.is_file()]
    assert not [file for file in files if secret.encode() in file.read_bytes()]


def test_a_secret_that_comes_back_escaped_is_masked_too(vault, server, monkeypatch):
    monkeypatch.setenv("NAMED", "plain/looking/words")
    run(
        vault,
        f"{{id: sent, http: {{url: '{server.url}', token_env: NAMED}}}}",
        'write_note: {path: Out.md, text: "{{ steps.sent.json.echo[1] }} {{ steps.sent.text }}"}',
        approved=True,
    )
    assert vault.read("Out.md").startswith("REDACTED") and "looking" not in vault.read("Out.md")


@pytest.mark.parametrize(("cwd", "outcome"), [("{{ inputs.to }}", "failed"), ("~", "succeeded")])
def test_a_filled_in_folder_cannot_be_the_home_folder(vault, cwd, outcome):
    step = f'run: {{command: [pwd], cwd: "{cwd}"}}'
    assert run(vault, step, top="inputs: {to: }", approved=True, to="~")["outcome"] == outcome


def test_a_run_resumes_after_a_crash_without_repeating_a_step(vault, tmp_path):
    count, entered, released = (tmp_path / name for name in ("count", "entered", "released"))
    steps = [
        "{id: first, write_note: {path: A.md, text: a}}",
        f"{{for_each: [a, b], {tally(count)}}}",
        hold(entered, released),
        'write_note: {path: B.md, text: "{{ steps.first.outcome }}"}',
    ]
    vault.write("Job.md", workflow(*steps))
    approve(vault, "Job")
    with subprocess.Popen([COMMAND, "workflow", "run", "Job"]) as process:
        eventually(lambda: holders(entered))
        (active,) = vault.json("aeon", "runs", "--active")
        process.send_signal(signal.SIGKILL)
    released.touch()
    (crashed,) = vault.call(RUNS)
    assert (crashed["id"], crashed["outcome"]) == (active["id"], "failed")
    assert crashed["interrupted"] and crashed["changed"] == ["A.md"]
    for _ in range(2):
        assert vault.json("workflow", "resume", crashed["id"])["outcome"] == "succeeded"
    assert (count.read_text(), vault.read("B.md"), len(holders(entered))) == ("xx", "created\n", 2)
    assert len(vault.call(RUNS)) == 1


def test_a_run_does_not_resume_into_an_edited_workflow(vault):
    report = run(vault, "write_note: {path: ../A.md, text: a}")
    vault.write("Job.md", workflow("write_note: {path: A.md, text: a}"))
    with pytest.raises(HiveError, match="was edited"):
        vault.call(RESUME_RUN, run=report["id"])


def test_a_program_can_write_memories_with_no_daemon_and_later_steps_see_them(vault):
    command = [str(COMMAND), "remember", "--type", "fact", "--content", "Walruses have tusks."]
    steps = (
        f"run: {json.dumps(command)}",
        "{id: found, answer: walrus tusks}",
        "write_note: {path: Out.md, text: '{{ steps.found.text }}'}",
    )
    assert outcomes(run(vault, *steps, approved=True)) == ["succeeded"] * 3
    assert "Walruses have tusks." in vault.read("Out.md")


def test_stop_ends_the_program_of_a_manual_run(vault, tmp_path):
    entered = tmp_path / "entered"
    vault.write("Job.md", workflow(hold(entered, tmp_path / "never")))
    approve(vault, "Job")
    vault.start()
    with subprocess.Popen([COMMAND, "workflow", "run", "Job", "--vault", vault.path]):
        (program,) = eventually(lambda: holders(entered))
        vault.cli("stop")
    with pytest.raises(ProcessLookupError):
        os.kill(program, 0)


def test_a_workflow_runs_before_the_watcher_has_seen_it(vault):
    vault.configure(watch="events = false\nscan_seconds = 3600")
    vault.start()
    assert run(vault, "recall: x")["outcome"] == "succeeded"

from datetime import datetime
from itertools import islice

import pytest
from skills_ref.validator import validate

from helpers.vault import eventually, memory
from helpers.workflows import run, workflow
from hive_aeon.routes import DUTIES, RUNS, WORKFLOWS
from hive_aeon.workflows.timing import read_timing

SKILL = "Skills/release-billing/SKILL.md"
FUSE = "fuse_skill: {topic: releasing the billing service, name: release-billing}"


@pytest.fixture
def billing(vault):
    vault.write(
        "M/Migrate.md",
        memory("Run migrations before you release the billing service.", "instruction"),
    )
    vault.write(
        "M/Month end.md", memory("Releasing billing at month end delays invoices.", "learning")
    )
    vault.write(
        "M/Old.md", memory("Release the billing service by FTP.", "instruction", status="archived")
    )
    vault.write("M/Lunch.md", memory("The canteen service closes at two."))
    return vault


def test_a_saved_duty_writes_a_skill_that_recall_finds(billing):
    billing.start()
    billing.write("Duty.md", workflow(FUSE, every="1s"))
    eventually(lambda: SKILL in billing.found("releasing the billing service"))
    assert validate(billing.path / "Skills/release-billing") == []
    skill = billing.read(SKILL)
    assert "1. **Migrate**\n   Run migrations" in skill
    assert "[[M/Migrate|Migrate]]" in skill and "[[M/Month end|Month end]]" in skill
    assert "FTP" not in skill and "canteen" not in skill
    eventually(lambda: len(billing.call(RUNS)) >= 2)
    assert billing.call(RUNS)[0]["steps"][0]["detail"] == f"unchanged {SKILL}"


def test_a_duty_follows_edits_to_its_note(vault):
    vault.start()
    vault.write("Duty.md", workflow("write_note: {path: A.md, text: a}", schedule='"* * * * * *"'))
    eventually((vault.path / "A.md").exists)
    vault.write("Duty.md", workflow("write_note: {path: B.md, text: b}", every="1s"))
    eventually((vault.path / "B.md").exists)
    vault.write(
        "Duty.md", workflow("write_note: {path: C.md, text: c}", every="1s", enabled="false")
    )
    vault.write("Clock.md", workflow("recall: {query: x}", every="1s"))
    eventually(lambda: len(vault.call(RUNS, name="clock")) >= 2)
    assert not (vault.path / "C.md").exists()
    assert [len(duty["next_runs"]) for duty in vault.call(DUTIES)] == [5, 0]


def test_duties_resume_when_a_vault_that_was_away_at_start_returns(vault, tmp_path):
    vault.write("Duty.md", workflow("write_note: {path: A.md, text: a}", every="1s"))
    vault.cli("index")
    vault.path.rename(tmp_path / "away")
    vault.start()
    (tmp_path / "away").rename(vault.path)
    assert eventually((vault.path / "A.md").exists)


def test_a_report_does_not_quote_itself(vault):
    vault.write("a.md", "walrus")
    steps = [
        "{id: items, recall: {query: walrus}}",
        'write_note: {path: R.md, text: "{{ steps.items.text }}"}',
    ]
    assert [run(vault, *steps)["steps"][1]["detail"] for _ in range(2)] == [
        "created R.md",
        "unchanged R.md",
    ]
    assert vault.read("R.md") == "- [[a]]: walrus\n"


def test_runs_missed_while_stopped_are_made_up_once(vault):
    vault.write("Duty.md", workflow("recall: {query: x}", every="1h"))
    vault.start()
    eventually(lambda: vault.call(DUTIES))
    with vault.open() as hive:
        eventually(lambda: hive.state.rows("SELECT * FROM duties"))
        vault.cli("stop")
        assert vault.call(RUNS) == []
        hive.state.execute("UPDATE duties SET last_due = last_due - 86400")
    vault.start()
    eventually(lambda: vault.call(RUNS))
    vault.cli("stop")
    assert len(vault.call(RUNS)) == 1
    assert (
        datetime.fromisoformat(vault.call(DUTIES)[0]["next_runs"][0]) > datetime.now().astimezone()
    )


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("0 9 * * 0", "2026-03-02", ["03-08 09:00", "03-15 09:00"]),
        ("0 9 * * 7", "2026-03-02", ["03-08 09:00"]),
        ("0 9 * * 1-5", "2026-03-06", ["03-06 09:00", "03-09 09:00"]),
        ("0 9 13 * fri", "2026-04-09", ["04-10 09:00", "04-13 09:00", "04-17 09:00"]),
        ("@daily", "2026-03-02T12:00", ["03-03 00:00"]),
        ("30 2 * * *", "2026-10-24T12:00", ["10-25 02:30", "10-26 02:30"]),
        ("30 2 * * *", "2026-03-28T12:00", ["03-29 03:00", "03-30 02:30"]),
    ],
)
def test_cron_as_cron_means_it(cron, start, expected):
    timing = read_timing(cron, None, "europe/berlin")
    moment = datetime.fromisoformat(start).replace(tzinfo=timing.zone)
    runs = islice(timing.after(moment), len(expected))
    assert [run.strftime("%m-%d %H:%M") for run in runs] == expected


@pytest.mark.parametrize(
    ("note", "said"),
    [
        (workflow("recall: {query: x}", "dance: {}"), "line 9: a step is one of"),
        (workflow("recall: {qery: x}"), "line 8: qery is not one of"),
        (workflow("recall: {query: x, limit: 0}"), "limit"),
        (workflow('write_note: {path: "{{ a", text: b}'), "line 8"),
        (workflow("recall: {query: [}"), "line 8"),
        (workflow("recall: {query: x}", schedule="monday"), "schedule"),
        (workflow("recall: {query: x}", every="often"), "duration"),
        (workflow("recall: {query: x}", every="1h", timezone="Mars"), "timezone"),
        (workflow("recall: {query: x}", enabled="maybe"), "line 3: enabled"),
        (workflow("recall: x", after="Nobody"), "line 3: after: there is no other"),
        (workflow("recall: x", top="inputs: {topic: }", every="1h"), "topic has no value"),
        (workflow("recall: x", top="timeot: 1h"), "line 7: timeot is not one of"),
        (workflow("{recall: x, timeout: soon}"), "line 8: 'soon' is not a duration"),
        (workflow("{recall: x, retries: many}"), "line 8: retries"),
        (workflow("{recall: x, if: steps.typo.hits}"), "line 8: there is no steps.typo"),
        (workflow('recall: "{{ item }}"'), "line 8: item is not one of"),
        (workflow('recall: "{{ today | shout }}"'), "line 8: No filter named 'shout'"),
        (workflow("{id: a, recall: x}", "{id: a, recall: y}"), "line 9: id"),
        (workflow("&a {recall: x}", "*a"), "line 9: a value that starts with *"),
        (workflow('recall: "{% macro m() %}{% endmacro %}"'), "line 8: a template cannot define"),
        (workflow("run: git status"), "never a shell line"),
        (workflow('run: ["{{ today }}"]'), "spell out the program"),
        (workflow('run: [bash, -ec, "echo {{ today }}"]'), "would run as code"),
        (workflow('run: [sh, -c, --, "echo {{ today }}"]'), "after -c would run as code"),
        (workflow('run: [bash, -cx, "echo {{ today }}"]'), "after -cx would run as code"),
        (workflow('run: [perl, -E, "say {{ today }}"]'), "after -E would run as code"),
        (workflow('run: [node, -p, "{{ today }}"]'), "after -p would run as code"),
        (workflow('run: [node, "--eval=f({{ today }})"]'), "after --eval would run as code"),
        (workflow('run: [python3, "-cprint({{ today }})"]'), "after -c would run as code"),
        (workflow(f'run: [echo, "data:image/png;base64,{"iVBORw0K" * 8}"]'), "line 7: base64"),
        (workflow('http: "https://{{ today }}.example/"'), "url: start with"),
        (workflow("workflow: Nobody"), "line 8: workflow 'Nobody': there is none"),
        (workflow("workflow: job"), "in a circle"),
        (memory("No steps.", "Workflow"), "no `yaml` code block"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_faulty_workflow_names_its_cause(vault, note, said):
    vault.write("Job.md", note)
    assert said in vault.call(WORKFLOWS)[0]["problem"]


def test_status_names_a_faulty_duty_when_it_is_saved(vault):
    vault.start()
    vault.write("Job.md", workflow("dance: {}", every="1h"))
    assert "dance" in eventually(vault.problems)["Job.md"]


def test_recalled_text_stays_text(vault):
    vault.write("a.md", memory("walrus {{ 6 * 7 }}", title="../../Escape/x"))
    report = run(
        vault,
        "{id: found, recall: {query: walrus, type: fact}}",
        'write_note: {path: "Out/{{ steps.found.hits[0].title }}.md", '
        'text: "{{ steps.found.text }}"}',
    )
    assert report["outcome"] == "succeeded"
    assert vault.read("Out/Escape x.md") == "- [[a|../../Escape/x]]: walrus {{ 6 * 7 }}\n"


@pytest.mark.parametrize(
    "text", ["{{ today.__class__.__mro__ }}", "{{ today.typo }}", "{{ 9 ** 999 }}", "{{ now * 9 }}"]
)
def test_a_failed_step_ends_the_run(vault, text):
    steps = [f'write_note: {{path: A.md, text: "{text}"}}', "write_note: {path: B.md, text: b}"]
    assert [step["outcome"] for step in run(vault, *steps)["steps"]] == ["failed"]
    assert [file.name for file in vault.snapshot()] == ["Job.md"]
    vault.cli("workflow", "run", "Job", code=1)


def test_write_note_replaces_only_its_own_text(vault):
    for text in ("one", "two"):
        assert run(vault, f"write_note: {{path: Out.md, text: {text}}}")["outcome"] == "succeeded"
    vault.write("Out.md", "two\r\nand my own line")
    for text in ("three", "%% hive:end r %% four", "five"):
        run(vault, f'write_note: {{path: Out.md, region: r, text: "{text}"}}')
    assert run(vault, "write_note: {path: Out.md, text: six}")["outcome"] == "failed"
    region = "%% hive:begin r %%\r\nfive\r\n%% hive:end r %%\r\n"
    assert vault.read("Out.md") == f"two\r\nand my own line\r\n\r\n{region}"


def test_a_skill_follows_its_sources_but_never_over_a_persons_edit(billing):
    run(billing, FUSE)
    billing.write(
        "M/Canary.md", memory("Release the billing service to the canary first.", "instruction")
    )
    run(billing, FUSE)
    assert "canary first" in billing.read(SKILL)
    billing.write(SKILL, edited := billing.read(SKILL) + "My own advice.\n")
    (billing.path / "M/Canary.md").unlink()
    assert run(billing, FUSE)["outcome"] == "failed"
    assert billing.read(SKILL) == edited


def test_an_awkward_topic_still_gives_a_valid_skill(vault):
    vault.write(
        "a.md", memory('# Walrus --- "tusks": #1\n' + "Brush the walrus. " * 200, "instruction")
    )
    assert run(vault, "fuse_skill: {topic: 'Walrus --- \"tusks\": #1'}")["outcome"] == "succeeded"
    assert validate(vault.path / "Skills/walrus-tusks-1") == []


def test_no_memories_means_no_skill(billing):
    assert run(billing, "fuse_skill: {topic: keeping bees}")["outcome"] == "failed"
    assert not (billing.path / "Skills").exists()


@pytest.mark.parametrize(
    "command",
    [
        """[sh, -c, --, 'echo "$1"', sh, "{{ today }}"]""",
        '[python3, tool.py, -p, "{{ today }}", "--config={{ today }}"]',
        '[git, -c, "user.name={{ today }}", log]',
    ],
)
def test_a_value_may_be_a_programs_argument(vault, command):
    vault.write("Job.md", workflow(f"run: {command}"))
    assert vault.call(WORKFLOWS)[0]["problem"] is None

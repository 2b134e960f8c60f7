"""`forget --purge` beyond the memory's own note: generated notes, runs, the journal and logs."""

import json
import re
import threading
from pathlib import Path

import pytest
from skills_ref.validator import validate

from helpers.fusion import project  # noqa: F401
from helpers.mock_provider import MockProvider
from helpers.vault import eventually, memory
from helpers.workflows import approve, hold, holders, workflow
from hive_aeon.routes import FUSE_SKILL, RESUME_RUN, RUN_WORKFLOW, RUNS
from hive_brain.agents.transcripts.reader import Ran
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import CONFLICTS, EVOLVE, FORGET, RESOLVE, UNDO
from hive_brain.history.commands import Trace
from hive_brain.memory.purge import purge as purging
from hive_brain.service.starter import add_template

SKILL = "Skills/release-billing/SKILL.md"
SHIPPED = ("List open conflicts", "Weekly digest", "Release skill", "Fuse recurring procedures")
FIND = "{id: found, recall: {query: billing, limit: 20, scope: agent-memory}}"
ASK = "{id: asked, answer: 'releasing billing with the signature, the ledger and the key'}"
# Each sentence has a word of its own.
LONG = """Release the billing service after "Quixzor" has given a signature.
Then copy the **ledger** to C:\\new\\Zymurgy with `cp -a`. Ask Wombatö.

1. Ключ хранит Зебулон в своём сейфе.
2. 張三豐は毎週金曜日に鍵を交換する。"""
WORDS = ("uixzor", "ymurgy", "Wombat", "ебулон", "張三豐", "Xanthippe")


def write(path, text, region=None):
    arguments = {"path": path, "text": text} | ({"region": region} if region else {})
    return f"write_note: {json.dumps(arguments)}"


def run(vault, *names, **inputs):
    return [vault.call(RUN_WORKFLOW, name=name, inputs=inputs) for name in names]


def purge(vault, remembered):
    return vault.call(FORGET, id=remembered["id"], purge=True)["still_quoted_in"]


def traces(vault, *words):
    """The files of the vault, the home and the project that hold one of these words."""
    forms = {form for word in words for form in (word, json.dumps(word)[1:-1])}
    wanted = re.compile("|".join(map(re.escape, forms)).encode(), re.IGNORECASE)
    files = (file for file in vault.path.parent.rglob("*") if file.is_file())
    return [str(f) for f in files if wanted.search(str(f).encode() + f.read_bytes())]


@pytest.fixture
def starter(vault, project):  # noqa: F811
    add_template(vault.dirs)
    return vault


def release_step(vault, text, **fields):
    return vault.remember(text, type="instruction", project="oak", **fields)


@pytest.mark.parametrize("with_daemon", [False, True])
def test_no_sentence_is_left_and_the_rest_goes_on(starter, with_daemon):
    vault = starter
    steps = [
        write("Reports/Found {{ today }}.md", "{{ steps.found.text }}"),
        write("Reports/Pack.md", "{{ steps.asked.text }}"),
        write("Diary.md", "{{ steps.found.hits | tojson }}", "hits"),
    ]
    vault.write("Diary.md", "My own words.\n")
    vault.write("Job.md", workflow(FIND, ASK, *steps))
    blocked = write("Obstacle.md", "{{ steps.found.text }}")
    vault.write("Stuck.md", workflow(FIND, ASK, blocked, top="inputs: {about: ''}"))
    obstacle = vault.write("Obstacle.md", "A person's note.")
    if with_daemon:
        vault.start()
    evidence = [{"source": "A call", "content": "Xanthippe said so on the telephone."}]
    secret = release_step(vault, LONG, evidence=evidence)
    eventually(lambda: not with_daemon or vault.call(RUNS, name=SHIPPED[0]))
    run(vault, *SHIPPED[1:], "Job")
    [stuck] = run(vault, "Stuck", about=evidence[0]["content"])
    vault.remember("Billing is audited in June.")
    run(vault, *SHIPPED[1:], "Job")
    vault.cli("skill", "install", "release-billing")
    with open(vault.state / "daemon.log", "a") as log:
        log.write(f"WARNING cannot read {secret['path']}\nINFO another line\n")
    assert all(traces(vault, word) for word in WORDS)
    runs = {report["id"] for report in vault.call(RUNS)}

    assert purge(vault, secret) == []
    if with_daemon:
        eventually(lambda: {report["id"] for report in vault.call(RUNS)} > runs)
    assert traces(vault, *WORDS) == []
    assert runs <= {report["id"] for report in vault.call(RUNS)}
    assert "another line" in (vault.state / "daemon.log").read_text()
    assert vault.read("Diary.md").startswith("My own words.\n")
    assert "1. " in vault.read(SKILL) and "make deploy CANARY=5" in vault.read(SKILL)
    assert Path(".claude/skills/release-billing/SKILL.md").read_text() == vault.read(SKILL)
    assert validate(vault.path / "Skills/release-billing") == []
    obstacle.unlink()
    assert vault.call(RESUME_RUN, run=stuck["id"])["outcome"] == "succeeded"
    assert "canary" in obstacle.read_text()
    assert {report["outcome"] for report in run(vault, *SHIPPED[1:], "Job")} == {"succeeded"}
    assert vault.json("skill", "install", "release-billing")[0]["outcome"] == "updated"
    assert traces(vault, *WORDS) == []


def test_earlier_names_and_words_go_too(starter):
    vault = starter
    secret = release_step(vault, "Release the billing service via Quixzor. Mind the zymurgy.")
    run(vault, *SHIPPED)
    vault.remember("Unrelated.", depends_on=[secret["id"]])
    reworded = vault.read(secret["path"]).replace("Quixzor", "Bo").replace("zymurgy", "gap")
    vault.write("Renamed.md", reworded)
    (vault.path / secret["path"]).unlink()
    assert purge(vault, secret) == []
    assert traces(vault, "uixzor", "ymurgy") == []
    assert "Release billing through the canary" in vault.read(SKILL)


def test_an_evolved_memory_goes_version_by_version(starter):
    vault = starter
    old = release_step(vault, "Release the billing service via Quixzor.", title="Billing release")
    run(vault, *SHIPPED)
    text = "While releasing the billing service, tell Zymurgy Ltd."
    new = vault.call(EVOLVE, memory_id=old["id"], content=text, title="Billing release")
    run(vault, *SHIPPED)
    purge(vault, old)
    assert traces(vault, "uixzor") == [] and text in vault.read(SKILL)
    purge(vault, new)
    assert traces(vault, "ymurgy") == []


def test_conflicts_lose_it_whether_open_or_settled(starter):
    vault = starter
    secret = vault.remember("Quixzor tokens expire after 24 hours.")
    others = [vault.remember(f"Quixzor tokens expire after {n} hours.") for n in (6, 12)]
    settled = next(c for c in vault.call(CONFLICTS) if secret["id"] in c["memories"])
    vault.call(RESOLVE, conflict=settled["id"], winner=secret["id"])
    run(vault, *SHIPPED)
    assert secret["path"][:-3] in vault.read("Hive/Open conflicts.md")
    purge(vault, secret)
    assert traces(vault, "expire after 24") == []
    assert all((vault.path / other["path"]).exists() for other in others)


def test_what_a_person_wrote_is_named_and_stays(starter):
    vault, text = starter, "Release the billing service once Quixzor agrees."
    vault.write("Job.md", workflow(FIND, write("Found.md", "{{ steps.found.text }}")))
    secret = release_step(vault, text)
    [digest] = run(vault, "Weekly digest", *SHIPPED[2:], "Job")[0]["changed"]
    vault.cli("skill", "install", "release-billing")
    copy = Path(".claude/skills/release-billing/SKILL.md").resolve()
    link = f'"[[{secret["path"][:-3]}]]"'
    vault.write("Typed.md", memory("Mine.", depends_on=link))
    vault.write("Diary.md", f"{text}\n")
    edited = [vault.path / path for path in (digest, "Found.md", "Reports/Releases.md", SKILL)]
    for file in (*edited, copy):
        file.write_text(f"{file.read_text()}I doubt this: {text}\n{text}\n")
    whole = {f: f.read_text() for f in (copy, edited[-1], *vault.path.glob("[DT]*.md"))}
    named = {str(vault.path / path) for path in purge(vault, secret)}
    assert named == set(map(str, (*edited, *whole)))
    assert {file: file.read_text() for file in whole} == whole
    for file in edited[:-1]:
        assert [x for x in file.read_text().splitlines() if "Quixzor" in x] == [
            f"I doubt this: {text}",
            text,
        ]
    assert "someone's text" in run(vault, "Job")[0]["steps"][-1]["detail"]


def test_a_persons_note_stays_though_a_workflow_could_have_written_at_its_path(vault):
    text = "Billing is run by Quixzor alone."
    lines = "{% for hit in steps.found.hits %}Seen: {{ hit.excerpt }}\n{% endfor %}"
    vault.write("Job.md", workflow(FIND, write("People/{{ today }}.md", lines)))
    secret = vault.remember(text)
    link = f'"[[{secret["path"][:-3]}]]"'
    typed = {
        "People/Quixzor.md": f"{text}\n",
        "Zettel.md": memory("Mine.", id="202401011200", depends_on=link),
    }
    for path, content in typed.items():
        vault.write(path, content)
    vault.write("People/2025-01-05.md", f"Seen: {text}\n")  # By another machine's run.
    assert set(purge(vault, secret)) == set(typed)
    assert {path: vault.read(path) for path in typed} == typed


@pytest.mark.parametrize("text", ["a", "None", "succeeded", "billing", "the canary", "Release"])
def test_a_very_short_memory_takes_nothing_else_with_it(starter, text):
    def everything():
        notes = {path: data for path, (data, _) in vault.snapshot().items()}
        with vault.open() as hive:
            journal = hive.state.rows("SELECT * FROM writes WHERE path != '.'")
        return notes, vault.call(RUNS), journal

    vault = starter
    vault.write("Job.md", workflow(FIND, write("Out.md", "{{ 'a' }}\nNone\nsucceeded")))
    run(vault, *SHIPPED, "Job")
    before = everything()
    purge(vault, vault.remember(text))
    assert everything() == before


def test_a_short_memory_goes_from_where_it_was_quoted(vault):
    lines = "{% for hit in steps.found.hits %}Seen: {{ hit.excerpt }}\n{% endfor %}"
    steps = ("{id: found, recall: pin}", "{id: asked, answer: pin}", write("A.md", lines))
    pack = write("B.md", "{{ steps.asked.text }}", "pack")
    vault.write("Job.md", workflow(*steps, pack, "gate: '{{ steps.asked.text }}'"))
    secret = vault.remember("PIN qx4821")
    vault.remember("A pin holds the wheel.")
    run(vault, "Job")
    assert purge(vault, secret) == []
    assert traces(vault, "qx4821") == [] and "Seen: A pin holds the wheel." in vault.read("A.md")


def test_undo_still_takes_back_what_a_purge_changed(vault):
    vault.write("Diary.md", "Mine.\n")
    vault.write("Job.md", workflow(FIND, write("Diary.md", "{{ steps.found.text }}", "found")))
    secret = vault.remember("Billing is run by Quixzor alone.")
    [first] = run(vault, "Job")
    vault.remember("Billing is audited in June.")
    [second] = run(vault, "Job")
    purge(vault, secret)
    for report in (second, first):
        assert vault.call(UNDO, run=report["id"])["notes"][0]["outcome"] == "restored"
        assert traces(vault, "uixzor") == []
    assert vault.read("Diary.md") == "Mine.\n"


def test_a_skill_that_a_model_worded_or_that_has_no_other_source_keeps_nothing(starter):
    def reworded(request):
        return request["messages"][-1]["content"].replace("once Quixzor agrees", "if Quixzor nods")

    vault = starter
    secret = release_step(vault, "Release the billing service once Quixzor agrees.")
    vault.call(FUSE_SKILL, topic="Quixzor agrees")
    with MockProvider(reworded) as provider:
        vault.configure(provider.settings())
        vault.call(FUSE_SKILL, topic="releasing the billing service", name="release-billing")
    vault.configure()
    assert "Quixzor nods" in vault.read(SKILL)
    vault.cli("skill", "install")
    purge(vault, secret)
    assert traces(vault, "uixzor") == [] == list(vault.path.parent.rglob("*uixzor*"))
    run(vault, "Release skill")
    assert "CANARY=5" in vault.read(SKILL)


def test_agents_commands_and_searches_lose_it(vault, project):  # noqa: F811
    text = "Quixzor keeps the zymurgy ledger."
    secret = vault.remember(text)
    vault.cli("assimilate", text)
    vault.cli("assimilate", "parse dates", "--reject", secret["path"], "--reason", "no")
    trace = Trace("talk", "/")
    for number, command in enumerate(("make test", f"notify --text '{text}'")):
        trace.add(Ran(id=str(number), command=command))
    with vault.open() as hive:
        trace.save(hive.state)
    purge(vault, secret)
    assert traces(vault, "uixzor", "ymurg") == []
    with vault.open() as hive:
        assert hive.state.column("SELECT steps FROM commands") == ["make test"]


def test_a_purge_waits_for_a_run_that_holds_the_text(vault, tmp_path, monkeypatch):
    entered, released = tmp_path / "entered", tmp_path / "released"
    report = write("Found.md", "{{ steps.found.text }}")
    vault.write("Job.md", workflow(FIND, hold(entered, released), report))
    approve(vault, "Job")
    secret = vault.remember("Billing is run by Quixzor alone.")
    vault.start()
    running = threading.Thread(target=run, args=(vault, "Job"))
    running.start()
    eventually(lambda: holders(entered))
    monkeypatch.setattr(purging, "_PATIENCE_SECONDS", 0)
    with pytest.raises(HiveError, match="is running"), purging.between_runs(vault.dirs):
        pytest.fail("it did not wait")
    forgetting = threading.Thread(target=purge, args=(vault, secret))
    forgetting.start()
    eventually(purging.purge_lock(vault.dirs).is_held_elsewhere)
    released.touch()
    running.join()
    forgetting.join()
    assert (vault.path / "Found.md").exists() and traces(vault, "uixzor") == []

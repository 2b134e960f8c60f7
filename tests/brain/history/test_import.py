"""What `history import` keeps, leaves out and removes."""

import os
import shutil
import time

import pytest

from helpers.chats import Chat
from helpers.terminal import converse
from helpers.transcripts import append
from helpers.vault import eventually, git, repository
from hive_brain import HiveError, HiveMemory, NotFoundError, UsageError
from hive_brain.conversations.places import Place
from hive_brain.conversations.projects import projects_at
from hive_brain.conversations.store import HistoryStore
from hive_brain.core import routes
from hive_brain.history import forget, importer, storing
from hive_brain.history.errors import error_lines

KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
DAY = 86_400
FILES = [
    f"billing/dunning/{name}_letter.py" for name in ("first", "second", "third", "last", "any")
]


@pytest.fixture
def chat(user_home):
    return lambda id="one", *where, **more: Chat(user_home, id, *where, **more)


@pytest.fixture
def hive(vault):
    return HiveMemory(vault.path)


def ids(hive, **filters):
    return sorted(each.id for each in hive.conversations(**filters))


def texts(hive, id="one"):
    return [turn.text for turn in hive.conversation(id).turns]


def projects(hive):
    return {each.id: each.project for each in hive.conversations()}


def files_holding(vault, word):
    files = (path for path in vault.state.rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in path.read_bytes()]


def recalled(vault, query):
    return [hit["conversation"] for hit in vault.recall(query, scope="history")["hits"]]


def hook(vault, event, conversation):
    where = {"cwd": conversation.cwd, "transcript": str(conversation.file)}
    vault.call(routes.HOOK, agent="claude-code", event=event, conversation=conversation.id, **where)


def test_a_conversation_is_read_on_and_results_may_come_later(vault, hive, chat):
    one = chat().say("yes").say("Why is the walrus invoice late?").reply("The clock drifts.")
    one.edit("clock.py").use("Edit", file_path="/gone/shop/refused.py")
    assert hive.import_history().added == 1
    one.result("String not found", ok=False).use("Bash", command="pytest | tail")
    hive.import_history()
    one.result("collected 3 items\nE   KeyError: 'tusk'\n1 failed in 0.1s")
    assert hive.import_history().updated == 1
    assert hive.import_history().updated == 0
    shown = hive.conversation("one")
    assert (shown.title, shown.files) == ("Why is the walrus invoice late?", ["clock.py"])
    assert [turn.kind for turn in shown.turns] == ["prompt", "prompt", "reply", "edit", "command"]
    assert shown.turns[-1].is_ok is False and shown.turns[-1].errors.startswith("E   KeyError")
    assert recalled(vault, "KeyError: 'tusk'") == ["one"]
    assert (vault.state / "history.db").stat().st_mode & 0o077 == 0
    assert vault.status()["conversations"] == 1 and not vault.snapshot()


def test_dumps_secrets_and_private_parts_are_left_out(vault, hive, chat):
    log = "\n".join(f"line {number} of the log" for number in range(3000))
    one = chat().say(f"Look <PRIVATE>at <private>my</private> zebra\n</Private>here, with {KEY}")
    one.write({"type": "custom-title", "customTitle": "About a zebra"})
    one.say(f"See:\n{log}\nWhy?").reply("Done. <private>zebra")
    one.run(f"cat > notes.txt <<'END'\n{log}\nEND\nmysql -phunter2", f"error: bad {KEY}", ok=False)
    one.run("cat app.log | head", "ERROR zebra").run(
        "make | tail", "<private>error: zebra</private>"
    )
    hive.import_history()
    shown = hive.conversation("one")
    look, pasted, done, written, *looked = shown.turns
    assert (look.text, done.text) == ("Look here, with REDACTED", "Done.")
    assert (
        pasted.text.startswith("See:") and pasted.text.endswith("Why?") and len(pasted.text) < 8100
    )
    assert len(written.text) < 400 and written.errors == "error: bad REDACTED"
    assert [turn.is_ok for turn in looked] == [True, True]
    assert not [
        name for word in ("zebra", KEY[4:], "hunter2") for name in files_holding(vault, word)
    ]


@pytest.mark.parametrize(
    ("output", "wanted"),
    [
        (
            'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g()\nKeyError: 4',
            "KeyError: 4",
        ),
        (
            "ok  \tshop/a\n--- FAIL: TestTax (0.1s)\n    tax_test.go:9: 5 != 7\nFAIL",
            "--- FAIL: TestTax (0.1s)\ntax_test.go:9: 5 != 7",
        ),
        (
            "a.c:1:2: warning: old\na.c:7:1: error: no `x`\n    return error;",
            "a.c:7:1: error: no `x`",
        ),
        ("Exit code 2\none\ntwo\nthree\nfour", "two\nthree\nfour"),
    ],
)
def test_error_lines_are_those_that_a_person_would_paste(output, wanted):
    assert error_lines(output) == wanted


@pytest.mark.parametrize("newer", ["one", "fork"])
@pytest.mark.parametrize("goes_on", [False, True])
def test_a_copy_is_left_out_whichever_file_is_read_first(hive, chat, newer, goes_on):
    one = chat().say("Feed the walrus").reply("Fed.")
    copied = list(one.records)
    if goes_on:
        one.say("Brush it")
    fork = chat("fork").write(*copied).say("Now the seal")
    for each in (one, fork):
        os.utime(each.file, (0, time.time() - (each.id != newer)))
    hive.import_history()
    assert texts(hive) == ["Feed the walrus", "Fed.", *["Brush it"] * goes_on]
    assert texts(hive, "fork") == ["Now the seal"] == [hive.conversation("fork").title]
    chat("unused").write(copied[0])
    assert (hive.import_history().added, texts(hive)[0]) == (0, "Feed the walrus")


def test_an_import_that_is_cut_short_loses_and_doubles_nothing(hive, chat, monkeypatch):
    for id in "abc":
        chat(id).say(f"Task {id}").run("make")
    saves, save = iter(range(9)), HistoryStore.save

    def dying(history, changes):
        save(history, changes)
        if next(saves) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(importer, "_BYTES_PER_COMMIT", 1)
    monkeypatch.setattr(storing.HistoryStore, "save", dying)
    with pytest.raises(KeyboardInterrupt):
        hive.import_history()
    assert hive.import_history().added == 2
    assert [texts(hive, id) for id in "abc"] == [[f"Task {id}", "make"] for id in "abc"]


def test_a_large_import_is_shared_with_a_worker_and_junk_costs_only_itself(vault, chat):
    for id in "abcd":
        chat(id).say(f"Walrus {id}").run("cat big", "x" * importer._BYTES_PER_COMMIT)
    append(chat("a").file, b"\xff{junk\n")
    chat("e", "/gone/\0").say("Walrus e")
    os.mkfifo(chat("pipe").file)
    assert vault.json("history", "import")["added"] == 5
    assert sorted(recalled(vault, "walrus")) == list("abcde")


def test_memory_files_are_sources_that_follow_their_file(vault, hive, chat, tmp_path):
    one = chat("one", repository(tmp_path / "my.shop", "git@github.com:acme/shop.git"))
    file = append(one.folder / "memory/deploy.md", b"---\nname: x\n---\nDeploy on Mondays.")
    hive.import_history()
    file.write_text("Deploy on Fridays.")
    hive.import_history()
    [kept] = hive.conversations()
    assert (kept.is_memory_file, kept.agent, kept.project) == (
        True,
        "claude-code",
        "github.com/acme/shop",
    )
    assert texts(hive, kept.id) == ["Deploy on Fridays."] and not recalled(vault, "Mondays")
    file.unlink()
    assert hive.import_history().conversations == 0


def test_clones_and_worktrees_are_one_project_and_namesakes_are_not(vault, hive, chat, tmp_path):
    shop = repository(tmp_path / "shop", "git@github.com:acme/shop.git")
    git(shop, "commit", "--allow-empty", "-m", "First")
    git(shop, "worktree", "add", tmp_path / "beside")
    shutil.rmtree(tmp_path / "beside")
    chat("beside", tmp_path / "beside").say("Work")
    chat("below", shop / "gone/deep").say("Work")
    chat("pushed", "/gone/a/shop").run("git push", "To github.com:acme/shop.git").edit(*FILES)
    chat("layout", "/gone/a/shop/.worktrees/fix").say("Work")
    chat("files", "/gone/b/shop").edit(*FILES)
    usual = ("README.md", "src/routes/users.ts", "src/app/main.py", "src/lib/db/index.ts", "go.mod")
    for id in ("x", "y"):
        chat(id, f"/gone/{id}/api", "feature/add-auth").edit(*usual)
    chat("moved", "/gone/till").edit(*(f"till/{file}" for file in FILES))
    hive.import_history()
    apart = {"x": "/gone/x/api", "y": "/gone/y/api", "moved": "/gone/till"}
    together = ("beside", "below", "pushed", "layout", "files")
    assert projects(hive) == dict.fromkeys(together, "github.com/acme/shop") | apart
    till = repository(tmp_path / "till")
    with vault.open() as opened:
        assert projects_at(opened.history, str(shop / "src")) == ["github.com/acme/shop"]
        assert projects_at(opened.history, str(repository(tmp_path / "api"))) == []
        assert projects_at(opened.history, str(till)) == []
        for file in FILES:
            append(till / "till" / file)
        assert projects_at(opened.history, str(till)) == ["/gone/till"]


def test_nothing_is_read_unasked_and_bounds_hold_until_they_are_widened(vault, hive, chat):
    old = chat("old").say("An old task")
    other = chat("other", "/gone/blog", at=time.time()).say("A post")
    hook(vault, "session-end", other)
    assert not (vault.state / "history.db").exists()
    hive.import_history(since="7d", project="shop")
    hook(vault, "session-end", chat("new", at=time.time()).say("A new task"))
    hook(vault, "session-end", other.say("More"))
    assert ids(hive) == ["new"] and not files_holding(vault, "A post")
    old.at = time.time()
    hook(vault, "session-end", old.say("Go on"))
    assert texts(hive, "old") == ["An old task", "Go on"]
    hive.import_history()
    assert texts(hive, "other") == ["A post", "More"]
    vault.call(routes.HISTORY_CHOICES, follow=False)
    hook(vault, "session-end", chat("unseen").say("Not now"))
    assert ids(hive) == ["new", "old", "other"]


def test_settings_remove_what_is_stored_and_keep_it_out(vault, hive, chat):
    chat("old").say("An ancient mammoth")
    for id, folder in (("name", "/gone/diary"), ("folder", "/gone/clients/a"), ("kept", "/gone/b")):
        animal = "seal" if id == "kept" else "mammoth"
        chat(id, folder, at=time.time() - DAY).say(f"Count the {animal}").edit("diary/a.py")
    chat("visit", "/gone", "", at=time.time()).say("Paint a mammoth").edit("clients/b/paint.py")
    hive.import_history()
    vault.cli("history", "journal", "on")
    assert list(vault.path.rglob("*mammoth*"))
    vault.configure('[history]\nexclude = ["Diary", "/gone/clients"]\nmax_age = "30d"')
    assert not recalled(vault, "mammoth") and not files_holding(vault, "mammoth")
    assert hive.import_history().conversations == 1 and not list(vault.path.rglob("*mammoth*"))
    vault.configure()
    assert hive.import_history().added == 4
    vault.configure('[history]\nmax_age = "6m"')
    assert "under a day" in vault.cli("history", "list", code=1).stderr


def test_a_forgotten_conversation_is_gone_for_good(vault, hive, chat):
    one = chat("abc1").say("Hide the narwhal").run("deploy narwhal")
    chat("abc2").say("Feed the walrus")
    hive.import_history()
    hook(vault, "session-end", one)
    with pytest.raises(UsageError, match="2 conversations"):
        hive.forget_conversation("abc")
    hive.forget_conversation("abc1")
    assert not files_holding(vault, "narwhal")
    hook(vault, "session-end", one.run("undeploy narwhal"))
    chat("fork").write(*one.records).say("Something else")
    one.file.write_bytes(one.file.read_bytes().replace(b": ", b":"))
    hive.import_history()
    assert ids(hive) == ["abc2", "fork"] and not files_holding(vault, "narwhal")
    assert hive.conversation("abc").id == "abc2"
    with pytest.raises(NotFoundError, match="forgotten"):
        hive.conversation("abc1")


@pytest.mark.parametrize("order", ["EIF", "IEF", "IFE"])
@pytest.mark.parametrize("newer", ["one", "copy"])
def test_a_resumed_copy_keeps_nothing_of_a_forgotten_conversation(vault, hive, chat, order, newer):
    one = chat().say("Never use narwhal names, always use codes").run("make deploy-narwhal")
    one.edit("narwhal.py").write({"type": "custom-title", "customTitle": "The narwhal"})
    copy = chat("copy").write(*one.records).say("Now the seal").run("make seal")
    for each in (one, copy):
        os.utime(each.file, (0, time.time() - (each.id != newer)))
    steps = {
        "I": hive.import_history,
        "E": lambda: hook(vault, "session-end", copy),
        "F": lambda: hive.forget_conversation("one"),
    }
    for step in order:
        steps[step]()
    assert hive.conversation("copy").title == "Now the seal"
    assert any(name.startswith("state.db") for name in files_holding(vault, "make seal"))
    assert not files_holding(vault, "deploy-narwhal")
    if order != "EIF":  # A lesson that was proposed before stays.
        assert not files_holding(vault, "narwhal") and not vault.snapshot()


def test_a_marked_fork_is_not_named_after_its_original(hive, chat):
    copied = chat().say("Hide the narwhal").records[0] | {"forkedFrom": {"sessionId": "one"}}
    fork = chat("fork").write(copied).say("Now the seal")
    fork.write({"type": "custom-title", "customTitle": "Hide the narwhal (Fork)"})
    hive.import_history()
    assert hive.conversation("fork").title == "Now the seal"


def test_a_forget_that_is_cut_short_is_finished_by_the_next_command(vault, hive, chat, monkeypatch):
    chat(at=time.time() - DAY).say("Hide the narwhal").edit("a.py")
    hive.import_history()
    vault.cli("history", "journal", "on")

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(forget, "erase_from_vault", interrupted)
        hive.forget_conversation("one")
    assert files_holding(vault, "narwhal") and vault.snapshot()
    assert ids(hive) == []
    assert not files_holding(vault, "narwhal") and not vault.snapshot()


def test_what_an_exclusion_covers(vault, hive, chat, user_home):
    mono = repository(user_home / "mono", "git@github.com:acme/mono.git")
    clone = repository(user_home / "work/clone", "git@github.com:acme/mono.git")
    for folder in (mono / "clients/secret", user_home / "diary/2026"):
        folder.mkdir(parents=True)
    chat("began", mono / "clients/secret").say("Work")
    chat("edited", mono).edit("clients/secret/a.py")
    chat("beside", mono).edit("clients/secretary/a.py", "src/diary/a.py", "src/acme/a.py")
    chat("clone", clone).edit("clients/secret/deep/a.py")
    chat("diary", user_home / "diary/2026").say("Work")
    chat("home", user_home).edit("diary/a.md", ".cache/work/a.py")
    hive.import_history()
    secret, diary = {"began", "edited", "clone"}, {"diary", "home"}
    spellings = ("diary", "Diary/", "./diary", "**/diary/**", "~/diary/*", "$HOME/diary/**")
    wanted = dict.fromkeys(spellings, diary) | {
        "~/mono/clients/secret": secret,
        "~/mono/*/secret/": secret,
        "~/mono/clients": secret | {"beside"},
        "acme/*": secret | {"beside"},
        "work": {"clone"},
        "diary/2026": {"diary"},
        "src": set(),
        user_home.parent.name: set(),
    }
    with vault.open() as opened:
        seen = opened.history.sightings()
    assert {typed: {it.id for it in seen if Place(typed).covers(it)} for typed in wanted} == wanted
    vault.configure('[history]\nexclude = ["~/mono/clients/secret", "dairy"]')
    [notice] = hive.import_history().notices
    assert "'dairy'" in notice and ids(hive) == ["beside", "diary", "home"]
    assert notice in vault.cli("doctor", "--json").stdout


def test_nothing_is_learned_from_an_excluded_conversation(vault, hive, chat):
    rule = "Never use narwhal names in code, always use codes"
    hook(vault, "session-end", chat("early", "/gone/secret").run("make narwhal"))
    vault.configure('[history]\nexclude = "/gone/secret"')
    hook(vault, "session-end", chat("late", "/gone/secret").say(rule).run("make narwhal"))
    visitor = chat("visitor", "/gone").say(rule).run("make narwhal").edit("secret/a.py")
    hook(vault, "session-end", visitor)
    fields = {"agent": "claude-code", "conversation": "late", "cwd": "/gone/secret"}
    vault.call(routes.HOOK, event="prompt", prompt=rule, **fields)
    assert not vault.snapshot() and files_holding(vault, "narwhal")
    assert hive.import_history().conversations == 0 and not files_holding(vault, "narwhal")


@pytest.mark.parametrize("age", ["90 days", "3 months", "13 Weeks", "0.25y"])
def test_an_age_limit_may_be_written_in_words(vault, hive, chat, age):
    for days in (85, 100):
        chat(str(days), at=time.time() - days * DAY).say("Work")
    vault.configure(f'[history]\nmax_age = "{age}"')
    hive.import_history()
    assert ids(hive) == ["85"]


@pytest.mark.parametrize("entry", ["", ".", "../shop", "$WORK/shop"])
def test_an_exclusion_that_can_name_nothing_is_refused(vault, hive, entry):
    vault.configure(f'[history]\nexclude = ["{entry}"]')
    with pytest.raises(HiveError, match="a path from ~"):
        hive.import_history()


def test_a_project_is_imported_by_any_of_its_folders_and_a_typo_is_named(
    vault, hive, chat, tmp_path
):
    shop = repository(tmp_path / "shop")
    chat("one", shop).say("Work")
    imported = hive.import_history(project="shpo")
    assert imported.notices[0].endswith("did you mean 'shop'?") and not imported.follow
    assert not vault.call(routes.HISTORY_CHOICES)["has_imported"]
    assert hive.import_history(project=str(shop / "src")).added == 1


def test_a_purged_memory_leaves_history_and_stays_out(vault, hive, chat):
    claim = "The narwhal account closes in May"
    memory = vault.remember(claim)
    chat().say(f"Remember this. {claim}. Then feed the walrus.")
    hive.import_history()
    chat("unread").say("Store it").run(f"hive-brain remember --content '{claim}'")
    vault.call(routes.FORGET, id=memory["id"], purge=True)
    hive.import_history()
    assert texts(hive) == ["Remember this. [purged memory] Then feed the walrus."]
    assert not files_holding(vault, "narwhal") and recalled(vault, "walrus") == ["one"]


def test_a_purged_memory_leaves_a_title_that_holds_part_of_it(vault, hive, chat):
    claim = "The narwhal account closes in May unless the harbour office renews it for another year"
    memory = vault.remember(claim)
    chat().say("fix tests").say(claim)
    hive.import_history()
    assert "narwhal" in hive.conversation("one").title
    vault.call(routes.FORGET, id=memory["id"], purge=True)
    assert not files_holding(vault, "narwhal")


def test_history_outlives_clean_up_a_rebuild_and_a_move(vault, hive, chat, user_home):
    chat().say("Feed the walrus")
    hive.import_history()
    shutil.rmtree(user_home / ".claude")
    shutil.rmtree(vault.state / "index")
    vault.write("Note.md", "A note.")
    assert hive.import_history().conversations == 1
    vault.path = vault.path.rename(vault.path.with_name("Moved"))
    found = vault.json("recall", "walrus", "--vault", vault.path, cwd=user_home)
    assert found["hits"][0]["conversation"] == "one"


def test_a_damaged_history_is_named_and_notes_are_still_served(vault, hive, chat):
    chat().say("Feed the walrus")
    hive.import_history()
    (vault.state / "history.db").write_bytes(b"junk" * 500)
    vault.write("Walrus.md", "A walrus has tusks.")
    assert vault.found("walrus") == ["Walrus.md"] and "history.db" in vault.problems()["."]
    for attempt in (hive.conversations, hive.import_history):
        with pytest.raises(HiveError, match="restore it"):
            attempt()


def test_list_tells_who_changed_a_file_and_why(hive, chat, tmp_path, monkeypatch):
    shop = repository(tmp_path / "shop", "git@github.com:acme/shop.git")
    append(shop / "src/tax.py")
    chat("one", shop).say("Round the tax up").reply("Shall I?").say("yes").edit("src/tax.py")
    chat("tree", shop / ".worktrees/x").say("Rename it").edit("src/tax.py")
    chat("blog", "/gone/blog").say("Write on syntax").edit("src/tax.py", "syntax.py")
    hive.import_history()
    monkeypatch.chdir(tmp_path)
    assert ids(hive, file="tax.py") == ["blog", "one", "tree"] and ids(hive, file="ax.py") == []
    assert ids(hive, file="/gone/blog/src/tax.py") == ["blog"]
    assert ids(hive, file=shop / "src/tax.py") == ids(hive, project="acme/shop") == ["one", "tree"]
    monkeypatch.chdir(shop / "src")
    assert ids(hive, file="tax.py") == ids(hive, file=".") == ["one", "tree"]
    assert ids(hive, file="tax.py", project="blog") == ["blog"]
    assert [why.prompt for why in hive.conversations(file="tax.py")[-1].why] == ["Round the tax up"]


def test_show_pages_and_reads_around_a_turn(vault, hive, chat):
    one = chat()
    for number in range(1, 21):
        one.say(f"Step {number} \x1b[2J")
    hive.import_history()

    def page(**which):
        shown = hive.conversation("history:one", **which)
        return [turn.number for turn in shown.turns], shown.next_turn

    assert page(start=18, limit=2) == ([18, 19], 20)
    assert page(around=9, limit=3) == ([8, 9, 10], 11)
    assert page(around=20) == ([15, 16, 17, 18, 19, 20], None)
    with pytest.raises(UsageError, match="ends at turn 20"):
        page(start=21)
    printed = vault.cli("history", "show", "o", "--limit", 1)
    assert (
        "Step 1" in printed.stdout
        and "\x1b" not in printed.stdout
        and "--start 2" in printed.stderr
    )


def test_connect_asks_and_never_assumes_yes(vault, hive, chat, user_home):
    chat().say("Feed the walrus")
    connect = ("connect", "claude-code", "--user")
    assert "history import" in vault.cli(*connect, input="y\ny\n", cwd=user_home).stderr
    converse(*connect, passphrase=None, answer="n", cwd=user_home)
    assert not (vault.state / "history.db").exists()
    assert converse(*connect, passphrase=None, cwd=user_home).count("[y/N]") == 2
    assert ids(hive) == ["one"] and vault.call(routes.HISTORY_CHOICES)["journal"]
    assert vault.json("history", "journal", "off")["journal"] is False
    assert "no longer read" in vault.cli(*connect, "--no-history", cwd=user_home).stderr
    hook(vault, "session-end", chat("two").say("Feed the seal"))
    assert ids(hive) == ["one"]


def test_the_daemon_follows_new_files_agents_and_settings(vault, hive, chat):
    vault.start()
    hive.import_history()
    one = chat().say("Feed the walrus")
    eventually(lambda: recalled(vault, "walrus"))
    one.reply("It wants herring.")
    chat("two", "/gone/blog").say("A post on herring")
    eventually(lambda: len(recalled(vault, "herring")) == 2)
    vault.configure('[history]\nexclude = ["blog"]')
    eventually(lambda: recalled(vault, "herring") == ["one"])
    vault.configure('[history]\nmax_age = "soon"')
    eventually(lambda: "not followed" in str(vault.status()["problems"]))
    assert vault.cli("status").stdout.count("max_age") == 1
    vault.configure('[history]\nexclude = ["blog"]')
    eventually(lambda: not vault.status()["problems"])
    hive.forget_conversation("one")
    assert not vault.settled()["problems"] and not files_holding(vault, "herring")


def test_the_import_command_writes_journal_notes_with_no_daemon(vault, hive, chat):
    hive.import_history()
    vault.cli("history", "journal", "on")
    chat(at=time.time() - DAY).say("Count the walruses").edit("count.py")
    vault.cli("history", "import")
    assert list(vault.path.rglob("*walruses*"))

"""History keeps the person's words, and neither their private parts nor what we printed."""

import os
import re
import textwrap
import time
from datetime import datetime

import pytest

from helpers.chats import Chat
from helpers.transcripts import append
from helpers.vault import git, repository
from hive_brain import HiveMemory
from hive_brain.agents.transcripts.injected import asks_our_memory, without_our_quotes
from hive_brain.agents.transcripts.prompts import after, said
from hive_brain.core.secrets import has_private_part, without_private
from hive_brain.hooks.quoting import as_quoted
from hive_brain.rules.pack import HEADINGS

KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
DAY = 86_400


@pytest.fixture
def hive(vault):
    return HiveMemory(vault.path)


def work(home, id, cwd="/gone/shop", **more):
    chat = Chat(home, id, cwd, **more).say(f"Find out why the {id} export hangs").edit("export.py")
    return chat.reply("The root cause was a stale lock file.\n\nNext step: add a test.")


def texts(hive, id):
    return [turn.text for turn in hive.conversation(id).turns]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private> b <private>x", "a  b "),
        ("x <private>x</private> x </private> b", " b"),
        ("Wrap it in a `<private>` tag.", "Wrap it in a `<private>` tag."),
        ("End it with `</private>`.", "End it with `</private>`."),
        ("Use `<private>`, as in <private>x</private>.", "Use `<private>`, as in ."),
        ("a `<private>`x`</private>` b", "a `` b"),
        ("a <private>x `</private>` x", "a "),
        ("a `<private>x` x", "a `"),
    ],
)
def test_private_parts(text, kept):
    assert (without_private(text), has_private_part(text)) == (kept, kept != text)


def test_no_other_filter_uncovers_a_private_part(hive, user_home):
    chat = Chat(user_home, "one").write({"type": "ai-title", "aiTitle": "About a zebra"})
    for prompt in (
        "<private>see <user_query>zebra</user_query></private>one",
        "two\n<ide_selection>\nfoo <private>\n</ide_selection> zebra",
        "three <system-reminder><private></system-reminder> zebra",
        f"four\n{as_quoted('<private>')}\nzebra",
        "five <private>zebra",
        "zebra </private> six",
    ):
        chat.say(prompt)
    stamp = "<timestamp><private></timestamp>\n<user_query>zebra</private>seven</user_query>"
    append(
        user_home / ".cursor/projects/shop/agent-transcripts/two.jsonl",
        {"role": "user", "message": {"content": stamp}},
    )
    hive.import_history()
    assert " ".join(texts(hive, "one") + texts(hive, "two")) == "one two three four five six seven"
    assert "zebra" not in hive.conversation("one").title
    assert without_private(after("Request:", "<private>a Request: zebra")) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        'Why is this blank?\n<user-card name="x">\n  {{ a }}\n</user-card>',
        "<error_log>\nboom\n</error_log>",
        "<context-menu>a</context-menu>\n<notification-bell>b</notification-bell>",
        "Parse <user_query>this</user_query> for me",
        "Where does `<system-reminder>` come from? Look it up.",
        "<ide_selection> is never closed, is it?",
    ],
)
def test_the_persons_own_tags_stay(prompt):
    added = "<ide_opened_file>a.py</ide_opened_file>\n<agent-notification>x</agent-notification>\n"
    assert [words.text for words in said(added + prompt)] == [prompt]


def test_a_huge_prompt_keeps_its_ends(hive, user_home):
    Chat(user_home, "one").say("Why the crash?\n" + "<ide_x> a line\n" * 20_000 + "Be brief.")
    hive.import_history()
    [kept] = texts(hive, "one")
    assert kept.startswith("Why the crash?") and kept.endswith("Be brief.") and len(kept) < 8100


def test_what_we_printed_is_known_however_it_is_pasted(vault, hive, user_home, tmp_path):
    shop = repository(tmp_path / "shop")
    work(user_home, "narwhal", shop).run("make", "Error: locked", ok=False)
    vault.write("Export.md", "The narwhal export runs at night.\n\nIt takes an hour.")
    hive.import_history()
    asked = "narwhal export hangs"
    handoff = hive.handoff(cwd=shop)
    printed = [
        handoff,
        handoff.partition("\n")[2],
        as_quoted("Billing runs on Postgres."),
        "\n".join(textwrap.fill(line, 80) for line in as_quoted("word " * 50 + "\nb").split("\n")),
        *(f"{heading}\n- Never use tabs.\n- Use pnpm." for heading in HEADINGS.values()),
        vault.cli("answer", asked, "--scope", "history", cwd=shop).stdout,
        vault.cli("answer", "narwhal export runs at night", "--scope", "full-vault").stdout,
        vault.cli("recall", asked, "--scope", "history", cwd=shop).stdout,
        vault.cli("recall", "narwhal export", "--scope", "full-vault").stdout,
        vault.cli("history", "show", "narwhal").stdout,
    ]
    for output in printed:
        assert output.strip()
        for margin in ("", "    ", "> "):
            pasted = textwrap.indent(output.strip("\n"), margin, bool)
            left = without_our_quotes(f"Look:\n{pasted}\n\nIs it so?")
            assert left.replace(">", "").split() == ["Look:", "Is", "it", "so?"], pasted
    echo = Chat(user_home, "echo", shop).say(f"Look: {printed[-5]}").reply(handoff)
    echo.reply(textwrap.indent(f"{handoff}\n\n", "> ", bool))
    echo.run(f'hive-brain answer "{asked}" 2>&1 | head', printed[-5])
    echo.run("cat saved.txt; false", f"{handoff}\nError: mine", ok=False)
    hive.import_history()
    turns = hive.conversation("echo").turns
    assert [turn.errors or turn.text for turn in turns] == ["Look:", "Error: mine"]


@pytest.mark.parametrize(
    "text",
    [
        "Our tools (hive-brain) compared:\n| a | b |\n| 1 | 2 |",
        "It broke [1] on 2026-03-04.\n\n[1] docs/api.md:3",
        "1. Read it\n   docs/history.md:12 has the history: all of it",
    ],
)
def test_what_only_resembles_our_output_stays(text):
    assert without_our_quotes(text) == text
    assert without_our_quotes(f"{as_quoted('a')}\n{text}") == text


def test_commands_that_print_our_memory():
    ours = ["hive-brain rules; false", "hive-brain --vault v why x", "curl $URL/v1/answer?q=x"]
    assert [*filter(asks_our_memory, [*ours, "cd hive-brain && make check"])] == ours


def test_a_branch_is_masked_and_still_found(hive, user_home, tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "checkout", "-b", f"fix/{KEY}")
    work(user_home, "one", shop, branch=f"fix/{KEY}")
    hive.import_history()
    assert hive.conversation("one").branch == "fix/REDACTED"
    assert "no history yet" not in (text := hive.handoff(cwd=shop)) and "one export" in text


@pytest.mark.parametrize("stamp", ['"2026-03-10 25:00"', '"2999-01-01T00:00:00Z"', "17", "{}"])
def test_a_bad_time_gives_way_to_the_last_good_one_or_the_files(hive, user_home, stamp):
    written = int(time.time()) - 9 * DAY
    for id, sound in (("none", 0), ("first", 1)):
        file = work(user_home, id, at=written - DAY).file
        lines = file.read_text().splitlines(keepends=True)
        bad = (re.sub(r'(?<="timestamp":) ?"[^"]*"', stamp, line) for line in lines[sound:])
        file.write_text("".join([*lines[:sound], *bad]))
        os.utime(file, (written, written))
    hive.import_history()
    for id, at in (("none", written), ("first", written - DAY)):
        times = [datetime.fromisoformat(turn.at) for turn in hive.conversation(id).turns]
        assert [each.timestamp() for each in times] == [at] * 3


def test_every_file_name_gives_an_id_of_its_own(hive, user_home):
    names = [".hid", "a", "a.one", "a.two"]
    for name in names:
        work(user_home, name)
    hive.import_history()
    assert sorted(each.id for each in hive.conversations()) == names
    for name in names:
        hive.forget_conversation(name)
    assert hive.conversations() == []


def test_a_folder_within_a_plain_project_has_its_history(hive, user_home):
    plain, many = user_home / "thesis", user_home / "all"
    for id, folder in (
        ("thesis", plain),
        ("home", user_home),
        ("desktop", user_home / "Desktop"),
        ("many", many),
        ("latest", repository(many / "shop")),
    ):
        (folder / "sub").mkdir(parents=True)
        work(user_home, id, folder)
    hive.import_history()
    assert "(history:thesis)" in hive.handoff(cwd=plain / "sub")
    answer = hive.answer("where did we leave off?", cwd=plain / "sub")
    assert "(history:thesis)" in answer
    for folder in (user_home, user_home / "Desktop", many, repository(plain / "code")):
        assert hive.handoff(cwd=folder / "sub") is None

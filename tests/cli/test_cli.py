import os
import re
import shlex
import subprocess
import sys

import pytest

from helpers.terminal import converse
from helpers.vault import COMMAND
from hive_brain.core.commands import COMMANDS
from hive_brain.core.routes import PROPOSE
from hive_cli.parser import parser_for

NO_VAULT = {"HIVE_BRAIN_VAULT": None}


def test_the_vault_is_found_in_the_documented_order(vault, tmp_path):
    named, around, last = (tmp_path / name for name in ("named", "around", "last"))
    for folder in (named, around / ".obsidian", around / "deep"):
        folder.mkdir(parents=True)

    def chosen(*words, **options):
        return vault.json(*words, **options)["vault"]

    assert "--vault" in vault.cli("status", env=NO_VAULT, cwd=tmp_path, code=1).stderr
    vault.cli("init", last)
    assert chosen("status", env=NO_VAULT, cwd=tmp_path) == str(last)
    assert chosen("status", env=NO_VAULT, cwd=around / "deep") == str(around)
    assert chosen("status", cwd=around) == str(vault.path)
    assert chosen("--vault", named, "status") == str(named)
    assert chosen("status", "--vault", "named", cwd=tmp_path) == str(named)
    assert (
        vault.json("--vault", last, "workflow", "list")
        == vault.json("workflow", "list", "--vault", last)
        != []
    )


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["recal", "x"], 2, "did you mean `recall`"),
        (["recall"], 2, "QUERY"),
        (["recall", "x", "-n", "0"], 2, "limit"),
        (["answer", "x", "--since", "whenever"], 2, "YYYY-MM-DD"),
        (["answer", "x", "--vault", "no such folder"], 1, "not a folder"),
        (["workflow", "run", "nope"], 1, "no workflow"),
    ],
)
def test_an_error_is_one_line(vault, words, code, said):
    done = vault.cli(*words, code=code)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert said in done.stderr


@pytest.mark.parametrize("settings", ["prot = 1", "port = 'x'", "[watch"])
def test_faulty_settings_are_named(vault, settings):
    (vault.home / "config.toml").write_text(settings)
    for command in ("status", "start"):
        assert "config.toml" in vault.cli(command, code=1).stderr


@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group])
def test_every_help_has_an_example_that_parses(name):
    command = parser_for(name)
    for parser in (command, *command.actions.values()):
        examples = re.findall(
            rf"^  ({parser.prog}\b.*?)(?: [<>|] .*)?$", parser.format_help(), re.M
        )
        assert examples, parser.prog
        for example in examples:
            command.parse_args(shlex.split(example)[2:])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("anser x", "answer"), ("lesson aprove x", "approve"), ("aeon list --jsn", "--json")],
)
def test_a_slip_gets_a_suggestion(vault, typed, meant):
    assert f"did you mean `{meant}`?" in vault.cli(*typed.split(), code=2).stderr


def test_help_starts_with_five_commands(vault):
    first = vault.cli("help").stdout.split("Start here:\n")[1].partition("\n\n")[0]
    assert re.findall(r"^  (\w+)", first, re.M) == ["init", "start", "answer", "connect", "ui"]
    assert "lesson approve 01JB" in vault.cli("help", "lesson", "approve").stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ans", "answer"), ("lesson app", "approve"), ("answer --bu", "--budget")],
)
def test_bash_completes(vault, typed, offered):
    asking = f"""
        COMP_WORDS=(hive-brain {typed}); COMP_CWORD={len(typed.split())}
        _shtab_hive_brain; echo "${{COMPREPLY[@]}}"
    """
    script = vault.cli("completion", "bash").stdout + asking
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert done.stdout.split() == [offered]


def test_colour_is_for_terminals_that_want_it(vault):
    vault.write("a.md", "A walrus has tusks.")
    for no_colour in ("", "1"):
        settings = os.environ | {"NO_COLOR": no_colour, "FORCE_COLOR": ""}
        screen = converse("recall", "walrus", passphrase=None, env=settings)
        assert ("\x1b[" in screen) != bool(no_colour)


@pytest.mark.parametrize("command", ["recall", "answer"])
def test_people_get_highlights_and_a_link(vault, command):
    vault.write("a.md", "A walrus \x1b]0;title\x07 has tusks.")
    plain = vault.cli(command, "walrus").stdout
    assert "obsidian://open?vault=My%20vault&file=a.md" in plain
    assert "\x1b" not in plain
    coloured = vault.cli(command, "walrus", env={"FORCE_COLOR": "1", "NO_COLOR": None}).stdout
    assert "\x1b[1;33mwalrus\x1b[0m" in coloured


def test_finding_nothing_is_not_a_failure_and_starts_no_daemon(vault):
    assert vault.cli("recall", "--", "--force").stdout == ""
    assert not vault.json("answer", "-", input="walrus")["found"]
    assert not vault.json("status")["running"]
    assert vault.json("stop") == {"stopped": False}


def test_the_hot_path_imports_only_the_standard_library(vault):
    vault.start()
    done = subprocess.run(
        [sys.executable, "-X", "importtime", COMMAND, "answer", "x"], capture_output=True, text=True
    )
    names = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines() if "|" in line]
    loaded = {name.partition(".")[0] for name in names[names.index("site") + 1 :]}
    assert loaded - sys.stdlib_module_names == {"hive_brain", "hive_cli"}


def test_init_gives_a_working_vault(vault):
    vault.cli("init")
    status = vault.status()
    assert (status["memories"], status["problems"]) == (7, [])
    reply = vault.answer("Which database does billing use?")
    assert reply["tier"] == "agent-memory"
    assert "Postgres 16" in reply["text"] and "MySQL" not in reply["text"]
    assert vault.json("workflow", "run", "Release skill")["outcome"] == "succeeded"
    assert len(list(vault.path.glob("Templates/Hive/*.md"))) == 14


def test_init_overwrites_nothing_and_uses_existing_folders(vault):
    vault.write("start HERE.md", "mine")
    vault.write("memories/mine.md", "mine")
    vault.write(".obsidian/templates.json", '{"folder": "Forms"}')
    before = vault.snapshot()
    added = vault.json("init")["added"]
    assert before.items() <= vault.snapshot().items()
    assert {path.partition("/")[0] for path in added} == {
        ".obsidian",
        "Forms",
        "Hive",
        "memories",
        "Workflows",
    }
    assert vault.status()["memories"] == 7
    assert vault.json("init")["added"] == []


@pytest.mark.parametrize("group", COMMANDS.values(), ids=COMMANDS)
def test_the_flags_that_capabilities_offers_exist(vault, group):
    for name, (_, arguments, _) in group.items():
        if flags := re.findall(r"--[\w-]+", arguments):
            assert set(flags) <= set(re.findall(r"--[\w-]+", vault.cli(name, "--help").stdout))


def test_with_no_daemon_and_no_change_the_parser_is_not_loaded(vault):
    vault.call(PROPOSE, text="Use tabs.")
    command = [sys.executable, "-X", "importtime", COMMAND, "answer", "x"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "lessons.book" in imports and not re.search(r" (yaml|markdown_it)\n", imports)

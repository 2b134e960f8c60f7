import subprocess
import sys

import pytest

from hive_brain.core.shell import split_commands, split_words
from hive_brain.history.steps import words_of


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("a 'b; é'&&c 2>&1|d\ne", ["a", "'b; é'", "&&", "c", "2>&1", "|", "d", "\n", "e"]),
        ('a --b="c \\" d" e\\ f', ["a", '--b="c \\" d"', "e\\ f"]),
        ("a=$(b $(c) && d) `e; f`", ["a=$(b $(c) && d)", "`e; f`"]),
        ("a # it's;b\nc 'd'", ["a", "#", "it's;b", "\n", "c", "'d'"]),
        ("a ) \ud800 &&", ["a", ")", "\ud800", "&&"]),
    ],
)
def test_words_are_as_typed(script, words):
    assert split_words(script) == words


def test_a_placeholder_in_a_stored_step_is_a_word():
    words = ["cp", "<path>", "--to=<value>", "'a b'", "|", "tee", "<path>"]
    assert words_of(" ".join(words)) == words


def test_commands_lose_their_quotes():
    commands = [["a", "b; c"], ["d", ">", "e f"], ["g"]]
    assert split_commands("a 'b; c' && (d>\"e f\")\n\\g") == commands


@pytest.mark.parametrize(
    "script",
    [
        "echo $(rm -r x)",
        "echo `rm -r x`",
        'echo "a $(echo "$(rm -r x)")"',
        "diff a <(rm -r x)",
        "sh <<'END'\nrm -r x\nEND",
        "true && \\\n  rm \\\n  -r x",
        "# it's\nrm -r x\n# it's",
        "ls # a; rm -r x",
        "f() {\nrm -r x\n}",
    ],
)
def test_a_command_is_found_wherever_it_may_run(script):
    assert ["rm", "-r", "x"] in split_commands(script)


def test_a_quoted_message_holds_no_command():
    script = "git commit -m \"$(cat <<'END'\nrm -r x\nEND\n)\""
    assert "rm" not in [command[0] for command in split_commands(script)]


@pytest.mark.parametrize("script", ["echo 'a", 'echo "a', "echo a\\", "echo $(a", "if a; then b"])
def test_what_does_not_parse_is_refused(script):
    with pytest.raises(ValueError):
        split_commands(script)


def test_the_grammar_loads_only_when_it_is_used():
    code = "import sys, hive_brain.history.intake; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

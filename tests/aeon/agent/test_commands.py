import pytest

from hive_aeon.agent.commands import simple_commands
from hive_aeon.agent.task import BlockedError


def test_text_for_a_script_need_not_be_bash_but_a_script_must():
    assert list(simple_commands(["bash", "run.sh", "don't"])) == [
        ["bash", "run.sh", "don't"],
        ["run.sh"],
    ]
    for words in (["bash", "-lc", "don't"], ["eval", "don't"]):
        with pytest.raises(BlockedError, match="cannot read"):
            list(simple_commands(words))

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hive_brain.core.errors import WriteRefusedError
from hive_brain.notes.edit_properties import render_properties, set_properties

HEADER = "---\r\nat: 12:30 # lunch\r\n{}zip: 0123\r\nlang: no\r\n---\r\nstatus: body\r\n"


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("status: active\r\n", "archived", "status: archived\r\n"),
        ("Status:   'a'  # why\r\n", "archived", "Status: archived  # why\r\n"),
        ("status:\r\n", "no", 'status: "no"\r\n'),
        ("status:\r\n  - a\r\n  - b\r\n# next\r\n", ["c"], "status:\r\n  - c\r\n# next\r\n"),
        ("status: |\r\n  a\r\n  b\r\n\r\n", 2, "status: 2\r\n\r\n"),
        ("status: [a,\r\n  b]\r\n", None, ""),
        ("status: a\r\nSTATUS: b\r\n", "c", "status: c\r\n"),
    ],
)
def test_only_that_propertys_lines_change(before, value, after):
    assert set_properties(HEADER.format(before), {"status": value}) == HEADER.format(after)


def test_a_new_property_goes_last_or_into_a_new_block():
    assert set_properties("---\na: 1\n---", {"b": 2}) == "---\na: 1\nb: 2\n---"
    assert set_properties("\ufeffText\r\n", {"b": 2}) == "\ufeff---\r\nb: 2\r\n---\r\nText\r\n"


@pytest.mark.parametrize(
    "header", ["title: a: b", "{a: 1}", "status: &s a\nother: *s", "Just prose", "? [a]", "\x1f"]
)
def test_a_block_that_cannot_be_spliced_is_never_rewritten(header):
    with pytest.raises(WriteRefusedError):
        set_properties(f"---\n{header}\n---\nText", {"status": "archived"})


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text() | st.sampled_from(["no", "1.10", "null", "12:30", "a: b", "- a", "1e3", "---"]))
def test_any_text_is_written_so_that_it_reads_back(text):
    block = render_properties({"value": text, "list": [text]})
    assert yaml.safe_load(block[4:-4]) == {"value": text, "list": [text]}

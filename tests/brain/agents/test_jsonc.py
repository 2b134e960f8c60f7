import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hive_brain.agents import jsonc

GAPS = ["", " ", "\n", "\r\n\t", ' // a, "b" }\n', "/* ], // */"]
TEXTS = st.sampled_from(["a", "b", "//", "/*", '",}', "\\", "é"])
VALUES = st.recursive(
    TEXTS | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(TEXTS, VALUES, max_size=4)


def untidy(value, random):
    def padded(text):
        return random.choice(GAPS) + text + random.choice(GAPS)

    def listed(items):
        return ",".join([*items, padded("")] if items and random.random() < 0.3 else items)

    if isinstance(value, dict):
        members = [f"{untidy(k, random)}:{untidy(v, random)}" for k, v in value.items()]
        return padded(f"{{{padded(listed(members))}}}")
    if isinstance(value, list):
        return padded(f"[{listed([untidy(item, random) for item in value])}]")
    return padded(json.dumps(value))


def comments(text):
    return [text.count(gap.strip()) for gap in GAPS[-2:]]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(OBJECTS, st.randoms(use_true_random=False))
def test_a_value_goes_in_and_out_and_all_else_stays(value, random):
    text = untidy(value, random)
    assert jsonc.loads(text) == value

    added = jsonc.put(text, ("hooks", "Start", 0), {"command": "x"})
    assert jsonc.loads(added) == value | {"hooks": {"Start": [{"command": "x"}]}}
    removed = jsonc.remove(added, ("hooks", "Start", 0))
    assert jsonc.loads(removed) == value
    assert comments(added) == comments(removed) == comments(text)

    for key in value:
        rest = {other: value[other] for other in value if other != key}
        assert jsonc.loads(jsonc.remove(text, (key,))) == rest
        assert jsonc.loads(jsonc.put(text, (key,), [1])) == rest | {key: [1]}


@pytest.mark.parametrize("text", ["{,}", '{"a": 1,,}', '{"a": 1} /* open', "{'a': 1}", '{"a"}'])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError, match="line 1"):
        jsonc.loads(text)

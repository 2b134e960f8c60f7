"""No template or workflow can take the machine's memory or time."""

import json

import pytest

from helpers.capped import caps
from helpers.workflows import workflow
from hive_aeon.routes import RUN_WORKFLOW
from hive_aeon.workflows.templating import evaluate, render

TOO_LARGE, TOO_WIDE = "may give 2,000,000 characters", "1,000"
MEGABYTE = "{% set k = 'x'.ljust(1000, 'x') %}{% set m = k.replace('x', k) %}"
REFUSED = {
    "{{ 'x' * 1000000000 }}": "cannot raise to a power or repeat",
    "{{ 9 ** (9 ** 9) }}": "cannot raise to a power or repeat",
    "{% set n = 99 %}" + "{% set n = n * n %}" * 50: "number in the template is too large",
    "{{ 'x'.ljust(9000000000) }}": TOO_WIDE,
    "{{ 'x'.zfill(1001) }}": TOO_WIDE,
    "{{ 'x' | center(9000000000) }}": TOO_WIDE,
    "{{ ['x'] | map('center', width=9000000000) | list }}": TOO_WIDE,
    "{% autoescape 'x' | center(9000000000) %}{% endautoescape %}": TOO_WIDE,
    "{{ [1] | batch(9000000000, 0) | list }}": TOO_WIDE,
    "{{ 5 | round(-9000000000) }}": TOO_WIDE,
    "{{ '{:9000000000}'.format(1) }}": TOO_WIDE,
    "{{ '{:{}}'.format(1, 9000000000) }}": TOO_WIDE,
    "{{ '%9000000000s' % 1 }}": TOO_WIDE,
    "{{ '%*s' | format(2000000000, 1) }}": TOO_WIDE,
    "{{ '%(a).2000000000f' % {'a': 1} }}": TOO_WIDE,
    "{{ '\t'.expandtabs(2000000000) }}": "cannot call expandtabs",
    "{{ (1).to_bytes(9000000000, 'big') }}": "cannot call to_bytes",
    "{% set a = 'x' %}" + "{% set a = a ~ a %}" * 50: TOO_LARGE,
    "{% set a = 'x' %}" + "{% set a = a + a %}" * 50: TOO_LARGE,
    "{% set a = 'x' %}" + "{% set a = [a, a] %}" * 50 + "{{ a }}": TOO_LARGE,
    "{% set a = 'x' %}" + "{% set a = {1: a, 2: a} %}" * 50 + "{{ a }}": TOO_LARGE,
    "{% set a = 'x' %}" + "{% set a %}{{ a }}{{ a }}{% endset %}" * 50: TOO_LARGE,
    "{{ '\"'" + " | tojson" * 50 + " }}": TOO_LARGE,
    MEGABYTE + "{{ m }}{{ m }}x": TOO_LARGE,
    MEGABYTE + "{{ m.replace('x', m) }}": TOO_LARGE,
    MEGABYTE + "{{ m | replace(new=m, old='') }}": TOO_LARGE,
    MEGABYTE + "{{ m.join(m) }}": TOO_LARGE,
    MEGABYTE + "{{ m | join(m) }}": TOO_LARGE,
    MEGABYTE + "{{ m.replace('xxx', '{0}').format(m) }}": TOO_LARGE,
    MEGABYTE + "{{ m.replace('x', '\n') | indent(1000, blank=true) }}": TOO_LARGE,
    MEGABYTE + "{{ m | map(attribute='no', default=m) | join }}": TOO_LARGE,
    MEGABYTE + "{{ " + " ~ ".join(["m"] * 2000) + " }}": "characters in all",
    MEGABYTE + "{{ m | map('replace', 'x', m) | list }}": "characters in all",
    MEGABYTE + "{% for _ in m %}{% endfor %}": "may loop 100,000 times",
    MEGABYTE + "{{ k | map(attribute=m.replace('xx', '0.') ~ 0) | list }}": "5 seconds",
}


def writing(text):
    return workflow(json.dumps({"write_note": {"path": "Out.md", "text": text}}))


def test_a_template_past_a_limit_fails_its_step_and_the_daemon_goes_on(vault):
    for number, template in enumerate(REFUSED):
        vault.write(f"{number}.md", writing(template))
    vault.write("Largest.md", writing(MEGABYTE + "{{ m }}{{ m[1:] }}"))
    pid = vault.start(preexec_fn=caps)["pid"]
    for number, (template, reason) in enumerate(REFUSED.items()):
        [step] = vault.call(RUN_WORKFLOW, name=str(number))["steps"]
        assert (step["outcome"], reason in step["detail"]) == ("failed", True), (template, step)
    assert not (vault.path / "Out.md").exists()
    vault.cli("workflow", "run", "Largest")
    assert len(vault.read("Out.md")) == 2_000_000
    assert vault.status()["pid"] == pid


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ '%05.1f%%' % 2.5 }} {{ '%s-%s' | format(1, 2) }} {{ 7 % 4 }}", "002.5% 1-2 3"),
        ("{{ '{:>3} {a} {{2026}}'.format(1, a='b') }}", "  1 b {2026}"),
        ("{{ hits | map(attribute='path') | sort | join(', ') }}", "a.md, b.md"),
        ("{{ ' + '.join(hits | map(attribute='path')) | replace('.md', '') }}", "b + a"),
        (
            "{{ hits | selectattr('score', 'gt', 1) | list | tojson }}",
            '[{"path": "a.md", "score": 2}]',
        ),
        ("{% for k, v in hits[0].items() %}{{ loop.cycle(k, v) }}{% endfor %}", "path1"),
        ("{% for h in hits if h.score %}{{ h.path.upper()[:1] }}{% endfor %}", "BA"),
        ("{% set a %} x {% endset %}{{ a.strip().center(3, '.') ~ (a | trim) }}", ".x.x"),
        ("{% filter indent(2) %}a\nb{% endfilter %}", "a\n  b"),
        ("{{ hits[0].nothing | default('none') }} {{ hits[5] is defined }}", "none False"),
        ("{{ hits | sum(attribute='score') }} {{ [[1], [2]] | sum(start=[]) }}", "3 [1, 2]"),
        ("{{ 'x'.zfill(1000) | length }}", "1000"),
    ],
)
def test_everyday_templates_are_within_the_limits(template, text):
    hits = [{"path": "b.md", "score": 1}, {"path": "a.md", "score": 2}]
    assert render(template, {"hits": hits}) == text


def test_conditions_and_lists_have_the_same_limits():
    assert evaluate("text.split() | map('upper')", {"text": "a b"}) == ["A", "B"]
    with pytest.raises(Exception, match=TOO_WIDE):
        evaluate("'x' | center(1001)", {})


def test_a_workflow_past_a_limit_is_named_and_others_still_run(vault):
    laughs = ", ".join(f"&a{n + 1} [{f'*a{n},' * 9}]" for n in range(12))
    merges = ", ".join(f"&m{n + 1} {{<<: [*m{n}, *m{n}]}}" for n in range(40))
    faulty = {
        "Laughs": (workflow(f"run: [&a0 x, {laughs}]"), "aliases expand"),
        "Merges": (workflow(f"run: [&m0 {{a: b}}, {merges}]"), "aliases expand"),
        "Alias": (workflow("run: [&a x, *a]"), "starts with * needs quotes"),
        "Deep": (workflow("run: " + "[" * 100_000), "deeper than 64"),
        "Long": (workflow("recall: " + "x " * 128_000), "longer than 256,000"),
        "Many": (workflow(*["recall: x"] * 1001), "1,000 steps"),
        "Brackets": (writing("{{ " + "(" * 50_000 + " }}"), "nests too deeply"),
        "Calls0": (workflow(*["workflow: Calls1"] * 100), "1,000 steps"),
    }
    for name, (note, _) in faulty.items():
        vault.write(f"{name}.md", note)
    for level in range(1, 7):
        vault.write(f"Calls{level}.md", workflow(*[f"workflow: Calls{level + 1}"] * 100))
    vault.write("Calls7.md", workflow("recall: x"))
    vault.write("Most.md", workflow(*["{if: 'false', recall: x}"] * 1000))
    listed = vault.json("workflow", "list", preexec_fn=caps)
    problems = {each["name"]: each["problem"] for each in listed}
    for name, (_, reason) in faulty.items():
        assert reason in problems[name], name
    vault.cli("workflow", "run", "Most", preexec_fn=caps)

"""The dashboard's main flows, in a real browser."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from helpers.browser import chromium, sign_in
from helpers.lessons import PASSPHRASE, add_rule, found_team
from helpers.mock_provider import MockProvider
from helpers.past_work import work
from helpers.transcripts import append, claude_file, claude_reply, claude_run, claude_user
from helpers.vault import memory
from helpers.workflows import approve, workflow
from hive_aeon.routes import DUTIES, RUN_WORKFLOW
from hive_brain.core.routes import HISTORY, HISTORY_CHOICES, IMPORT_HISTORY, PROPOSE, RULES
from hive_brain.history.intake import hand_over
from hive_daemon.dashboard.pages import create_pages

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, vault):
    """Fails the test if a page breaks its policy, throws, or asks another host for anything."""
    faults = []

    def open_page(address="", **options):
        page = sign_in(browser, vault, **options)
        origin = page.root.partition("/ui/")[0]
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(page.root + address)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults


def press(page, name):
    page.locator("main").get_by_role("button", name=name, exact=True).first.click()


def prove(page, passphrase=PASSPHRASE):
    page.get_by_label("Your passphrase").fill(passphrase)
    page.keyboard.press("Enter")


def test_home_searches_as_you_type_and_follows_the_vault(vault, visit):
    vault.write("Walrus.md", "A walrus has tusks.")
    page = visit()
    vault.write("Broken.md", "---\nmade: {{date}}\n---\n")
    vault.remember("Seals are slippery.")
    expect(page.locator("main")).to_contain_text("Seals are slippery")
    expect(page.get_by_role("link", name="Broken.md")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("tusks")
    expect(page.locator("mark")).to_have_text("tusks")
    page.keyboard.press("ArrowDown")
    uri = "obsidian://open?vault=My%20vault&file=Walrus.md"
    expect(page.locator(":focus")).to_have_attribute("href", uri)
    page.keyboard.press("2")
    page.get_by_role("searchbox", name="Ask").fill("walrus tusks")
    pack = vault.answer("walrus tusks")
    expect(page.locator("#tokens")).to_have_text(f"{pack['tokens']} tokens")
    assert page.locator("#pack").text_content() == pack["text"]


def test_memories_are_filtered_paged_traced_evolved_and_forgotten(vault, visit):
    for number in range(25):
        vault.write(f"F{number}.md", memory(f"Room r{number} exists.", created="2020-01-01"))
    base = vault.remember("Load peaks on Mondays.")
    vault.remember("Two workers run.", type="decision", depends_on=[base["id"]])
    page = visit("memories")
    expect(page.locator(".list > li")).to_have_count(20)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".list > li")).to_have_count(7)
    page.get_by_label("Type").select_option("decision")
    expect(page.locator(".list > li")).to_have_count(1)
    page.get_by_role("link", name="Two workers run").click()
    expect(page.locator(".graph .edge")).to_have_count(1)
    expect(page.locator(".graph")).to_contain_text("Load peaks on Mondays")
    page.get_by_text("Evolve").click()
    page.get_by_label("What holds now").fill("Three workers run.")
    press(page, "Save new version")
    expect(page.locator("h1")).to_have_text("Three workers run")
    expect(page.locator(".list")).to_contain_text("Two workers run")
    press(page, "Forget")
    page.locator("#ask-go").click()
    expect(page.locator("main")).to_contain_text("archived")
    assert vault.found("workers") == []
    page.goto(f"{page.root}memories?standing=retired&q=workers")
    expect(page.locator(".list > li")).to_have_count(2)


def test_what_is_being_typed_survives_a_live_update(vault, visit):
    first = vault.remember("Two workers run.")
    page = visit(f"memory?id={first['id']}")
    page.get_by_text("Evolve").click()
    page.get_by_label("What holds now").fill("Half a thought")
    vault.remember("Workers cost money.", depends_on=[first["id"]])
    vault.call(PROPOSE, text="Use tabs.")
    expect(page.locator(".count")).to_have_text("1")
    expect(page.get_by_label("What holds now")).to_have_value("Half a thought")


def test_a_conflict_is_settled_in_one_click(vault, visit):
    older = vault.remember("Tokens expire after 24 hours.")
    vault.remember("Tokens expire after 12 hours.")
    page = visit("conflicts")
    left, right = (side.bounding_box() for side in page.locator(".sides > section").all())
    assert left["y"] == right["y"]
    press(page, "Keep this one")
    expect(page.locator("main")).to_contain_text("No open conflicts")
    assert vault.found("tokens expire") == [older["path"]]


def test_each_kind_of_approval_takes_the_passphrase(vault, visit, user_home):
    found_team(vault)
    add_rule(vault, "Never force-push to main.", "locked")
    vault.call(PROPOSE, text="It is fine to force-push to main.")
    vault.call(PROPOSE, text="Use pnpm, not npm.")
    vault.write("Job.md", workflow("run: [echo, hello]", "gate: Shall it end?"))
    for number in range(3):
        runs = [*claude_run("npm run build"), *claude_run("npm run migrate")]
        file = append(claude_file(user_home, f"s{number}"), claude_user("Ship it"), *runs)
        with vault.open() as hive:
            hand_over(hive, "claude-code", file.stem, str(file), "/srv/shop")
    page = visit("approvals")
    expect(page.locator("article")).to_have_count(1)
    press(page, "Approve")
    prove(page, "a guess")
    expect(page.get_by_role("alert")).to_contain_text("does not open your key")
    assert "pnpm" not in vault.call(RULES)["text"]
    prove(page)
    expect(page.locator("article")).to_contain_text("npm run migrate")
    assert "pnpm" in vault.call(RULES)["text"]
    press(page, "Accept")
    prove(page)
    expect(page.locator("article")).to_contain_text("echo hello")
    assert list(vault.path.glob("Skills/*/SKILL.md"))
    press(page, "Approve")
    prove(page)
    expect(page.locator("main")).to_contain_text("No lesson waits")
    vault.call(RUN_WORKFLOW, name="Job")
    press(page, "Go on")
    prove(page)
    expect(page.locator("#toast")).to_have_text("The gate is passed.")
    assert vault.json("aeon", "runs")[0]["outcome"] == "succeeded"
    page.get_by_role("link", name="Blocked").click()
    expect(page.locator("article")).to_contain_text("Never force-push to main.")


def test_a_duty_is_run_paused_and_undone_with_each_steps_cost_and_diff(vault, visit):
    steps = "{id: a, llm: Name one}", 'write_note: {path: Out.md, text: "{{ steps.a.text }}"}'
    vault.write("Job.md", workflow(*steps, every="1d"))
    with MockProvider("Walrus", "Seal") as provider:
        vault.configure(provider.settings())
        approve(vault, "Job")
        page = visit("aeon")
        press(page, "Run now")
        expect(page.get_by_text("succeeded")).to_have_count(1)
        second = vault.call(RUN_WORKFLOW, name="Job")["id"]
    press(page, "Pause")
    expect(page.get_by_text("paused", exact=True)).to_be_visible()
    assert not vault.call(DUTIES)[0]["enabled"]
    expect(page.locator("a[href^='run?']")).to_have_count(2)
    page.locator("a[href^='run?']").last.click()
    expect(page.locator(".added")).to_have_text("+Walrus")
    costs = page.locator("li .row .meta > span:first-child").all_text_contents()
    assert costs[0] != "$0.00" == costs[1]
    press(page, "Undo")
    page.locator("#ask-go").click()
    expect(page.locator("#toast")).to_contain_text("Out.md is left alone")
    page.goto(f"{page.root}run?run={second}")
    expect(page.locator(".removed")).to_have_text("-Walrus")
    press(page, "Undo")
    page.locator("#ask-go").click()
    expect(page.get_by_text("undone", exact=True)).to_be_visible()
    assert vault.read("Out.md").strip() == "Walrus"


def test_usage_is_charted_by_model_and_by_agent(vault, visit, user_home):
    today = datetime.now(UTC).isoformat()
    models = ("claude-sonnet-4-5", "claude-opus-4-1")
    append(claude_file(user_home), *(claude_reply(m, 5000, model=m, at=today) for m in models))
    page = visit("usage")
    expect(page.locator(".chart rect")).to_have_count(4)
    page.get_by_label("Colour by").select_option("agent")
    expect(page.locator(".chart rect")).to_have_count(2)
    expect(page.locator(".chart rect").first).to_contain_text("claude-code: 10.2k")


def test_history_is_browsed_searched_opened_at_the_hit_and_forgotten(vault, visit):
    page = visit("history")
    expect(page.locator("main")).to_contain_text("hive-brain history import")
    for number in range(21):
        work(f"o{number}", Path("/w/oak"), f"Translate chapter {number} of the manual", "Done.")
    for number in range(110):
        work("long", Path("/w/shop"), f"Tidy module m{number}", "Tidied.", hours_ago=3)
    work("long", Path("/w/shop"), "Why does the deploy hang?", "A **walrus** held the lock.")
    vault.cli("history", "import")
    vault.call(HISTORY_CHOICES, journal=True)
    expect(page.locator(".list > li")).to_have_count(20)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".list > li")).to_have_count(2)
    page.get_by_role("link", name="oak").click()
    page.get_by_role("searchbox").fill("walrus")
    expect(page.locator("main")).to_contain_text("No conversation matches")
    page.get_by_role("link", name="All 22").click()
    page.locator("[data-item]").click()
    expect(page.locator(".turns [aria-current] strong")).to_be_in_viewport()
    opened = page.url
    page.get_by_role("link", name="Previous").click()
    expect(page.locator(".turns > li")).to_have_count(200)
    page.goto(f"{page.root}recall?q=walrus+lock&scope=history")
    for link in (page.locator("[data-item]"), page.get_by_role("link", name="[1]")):
        assert page.root + link.get_attribute("href") == opened
    page.goto(opened)
    expect(page.get_by_role("link", name="journal note")).to_be_visible()
    [note] = vault.path.glob("Agent journal/shop/*.md")
    note.write_text(f"{note.read_text()}Mine.\n")
    press(page, "Forget")
    page.get_by_role("button", name="Cancel").click()
    assert len(vault.call(HISTORY)) == 22
    press(page, "Forget")
    page.locator("#ask-go").click()
    expect(page.locator("#toast")).to_contain_text(note.name)
    expect(page.get_by_role("navigation", name="Projects")).not_to_contain_text("shop")
    assert page.goto(opened).status == 404


def test_text_stays_text_and_fits_a_narrow_dark_window(vault, visit):
    hostile = "<img src=x onerror=alert(1)></script>\"'><b id=own>walrus " + "w" * 200
    fields = {"agent": hostile, "project": hostile, "source": hostile, "title": hostile}
    base = vault.remember(f"{hostile} is 1.", **fields)
    vault.remember(f"{hostile} is 2.", depends_on=[base["id"]], **fields)
    vault.call(PROPOSE, text=hostile, said_by=hostile, fix=hostile)
    vault.write("<b id=own>.md", workflow('write_note: {path: O.md, text: "<b id=own>"}'))
    run = vault.call(RUN_WORKFLOW, name="<b id=own>")["id"]
    reply = f"{hostile} ![x](http://localhost/x.png) [a](x)\n\n# H\n\n|a|b|\n|-:|-|\n|{hostile}|2|"
    work(base["id"], Path("/w/<b id=own>"), hostile, reply, branch=hostile, command=hostile)
    vault.call(IMPORT_HISTORY)
    page = visit(viewport={"width": 360, "height": 700}, color_scheme="dark")
    query = f"?q=walrus&id={base['id']}&run={run}"
    for address in ["", "history", *(name + query for name in create_pages())]:
        assert page.goto(page.root + address).ok
        assert page.locator("#own, main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
    background = "getComputedStyle(document.body).backgroundColor"
    dark = page.evaluate(background)
    page.get_by_role("button", name="Light or dark").click()
    page.reload()
    assert page.evaluate(background) != dark


def test_a_page_outlives_a_restart(vault, visit):
    page = visit()
    port = page.root.split(":")[2].partition("/")[0]
    vault.cli("stop")
    expect(page.locator("#offline")).to_contain_text("does not answer")
    (vault.home / "config.toml").write_text(f"port = {port}\n[embeddings]\nenabled = false\n")
    vault.remember("Seals are slippery.")
    vault.start()
    expect(page.locator("main")).to_contain_text("Seals are slippery")
    expect(page.locator("#offline")).to_be_hidden()


def test_an_approval_shows_what_it_signs_and_signs_no_exception_of_the_notes_own(vault, visit):
    found_team(vault)
    lock = add_rule(vault, "Never use npm.", "locked")
    note = f"---\ntype: hive-lesson\ndespite: [{lock}]\n---\nIndent with \u202e<tab> & co.\n"
    vault.write("Tabs.md", note)
    page = visit("approvals")
    expect(page.locator("main")).to_contain_text("Indent with \ufffd<tab> & co.")
    press(page, "Approve")
    expect(page.locator("dialog")).to_contain_text("Indent with \ufffd<tab> & co.")
    prove(page)
    expect(page.locator("#toast")).to_have_text("Approved.")
    _, signed = vault.call(RULES)["rules"]
    assert (signed["text"], signed["despite"]) == ("Indent with \u202e<tab> & co.", [])


def test_the_address_signs_in_from_a_terminal_that_is_a_web_page(vault, browser):
    address = vault.cli("ui", "--no-browser").stdout.strip()
    with browser.new_page() as page:
        page.set_content(f'<a href="{address}">Sign in</a>')
        page.get_by_role("link").click()
        expect(page.locator("h1")).to_have_text("Home")

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from browsing import click, expect, press

from harkback.benchmarks.speed.console import PAGES

MARKUP = '<img src=x onerror="window.broken=1"><b id="bold">kiln</b> </pre>{{7*7}} &amp;'


def test_typing_shows_the_block_and_what_stopped_the_rest(visit, remember, served, project):
    remember("Staging deploys need the VPN.")
    remember("Staging deploys are slow on Fridays.", confidence=0.1)
    page = visit()
    page.keyboard.type("do staging deploys need the VPN?")
    block = served.call("recall", prompt="do staging deploys need the VPN?", project=project, dry_run=True)["text"]
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert block and page.locator(".block pre").text_content() == block
    expect(page.locator(".verdict")).to_have_text(["Injected", "Confidence too low"])
    expect(page.locator(".hit").first.locator(".channel")).to_have_text(["keyword#1", "bigram#1", "vector#1"])
    expect(page.locator(".stages")).to_contain_text("Encode the prompt")
    assert "staging" not in page.url
    press(page, "ArrowDown", "Enter")
    expect(page.locator(".statement")).to_have_text("Staging deploys need the VPN.")


def test_an_edit_shows_as_a_diff_and_can_be_undone(visit, remember, served, project):
    uid = remember("The billing job runs at two.")
    page = visit(f"record/{uid}")
    press(page, "e")
    page.get_by_label("Text").fill("The billing job runs at three.")
    press(page, "Control+Enter")
    expect(page.locator(".diff del")).to_have_text("two")
    expect(page.locator(".diff ins")).to_have_text("three")
    page.locator(".history").get_by_role("button", name="Undo").first.click()
    expect(page.locator(".statement")).to_have_text("The billing job runs at two.")
    assert [record["id"] for record in served.call("list", project=project)] == [uid]


def test_what_a_memory_applies_to_follows_its_words_until_it_is_adjusted(visit, remember):
    page = visit(f"record/{remember('Routes are in app/urls.py.')}")
    for button, field, typed, entry in (
        ("Edit", "text", "Routes are in app/routes.py.", "app/routes.py"),
        ("Adjust", "applies_to", "app/**", "app/**"),
        ("Edit", "text", "Routes are in app/paths.py.", "app/**"),
    ):
        click(page, button)
        page.fill(f"#edit-{field}", typed)
        click(page, "Save")
        expect(page.locator(".editor")).to_have_count(0)
        expect(page.locator(".subject .applies")).to_have_text([entry])


def test_a_refused_edit_keeps_what_was_typed(visit, remember, served):
    uid = remember("The cache holds for an hour.")
    page = visit(f"record/{uid}")
    press(page, "e")
    page.get_by_label("Text").fill("The cache holds for a day.")
    visit("skills")
    visit(f"record/{uid}")
    served.call("forget", id=uid)
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("cannot be corrected")
    expect(page.get_by_label("Text")).to_have_value("The cache holds for a day.")


def test_a_memory_is_written_pinned_forgotten_restored_and_purged(visit, remember, served, project):
    remember("Invoices are kept for ten years.")
    page = visit("memories")
    press(page, "n")
    page.get_by_label("What should be remembered?").fill("The otter index is rebuilt weekly.")
    click(page, "Save")
    expect(page.locator("a.row")).to_have_count(2)
    page.get_by_role("searchbox").fill("OTTER weekly")
    expect(page.locator("a.row")).to_have_count(1)
    page.locator("a.row").click()
    for button, then in (("Pin", "Unpin"), ("Forget", "Restore"), ("Restore", "Forget")):
        click(page, button)
        expect(page.get_by_role("button", name=then, exact=True)).to_be_visible()
    assert served.call("sift", words="otter", project=project)[0]["pinned"]
    click(page, "Purge")
    click(page, "Cancel")
    assert served.call("sift", words="otter", project=project)
    click(page, "Purge")
    click(page, "Purge for good")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    assert served.call("sift", words="otter", statuses=["active", "forgotten"]) == []


def test_the_queue_is_worked_by_keyboard_and_in_batches(visit, remember, served):
    rules = ("Always sign commits.", "Never force a push.", "Always lint first.", "Never skip the changelog.")
    uids = [remember(rule, kind="instruction", author="agent") for rule in rules]
    page = visit("review")
    expect(page.locator("nav .count")).to_have_text("4")
    for keys, left in ((["a"], 3), (["u"], 4), (["j", "r"], 3), (["x", "j", "x", "a"], 1)):
        press(page, *keys)
        expect(page.locator(".item")).to_have_count(left)
    statuses = [served.call("get", id=uid)["status"] for uid in uids]
    assert sorted(statuses) == ["active", "active", "pending", "rejected"] and statuses[-1] == "pending"


def test_a_conflict_is_resolved(visit, remember, served):
    older, newer = (remember(f"The admin API listens on port {port}.") for port in (8080, 9090))
    page = visit("review")
    click(page, "Keep the older")
    expect(page.get_by_text("All clear")).to_be_visible()
    assert [served.call("get", id=uid)["status"] for uid in (older, newer)] == ["active", "superseded"]


def test_a_setting_is_refused_changed_and_reset_without_a_restart(visit, remember, served, project):
    remember("Payroll closes on the 25th.")
    page = visit("settings")
    assert page.locator(".setting").count() == len(served.call("config"))
    row, field = page.locator("[data-setting=recall_max_chars]"), page.get_by_label("recall_max_chars")
    field.fill("12")
    field.press("Enter")
    expect(row.get_by_role("alert")).to_contain_text("200")
    expect(field).to_have_value("12")
    field.fill("500")
    field.press("Enter")
    expect(row).to_contain_text("config.toml")
    assert served.call("explain", prompt="VPN", project=project)["max_chars"] == 500
    row.get_by_role("button", name="Reset").click()
    expect(field).to_have_value("1200")
    page.get_by_label("language", exact=True).select_option("zh")
    expect(page.locator("h1")).to_have_text("设置")
    expect(row).to_contain_text("整个注入块的长度")
    assert "召回" in served.call("recall", prompt="when does payroll close?", project=project)["text"]


def test_an_injection_is_listed_takes_feedback_and_leads_to_its_conversation(visit, remember, served, project):
    turns = [
        {"role": "user", "text": "Big refunds, over 500 EUR, need two approvers."},
        {"role": "assistant", "text": "Understood."},
    ]
    turn = served.call("capture", session="monday", turns=turns, project=project)[0]["id"]
    uid = remember("Refunds over 500 EUR need a second approver.", cites=[turn])

    def given(session):
        asked = {"prompt": "do refunds over 500 EUR need an approver?", "session": session, "project": project}
        return [hit["id"] for hit in served.call("recall", **asked)["hits"]]

    assert uid in given("tuesday")
    page = visit("activity")
    expect(page.locator(".event")).to_contain_text("tuesday")
    expect(page.locator(".legend b").first).to_have_text("1")
    click(page, "Wrong")
    expect(page.locator(".gift").first).to_contain_text("forgotten")
    record = served.call("get", id=uid)
    assert (record["status"], record["confidence"], given("wednesday")) == ("forgotten", 0.45, [])
    press(page, "u")
    expect(page.locator(".gift").first).to_contain_text("Confidence 90%")
    assert uid in given("thursday")
    page.locator(".gift a").first.click()
    expect(page.locator("a.node")).to_contain_text("monday")
    page.get_by_role("link", name="Open the conversation").click()
    expect(page.locator(".turn.chosen")).to_contain_text("need two approvers")


def test_markup_stays_text_and_every_page_fits_a_narrow_window(visit, remember, served, project):
    turn = served.call("capture", session=MARKUP, turns=[{"role": "user", "text": MARKUP}], project=project)[0]["id"]
    first = remember(f"The kiln. {'x' * 150}", tags=["<i>tag</i>"], applies_to=[MARKUP], cites=[turn])
    uid = served.call("correct", id=first, text=f"{MARKUP} fires at 1200 degrees.")["id"]
    served.call("correct", id=uid, text=f"{MARKUP} fires at 900 degrees.", author="agent")
    for kind in ("scene", "persona", "experience"):
        remember(f"{MARKUP} {kind}", kind=kind, ref=kind)
    served.call("add_skill", name="kiln", description=MARKUP, body=MARKUP, project=project)
    served.call("recall", prompt=f"{MARKUP} fires at how many degrees?", session="s", project=project)
    page = visit()
    page.set_viewport_size({"width": 360, "height": 700})
    page.fill("#prompt", "kiln degrees")
    own = {"sync": "No server", "settings": "Settings"}
    for address in (*PAGES, f"record/{uid}", f"conversation/{turn}"):
        expect(visit(address).locator("main")).to_contain_text(own.get(address, MARKUP))
        assert page.locator("main img, #bold").count() == 0 and page.evaluate("window.broken") is None
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
    attempt = "() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }"
    other = page.context.new_page()
    other.goto(page.url)
    assert other.evaluate(attempt) == "TypeError"


def test_the_code_leaves_the_address_and_signing_out_ends_the_token(visit, served):
    page = visit()
    assert page.url == f"http://127.0.0.1:{served.port}/console/#/search" and page.context.cookies() == []
    token = page.evaluate("localStorage.getItem('harkback.token')")
    page.reload()
    click(page, "Sign out")
    expect(page.get_by_text("You are not signed in")).to_be_visible()
    headers = {"Authorization": f"Bearer {token}"}
    assert page.request.post(f"http://127.0.0.1:{served.port}/v1/status", headers=headers).status == 401


class _Blank(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


def test_a_page_on_another_port_can_neither_read_nor_change(visit, remember, served):
    uid = remember("The vault opens at nine.")
    other = visit().context.new_page()
    attempt = """async ([url, id]) => {
        const options = { method: "POST", body: JSON.stringify({ id }), credentials: "include" };
        await fetch(`${url}/v1/forget`, { ...options, mode: "no-cors" }).catch(() => null);
        const read = await fetch(`${url}/v1/get`, options).then((answer) => answer.text(), () => "refused");
        const frame = Object.assign(document.createElement("iframe"), { src: `${url}/console/` });
        await new Promise((loaded) => Object.assign(document.body.appendChild(frame), { onload: loaded }));
        return [read, localStorage.length];
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Blank) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        other.goto(f"http://127.0.0.1:{server.server_port}/")
        found = other.evaluate(attempt, [f"http://127.0.0.1:{served.port}", uid])
        server.shutdown()
    assert found == ["refused", 0] and other.frames[1].locator("#side").count() == 0
    assert served.call("get", id=uid)["status"] == "active"

"""A change in the console does what was meant, and no more."""

import socket

from browsing import click, expect, press, settle
from hook_chat import Chat
from service_fixtures import eventually

from harkback.service.cli.ui import invite


def test_a_double_click_and_stray_typing_change_nothing_unread(visit, remember, served, project):
    for rule in ("Always oil the hinges.", "Never paint the gate."):
        remember(rule, kind="instruction", author="agent")
    page = visit("review")
    page.get_by_role("button", name="Approve").first.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator(".item")).to_have_count(1)
        settle(page)
    uid = remember("The attic key is blue.")
    visit(f"record/{uid}").keyboard.type("staff")
    page.keyboard.type("/staff")
    expect(page.locator("#prompt")).to_have_value("staff")
    assert served.call("get", id=uid)["status"] == "active" and len(served.call("pending", project=project)) == 1


def test_undoing_a_creation_asks_can_be_forced_and_leaves_text_that_can_be_purged(visit, remember, served):
    uid = remember("The safe's dial sticks at forty.")
    served.call("pin", id=uid)
    page = visit(f"record/{uid}")
    page.locator(".history button").last.click()
    click(page, "Take it back")
    expect(page.locator("dialog")).to_contain_text("the later change is lost")
    assert served.call("get", id=uid)["pinned"]
    click(page, "Undo anyway")
    expect(page.locator("main .banner")).to_contain_text("This was undone")
    click(visit("memories"), "Replaced or rejected")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    click(page, "Undone")
    page.locator("a.row", has_text="dial sticks").click()
    click(page, "Purge")
    click(page, "Purge for good")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    assert served.post("/v1/history", {"id": uid})[0] == 404


def test_an_editor_does_not_overwrite_a_change_made_elsewhere(visit, remember, served, project):
    page = visit("persona")
    press(page, "n")
    for elsewhere, mine in (("I like tables.", "I like lists."), ("I like diagrams.", "I like prose.")):
        page.fill("#edit-text", mine)
        uid = served.call("edit_persona", text=elsewhere, project=project)["id"]
        click(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text(elsewhere.split()[-1][:-1])
        assert served.call("get", id=uid)["text"] == elsewhere
        click(page, "Save")
        expect(page.locator(".editor")).to_have_count(0)
        assert served.call("get", id=uid)["text"] == mine
        press(visit(f"record/{uid}"), "e")
    click(page, "Cancel")
    click(page, "Adjust")
    served.call("edit", id=uid, tags=["kept"])
    page.fill("#edit-confidence", "0.8")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("from 0 to 100")
    page.fill("#edit-confidence", "80")
    click(page, "Save")
    expect(page.locator(".meter").first).to_contain_text("80%")
    assert [served.call("get", id=uid)[name] for name in ("confidence", "tags")] == [0.8, ["kept"]]


def test_saving_says_what_was_replaced(visit, remember):
    old, new = "Use npm for installs.", "Use pnpm for installs, not npm."
    remember(old, kind="instruction")
    page = visit("memories")
    press(page, "n")
    page.fill("#edit-text", new)
    page.select_option("#edit-kind", "instruction")
    click(page, "Save")
    expect(page.locator(".toast")).to_contain_text(f"It replaced: {old}")
    click(page, "Replaced or rejected")
    expect(page.locator(".successor")).to_contain_text(new)
    page.locator(".toast").get_by_role("link", name=old).click()
    page.locator("section", has=page.get_by_role("heading", name="Replaced by")).get_by_text(new).click()
    expect(page.locator("section", has=page.get_by_role("heading", name="It replaced"))).to_contain_text(old)
    expect(page.locator(".history .line > b")).to_have_text(["Replace", "create"])


def test_two_memories_are_marked_as_a_conflict_and_back_keeps_the_queue(visit, remember, served, project):
    one, other = remember("The archive is in the basement."), remember("Everything on paper was shredded.")
    remember("Always lock the archive.", kind="instruction", author="agent")
    page = visit(f"record/{one}")
    click(page, "Mark a conflict")
    page.locator("dialog button", has_text="shredded").click()
    page.locator(".toast a").click()
    page.click("#tab-conflicts")
    press(page, "j", "x")
    page.locator(".side a").first.click()
    expect(page.locator("section", has_text="It may contradict")).to_contain_text("basement")
    page.go_back()
    expect(page.locator(".item:focus:has(.pair) > input")).to_be_checked()
    press(page, "a")
    expect(page.get_by_text("All clear")).to_be_visible()
    assert [served.call("get", id=uid)["status"] for uid in (one, other)] == ["superseded", "active"]


def test_a_waiting_skill_or_refinement_is_edited_and_goes_on_waiting(visit, served, project):
    skill = {"name": "pack", "project": project, "author": "agent"}
    waiting = served.call("add_skill", description="Pack a parcel.", body="Fold the box.", **skill)
    for mine in ("Fold and tape the box.", "Tape it, then weigh it."):
        page = visit(f"record/{waiting['id']}")
        press(page, "e")
        page.fill("#edit-body", mine)
        click(page, "Save")
        expect(page.locator(".skill pre")).to_have_text(mine)
        assert [(each["id"], each["details"]["body"]) for each in served.call("pending", project=project)] == [
            (waiting["id"], mine)
        ]
        served.call("approve", ids=[waiting["id"]])
        waiting = served.call("edit_skill", body="Weigh it.", **skill)


def test_an_undone_learning_run_shows_as_undone(visit, served, tmp_path):
    chat = Chat(served, tmp_path, logged=False)
    chat.send("UserPromptSubmit", prompt="From now on, never commit the lockfile.")
    eventually(chat.texts)
    served.call("evolve", depth="review")
    page = visit("activity", project=tmp_path)
    click(page, "Learning reports")
    report = page.locator(".event", has_text="new memories").first
    report.get_by_role("button", name="Undo").click()
    page.locator("dialog .primary").click()
    expect(report).to_contain_text("Undone")
    expect(report.get_by_role("button")).to_have_count(0)
    press(page, "u")
    expect(report.get_by_role("button", name="Undo")).to_be_visible()
    (learned,) = served.call("sift", words="lockfile", kinds=["instruction"], project=str(tmp_path))
    expect(visit(f"record/{learned['id']}").locator(".pairs")).to_contain_text("from your own words")


def test_settings_refuse_what_would_not_work_and_a_spent_link_says_so(visit, served, project, tmp_path):
    page = visit("settings")

    def enter(name, value):
        page.fill(f"#set-{name}", str(value))
        page.keyboard.press("Enter")
        return page.locator(f"[data-setting={name}]")

    with socket.create_server(("127.0.0.1", 0)) as taken:
        for name, value, cause in (
            ("llm_url", "127.0.0.1:8080/v1", "must start with http://"),
            ("encoder", tmp_path / "missing", "not a folder with a model"),
            ("reranker", tmp_path, "nor a folder"),
            ("service_port", taken.getsockname()[1], "is in use"),
        ):
            expect(enter(name, value).get_by_role("alert")).to_contain_text(cause)
    assert not (served.home / "config.toml").exists()
    expect(enter("service_port", served.port)).to_contain_text("config.toml")
    expect(enter("recall_min_confidence", 80)).to_contain_text("config.toml")
    assert served.call("config_get", name="recall_min_confidence")["value"] == 0.8
    link = invite(str(served.home), project)["link"]
    for then in ("Search", "This link is old or has been used"):
        page.goto(link)
        expect(page.get_by_role("heading", name=then, exact=True)).to_be_visible()

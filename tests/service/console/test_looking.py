"""The pages that say what an agent is given, and finding one's way between them."""

from contextlib import closing

from browsing import choose, click, expect, press, search, settle
from hook_chat import Chat
from service_fixtures import Service, eventually
from sync_fixtures import say, texts


def verdict(page, text):
    return page.locator(".hit", has_text=text).locator(".verdict")


def test_search_names_why_a_memory_is_missed(visit, remember, served, project):
    served.call("remember", text="The lighthouse lamp is serviced in May.", project="coast")
    served.call("forget", id=remember("The bakery oven runs at 230 degrees."))
    remember("Always water the orchids on Sundays.", kind="instruction", author="agent")
    remember("The parking permit costs 40 francs.", expires="2020-01-01")
    served.call("correct", id=remember("The choir rehearses in the crypt."), text="The choir has no room of its own.")
    page = visit()
    for prompt, text, cause in (
        ("how hot does the bakery oven run?", "bakery", "Forgotten"),
        ("when are the orchids watered?", "orchids", "Waits for approval"),
        ("what does the parking permit cost?", "permit", "Expired"),
        ("does the choir rehearse in the crypt?", "crypt", "Replaced"),
        ("when is the lighthouse lamp serviced?", "lighthouse", "Another project's"),
    ):
        search(page, "#prompt", prompt)
        expect(verdict(page, text)).to_have_text(cause)
    choose(page, "")
    expect(verdict(page, "lighthouse")).to_have_text("Injected only in coast")
    search(page, "#prompt", "what is a monad?")
    expect(page.locator(".hit").first).to_be_visible()
    expect(page.locator(".block")).to_contain_text("outside any project")
    hits = served.call("explain", prompt="when is the lighthouse lamp serviced?", project=project)["hits"]
    assert all(each["hit"]["project"] != "coast" for each in hits)
    expect(visit("memories").locator("a.row", has_text="parking permit")).to_contain_text("Expired")


def test_activity_shows_what_a_hosts_sessions_were_given_at_the_time(visit, served, tmp_path):
    place, prompt = str(tmp_path.resolve()), "which port does the telemetry relay use?"
    relay = {"ref": "relay", "project": place}
    served.call("remember", text="The telemetry relay uses port 4317.", **relay)
    chat = Chat(served, tmp_path, logged=False)
    assert "4317" in chat.send("UserPromptSubmit", prompt=prompt)
    assert "4317" in chat.send("UserPromptSubmit", prompt=prompt, agent_id="a3f9c2d41b7e60d58")
    served.call("remember", text="The telemetry relay uses port 4318.", **relay)
    served.call("remember", text="Gulls nest on the roof.", project="coast")
    served.call("recall", prompt="where do the gulls nest?", session="shore", project="coast")
    page = visit("activity", project=place)
    expect(page.locator(".gift .text")).to_have_text(["The telemetry relay uses port 4317."] * 2)
    expect(page.locator(".gift .actions")).to_have_text(["Reworded since"] * 2)
    names = page.locator(".event button.link").all_inner_texts()
    page.locator(".event button.link").first.click()
    expect(page.locator(".event")).to_have_count(1)
    choose(page, "coast")
    expect(page.locator(".event")).to_contain_text("gulls")
    choose(page, place)
    search(visit(), "#prompt", prompt)
    for name, cause in ((names[0], "Already given"), ("nobody", "Injected"), (names[1].rstrip("…"), "Already given")):
        search(page, "#session", name)
        expect(verdict(page, "4318")).to_have_text(cause)
        expect(page.get_by_text("No session has that name")).to_have_count(int(name == "nobody"))
    for session, label in ((chat.id, "You said"), (f"{chat.id}/a3f9c2d41b7e60d58", "An agent's prompt")):
        (turn,) = eventually(lambda session=session: served.turns(session))
        expect(visit(f"conversation/{turn['id']}").locator(".turn .kind")).to_have_text(label)


def test_a_real_hosts_session_and_subagent_are_told_apart(visit, dsh, service, tmp_path):
    prompt, order = "which port does the telemetry relay use?", "Count the gulls on the roof."
    service.call("remember", text="The telemetry relay uses port 4317.", project=str(tmp_path))
    dsh(prompt, ("subagent", {"description": "Count", "prompt": order}))
    page = visit("activity", project=tmp_path, service=service)
    name = page.locator(".event", has_text=prompt).locator("button.link").inner_text()
    search(visit(), "#prompt", prompt)
    search(page, "#session", name)
    expect(verdict(page, "4317")).to_have_text("Already given")
    for text, label in ((prompt, "You said"), (order, "An agent's prompt")):
        turns = eventually(lambda text=text: service.call("sift", words=text, kinds=["turn"]))
        (turn,) = (each for each in turns if each["role"] == "user")
        expect(visit(f"conversation/{turn['id']}").locator(".chosen .kind")).to_have_text(label)
    assert name.endswith("…")


def test_the_profile_and_a_calls_block_are_those_that_a_host_then_gets(visit, served, tmp_path):
    place = str(tmp_path.resolve())
    served.call("remember", text="Write commit subjects in the imperative.", kind="instruction", project=place)
    page = visit("memories", project=place)
    press(page, "n")
    page.fill("#edit-text", "The API client is generated from openapi.yaml.")
    page.fill("#edit-applies_to", "src/api/*.gen.ts\nmake client")
    click(page, "Save")
    expect(page.locator(".applies")).to_have_text(["src/api/*.gen.ts", "make client"])
    profile = visit("profile").locator(".block pre").text_content()
    click(visit(), "A command")
    search(page, "#command", "make client")
    expect(page.locator(".hit")).to_contain_text("The call touches make client.")
    click(page, "A file edit")
    search(page, "#path", "README.md")
    expect(page.locator(".silence")).to_be_visible()
    search(page, "#path", "src/api/orders.gen.ts")
    block = page.locator(".block pre").text_content()
    assert served.call("activity", project=place) == []
    call = {"tool_name": "Edit", "tool_input": {"file_path": f"{place}/src/api/orders.gen.ts"}}
    assert Chat(served, tmp_path, logged=False).send("PreToolUse", **call) == block and "openapi.yaml" in block
    started = Chat(served, tmp_path, logged=False).send("SessionStart", source="startup")
    assert started == profile and "imperative" in profile
    expect(visit("activity").locator(".event", has_text="Tool call")).to_contain_text("touches src/api/*.gen.ts")


def test_a_long_conversation_keeps_the_readers_place(visit, served, project):
    filler = "Nothing much happened in this part of the log. " * 150
    said = [f"Step {number} is done." for number in range(30)]
    said[0], said[5] = f"{filler}\n\nThe zeppelin hangar code is 7421.\n\n{filler}", filler
    turns = [{"role": "assistant", "text": text} for text in said]
    turns = served.call("capture", session="long", turns=turns, project=project)
    served.call("forget", id=turns[12]["id"])
    page = visit()
    search(page, "#prompt", "zeppelin hangar code")
    page.locator(".hit").first.click()
    expect(page.locator("mark")).to_contain_text("7421")
    expect(page.locator("mark")).to_be_in_viewport()
    click(page, "Show all")
    press(page, "j")
    expect(page.locator(".turn:focus")).to_contain_text("Step 6 ")
    click(page, "Later turns")
    press(page, "j")
    expect(page.locator(".turn:focus")).to_contain_text("Step 15 ")
    expect(page.locator(".thread > button, .turn > button")).to_have_count(0)


def test_any_tag_filters_and_back_returns_to_the_same_place(visit, served, project):
    notes = [{"text": f"Crate {number} is on shelf #{number}.", "ref": str(number)} for number in range(40)]
    notes[0]["tags"], notes[1]["tags"], notes[2]["tags"] = ["Release notes", "2024"], ["release"], ["2024"]
    served.call("remember_many", memories=[note | {"project": project} for note in notes])
    page = visit("memories")
    for words, count in (("#release notes", 1), ("#2024", 2), ("#2024 shelf #release notes", 1), ("#39", 1), ("", 30)):
        search(page, "#words", words)
        assert page.locator("a.row").count() == count, words
    click(page, "Show more")
    row = page.locator("a.row").nth(35)
    row.focus()
    scrolled = page.evaluate("scrollY")
    press(page, "Enter")
    expect(page.locator(".statement")).to_be_visible()
    page.go_back()
    expect(row).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0


def test_each_tab_keeps_its_project(visit, remember, served, project):
    remember("The tram stops at the depot.")
    served.call("remember", text="The funicular closes in winter.", project="hills")
    page = visit()
    with closing(page.context.new_page()) as other:
        other.goto(page.url)
        choose(other, "hills")
    search(page, "#prompt", "where does the tram stop?")
    assert page.input_value("#project") == project
    expect(verdict(page, "tram")).to_have_text("Injected")


def test_an_empty_stores_first_memory_goes_to_the_project_and_is_shared(visit, team):
    alice = team.machine("alice", shared=False)
    alice.config_set("encoder", "none")
    service = Service(alice.home).start()
    try:
        page = visit("memories", project=alice.project, service=service)
        press(page, "n")
        page.fill("#edit-text", "The shop opens at nine.")
        click(page, "Save")
        expect(page.locator("a.row")).to_have_count(1)
        click(visit("sync"), "Share")
        expect(page.locator("dialog")).to_contain_text("The shop opens at nine.")
        page.locator("dialog .primary").click()
        expect(page.locator(".shared", has_text="acme/shop")).to_contain_text("All sent")
        alice.sync_grant("bob", project=alice.project)
        bob = team.machine("bob")
        say(bob, "Always count the till.", kind="instruction")
        bob.sync()
        assert "The shop opens at nine." in texts(bob)
        settle(page)
        click(page, "Sync now")
        expect(page.locator("nav .count")).to_have_text("1")
        expect(visit("review").locator(".item .facts")).to_contain_text("by bob")
        click(visit("sync"), "Stop sharing")
        page.locator("dialog .primary").click()
        expect(page.locator(".shared .badge")).to_have_text(["Not shared"] * 2)
    finally:
        service.stop()

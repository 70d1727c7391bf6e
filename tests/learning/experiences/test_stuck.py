import harkback


def resets(blocks):
    return [place for place, block in enumerate(blocks, start=1) if block.reason == "stuck"]


def test_the_third_same_error_gets_a_reset_though_its_details_differ(agent):
    blocks = [agent("s").fail("make", f"/tmp/b{n}/a.c:{n}:1: error: unknown type name 'foo'") for n in range(3)]
    assert resets(blocks) == [3]
    assert "same error has come back 3 times" in blocks[-1].text


def test_an_agent_that_varies_its_calls_has_one_more_try(agent):
    commands = ["psql shop", "make migrate", "npm test", "python manage.py check"]
    assert resets([agent("s").fail(command, "Error: connection refused") for command in commands]) == [4]


def test_successful_repeats_get_a_reset_though_times_differ(agent):
    log = "a line of the log\n" * 3000
    for session, start in (("short", ""), ("long", log)):
        blocks = [agent(session).run("npm test", f"{start}3 passed in {9**n}.2s at 10:0{n}:00") for n in range(3)]
        assert resets(blocks) == [3]


def test_nearly_repeated_calls_get_a_reset(agent):
    commands = [f"grep -r -n handler src lib {ending}" for ending in ("", "-i", "-w")]
    assert resets([agent("s").run(command, "src/a.py:1: handler") for command in commands]) == [3]


def test_an_edit_that_is_made_and_undone_is_a_cycle(agent):
    blocks = [agent("s").edit("a.py", *("ab", "ba")[n % 2]) for n in range(5)]
    assert resets(blocks) == [5]
    assert "circle" in blocks[-1].text


def test_steps_that_show_nothing_new_get_a_reset(agent):
    blocks = [agent("s").call("Grep", {"pattern": word}, "No matches") for word in "abcdefg"]
    assert resets(blocks) == [7]
    assert "no new information" in blocks[-1].text


def test_a_counter_in_the_output_is_not_progress_for_ever(agent):
    assert resets([agent("s").run("./probe", f"attempt {n}: not ready") for n in range(6)]) == [6]


def test_edits_that_never_change_the_error_get_a_reset(agent):
    blocks = []
    for n in range(6):
        agent("s").edit("a.py", new=f"try {n}")
        blocks.append(agent("s").fail("pytest", "KeyError: 'id'"))
    assert resets(blocks) == [6]


def test_ordinary_work_gets_no_reset(agent):
    one, blocks = agent("s"), []
    for n in range(8):
        blocks += [one.edit("a.py", new=f"step {n}"), one.run("pytest", "all passed"), one.run("git status", "M a.py")]
    blocks += [one.run(f"mkdir -p out/{name}", "") for name in "abcdefgh"]
    blocks += [one.run(f"sed -n {n},{n + 9}p a.py", f"def {name}(): ...") for n, name in enumerate("abcdefgh")]
    blocks += [one.run("sleep 30 && gh run view", "in progress") for _ in range(8)]
    blocks += [one.call("BashOutput", {"bash_id": "1"}, "running") for _ in range(8)]
    assert resets(blocks) == []


def test_resets_pause_and_are_limited(agent):
    assert resets([agent("s").run("ls") for _ in range(40)]) == [3, 9, 15]


def test_sessions_do_not_count_together(agent):
    assert resets([agent(f"s{n}").run("ls") for n in range(4)]) == []


def test_a_prompt_clears_the_window(agent, keyword_store):
    blocks = [agent("s").run("ls") for _ in range(2)]
    keyword_store.prompted("s")
    blocks += [agent("s").run("ls") for _ in range(2)]
    keyword_store.recall("Please list the folder of the billing service", session="s", project="shop")
    blocks += [agent("s").run("ls") for _ in range(3)]
    assert resets(blocks) == [7]


def test_observe_mode_only_records(agent, tmp_path):
    with harkback.open(tmp_path, encoder="none", stuck_mode="observe") as store:
        assert not any(agent("s", store).run("ls") for _ in range(3))
        (event,) = store.engine.activity.events(["stuck"])
    assert (event.session, event.details) == ("s", {"signal": "repeat", "steps": 3, "injected": False})


def test_the_reset_speaks_chinese(agent, tmp_path):
    with harkback.open(tmp_path, encoder="none", language="zh") as store:
        assert "换一种方法" in [agent("s", store).run("ls") for _ in range(3)][-1].text

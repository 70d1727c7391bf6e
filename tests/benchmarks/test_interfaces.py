import json


def test_every_interface_is_timed_and_the_given_store_is_left_alone(store, cli):
    store.remember_many(
        {"text": f"Shelf {n} holds the {n} red boxes.", "ref": n, "project": "depot"} for n in range(20)
    )
    report = json.loads(
        cli("bench", "interfaces", "--store", store.home, "--rounds", 5, "--imported", 5, "--json").stdout
    )
    names = {timing["name"] for timing in report["timings"]}
    assert {"HTTP recall", "MCP memory_search", "hook, prompt, during an import", "harkback search"} <= names
    assert {"hook, prompt, Chinese", "harkback search, 2,000 words"} <= names
    assert all(timing["baseline"] in (None, *names) for timing in report["timings"])
    assert report["records"] == store.status().memories == 20
    assert list(store.home.parent.glob("harkback-bench-*")) == []

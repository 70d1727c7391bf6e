"""What must not be stored, through the ways in which it arrives."""

import pytest

import harkback
from harkback.memory.formats.logs.tool_calls import tool_turn


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.home.rglob("*") if path.is_file())


def said(store, role, text, session="one"):
    return [turn.text for turn in store.capture(session, [{"role": role, "text": text}])]


@pytest.mark.parametrize("secret", ["hunter22", "swordfish", "SuperSecret"])
def test_a_secret_from_a_prompt_is_redacted_when_it_is_repeated(keyword_store, secret):
    said(keyword_store, "user", f"Use DB_PASSWORD={secret} for staging.")
    with harkback.open(keyword_store.home, encoder="none") as later:
        assert said(later, "assistant", f"我用{secret}登录了, with `{secret}`.") == [
            "我用[redacted]登录了, with `[redacted]`."
        ]
        later.recall(f"Does {secret} still open staging?", session="one")
        later.capture("one", [{"role": "tool", "text": "ok", "details": {"args": {"command": f"connect {secret}"}}}])
        for author in ("agent", "user"):
            assert (
                later.remember(f"Staging opens with {secret}.", author=author).text == "Staging opens with [redacted]."
            )
    assert secret.encode() not in on_disk(keyword_store)


def test_a_secret_from_a_tools_output_is_redacted_when_it_is_repeated(keyword_store):
    turn = tool_turn("Bash", {"command": "cat .env"}, "PORT=80\nDB_PASSWORD=hunter22\n")
    assert "hunter22" not in repr(turn) + turn.model_dump_json()
    keyword_store.capture("one", [turn])
    assert said(keyword_store, "assistant", "I connected with hunter22.") == ["I connected with [redacted]."]
    assert b"hunter22" not in on_disk(keyword_store)


def test_a_password_that_is_a_common_word_does_not_take_that_word_with_it(keyword_store):
    said(keyword_store, "user", "Set DB_PASSWORD=postgres")
    assert said(keyword_store, "assistant", "I restarted postgres.") == ["I restarted postgres."]


def test_a_transcript_with_a_secret_can_be_passed_again(keyword_store):
    turns = [{"role": "assistant", "text": "Try hunter22."}, {"role": "user", "text": "DB_PASSWORD=hunter22 works"}]
    turns.append({"role": "assistant", "text": "So hunter22 it is."})
    new = [turn.text for end in (1, 2, 3, 3) for turn in keyword_store.capture("one", turns[:end])]
    assert new[1:] == ["DB_PASSWORD=[redacted] works", "So [redacted] it is."]


@pytest.mark.parametrize(
    "text",
    [
        "What does `<private>` do? Also, deploys need the VPN.",
        "Wrap it in `<private>` and `</private>`, then go on.",
        "Does the <private> tag work? Deploys need the VPN.",
        'Strip "<private>" from `a <private> b` and go on.',
        "Pass PKey<Private> to ssh -i <private key> and go on.",
        "Why does `<harkback-memory>` show up? Deploys need the VPN.",
    ],
)
def test_a_tag_that_is_only_mentioned_hides_nothing(keyword_store, text):
    assert said(keyword_store, "user", text) == [text]


@pytest.mark.parametrize("span", ["<private>salary</private>", "`<private>salary</private>`", "<private>`salary`",
                                  "<private note>salary</private>", "<private> tag salary</private>"])  # fmt: skip
def test_a_real_span_after_a_mention_is_left_out(keyword_store, span):
    (text,) = said(keyword_store, "user", f"I use `<private>` like this: {span}")
    assert text.startswith("I use `<private>` like this:") and "salary" not in text


def test_no_way_of_writing_stores_a_private_span(keyword_store, tmp_path):
    span = "<private>salary</private>"
    memory = keyword_store.remember(f"Ana leads billing. {span}", tags=[f"team{span}"])
    assert (memory.text, memory.tags) == ("Ana leads billing.", ("team",))
    keyword_store.correct(memory.id, f"Bo leads it. {span}")
    keyword_store.add_skill("pay", "Use to pay.", f"Open the ledger. {span}")
    (path := tmp_path / "notes.csv").write_text(
        f"text,remark\nTea is at four. {span},{span}\n{span},\nLunch is at one.,\n"
    )
    assert keyword_store.import_path(path).memories == 2
    assert b"salary" not in on_disk(keyword_store)


def test_remember_says_what_it_left_out(cli):
    assert "A secret was replaced" in cli("remember", "--yes", "Use DB_PASSWORD=hunter22").stdout
    assert "private span" in cli("remember", "--yes", "Tea is at four. <private>x</private>").stdout
    assert "secret" not in cli("remember", "--yes", "The log shows [redacted] there.").stdout

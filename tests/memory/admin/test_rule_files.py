import pytest

import harkback
from harkback import InputError

ORDERS, MONEY = "Never delete orders.", "Keep money in cents."
ODD = "Start pages with <!-- this -->:\n\n```\n<!-- harkback:end -->\n- x\n```"


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    return tmp_path / "shop"


def texts(store, shop, status="active"):
    return sorted(record.text for record in store.records(project=shop, statuses=[status]))


def approve_all(store):
    store.approve([record.id for record in store.pending()])


def test_only_approved_rules_are_written_and_the_rest_of_the_file_stays(keyword_store, shop):
    store, file = keyword_store, shop / "AGENTS.md"
    (shop / "CLAUDE.md").write_bytes("\ufeff# Shop\r\n\r\nRun make.\r\n".encode())
    (shop / "CLAUDE.md").chmod(0o644), file.symlink_to("CLAUDE.md")
    orders = store.remember(ORDERS, kind="instruction", project=shop, applies_to=["db/**"])
    store.remember("Always push to main.", kind="instruction", project=shop, author="agent")
    store.remember("The port is 80.", kind="fact", project=shop)
    store.remember("Answer briefly.", kind="instruction")
    assert store.export_rules(file, project=shop) == 1
    section = f"<!-- harkback:begin -->\n## Project rules\n\n- {ORDERS} (Applies to `db/**`.)\n<!-- harkback:end -->\n"
    assert file.read_bytes().decode() == f"\ufeff# Shop\n\nRun make.\n\n{section}".replace("\n", "\r\n")
    assert file.is_symlink() and file.stat().st_mode & 0o777 == 0o644
    assert store.export((pieces := []).append, project=shop, format="agents-md") == 1 and "".join(pieces) == section
    store.correct(orders.id, "Never delete invoices.")
    store.export_rules(file, project=shop)
    assert ORDERS not in file.read_text() and file.read_text().count("invoices") == 1


def test_teammates_share_rules_through_the_section_and_follow_its_edits(keyword_store, shop, tmp_path):
    alice, file = keyword_store, shop / "AGENTS.md"
    for text, applies_to in ((ORDERS, ["db/**"]), (MONEY, None), (ODD, None)):
        alice.remember(text, kind="instruction", project=shop, applies_to=applies_to)
    alice.export_rules(file, project=shop)
    assert (alice.import_path(file).known, texts(alice, shop, "pending")) == (3, [])
    with harkback.open(tmp_path / "bob", encoder="none") as bob:
        bob.remember("Write tests first.", kind="instruction", project=shop)
        assert bob.export_rules(file, project=shop) == 4
        bob.import_path(file)
        assert {rule.text: rule.applies_to for rule in bob.pending()} == {ORDERS: ("db/**",), MONEY: (), ODD: ()}
        approve_all(bob)
        before = file.read_text()
        bob.export_rules(file, project=shop)
        assert file.read_text() == before
    file.write_text(before.replace(f"- {MONEY}\n", "").replace("orders", "invoices"))
    assert alice.import_path(file).archived == 2
    assert texts(alice, shop) == [ODD]
    assert texts(alice, shop, "pending") == ["Never delete invoices.", "Write tests first."]


def test_importing_a_rule_file_again_follows_it_there_and_back(keyword_store, shop):
    store, file, other = keyword_store, shop / "CLAUDE.md", shop / "AGENTS.md"
    whole = f"- {ORDERS}\n- {MONEY}\n- Use tabs.\n- Use pnpm.\n"
    file.write_text(whole), other.write_text(f"- {MONEY}\n")
    store.import_path(file), store.import_path(other), approve_all(store)
    tabs = next(record for record in store.records(project=shop) if record.text == "Use tabs.")
    store.correct(tabs.id, "Use tabs in Makefiles.")
    store.import_path(file)
    file.write_text("- Use yarn.\n")
    assert store.import_path(file, dry_run=True).archived == store.import_path(file).archived == 2
    assert (texts(store, shop), texts(store, shop, "pending")) == ([MONEY, "Use tabs in Makefiles."], ["Use yarn."])
    file.write_text(whole)
    store.import_path(file)
    assert (len(texts(store, shop)), texts(store, shop, "pending")) == (4, [])
    file.write_text("- Use yarn.\n")
    store.rollback(store.import_path(file).run)
    assert len(texts(store, shop)) == 4
    store.import_path(file)
    assert (len(texts(store, shop)), texts(store, shop, "pending")) == (4, ["Use yarn."])
    file.write_text("")
    assert store.import_path(file).archived == 1


def test_a_section_that_lost_a_mark_is_left_alone(keyword_store, shop):
    (file := shop / "AGENTS.md").write_text(broken := "<!-- harkback:begin -->\n- A rule.\n\nMy own text.\n")
    with pytest.raises(InputError, match="harkback:end"):
        keyword_store.export_rules(file, project=shop)
    assert file.read_text() == broken

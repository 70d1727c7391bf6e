import re
import shlex
from pathlib import Path

import click
import pytest
import reference

from harkback.service.cli.app import app

ROOT = Path(__file__).parents[1]
MANUAL = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]
PAGES = sorted({*MANUAL, *ROOT.glob("*.md"), *reference.FOLDER.glob("*.md")})


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_reference_is_current(name):
    assert (reference.FOLDER / name).read_text("utf-8") == reference.page(name), "Run `make docs`."


def test_the_manual_names_only_commands_and_options_that_exist():
    text = "\n".join(page.read_text("utf-8") for page in MANUAL)
    lines = re.findall(r"^harkback (.+)", text, re.MULTILINE) + re.findall(r"`harkback ([^`]+)`", text)
    assert len(lines) > 50
    for line in lines:
        command, words = app, shlex.split(line, comments=True)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        options = {name for option in command.params for name in option.opts}
        assert {word for word in words if word.startswith("--")} <= options, line


def test_the_librarys_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "library.md").read_text("utf-8"), re.DOTALL)[1])
    assert (tmp_path / "some" / "folder" / "harkback.db").exists()

"""A first look: two made-up sessions go through the same capture, learning and recall as real ones."""

import tempfile
from typing import TYPE_CHECKING

import click

from harkback.service.cli import render

if TYPE_CHECKING:
    from harkback.store import Store

_PROJECT = "shop"
_RULE = "Add a refund endpoint. We always use a 30 second timeout in src/payments/."
_CHANGE = "Fix the rounding bug. From now on we use a 10 second timeout in src/payments/."
_FILE = "src/payments/invoice.ts"
_UNRELATED = "Make the logo on the login page bigger."


@click.command()
def demo() -> None:
    """Watch a rule being learned, changed and given to an agent."""
    import harkback

    with tempfile.TemporaryDirectory() as folder, harkback.open(folder, background=False) as store:
        if not store.serving.load_encoder():
            raise click.ClickException("The demo needs the model. `harkback doctor` says why there is none.")
        _step("1. You state a rule in passing.", f"You: {_RULE}")
        _learn(store, "first", _RULE)
        _step("\n2. In a later session, you change it.", f"You: {_CHANGE}")
        _learn(store, "second", _CHANGE)
        _step("\n3. In a new session, the agent is about to edit a file there.", f"Agent: Edit {_FILE}")
        _given(store.before_call("third", tool="Edit", args={"file_path": _FILE}, project=_PROJECT).text)
        _step("\n4. In another session, you ask for something unrelated.", f"You: {_UNRELATED}")
        _given(store.recall(_UNRELATED, session="fourth", project=_PROJECT).text)
    click.echo(
        "\nA connected agent also starts each session with your standing rules, which this demo leaves out."
        "\nYour own store was not touched. Run `harkback connect` to begin."
    )


def _step(title: str, line: str) -> None:
    click.echo(f"{click.style(title, bold=True)}\n   {line}")


def _learn(store: "Store", session: str, prompt: str) -> None:
    turns = [{"role": "user", "text": prompt}, {"role": "assistant", "text": "Done, and the tests pass."}]
    store.capture(session, turns, project=_PROJECT)
    found = store.evolve("review", ended=session).memories
    lines = [f"Learned: {store.get(uid).text}" for uid in found.added]
    lines += [f"Retired: {store.get(uid).text}" for uid in found.replaced]
    for line in lines or ["Harkback learned nothing."]:
        click.secho(f"   {line}", fg="green")


def _given(block: str) -> None:
    click.secho(f"   Harkback {'tells the agent:' if block else 'stays silent.'}", fg="green")
    for line in block.splitlines():
        click.echo(f"   {render.safe(line)}")

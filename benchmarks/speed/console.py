"""How long each page of the console takes in a browser, from the click or the key to the frame that shows it."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from harkback.benchmarks.figures import Figure
from harkback.benchmarks.speed.scratch import Sample, scratch_copy
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import Record
from harkback.service import daemon
from harkback.service.cli.ui import invite
from harkback.store import Store, open

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

PAGES = (
    "search", "profile", "memories", "review", "activity", "persona", "scenes", "experiences", "skills", "sync",
    "settings",
)  # fmt: skip

_RECALLS, _PENDING = 200, 25
_PATIENCE_MS = 120_000
_TIMED = """async ([address, field, words]) => {
    const pause = () => new Promise((resolve) => setTimeout(resolve));
    const began = address || field ? performance.now() : 0;
    if (address) {
        location.hash = address;
        await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    } else if (field) {
        document.querySelector(field).value = words;
        document.querySelector(field).dispatchEvent(new InputEvent("input"));
    }
    while (document.querySelector("[aria-busy=true]")) await pause();
    await new Promise(requestAnimationFrame);
    await pause();
    if (!document.querySelector("h1") || document.querySelector(".fault:not(:empty)")) {
        throw new Error(document.querySelector("main").textContent);
    }
    return performance.now() - began;
}"""


@contextmanager
def chromium() -> Iterator["Browser"]:
    """The system's own, without a window."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        raise InputError("This needs Playwright: pip install 'harkback[bench]'.") from None
    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        raise InputError("This needs Chromium on the PATH. On Debian: apt-get install chromium.")
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=program)) as browser:
        yield browser


def measure(home: Path, *, rounds: int) -> Iterator[Figure]:
    with scratch_copy(home) as copy, chromium() as browser:
        (copy / "config.toml").write_text('learning_enabled = false\napproval_mode = "manual"\n')
        with open(copy, background=False) as store:
            sample = Sample(store)
            turn = _prepare(store, sample)
        try:
            page = browser.new_page()
            page.goto(invite(str(copy), sample.project)["link"])
            times = _visit(page, sample.chance.choices(sample.records, k=rounds), turn)
        finally:
            daemon.stop(copy)
    for name, taken in times.items():
        for measure, ms in (("first ms", taken[0]), ("median ms", median(taken)), ("worst ms", max(taken))):
            yield Figure(f"{sample.size:,} records, console", name, measure, ms, "plain")


def _prepare(store: Store, sample: Sample) -> Record:
    """Give the copy recalls, waiting writes and a conversation, so that those pages have something to draw."""
    project, texts = sample.project, [record.text[:200] for record in sample.chance.choices(sample.records, k=_RECALLS)]
    turns = store.capture("bench", [{"role": "user", "text": text} for text in texts[:40]], project=project)
    store.wait_indexed()
    for number, text in enumerate(texts):
        store.recall(text, session=f"bench-{number // 10}", project=project)
    for number, text in enumerate(texts[:_PENDING]):
        with suppress(RefusedError):
            store.remember(text, ref=f"bench-{number}", project=project, session="bench", author="agent")
    return turns[len(turns) // 2]


def _visit(page: "Page", sample: list[Record], turn: Record) -> dict[str, list[float]]:
    times: defaultdict[str, list[float]] = defaultdict(list)

    def timed(address: str | None = None, field: str | None = None, words: str = "") -> float:
        return float(page.evaluate(_TIMED, [address, field, words]))

    # The service loads its encoder once, which is its start and no page's time.
    page.wait_for_selector("#prompt", timeout=_PATIENCE_MS)
    timed(field="#prompt", words="Is the encoder loaded?")
    for record in sample:
        page.reload(wait_until="commit")
        page.wait_for_selector("main", state="attached")
        times["whole load"].append(timed())
        timed("#/settings")
        for name in PAGES:
            times[name].append(timed(f"#/{name}"))
            if field := {"search": "#prompt", "memories": "#words"}.get(name):
                times[f"{name}, typing"].append(timed(field=field, words=record.text[:60]))
        times["conversation"].append(timed(f"#/conversation/{turn.id}"))
        times["record"].append(timed(f"#/record/{record.id}"))
        timed("#/search")
    return times

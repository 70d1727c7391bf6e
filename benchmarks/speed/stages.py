"""A pytest-benchmark suite for each stage of the recall path, and for the whole: `make bench-stages`."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import pytest

import harkback
from harkback.benchmarks.speed import corpus as corpora
from harkback.benchmarks.speed.corpus import Corpus
from harkback.benchmarks.speed.latency import Latency
from harkback.benchmarks.workbench import Workbench
from harkback.core import clock
from harkback.indexing.storage import reads
from harkback.memory.safety.guard import scan as guard
from harkback.memory.safety.secrets.redact import redact
from harkback.retrieval import features, networks, render, shortlist, vector_channel
from harkback.retrieval.filters import Filter, Selector
from harkback.retrieval.fusion import fuse
from harkback.retrieval.lexical_channels import Lexical
from harkback.retrieval.query import understand
from harkback.retrieval.shortlist import DEPTH

Stages = dict[str, Callable[[], object]]
STAGES = (
    "redact", "guard", "analyse", "encode", "filter", "keyword", "bigram", "vector", "fuse", "evidence", "relevance",
    "fetch", "render", "search", "search with a vector", "recall", "deep search",
)  # fmt: skip


@pytest.fixture(scope="module")
def prompts() -> Iterator[list[Stages]]:
    bench = Workbench()
    corpus: Corpus = corpora.load(None, None, bench.encoder, records=100_000, asked=50)
    with harkback.open(Latency(corpus, bench.cache, None).home, background=False) as store:
        yield [_stages(store, prompt) for prompt in corpus.queries["10-25 words"]]


@pytest.mark.parametrize("stage", STAGES)
def test_stage(benchmark: Any, prompts: list[Stages], stage: str) -> None:
    steps = cycle([stages[stage] for stages in prompts])
    assert any([stages[stage]() is not None for stages in prompts])  # noqa: C419 (each is run once, to warm it)
    benchmark(lambda: next(steps)())


def _stages(store: harkback.Store, prompt: str) -> Stages:
    """Each stage, with what the stages before it gave for this prompt."""
    engine, settings, now = store.engine, store.settings, clock.now()
    wanted, selector = Filter(project=None, now=clock.to_ticks(now)), Selector(engine.db)
    query, vector = engine.ranker.encoder.read(prompt, now, wanted, settings)
    encoder = engine.embedder.encoder()
    assert encoder is not None and vector is not None
    raw, hits = encoder.encode([prompt])[0], store.search(prompt, all_projects=True)
    with engine.index.reading() as view:
        mirror, selection = view.mirror, selector.select(view.mirror, wanted)
    lexical = Lexical(engine.db, view, selector, query, settings.channels)
    drawn = shortlist.draw(mirror, selection, query, lexical, vector, depth=DEPTH, settings=settings)
    table = features.gather(mirror, query, lexical, drawn, selection.count)
    return {
        "redact": lambda: redact(prompt),
        "guard": lambda: [guard.scan(prompt)],
        "analyse": lambda: understand(prompt, now),
        "encode": lambda: encoder.encode([prompt], query=True),
        "filter": lambda: Selector(engine.db).select(mirror, wanted),
        "keyword": lambda: lexical.nominate("words", selection, DEPTH),
        "bigram": lambda: lexical.nominate("pairs", selection, DEPTH // 2),
        "vector": lambda: vector_channel.nearest(mirror, selection, vector, DEPTH),
        "fuse": lambda: fuse(list(drawn.rankings.values()), len(drawn.ids)),
        "evidence": lambda: features.gather(mirror, query, lexical, drawn, selection.count),
        "relevance": lambda: networks.raw_logit(table),
        "fetch": lambda: reads.by_passages(engine.db, drawn.ids[1:11].tolist()),
        "render": lambda: render.render(hits[:3], reason="recall", language="en", max_chars=1200, words=query.words),
        "search": lambda: store.search(prompt, all_projects=True),
        "search with a vector": lambda: store.search(prompt, all_projects=True, vector=raw),
        "recall": lambda: store.recall(prompt, project="project-0", dry_run=True),
        "deep search": lambda: store.search(prompt, all_projects=True, deep=True),
    }

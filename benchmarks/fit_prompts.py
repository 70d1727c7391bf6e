"""Fits the heads that tell the sort of a prompt: `python -m harkback.benchmarks.fit_prompts DATA`."""

import json
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from harkback.benchmarks import datasets, filters
from harkback.benchmarks.reader import sets, words
from harkback.benchmarks.training import Lesson, train
from harkback.benchmarks.workbench import Workbench
from harkback.models.encoder import centred
from harkback.retrieval import prompt_heads
from harkback.retrieval.prompt_heads import Head
from harkback.retrieval.query import focus

_SCALE = 10
"""A unit vector's parts are too small for the training's floor on their spread."""
_DECAY: dict[Head, float] = {"resumes": 3e-4, "topical": 3e-3}
_POOL = 1500


def labels(data: Path) -> Iterator[tuple[str, str, bool]]:
    written = [(label, text) for label, text in sets.fields("sorts")]
    written += [("resume", line.exchange.prompt) for line in sets.written() if "resume" in line.flags]
    for label, text in written:
        yield "resumes", text, label == "resume"
        yield "topical", text, label not in ("resume", "routine")
        yield "errand", text, label != "tells"
    for chat in (chat for chat in sets.chats(data) if not chat.unseen):
        text = focus(chat.exchange.prompt)
        yield "resumes", text, "resume" in chat.flags
        if "worth" in chat.flags and len(text) > 80:
            yield "topical", text, True
        if chat.statements or len(text) < 80:
            yield "errand", text, not chat.statements
    told = [text for family in sets.families() for text in (family.text, *family.lines["n"], *family.lines["p"])]
    told += filters.pool_texts(data)[:_POOL]
    told += [
        line.exchange.prompt
        for line in sets.written()
        if {span.part for said in line.statements for span in said.spans} == {"prompt"}
    ]
    asked = [task for family in sets.families() for task in family.lines["t"]]
    asked += [line.exchange.prompt for line in sets.written("hard-prompts") if line.flags == {"none"}]
    for world in datasets.workday():
        if world.cases[0].fitted:
            told += [memory["text"] for memory in world.memories]
            asked += [case.query for case in world.cases if case.relevant]
    for texts, is_errand in ((told, False), (asked, True)):
        for text in texts:
            yield from (("errand", text, is_errand), ("resumes", text, False), ("topical", text, True))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Fit them on the default encoder's vectors, and the one for errands on runs of letters."""
    encoder, found = Workbench(cache_queries=True).encoder, list(labels(data))
    texts = list(dict.fromkeys(text for _, text, _ in found))
    vectors = dict(zip(texts, centred(encoder, encoder.encode(texts, query=True)) * _SCALE, strict=True))
    saved: dict[str, object] = {"encoder": encoder.identity}
    for head, decay in _DECAY.items():
        lessons = [Lesson(vectors[text][None], np.array([right])) for name, text, right in found if name == head]
        network = train(lessons, hidden=12, decay=decay, steps=200)
        network.inner[:] *= _SCALE
        network.direct[:] *= _SCALE
        saved[head] = network.saved()
    errands = {text: float(right) for name, text, right in found if name == "errand"}
    weights = words.regression([(text, right, 1) for text, right in errands.items()])
    np.save(prompt_heads.ERRANDS_FILE, weights[:, None].astype(np.float16))
    prompt_heads.FILE.write_text(json.dumps(saved, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main()

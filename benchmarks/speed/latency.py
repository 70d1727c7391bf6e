"""Times search, import and start, beside the peers in the same run.

The records are stored in 500 projects. Beyond the corpus they are derived: each joins two real texts and mixes their
vectors. A search is of all projects, from text to ten full hits. Systems take turns on up to 300 queries of each sort,
with no query cache. The peers run the whole encoder, and Harkback its half. sentence-transformers runs at the precision
and thread count that prove fastest, and ONNX on two threads. zvec fuses HNSW (m 16) and full-text search by RRF, with
no filter or relevance model, and takes a quarter of an hour to index a million records.
Harkback on onnxruntime runs as one more peer.

The exact top ten is by brute force in fp32, against the vector channel. A start is the best of three whole processes.
`before_call` gets the same prompts as `recall`, as the new text of an edit. An install's size is that of the files of
Harkback's dependencies. The stores stay in the cache folder as `latency-*/harkback/data`, for the
benchmarks that take `--store`.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import partial
from importlib import metadata
from pathlib import Path
from statistics import fmean, median
from types import ModuleType

import numpy as np
from packaging.requirements import Requirement

import harkback
from harkback.benchmarks.figures import Figure
from harkback.benchmarks.speed import interfaces
from harkback.benchmarks.speed.corpus import Corpus, Lookup
from harkback.benchmarks.speed.timing import costs, process_seconds, race, seconds, standings
from harkback.core.settings import Settings
from harkback.core.vectors import Floats, unit
from harkback.models.encoder import load_encoder

Search = Callable[[str], object]

PROJECTS = 500
_SLOW_PEER_RECORDS = 200_000
_IMPORT_SAMPLE = 5000


def project_of(row: int) -> str:
    """Half of the records are in one project, and the rest are spread over the others."""
    return f"project-{row // 2 % (PROJECTS - 1) + 1}" if row % 2 else "project-0"


class Latency:
    def __init__(self, corpus: Corpus, cache: Path, peers: ModuleType | None) -> None:
        self._corpus, self._peers = corpus, peers
        self._encoder = harkback.load_encoder()
        key = hashlib.sha256("\n".join([self._encoder.identity, *corpus.texts]).encode())
        self._folder = cache / f"latency-{key.hexdigest()[:12]}"
        self._folder.mkdir(parents=True, exist_ok=True)
        self.home = self._built("harkback", self._fill)

    def run(self, note: Callable[[str], None], without: Collection[str] = ()) -> list[Figure]:
        figures: list[Figure] = []
        parts = {"search": self.against_peers, "conditions": self.conditions, "exactness": self.exactness}
        parts |= {"service": self.service} | ({} if self._corpus.derived else {"import": self.importing})
        for name, part in parts.items():
            if name not in without:
                note(name)
                figures += part()
        return figures

    def against_peers(self) -> Iterator[Figure]:
        """From text to ten full hits, with every record in view."""
        corpus, size = self._corpus, f"{len(self._corpus.texts):,} records"
        _warm(self._folder)
        with self._open() as store, ExitStack() as stack:
            search = partial(store.search, all_projects=True)
            from_text: dict[str, Search] = {"Harkback": search}
            from_vector: dict[str, Callable[[tuple[str, Floats]], object]] = {
                "Harkback": lambda asked: search(asked[0], vector=asked[1])
            }
            starts = {
                "Harkback": f"import harkback; harkback.open({str(self.home)!r}).search('a b', all_projects=True)"
            }
            if peers := self._peers:
                other = Settings(runtime="onnxruntime")
                on_onnx = harkback.open(
                    self.home, encoder=load_encoder(other.encoder, other.model_folder), background=False
                )
                from_text["Harkback on onnxruntime"] = partial(stack.enter_context(on_onnx).search, all_projects=True)
                setting = peers.fastest_setting(lambda model: [model.encode(text) for text in corpus.spare[:10]])
                encode, in_fp32 = peers.torch_encoder(setting), peers.onnx_encoder()
                folder = self._built("zvec", lambda path: peers.Zvec.build(path, corpus.texts, corpus.vectors))
                zvec = peers.Zvec(folder)
                from_text["zvec + sentence-transformers"] = lambda query: zvec.search(query, encode(query))
                from_text["zvec + fp32 ONNX"] = lambda query: zvec.search(query, in_fp32(query))
                from_vector["zvec"] = lambda asked: zvec.search(*asked)
                starts["zvec + sentence-transformers"] = (
                    f"from {peers.__name__} import *; "
                    f"Zvec(Path({str(folder)!r})).search('a b', torch_encoder({setting!r})('a b'))"
                )
                if len(corpus.texts) <= _SLOW_PEER_RECORDS:
                    build = partial(peers.SqliteHybrid.build, texts=corpus.texts, vectors=corpus.vectors)
                    sqlite = peers.SqliteHybrid(self._built("sqlite", build))
                    from_text["FTS5 + sqlite-vec + sentence-transformers"] = lambda query: sqlite.search(
                        query, encode(query)
                    )
            race(from_text, corpus.spare[-25:])
            for name in ("short", "10-25 words", "Chinese"):
                yield from standings(f"{size}, {name}", race(from_text, corpus.queries[name]))
            for name in ("short", "10-25 words"):
                pairs = list(zip(corpus.queries[name], self._encoder.encode(corpus.queries[name]), strict=True))
                yield from standings(f"{size}, {name}, vector given", race(from_vector, pairs))
        yield from _against(
            f"{size}, start to first answer", {name: process_seconds(code) for name, code in starts.items()}
        )

    def conditions(self) -> Iterator[Figure]:
        """Harkback under harder conditions, each against the same prompts on a quiet store."""
        corpus = self._corpus
        prompts, warming = corpus.queries["10-25 words"][:100], corpus.spare[-25:]
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            shutil.copytree(self.home, scratch, dirs_exist_ok=True)
            with self._open(Path(scratch)) as store:
                search = partial(store.search, all_projects=True)
                rows = {prompt: row for row, prompt in enumerate([*prompts, *warming])}

                def of_sort(sort: str) -> Search:
                    return lambda query: search(corpus.queries[sort][rows[query] % len(corpus.queries[sort])])

                systems: dict[str, Search] = {
                    "quiet": search,
                    "half of the records": partial(store.search, project="project-0"),
                    f"each of {PROJECTS} projects": lambda query: store.search(
                        query, project=project_of(2 * rows[query] + 1)
                    ),
                    "a tag on 1 in 1,000": partial(search, tags=["rare"]),
                    "recall": lambda query: store.recall(query, project="project-0", session=f"s{rows[query]}"),
                    "before_call": lambda query: store.before_call(
                        f"c{rows[query]}",
                        tool="Edit",
                        args={"file_path": "notes.md", "new_string": query},
                        project="project-0",
                    ),
                    "profile": lambda query: store.profile(session=f"p{rows[query]}", project="project-0"),
                    "deep": partial(search, deep=True),
                    "short": of_sort("short"),
                    "2,000 words": of_sort("2,000 words"),
                }
                race(systems, warming)
                times = race(systems, prompts, turn=5)
                writing: dict[str, list[float]] = {"quiet": [], "just after a write": []}
                for text, prompt, other in zip(corpus.spare, prompts, prompts[::-1], strict=False):
                    store.remember(text, project="project-0")
                    writing["just after a write"].append(seconds(search, prompt) * 1000)
                    writing["quiet"].append(seconds(search, other) * 1000)
        yield from costs(subject := f"{len(corpus.texts):,} records, conditions", times)
        yield from costs(f"{len(corpus.texts):,} records, writing", writing)
        yield Figure(
            subject, "before_call", "to recall", median(times["before_call"]) / median(times["recall"]), "cost"
        )

    def service(self) -> Iterator[Figure]:
        """Derived records are not learned from, as a million would take most of an hour."""
        rounds = min(len(self._corpus.queries["10-25 words"]), 100)
        yield from interfaces.essentials(self.home, rounds=rounds, learn=not self._corpus.derived)
        yield Figure("an install", "its dependencies", "MB", _installed_bytes() / 1e6, "size")

    def exactness(self) -> Iterator[Figure]:
        """The share of the exact top ten, by brute force in fp32, that the vector channel returns."""
        corpus, centre = self._corpus, self._encoder.centre
        queries = [query for name in ("short", "10-25 words") for query in corpus.queries[name][:150]]
        vectors = self._encoder.encode(queries)
        cosines = unit(vectors - centre) @ unit(corpus.vectors - centre).T
        owners = np.array([project_of(row) for row in range(len(corpus.texts))])
        with self._open(channels=["vector"], ranking="rrf", boosts=[]) as store:
            for name, project in (
                ("all projects", None),
                ("a large project", "project-0"),
                ("a small project", "project-1"),
            ):
                rows = np.arange(len(owners)) if project is None else (owners == project).nonzero()[0]
                shares = []
                for query, vector, scores in zip(queries, vectors, cosines, strict=True):
                    hits = store.search(query, vector=vector, project=project, all_projects=not project)
                    exact = np.sort(scores[rows])[-10:]
                    shares.append(sum(scores[int(hit.ref or 0)] >= exact[0] - 1e-6 for hit in hits) / len(exact))
                yield Figure(
                    f"{len(owners):,} records, vector channel", name, "of the exact top 10", fmean(shares), "share"
                )

    def importing(self) -> Iterator[Figure]:
        texts = self._corpus.texts
        sample = texts[:_IMPORT_SAMPLE]
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:

            def ours(name: str, texts: list[str], *, embed: bool) -> float:
                path = Path(scratch, f"{name}.jsonl")
                path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), "utf-8")
                with self._open(Path(scratch, name)) as store:
                    return seconds(store.import_path, path) + (seconds(store.wait_indexed) if embed else 0)

            rate = len(texts) / ours("all", texts, embed=False)
            yield Figure(
                f"import of {len(texts):,}, until searchable by keyword", "Harkback", "records/s", rate, "plain"
            )
            times = {"Harkback": ours("sample", sample, embed=True)}
            if peers := self._peers:
                model = peers.sentence_transformer(*peers.fastest_setting(lambda model: model.encode(sample[:128])))
                times["sentence-transformers + zvec"] = seconds(
                    lambda: peers.Zvec.build(Path(scratch, "zvec"), sample, model.encode(sample).astype(np.float32))
                )
        yield from _against(f"import of {len(sample):,}, until fully indexed", times)

    def _open(self, home: Path | None = None, **settings: object) -> harkback.Store:
        return harkback.open(home or self.home, encoder=self._encoder, background=False, **settings)

    def _built(self, name: str, build: Callable[[Path], None]) -> Path:
        """Indexes are kept for the next run."""
        folder = self._folder / name
        if not (folder / "built").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder / "data")
            (folder / "built").touch()
        return folder / "data"

    def _fill(self, home: Path) -> None:
        texts = self._corpus.texts
        with harkback.open(home, encoder=Lookup(self._encoder, self._corpus), background=False) as store:
            for start in range(0, len(texts), 50_000):
                store.remember_many(
                    {
                        "ref": str(row),
                        "text": texts[row],
                        "project": project_of(row),
                        "tags": ["rare"] * (row % 1000 == 0),
                    }
                    for row in range(start, min(start + 50_000, len(texts)))
                )
            store.wait_indexed()


def _installed_bytes() -> int:
    wanted, files = [("harkback", "")], set[Path]()
    for name, extra in wanted:
        for needed in map(Requirement, metadata.requires(name) or ()):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                wanted += [key for part in ("", *needed.extras) if (key := (needed.name, part)) not in wanted]
                files.update(Path(file.locate()) for file in metadata.files(needed.name) or ())
    return sum(file.stat().st_size for file in files if file.is_file())


def _warm(folder: Path) -> None:
    """Have every system's files in the page cache, as after some use."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass


def _against(subject: str, times: dict[str, float]) -> Iterator[Figure]:
    for name, taken in times.items():
        yield Figure(subject, name, "seconds", taken, "plain")
        if name != "Harkback":
            yield Figure(subject, name, "Harkback faster", taken / times["Harkback"], "speedup")

"""The systems that Harkback is timed against, each set up to be as fast as it can."""

import json
import math
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import apsw
import numpy as np
import sqlite_vec
import torch
import zvec
from sentence_transformers import SentenceTransformer

from harkback.benchmarks.speed.timing import seconds
from harkback.core.settings import Settings
from harkback.core.vectors import Floats
from harkback.models.catalogue import GRANITE

Encode = Callable[[str], Floats]

_HOPELESS = 5


def sentence_transformer(dtype: str, threads: int) -> Any:
    torch.set_num_threads(threads)
    return SentenceTransformer(
        GRANITE.repository, device="cpu", model_kwargs={"dtype": getattr(torch, dtype)}, local_files_only=True
    )


def fastest_setting(run: Callable[[Any], object]) -> tuple[str, int]:
    """The precision and the thread count at which sentence-transformers does `run` soonest on this machine."""
    SentenceTransformer(GRANITE.repository, device="cpu")
    times: dict[tuple[str, int], float] = {}
    for setting in product(("float32", "bfloat16"), {1, os.cpu_count() or 1}):
        model, taken = sentence_transformer(*setting), list[float]()
        # Where the processor lacks bfloat16, it is ten times as slow.
        while len(taken) < 3 and min(taken, default=0) < _HOPELESS * min(times.values(), default=math.inf):
            taken.append(seconds(run, model))
        times[setting] = median(taken)
    return min(times, key=times.__getitem__)


def torch_encoder(setting: tuple[str, int]) -> Encode:
    model = sentence_transformer(*setting)
    return lambda text: np.asarray(model.encode(text, show_progress_bar=False), np.float32)


def onnx_encoder() -> Encode:
    """The same model in fp32 on onnxruntime, on two threads, with Harkback's own tokenizer."""
    from huggingface_hub import hf_hub_download

    from harkback.models.compile import modernbert
    from harkback.models.encoders.granite import GraniteEncoder

    source = Path([hf_hub_download(GRANITE.repository, name) for name in GRANITE.files][0])  # noqa: RUF015
    Settings().model_folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=Settings().model_folder, ignore_cleanup_errors=True) as folder:
        modernbert.build(source.parent, Path(folder), ways=["full"])
        encoder = GraniteEncoder(Path(folder), onnx_threads=2)
    return lambda text: encoder.encode([text])[0]


class Zvec:
    """HNSW and full-text search, fused by RRF."""

    def __init__(self, folder: Path) -> None:
        self._collection = zvec.open(str(folder), zvec.CollectionOption(read_only=True))

    @staticmethod
    def build(folder: Path, texts: Sequence[str], vectors: Floats) -> None:
        # A lighter graph than zvec's default, which both builds and searches faster.
        graph = zvec.HnswIndexParam(metric_type=zvec.MetricType.IP, m=16, ef_construction=100)
        schema = zvec.CollectionSchema(
            name="peer",
            fields=[zvec.FieldSchema("text", zvec.DataType.STRING, index_param=zvec.FtsIndexParam())],
            vectors=[zvec.VectorSchema("vector", zvec.DataType.VECTOR_FP32, vectors.shape[1], index_param=graph)],
        )
        collection = zvec.create_and_open(str(folder), schema)
        for start in range(0, len(texts), 1000):
            rows = range(start, min(start + 1000, len(texts)))
            collection.insert(
                [zvec.Doc(id=str(row), fields={"text": texts[row]}, vectors={"vector": vectors[row]}) for row in rows]
            )
        collection.optimize()
        collection.flush()

    def search(self, query: str, vector: Floats) -> list[str]:
        channels = [zvec.Query("vector", vector=vector), zvec.Query("text", fts=zvec.Fts(match_string=query))]
        found = self._collection.query(channels, topk=10, reranker=zvec.RrfReRanker(), output_fields=["text"])
        return [document.fields["text"] for document in found]


class SqliteHybrid:
    """FTS5 and sqlite-vec, fused by RRF, as existing memory plugins do it."""

    def __init__(self, path: Path) -> None:
        self._connection = _connect(path)

    @staticmethod
    def build(path: Path, texts: Sequence[str], vectors: Floats) -> None:
        with _connect(path) as connection:
            connection.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='porter unicode61')")
            connection.execute(f"CREATE VIRTUAL TABLE vectors USING vec0(embedding float[{vectors.shape[1]}])")
            connection.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
            connection.executemany(
                "INSERT INTO vectors (rowid, embedding) VALUES (?, ?)", enumerate(map(bytes, vectors))
            )
        connection.close()

    def search(self, query: str, vector: Floats) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        votes: dict[Any, float] = {}
        for sql, value in (
            ("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT 30", words),
            ("SELECT rowid FROM vectors WHERE embedding MATCH ? AND k = 30", vector.tobytes()),
        ):
            for rank, (row,) in enumerate(self._connection.execute(sql, (value,)), start=1):
                votes[row] = votes.get(row, 0) + 1 / (60 + rank)
        best = json.dumps(sorted(votes, key=votes.__getitem__, reverse=True)[:10])
        rows = self._connection.execute(
            "SELECT text FROM json_each(?) CROSS JOIN texts ON texts.rowid = value", (best,)
        )
        return [text for (text,) in rows]


def _connect(path: Path) -> apsw.Connection:
    connection = apsw.Connection(str(path))
    connection.enable_load_extension(True)
    connection.load_extension(sqlite_vec.loadable_path())
    connection.pragma("mmap_size", 1 << 30)
    return connection

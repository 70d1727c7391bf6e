"""Each input is far larger than the memory that refusing it may take."""

import gzip
import lzma
import os
import re
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress

import pytest
import zstandard

import harkback
from harkback.core.requests.types import MAX_QUERY_CHARS, MAX_RECORD_CHARS

MIB = 1 << 20
PACKERS = {"gz": gzip.compress, "xz": lambda data: lzma.compress(data, preset=0), "zst": zstandard.compress}
MEASURED = """
import os, subprocess, sys
child = subprocess.Popen([sys.executable, "-m", "harkback", *sys.argv[1:]])
print("\\n", os.wait4(child.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def refusal(store, path):
    tracemalloc.start()
    try:
        said = " ".join(store.import_path(path, project="shop").examples)
    except harkback.InputError as error:
        said = str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 200 * MIB
    assert store.status().memories == 0
    return said


@pytest.mark.parametrize("ending", PACKERS)
@pytest.mark.parametrize("name", ["log.jsonl", "rows.json", "rows.csv", "notes.md"])
def test_a_small_file_that_unpacks_to_400_mib_is_refused(keyword_store, tmp_path, name, ending):
    pack, path = PACKERS[ending], tmp_path / f"{name}.{ending}"
    path.write_bytes(pack(b"text\n" if "csv" in name else b'{"text": "') + pack(b"a" * MIB) * 400)
    assert re.search("times its size|MiB", refusal(keyword_store, path))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["hook", "claude-code"], "32 MiB"), (["remember", "-"], "2,000,000"), (["slash"], "too long")],
)
def test_endless_standard_input_is_refused(arguments, cause, monkeypatch):
    monkeypatch.setenv("HARKBACK_ENCODER", "none")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", MEASURED, *arguments], **pipes) as command:
        with suppress(BrokenPipeError):
            for _ in range(400):
                os.write(command.stdin.fileno(), b"a" * MIB)
        printed, errors = command.communicate()
    assert int(printed.split()[-1]) < 250 * MIB
    assert cause in (printed + errors).decode()


def test_one_character_over_a_limit_is_refused_and_nothing_is_written(keyword_store):
    text = "a" * (MAX_RECORD_CHARS + 1)
    for refused in (
        lambda: keyword_store.remember(text),
        lambda: keyword_store.remember_many([{"text": "This one fits."}, {"text": text}]),
        lambda: keyword_store.capture("talk", [{"role": "user", "text": text}]),
        lambda: keyword_store.recall(text[: MAX_QUERY_CHARS + 1]),
        lambda: keyword_store.remember("This one fits.", tags=[str(n) for n in range(101)]),
    ):
        with pytest.raises(harkback.InputError, match="at most"):
            refused()
    assert keyword_store.status().statuses == {}


@pytest.mark.parametrize("run", ["7", "\n", " ", "/", "a", "a."])
def test_one_long_run_is_saved_without_holding_the_store(keyword_store, run):
    """A pattern that starts anew at each of its characters takes minutes."""
    text, began = f"The code is {run * (200_000 // len(run))} today.", time.process_time()
    keyword_store.capture("talk", [{"role": "user", "text": text}], project="shop")
    saved = keyword_store.remember(text, project="shop", session="talk", author="agent")
    assert saved.text == text and time.process_time() - began < 20

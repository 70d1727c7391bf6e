"""Runs models on onnxruntime."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harkback.core.vectors import Floats


@contextmanager
def _without_telemetry() -> Iterator[None]:
    """onnxruntime starts it when it is imported, with a device id and an event log in the user's home."""
    name = "ORT_DISABLE_TELEMETRY"
    was_set = name in os.environ
    os.environ.setdefault(name, "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ[name]


with _without_telemetry():
    import onnxruntime

# Larger batches fall out of the CPU's cache and run no faster.
BATCH_TOKENS = 384


def start_session(graph: Path, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning between runs would take a core from the agent's own work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A memory plan is kept for each input shape, and texts come in every length.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxNetwork:
    batch_tokens = BATCH_TOKENS

    def __init__(self, graph: Path, threads: int = 1) -> None:
        self._session = start_session(graph, threads)

    @contextmanager
    def prepare(self, embedded: Floats, window: Floats | None = None) -> Iterator[Callable[[], Floats]]:
        feed = {"embedded": embedded} if window is None else {"embedded": embedded, "window": window[None, None]}
        yield lambda: self._session.run(None, feed)[0].reshape(-1, embedded.shape[-1])

    def rest(self) -> None:
        """One session serves every thread."""

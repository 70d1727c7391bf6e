"""Downloads a model and compiles it, once per user.

The default encoder and the reranker are compiled to int8 in `model_cache`, and checked against fp32 on your CPU. Where
that is too far off, a slower and more exact graph is kept. They run on LiteRT, or on onnxruntime where LiteRT has no
build or `runtime` says so. A local copy of a model is a folder with `config.json`, `tokenizer.json`, and
`model.safetensors` or `onnx/model.onnx`. If a model cannot be had, it is tried again after ten minutes.
"""

import hashlib
import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from harkback.core.errors import ModelError
from harkback.models import checksums
from harkback.models.catalogue import Model
from harkback.models.download import download

log = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")

_COMPILER_VERSION = 3


def compiled_folder(model: Model, local: Path | None, cache: Path, variant: str = "") -> Path:
    origin = "hub"
    if local:
        stat = (local / model.weights).stat()
        origin = hashlib.sha256(f"{local} {stat.st_size} {stat.st_mtime_ns}".encode()).hexdigest()[:12]
    return cache / f"{variant or model.name}-{origin}-v{_COMPILER_VERSION}"


def obtain(
    model: Model,
    local: Path | None,
    cache: Path,
    *,
    build: Callable[[Path, Path], None],
    load: Callable[[Path], Loaded],
    variant: str = "",
) -> Loaded:
    """Load a compiled model. One that is missing or damaged is built first, by `build(source, target)`.

    `variant` names something else that is built from the same download, as `NAME-VERSION`.
    """
    folder = compiled_folder(model, local, cache, variant)
    if loaded := _try_load(folder, load):
        return loaded
    # Hubs, tokenizers and runtimes raise unrelated types, some of them bare Exception.
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{folder.name}.lock"):
            if loaded := _try_load(folder, load):
                return loaded
            source = local or download(model)
            name = f"the {variant.partition('-')[0]} model" if variant else model.name
            log.info("Compiling %s for this machine. This happens once.", name)
            _compile(source, folder, build)
            return load(folder)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"{model.name} could not be prepared in {cache}: {error}") from error


def _try_load(folder: Path, load: Callable[[Path], Loaded]) -> Loaded | None:
    if not folder.is_dir():
        return None
    try:
        checksums.check(folder)
        return load(folder)
    except Exception as error:
        log.info("The compiled model in %s is not usable (%s).", folder, error)
        return None


def _compile(source: Path, folder: Path, build: Callable[[Path, Path], None]) -> None:
    partial = folder.with_name(f"{folder.name}.partial")
    for stale in (folder, partial):
        shutil.rmtree(stale, ignore_errors=True)
    partial.mkdir()
    try:
        build(source, partial)
        checksums.seal(partial)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    for version in range(1, _COMPILER_VERSION):
        shutil.rmtree(folder.with_name(f"{folder.name.rpartition('-v')[0]}-v{version}"), ignore_errors=True)

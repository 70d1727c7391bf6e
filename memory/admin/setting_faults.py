"""Finds what would go wrong on this machine with a setting's value, before it is saved."""

import os
import socket
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from harkback.core.home import ADDRESS
from harkback.memory.write import exclusions
from harkback.models import catalogue


def of(home: Path, name: str, value: Any) -> str | None:
    try:
        match name:
            case "capture_excluded_projects":
                return exclusions.relative_fault(value)
            case "encoder" if value != "none":
                return _of_encoder(value)
            case "reranker" if value != "none":
                return _of_reranker(value)
            case "model_cache" if value:
                return _of_cache(Path(value).expanduser().absolute())
            case "service_port" if value:
                return _of_port(home, value)
    except (OSError, ValueError, RuntimeError) as error:
        return f"{value} cannot be read: {error}."
    return None


def _of_encoder(name: str) -> str | None:
    folder = Path(name).expanduser()
    if catalogue.find_encoder(name):
        return None
    is_local = folder.exists() or folder.is_absolute() or name.startswith(".")
    if is_local and not any((folder / file).is_file() for file in ("config.json", "modules.json")):
        return f"{name} is not a folder with a model."
    if find_spec("sentence_transformers") is None:
        return f"{name} is not a built-in encoder. Other models need Harkback's sentence-transformers extra."
    return None


def _of_reranker(name: str) -> str | None:
    model = catalogue.RERANKER
    is_usable = name in (model.name, model.repository) or model.is_in(Path(name).expanduser())
    return None if is_usable else f"{name} is neither {model.name} nor a folder with a BERT cross-encoder."


def _of_cache(folder: Path) -> str | None:
    """One that is there may be read-only, with its models already in it."""
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    is_usable = nearest.is_dir() and (nearest == folder or os.access(nearest, os.W_OK))
    return None if is_usable else f"{folder} is not a folder, and cannot be made."


def _of_port(home: Path, port: int) -> str | None:
    with suppress(OSError):
        if (home / ADDRESS).read_text("ascii").split()[:1] == [str(port)]:
            return None
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return f"Port {port} is in use, or is not open to you."
    return None

"""Fetches a model's files from Hugging Face or a mirror, anonymously, and checks them against their known hashes.

`HF_ENDPOINT` names a mirror, and the HTTP and SOCKS5 proxy variables are followed. A model that sentence-transformers
runs has no known hashes, and its download gets your token unless a mirror is named.
"""

import hashlib
import logging
from pathlib import Path

from harkback.core import proxies
from harkback.core.errors import ModelError
from harkback.models.catalogue import Model

log = logging.getLogger(__name__)


def download(model: Model) -> Path:
    """The folder that holds the checked files."""
    from huggingface_hub import try_to_load_from_cache

    kept = (try_to_load_from_cache(model.repository, model.weights, revision=each) for each in (model.revision, "main"))
    if not any(isinstance(path, str) for path in kept):
        log.info("Downloading %s from Hugging Face. This happens once.", model.repository)
    # The first answer may come from a damaged cache.
    for again in (False, True):
        with proxies.socks_version_named():
            folder = _fetch(model, again=again)
        if not (wrong := [name for name, known in model.sha256.items() if _sha256(folder / name) != known]):
            return folder
        for name in wrong:
            (folder / name).unlink()
    raise ModelError(
        f"{wrong[0]} of {model.repository} is not the file that Harkback expects, and was not used. "
        "Try another HF_ENDPOINT, upgrade Harkback, or name a local copy in the settings."
    )


def _fetch(model: Model, *, again: bool) -> Path:
    from huggingface_hub import hf_hub_download

    # A mirror may serve the main branch only.
    for revision in dict.fromkeys((model.revision, "main")):
        try:
            paths = [
                hf_hub_download(model.repository, name, revision=revision, token=False, force_download=again)
                for name in model.files
            ]
            return Path(paths[0]).parent
        except Exception as error:
            failure = error
    reason = str(failure).strip().partition("\n")[0]
    raise ModelError(
        f"{model.repository} could not be downloaded ({reason}). "
        "Check the network or HF_ENDPOINT, or name a local copy in the settings."
    ) from failure


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""What sort of prompt a vector stands for. These small networks cost microseconds, so they can run before a step."""

import json
from functools import cache
from typing import Literal, get_args

from harkback.core.vectors import Floats
from harkback.models.encoder import Encoder
from harkback.retrieval.networks import WEIGHTS, Network, probability

Head = Literal["resumes", "errand", "topical"]
"""resumes: it asks to carry on with, or about, an earlier session, and does not say what that was.
errand: it only orders, asks or complains, and tells nothing.
topical: it has a matter of its own, unlike "commit and push" or "still not working"."""
HEADS: tuple[Head, ...] = get_args(Head)
FILE = WEIGHTS / "prompts.json"


def chance(head: Head, encoder: Encoder | None, vector: Floats | None) -> float | None:
    """None unless the vector is from the encoder that the heads were fitted on."""
    identity, networks = _shipped()
    if encoder is None or encoder.identity != identity or vector is None or not vector.any():
        return None
    return float(probability(networks[head](vector[None]))[0])


@cache
def _shipped() -> tuple[str, dict[Head, Network]]:
    saved = json.loads(FILE.read_bytes())
    return saved["encoder"], {head: Network.load(saved[head]) for head in HEADS}

"""Ordinary text, by which a compiled model is checked and an unknown model's mean vector is estimated."""

from pathlib import Path

import numpy as np

from harkback.core.vectors import Floats
from harkback.models.catalogue import Model

_DATA = Path(__file__).parent / "data"
PROBES = (_DATA / "probes.txt").read_text("utf-8").splitlines()


def shipped_centre(model: Model) -> Floats:
    return np.loadtxt(_DATA / f"{model.name}.centre.txt", dtype=np.float32).ravel()

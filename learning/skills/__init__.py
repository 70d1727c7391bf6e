"""Skills: made from what recurs, published to the hosts, and curated."""

from harkback.learning.skills.crystallising import Crystallised, crystallise
from harkback.learning.skills.curator import Curation, curate
from harkback.learning.skills.publishing import Publication, publish

__all__ = ["Crystallised", "Curation", "Publication", "crystallise", "curate", "publish"]

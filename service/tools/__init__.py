"""The model's tools. A module adds its own by being imported here."""

from harkback.service.tools import reading, skills, writing
from harkback.service.tools.table import TOOLS

__all__ = ["TOOLS", "reading", "skills", "writing"]

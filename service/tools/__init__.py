"""The model's tools. A module adds its own by being imported here."""

from harkback.service.tools import read, skills, write
from harkback.service.tools.registry import TOOLS

__all__ = ["TOOLS", "read", "skills", "write"]

"""What can be asked of a store from outside Python."""

from harkback.service.operations import console, hosting, learning, records, skills, traces, trust
from harkback.service.operations.registry import OPERATIONS

__all__ = ["OPERATIONS", "console", "hosting", "learning", "records", "skills", "traces", "trust"]

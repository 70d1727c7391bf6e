"""What can be asked of a store from outside Python."""

from harkback.service.operations import hosting, learning, records, skills, traces, trust
from harkback.service.operations.registry import OPERATIONS

__all__ = ["OPERATIONS", "hosting", "learning", "records", "skills", "traces", "trust"]

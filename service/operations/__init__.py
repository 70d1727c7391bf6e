"""What can be asked of a store from outside Python."""

from harkback.service.operations import records, skills
from harkback.service.operations.registry import OPERATIONS

__all__ = ["OPERATIONS", "records", "skills"]

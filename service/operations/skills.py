"""Skills and their curator."""

from harkback.core.records import Record
from harkback.learning.skills import requests
from harkback.learning.skills.curator import Curation, CuratorStatus
from harkback.learning.skills.generate import Crystallised
from harkback.learning.skills.publish import Publication
from harkback.learning.skills.views import SkillSummary, SkillText
from harkback.service.operations.registry import Request, operation
from harkback.store import Store


@operation()
def skills(store: Store, request: requests.Listing) -> list[SkillSummary]:
    """List skills, with their state and use."""
    return store.skills(**dict(request))


@operation()
def skill(store: Store, request: requests.Showing) -> SkillText:
    """A skill's whole text, its versions, and what a waiting refinement would change."""
    return store.skill(**dict(request))


@operation()
def add_skill(store: Store, request: requests.Addition) -> Record:
    """Write a new skill."""
    return store.add_skill(**dict(request))


@operation()
def edit_skill(store: Store, request: requests.Edit) -> Record:
    """Write a skill's next version."""
    return store.edit_skill(**dict(request))


@operation()
def patch_skill(store: Store, request: requests.Patch) -> Record:
    """Replace a piece of a skill's text."""
    return store.patch_skill(**dict(request))


@operation()
def archive_skill(store: Store, request: requests.Change) -> Record:
    """Take a skill out of use. It can be restored."""
    return store.archive_skill(**dict(request))


@operation()
def restore_skill(store: Store, request: requests.Change) -> Record:
    """Make a stale, archived or forgotten skill active again."""
    return store.restore_skill(**dict(request))


@operation()
def rollback_skill(store: Store, request: requests.Reversion) -> Record:
    """Bring back an earlier version of a skill."""
    return store.rollback_skill(**dict(request))


@operation()
def fold_skill(store: Store, request: requests.Change) -> Record:
    """Move a skill's dated additions into its main list."""
    return store.fold_skill(**dict(request))


@operation()
def merge_skills(store: Store, request: requests.Merger) -> Record:
    """Add other skills to one, and archive them."""
    return store.merge_skills(**dict(request))


@operation()
def crystallise_skills(store: Store, request: Request) -> Crystallised:
    """Propose skills and refinements from what recurs."""
    return store.crystallise_skills()


@operation()
def publish_skills(store: Store, request: Request) -> Publication:
    """Make the connected hosts' skills folders agree with the store."""
    return store.publish_skills()


@operation()
def curate(store: Store, request: requests.Curating) -> Curation:
    """Run the curator now."""
    return store.curate(**dict(request))


@operation()
def pause_curator(store: Store, request: requests.Pausing) -> None:
    """Stop or resume the curator's scheduled runs."""
    store.pause_curator(**dict(request))


@operation()
def curator_status(store: Store, request: Request) -> CuratorStatus:
    """Whether the curator is paused, its snapshots, and what it proposes."""
    return store.curator_status()


@operation()
def rollback_curator(store: Store, request: requests.Undoing) -> list[str]:
    """Put the curated skills back as they were in a snapshot."""
    return store.rollback_curator(**dict(request))

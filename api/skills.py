"""The verbs for skills and their curator. A skill is named by its name within a project, or by its id."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from harkback.core.records import Author, Record
from harkback.core.requests import skills as requests
from harkback.learning.llm.client import Llm
from harkback.learning.skills import curator, edit, generate, publish, queries, views, write
from harkback.learning.skills.curator import Curation, CuratorStatus
from harkback.learning.skills.generate import Crystallised
from harkback.learning.skills.publish import Publication
from harkback.learning.skills.queries import Skill
from harkback.learning.skills.views import SkillSummary, SkillText
from harkback.learning.skills.write import Hand
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.write import transaction
from harkback.memory.write.skill_files import Bundle
from harkback.validation import Project, StoreBase, public, request


class Skills(StoreBase):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        engine.on_commit["skill"] = partial(publish.follow, engine)

    @public(requests.Listing)
    def skills(self, *, project: Project = None, all_projects: bool = False) -> list[SkillSummary]:
        """The project's and the user's skills that are active, stale, archived or waiting, by name."""
        asked = request(requests.Listing, locals())
        found = queries.every(self.engine) if asked.all_projects else queries.seen_from(self.engine, asked.project)
        return views.summaries(self.engine, sorted(found, key=lambda skill: skill.name))

    @public(requests.Showing)
    def skill(self, name: str, *, project: Project = None, version: int | None = None) -> SkillText:
        """A skill's whole text, as it stands or in an earlier version."""
        asked = request(requests.Showing, locals())
        return views.whole(self.engine, queries.find(self.engine, asked.name, asked.project), asked.version)

    @public(requests.Addition)
    def add_skill(
        self,
        name: str,
        description: str,
        body: str,
        *,
        files: Mapping[str, str] | None = None,
        manual: bool = False,
        project: Project = None,
        author: Author = "user",
        source: str = "library",
    ) -> Record:
        """Write a new skill. Without a project it is the user's, and is seen everywhere. An agent's may be pending."""
        asked = request(requests.Addition, locals())
        bundle = Bundle(asked.name, asked.description, asked.body, asked.files, asked.manual)
        return write.create(self.engine, bundle, asked.project, Hand(asked.author, asked.source), origin=asked.author)

    @public(requests.Edit)
    def edit_skill(
        self,
        name: str,
        *,
        description: str | None = None,
        body: str | None = None,
        files: Mapping[str, str | None] | None = None,
        manual: bool | None = None,
        project: Project = None,
        author: Author = "user",
        source: str = "library",
    ) -> Record:
        """Write the next version, changing only what is given. A file whose text is None is removed."""
        asked = request(requests.Edit, locals())
        changes: dict[str, Any] = {name: getattr(asked, name) for name in ("description", "body", "files", "manual")}
        return self._change(asked, "edit", partial(edit.edit, named=asked.name, **changes), asked.author)

    @public(requests.Patch)
    def patch_skill(
        self,
        name: str,
        old: str,
        new: str,
        *,
        path: str | None = None,
        project: Project = None,
        author: Author = "user",
        source: str = "library",
    ) -> Record:
        """Replace a text that occurs once in the body, or in the file at `path`."""
        asked = request(requests.Patch, locals())
        patch = partial(edit.patch, old=asked.old, new=asked.new, path=asked.path)
        return self._change(asked, "edit", patch, asked.author)

    @public(requests.Change)
    def archive_skill(self, name: str, *, project: Project = None, source: str = "library") -> Record:
        """Take a skill out of use. Its copies are moved aside, and nothing is deleted."""
        return self._change(request(requests.Change, locals()), "archive", edit.archive)

    @public(requests.Change)
    def restore_skill(self, name: str, *, project: Project = None, source: str = "library") -> Record:
        """Make a stale, archived or forgotten skill active again."""
        return self._change(request(requests.Change, locals()), "restore", edit.restore)

    @public(requests.Reversion)
    def rollback_skill(
        self, name: str, *, version: int | None = None, project: Project = None, source: str = "library"
    ) -> Record:
        """Bring back an earlier version's text, as a new version. By default each call goes one further back."""
        asked = request(requests.Reversion, locals())
        return self._change(asked, "roll back", partial(edit.roll_back, number=asked.version))

    @public(requests.Change)
    def fold_skill(self, name: str, *, project: Project = None, source: str = "library") -> Record:
        """Move what refinements added under dated headings into the main list."""
        return self._change(request(requests.Change, locals()), "fold", edit.fold)

    @public(requests.Merger)
    def merge_skills(
        self, name: str, others: Sequence[str], *, project: Project = None, source: str = "library"
    ) -> Record:
        """Add the text and files of other skills to the named one, and archive them."""
        asked = request(requests.Merger, locals())

        def merge(engine: Engine, into: Skill, hand: Hand) -> Record:
            return edit.merge(engine, into, hand, [queries.find(engine, each, asked.project) for each in asked.others])

        return self._change(asked, "merge", merge)

    @public()
    def crystallise_skills(self) -> Crystallised:
        """Propose skills from the lessons and procedures that recur, and refine those that were made so."""
        return generate.crystallise(self.engine, Llm(self.engine))

    @public()
    def publish_skills(self) -> Publication:
        """Make the connected hosts' skills folders agree with the store. Every change to a skill does this."""
        return publish.publish(self.engine)

    @public(requests.Curating)
    def curate(self, *, dry_run: bool = False) -> Curation:
        """Run the curator now, even if it is paused."""
        return curator.curate(self.engine, asked=True, dry_run=request(requests.Curating, locals()).dry_run)

    @public(requests.Pausing)
    def pause_curator(self, paused: bool = True) -> None:
        """Stop the curator's scheduled runs, or with False resume them."""
        curator.pause(self.engine, request(requests.Pausing, locals()).paused)

    @public()
    def curator_status(self) -> CuratorStatus:
        """Whether the curator is paused, its snapshots, and the merges and folds that it proposes."""
        return curator.status(self.engine)

    @public(requests.Undoing)
    def rollback_curator(self, snapshot: int | None = None, *, source: str = "library") -> list[str]:
        """Put the curated skills back as they were in a snapshot, and return the names of those that changed."""
        asked = request(requests.Undoing, locals())
        return curator.roll_back(self.engine, asked.snapshot, asked.source)

    def _change(
        self,
        asked: requests.Change,
        action: str,
        change: Callable[[Engine, Skill, Hand], Record],
        author: Author = "user",
    ) -> Record:
        projects.register(self.engine.db, asked.project)
        if action not in ("archive", "restore"):
            self.engine.reader()  # For the guard. Loading it inside the transaction would hold up other writers.
        with transaction.batch(self.engine, f"{action} skill", asked.source, vectors=False):
            skill = queries.find(self.engine, asked.name, asked.project, any_project=author == "user")
            return change(self.engine, skill, Hand(author, asked.source))

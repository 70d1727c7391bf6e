"""Any sequence of writes, verdicts and rollbacks agrees with a plain dictionary, in search results too."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import harkback

WORDS = ("apricot", "bassoon", "cobalt", "dahlia")
PROJECTS = ("shop", "blog")
RETIRED = ("forgotten", "superseded", "rejected")
authors, words, picks = st.sampled_from(["user", "agent"]), st.sampled_from(WORDS), st.integers(0, 50)


@dataclass(frozen=True)
class Entry:
    word: str
    project: str
    status: str
    users: bool
    """The user wrote or approved it."""
    replaces: str | None = None
    forgets: bool = False
    observations: int = 1


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.store = harkback.open(self.folder, encoder="none")
        self.model = {}
        self.undoable = []
        """Each run, with the model and the export from before it."""
        self.last_run, self.before, self.fresh = 0, ({}, []), 0

    def teardown(self):
        self.store.close()
        shutil.rmtree(self.folder)

    def having(self, *statuses):
        return [uid for uid, entry in self.model.items() if entry.status in statuses]

    def pick(self, number, *statuses):
        return (found := self.having(*statuses))[number % len(found)]

    def set(self, uid, **fields):
        self.model[uid] = replace(self.model[uid], **fields)

    def export(self):
        lines = []
        self.store.export(lines.append)
        return sorted(lines)

    @rule(word=words, project=st.sampled_from(PROJECTS), author=authors, risky=st.booleans())
    def remember(self, word, project, author, risky):
        twins = {uid: entry for uid, entry in self.model.items() if (entry.word, entry.project) == (word, project)}
        standing = sorted((entry.status, uid) for uid, entry in twins.items() if entry.status not in RETIRED)
        options = {"project": project, "author": author, "kind": "instruction" if risky else "note"}
        waits = author == "agent" and risky
        if twins and not standing and author == "agent":
            with pytest.raises(harkback.RefusedError):
                self.store.remember(word, **options)
            return
        uid = self.store.remember(word, **options).id
        if not standing:
            assert uid not in self.model
            self.model[uid] = Entry(word, project, "pending" if waits else "active", author == "user")
            return
        assert (self.model[uid].status, uid) in standing
        if author == "user" or (self.model[uid].status == "active" and not waits):
            old = self.model[uid]
            self.set(uid, status="active", users=old.users or author == "user", observations=old.observations + 1)

    @precondition(lambda self: self.having("active"))
    @rule(number=picks, author=authors)
    def correct(self, number, author):
        old = self.model[uid := self.pick(number, "active")]
        self.fresh += 1
        word = f"{WORDS[0]}{'x' * self.fresh}"
        waits = author == "agent" and (old.users or self.store.get(uid).kind == "instruction")
        new = self.store.correct(uid, word, author=author).id
        self.model[new] = Entry(word, old.project, "pending" if waits else "active", author == "user", uid)
        if not waits:
            self.set(uid, status="superseded")

    @precondition(lambda self: self.having("active"))
    @rule(number=picks)
    def correct_twice(self, number):
        """So that an edit often waits while its memory moves on."""
        with self.store.batch():
            self.correct(number, "agent")
            self.correct(number, "user")

    @precondition(lambda self: self.having("active"))
    @rule(number=picks, author=authors)
    def forget(self, number, author):
        old = self.model[uid := self.pick(number, "active")]
        asked = {entry.status: key for key, entry in self.model.items() if entry.forgets and entry.replaces == uid}
        if author == "user" or not old.users:
            self.store.forget(uid, author=author)
            self.set(uid, status="forgotten")
        elif "rejected" in asked:
            with pytest.raises(harkback.RefusedError):
                self.store.forget(uid, author=author)
        else:
            proposal = self.store.forget(uid, author=author).id
            assert asked.get("pending", proposal) == proposal
            self.model[proposal] = Entry("", old.project, "pending", False, uid, forgets=True)

    @precondition(lambda self: self.having("forgotten"))
    @rule(number=picks)
    def unforget(self, number):
        uid = self.pick(number, "forgotten")
        if self.model[self.heir(uid, replaced=True)].status == "active":
            with pytest.raises(harkback.RefusedError):
                self.store.unforget(uid)
        else:
            self.store.unforget(uid)
            self.set(uid, status="active")

    def heir(self, uid, *, replaced=False):
        later = [key for key in self.having("active", "superseded", "forgotten") if self.model[key].replaces == uid]
        later = [key for key in later if not self.model[key].forgets]
        return self.heir(later[-1]) if later and (replaced or self.model[uid].status == "superseded") else uid

    @precondition(lambda self: self.having("pending"))
    @rule(number=picks, approved=st.booleans())
    def decide(self, number, approved):
        entry = self.model[uid := self.pick(number, "pending")]
        (self.store.approve if approved else self.store.reject)(uid)
        if not approved:
            self.set(uid, status="rejected")
        elif entry.forgets:
            self.set(uid, status="superseded")
            if self.model[entry.replaces].status == "active":
                self.set(entry.replaces, status="forgotten")
        else:
            if entry.replaces and self.model[old := self.heir(entry.replaces)].status == "active":
                self.set(old, status="superseded")
                self.set(uid, replaces=old)
            self.set(uid, status="active", users=True)

    @precondition(lambda self: self.undoable)
    @rule(depth=st.integers(1, 3), undoable=st.booleans())
    def roll_back(self, depth, undoable):
        """Undo the last runs in one batch, which may be undone in its turn."""
        with self.store.batch():
            for _ in range(min(depth, len(self.undoable))):
                run, (model, lines) = self.undoable.pop()
                self.store.rollback(run)
        self.model = dict(model)
        assert self.export() == lines
        if undoable:
            self.undoable = []
        else:
            self.last_run = self.store.runs(limit=1)[0].id

    @rule()
    def reopen(self):
        self.store.close()
        self.store = harkback.open(self.folder, encoder="none")

    @invariant()
    def agrees(self):
        if (runs := self.store.runs(limit=1)) and runs[0].id != self.last_run:
            self.last_run = runs[0].id
            self.undoable.append((self.last_run, self.before))
        self.before = (dict(self.model), self.export())
        stored = self.store.records(all_projects=True, statuses=["active", "pending", *RETIRED], limit=1000)
        assert {record.id: (record.status, record.observations) for record in stored} == {
            uid: (entry.status, entry.observations) for uid, entry in self.model.items()
        }
        assert {record.id for record in self.store.pending(limit=1000)} == set(self.having("pending"))
        query = " ".join({*WORDS, *(entry.word for entry in self.model.values())})
        for project in PROJECTS:
            found = {hit.id: hit.text for hit in self.store.search(query, project=project, limit=200)}
            active = {uid: self.model[uid] for uid in self.having("active")}
            assert found == {uid: entry.word for uid, entry in active.items() if entry.project == project}


TestModel = Machine.TestCase
TestModel.settings = settings(max_examples=25, stateful_step_count=30)

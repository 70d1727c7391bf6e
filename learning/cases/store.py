"""Frozen cases: prompts with what must and must not be recalled for them. They are kept apart from the records, so
that no search finds them and no run can change them."""

from typing import TYPE_CHECKING

from harkback.core.errors import InputError, NotFoundError, StoreError
from harkback.core.requests.learning import CaseDraft
from harkback.indexing.storage.files import replacing
from harkback.indexing.storage.queries import cases as table
from harkback.indexing.storage.queries.cases import Case as Case
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.safety.secrets.redact import redact

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KEY_FILE = "rubrics.key"


def listed(engine: Engine) -> list[Case]:
    return table.listed(engine.db)


def named(engine: Engine, name: str) -> Case:
    if found := [case for case in listed(engine) if case.name == redact(name)]:
        return found[0]
    raise NotFoundError(f"No case is named {redact(name)[:60]!r}. `harkback cases` lists them.")


def freeze(engine: Engine, draft: CaseDraft) -> Case:
    project = projects.register(engine.db, draft.project)
    with engine.db.transaction():
        cases = {case.name: case for case in listed(engine)}
        old = cases.get(name := redact(draft.name)) or Case(name, "", None, (), (), None)
        rubric = (draft.rubric or "").strip()
        sealed = _cipher(engine).encrypt(redact(rubric).encode()).decode() if rubric else None
        case = Case(
            name,
            redact(draft.prompt) if draft.prompt else old.prompt,
            project or old.project,
            old.must if draft.must is None else tuple(map(redact, draft.must)),
            old.must_not if draft.must_not is None else tuple(map(redact, draft.must_not)),
            old.sealed_rubric if draft.rubric is None else sealed,
        )
        if not case.prompt:
            raise InputError("prompt: a new case needs one")
        if not (case.must or case.must_not or case.sealed_rubric):
            raise InputError("A case needs something that must or must not be recalled, or a rubric.")
        if both := set(case.must) & set(case.must_not):
            raise InputError(f"{both.pop()[:60]!r} cannot be both required and forbidden.")
        table.save(engine.db, case)
    return case


def remove(engine: Engine, case: Case) -> None:
    with engine.db.transaction():
        table.remove(engine.db, case.name)


def rubric_of(engine: Engine, case: Case) -> str | None:
    from cryptography.fernet import InvalidToken

    try:
        return _cipher(engine).decrypt(case.sealed_rubric).decode() if case.sealed_rubric else None
    except InvalidToken:
        raise StoreError(
            f"The rubric of {case.name!r} was sealed with another {KEY_FILE}. Copy that file into {engine.home}, "
            "or set the rubric again."
        ) from None


def _cipher(engine: Engine) -> "Fernet":
    from cryptography.fernet import Fernet

    path = engine.home / KEY_FILE
    if not path.exists():
        with engine.db.transaction():
            if not path.exists():
                with replacing(path) as file:
                    file.write(Fernet.generate_key())
    try:
        return Fernet(path.read_bytes())
    except ValueError:
        raise StoreError(
            f"{path} is not a key. Put the right file back, or delete it and set the rubrics again."
        ) from None

"""The tool by which an agent writes skills."""

from typing import Any, Literal

from pydantic import Field

from harkback.core.details import SkillDetails
from harkback.core.errors import InputError
from harkback.core.records import Record
from harkback.core.requests.types import Name, QueryText, Text
from harkback.learning.skills.write import MAX_BODY_CHARS, MAX_FILE_CHARS, MAX_FILES
from harkback.retrieval import render
from harkback.service.tools.registry import Arguments, Caller, Reply, tool
from harkback.service.tools.write import outcome
from harkback.store import Store

_NEEDS = {
    "list": (),
    "create": ("name", "description", "body"),
    "edit": ("name",),
    "patch": ("name", "old_string", "new_string"),
    "write_file": ("name", "file_path", "file_content"),
    "remove_file": ("name", "file_path"),
    "delete": ("name",),
}
_MOST_LISTED = 100


class Manage(Arguments):
    action: Literal["list", "create", "edit", "patch", "write_file", "remove_file", "delete"]
    name: Name | None = Field(default=None, description="Lower-case ASCII letters, digits and hyphens; at most 64.")
    description: Text | None = Field(
        default=None, description="For create and edit: what it does and when to use it; at most 1,024 characters."
    )
    body: Text | None = Field(
        default=None,
        description=f"For create and edit: Markdown without a header; at most {MAX_BODY_CHARS:,} characters.",
    )
    scope: Literal["project", "user"] = Field(default="project", description="For create. user: every project has it.")
    old_string: Text | None = Field(default=None, description="For patch: text that occurs once in the body or file.")
    new_string: QueryText | None = Field(default=None, description="For patch.")
    file_path: Name | None = Field(
        default=None, description=f"Such as references/api.md or scripts/check.sh. At most {MAX_FILES} files."
    )
    file_content: QueryText | None = Field(default=None, description=f"At most {MAX_FILE_CHARS:,} characters.")


@tool(writes=True, destroys=True)
def skill_manage(store: Store, caller: Caller, arguments: Manage) -> Reply:
    """List, create and improve skills: reusable instructions for a task that will come again. Create one after working
    out a procedure that was not obvious, and patch one that proved wrong. memory_get reads a skill by its id. Writes
    may wait for the user's approval, and always do if the skill has scripts.
    """
    if missing := [name for name in _NEEDS[arguments.action] if getattr(arguments, name) is None]:
        raise InputError(f"{missing[0]}: is needed for {arguments.action}")
    if arguments.action == "list":
        return Reply(_listing(store, caller))
    if arguments.action == "delete":
        uid = store.skill(arguments.name or "", project=caller.project).summary.id
        skill = store.serving.reachable(uid, caller.project, caller.session)
        return outcome(store.forget(skill.id, author="agent", source=caller.source), "Put away")
    record = _write(store, caller, arguments)
    return outcome(record, f"Saved version {SkillDetails.of(record).version} of {record.details['name']}, as")


def _listing(store: Store, caller: Caller) -> str:
    lines = [
        f"- [{skill.id}, v{skill.version}, {skill.state}{', a refinement waits' if skill.refinement else ''}] "
        # What waits has not been approved for an agent's eyes.
        + (skill.name if skill.state == "pending" else render.inert_line(f"{skill.name}: {skill.description}")[:300])
        for skill in store.skills(project=caller.project)
        if skill.state != "archived"
    ]
    more = [f"And {len(lines) - _MOST_LISTED} more, which memory_search finds."] if len(lines) > _MOST_LISTED else []
    return "\n".join([*lines[:_MOST_LISTED], *more]) or "There are no skills yet."


def _write(store: Store, caller: Caller, arguments: Manage) -> Record:
    given: dict[str, Any] = dict(arguments)
    name, path, text = given["name"], given["file_path"], given["file_content"]
    who: dict[str, Any] = {"project": caller.project, "author": "agent", "source": caller.source}
    match arguments.action:
        case "create":
            who |= {"project": None} if arguments.scope == "user" else {}
            files = {path: text} if path and text is not None else None
            return store.add_skill(name, given["description"], given["body"], files=files, **who)
        case "patch":
            return store.patch_skill(name, given["old_string"], given["new_string"], path=path, **who)
        case "edit":
            if arguments.description is None and arguments.body is None:
                raise InputError("body: edit needs a body, a description or both")
            return store.edit_skill(name, description=arguments.description, body=arguments.body, **who)
        case _:
            return store.edit_skill(name, files={path: text if arguments.action == "write_file" else None}, **who)

"""What a caller asks of sync."""

from pydantic import Field

from harkback.core.requests.types import Name, ProjectName, Request


class Join(Request):
    url: Name = Field(description="postgresql://ROLE@HOST/DATABASE, without a password.")


class OnShare(Request):
    project: ProjectName | None = Field(default=None, description="A project with a git remote.")
    user_wide: bool = Field(default=False, description="Your user-wide memories instead, between your own machines.")


class AddShare(OnShare):
    dry_run: bool = Field(default=False, description="Say what would leave, and change nothing.")


class OnRole(Request):
    role: Name = Field(description="A role of the PostgreSQL server.")


class Grant(OnRole):
    project: ProjectName = Field(description="A shared project.")

"""What a caller asks to have done with skills."""

from pydantic import Field

from harkback.core.records import Author
from harkback.core.requests.change import Act
from harkback.core.requests.types import Name, Names, ProjectName, QueryText, Request, Text


class Placed(Request):
    project: ProjectName | None = Field(default=None, description="A path or a name. The user's own are always seen.")


class Listing(Placed):
    all_projects: bool = Field(default=False, description="Look in every project.")


class Named(Placed):
    name: Name = Field(description="A skill's name or id.")


class Showing(Named):
    version: int | None = Field(default=None, ge=1, description="Default: the present one.")


class Change(Named, Act):
    pass


class Authored(Change):
    author: Author = Field(default="user", description="An agent's write may wait for approval.")


class Addition(Authored):
    name: Name = Field(description="Lower-case ASCII letters, digits and hyphens.")
    project: ProjectName | None = Field(default=None, description="A path or a name. Without one it is the user's.")
    description: Text = Field(description="What it does and when to use it. Hosts choose a skill by this.")
    body: Text = Field(description="The instructions, in Markdown, without a header.")
    files: dict[Name, QueryText] = Field(default_factory=dict, description="Further files, by their relative paths.")
    manual: bool = Field(default=False, description="Only the user may start it: `disable-model-invocation`.")


class Edit(Authored):
    description: Text | None = None
    body: Text | None = None
    files: dict[Name, QueryText | None] = Field(default_factory=dict, description="null removes a file.")
    manual: bool | None = None


class Patch(Authored):
    old: Text = Field(description="It must occur once.")
    new: QueryText
    path: Name | None = Field(default=None, description="A file of the skill. Default: its body.")


class Reversion(Change):
    version: int | None = Field(default=None, ge=1, description="Default: one further back.")


class Merger(Change):
    others: Names = Field(min_length=1, description="The skills to take in and archive.")


class Curating(Request):
    dry_run: bool = Field(default=False, description="Only report what would change.")


class Pausing(Request):
    paused: bool = True


class Undoing(Act):
    snapshot: int | None = Field(default=None, description="Default: the newest that differs from the present.")

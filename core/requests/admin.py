"""What a caller asks of the store as a whole."""

from typing import Literal

from pydantic import Field

from harkback.core.requests.types import (
    Name,
    ProjectName,
    Request,
)

Format = Literal["jsonl", "markdown", "csv", "agents-md"]


class BackupRequest(Request):
    path: ProjectName | None = Field(default=None, description="A new file, or a folder. Default: the store's own.")


class RestoreRequest(Request):
    path: ProjectName = Field(description="The backup's file.")


class ImportRequest(Request):
    path: ProjectName = Field(description="A file or a folder on the store's machine.")
    project: ProjectName | None = Field(default=None, description="For records that name none, and for an export.")
    keep_projects: bool = Field(default=False, description="Leave an export's records in the projects that they name.")
    encoding: Name | None = Field(default=None, description="Of a file that is not UTF-8, such as gbk or cp1252.")
    dry_run: bool = Field(default=False, description="Count what would happen, and change nothing.")


class ExportRequest(Request):
    project: ProjectName | None = Field(default=None, description="Only this project. Default: the whole store.")
    format: Format = Field(
        default="jsonl",
        description="jsonl loses nothing; markdown and csv are the active memories; agents-md the rules.",
    )


class ExportRules(Request):
    path: ProjectName = Field(description="The file to put the section in, such as the project's AGENTS.md.")
    project: ProjectName = Field(description="Whose rules.")


class Reindex(Request):
    vectors: bool = Field(default=False, description="Also embed every passage again.")

"""The DeepSeek Harness plugin's side of the relay, by which learning borrows the host's model."""

from pydantic import BaseModel, Field

from harkback.core.requests.types import Name, ProjectName, QueryText
from harkback.learning.llm.host_relay import Question
from harkback.store import Store

PATH = "/adapter/llm"
"""The plugin polls it, so a request to it is no sign that anyone is at work."""


class Offer(BaseModel, extra="forbid", defer_build=True):
    session: Name
    cwd: ProjectName | None = None
    answered: Name | None = Field(default=None, description="The id of the question that was last fetched.")
    reply: QueryText | None = Field(default=None, description="The model's reply to it, unless that failed.")


def exchange(store: Store, offer: Offer, _deadline: float | None) -> Question | None:
    project = store.serving.project_of(offer.session, offer.cwd)
    return store.serving.relay.exchange(project, offer.answered, offer.reply)

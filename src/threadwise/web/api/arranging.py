"""Naming, merging and hiding topics."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from threadwise.web.api.shapes import Given, Name, Shown
from threadwise.web.api.topics import OfTopic
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Topics"])


class SetAsideTopic(OfTopic):
    posts: int
    merged_into: int | None
    """Null for a hidden topic."""


class Arrangement(Shown):
    numbering: str
    """Differs once a fit has started over, after which a number may mean another topic."""
    set_aside: list[SetAsideTopic]


class Change(Given):
    topic: int
    numbering: Name | None = None
    """If given, the change is refused once the topics have been numbered anew."""


class Naming(Change):
    name: Annotated[str, Field(max_length=1_000)]
    """An empty one takes the name back."""


class Merging(Change):
    into: int


@router.get("/arrangement", response_model=Arrangement)
def arrangement(community: CurrentCommunity) -> object:
    """The hidden and the merged topics."""
    return {"numbering": community.topic_numbering(), "set_aside": community.set_aside_topics().to_dicts()}


@router.post("/arrangement/name", response_model=Arrangement)
def rename_topic(change: Naming, community: CurrentCommunity) -> object:
    """Give a topic a name that follows it through refits."""
    community.rename_topic(change.topic, change.name, numbering=change.numbering)
    return arrangement(community)


@router.post("/arrangement/merge", response_model=Arrangement)
def merge_topics(change: Merging, community: CurrentCommunity) -> object:
    """Show a topic as part of another, which keeps its number and name."""
    community.merge_topics(change.topic, change.into, numbering=change.numbering)
    return arrangement(community)


@router.post("/arrangement/hide", response_model=Arrangement)
def hide_topic(change: Change, community: CurrentCommunity) -> object:
    """Leave a topic out of every list, chart and finding. Its threads stay, with no topic."""
    community.hide_topic(change.topic, numbering=change.numbering)
    return arrangement(community)


@router.post("/arrangement/restore", response_model=Arrangement)
def restore_topic(change: Change, community: CurrentCommunity) -> object:
    """Show a hidden or merged topic on its own again."""
    community.restore_topic(change.topic, numbering=change.numbering)
    return arrangement(community)

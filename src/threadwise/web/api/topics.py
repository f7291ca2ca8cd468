"""Topics and their trends."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from threadwise.topics.settings import TimeBin
from threadwise.web.api.shapes import Name, Page, Paging, Shown, Time, Timezone, WebAddress, fields
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Topics"])


class OfTopic(Shown):
    topic: int
    label: str


class Topic(OfTopic):
    posts: int
    words: list[str]
    tags: list[str]


class ActiveUser(Shown):
    user: str
    name: str | None
    posts: int
    answers: int
    activity: float


class TypicalThread(Shown):
    id: str
    title: str | None
    created: datetime
    replies: int
    url: WebAddress


class TopicInFull(Topic):
    users: list[ActiveUser]
    threads: list[TypicalThread]


class TopicPeriod(OfTopic):
    period: str
    """Such as `2024-03`, `2024-03-31`, `14:00` or `Monday`. A week goes by its Monday."""
    posts: int
    share: float
    """Of that period's posts."""


class Mover(OfTopic):
    trend: Literal["rising", "falling"] | None
    """Null unless the change is beyond noise."""
    threads: int
    early: float
    """The topic's share of the threads from `since` and before `split`."""
    late: float
    """Its share of those from `split` and before `until`."""
    p_value: float
    early_threads: int
    late_threads: int
    all_early: int
    """The early threads of every topic."""
    all_late: int
    since: datetime
    split: datetime
    until: datetime


@router.get("/topics", response_model=Page[Topic])
def topics(paging: Paging, community: CurrentCommunity) -> object:
    """Every topic, largest first."""
    return paging.of(community.topics())


@router.get("/topics/{topic}", response_model=TopicInFull)
def topic(topic: int, community: CurrentCommunity, n: Annotated[int, Query(ge=1, le=100)] = 10) -> object:
    """One topic, with its `n` most active users and most typical threads."""
    return fields(community.topic(topic, n))


@router.get("/trends", response_model=Page[TopicPeriod])
def trends(
    paging: Paging,
    community: CurrentCommunity,
    by: TimeBin = "month",
    topic: Annotated[list[int] | None, Query(description="Only these. Repeat it for several.")] = None,
    user: Name | None = None,
    timezone: Timezone = "UTC",
    since: Time | None = None,
    until: Time | None = None,
) -> object:
    """Each topic's posts and share in each period."""
    return paging.of(
        community.trends(by, topics=topic or (), user=user, timezone=timezone, since=since, until=until)
    )


@router.get("/movers", response_model=Page[Mover])
def movers(
    paging: Paging, community: CurrentCommunity, since: Time | None = None, until: Time | None = None
) -> object:
    """Which topics are rising or falling lately, and the dates compared."""
    return paging.of(community.movers(since=since, until=until))

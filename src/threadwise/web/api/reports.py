"""The report, and the long run that it shares with the health report."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from threadwise.insights.health import Vitals
from threadwise.insights.long_run import Change
from threadwise.period import Period
from threadwise.services.reports import LONGEST_TITLE
from threadwise.web.api.shapes import Filled, Name, Shown, Time, WebAddress, fields
from threadwise.web.api.topics import Mover, OfTopic
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Daily work"])


class ReportChoice(Filled, use_attribute_docstrings=True):
    period: Name | None = None
    """Such as `2024`, `2024-Q3` or `2024-07`, or `month`, `quarter` or `year` for the last whole one."""
    days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    since: Time | None = None
    until: Time | None = None
    title: Annotated[str, Field(max_length=LONGEST_TITLE)] | None = None
    anonymous: bool = False


class Stretch(Shown):
    since: datetime
    until: datetime
    questions: int
    answered: int
    share_answered: float | None
    answers: int
    answerers: int
    core_answers: int
    core_share: float | None
    newcomers: int | None
    went_on: int | None
    """The newcomers who answered within 90 days of their first post."""
    is_settled: bool
    """Whether all of them have had those 90 days."""


class Carrier(Shown):
    user: str
    name: str | None
    is_core: bool
    answers: int
    share: float


class CarrierOverTime(Carrier):
    shares: list[float]
    """In each stretch."""


class LongRun(Shown):
    changes: list[Change]
    stretches: list[Stretch]
    period: Period | None
    core: list[str]
    is_core_set: bool
    """If not, `core` has the few who carry the load."""
    answerers: list[CarrierOverTime]


class CarrierCompared(Carrier):
    answers_before: int | None
    share_before: float | None


class Group(Shown):
    questions: int
    questions_before: int | None
    answered: int
    answered_before: int | None
    share_answered: float | None
    share_answered_before: float | None
    median_wait: float | None
    median_wait_before: float | None
    findings: list[str]


class CategoryGroup(Group):
    category: str


class TopicGroup(Group, OfTopic):
    pass


class AskedOften(Shown):
    label: str
    url: WebAddress
    asked: int
    asked_before: int | None
    asked_ever: int
    open: int


class Report(Shown):
    title: str
    summary: list[str]
    period: Period
    earlier: Period | None
    is_anonymous: bool
    wait_unit: Literal["hours", "days"]
    overall: Vitals
    categories: list[CategoryGroup]
    topics: list[TopicGroup]
    answerers: list[CarrierCompared]
    core_share: float | None
    core_share_before: float | None
    recurring: list[AskedOften]
    movers: list[Mover] | None
    long_run: LongRun
    notes: list[str]


@router.get("/report", response_model=Report)
def report(community: CurrentCommunity, choice: Annotated[ReportChoice, Query()]) -> object:
    """A period against the one before: by default, the last 90 days. `/report` gives it as a file."""
    found = community.report(**choice.model_dump())
    return fields(found) | {"long_run": fields(found.long_run)}

"""The queue, the health report, and how current the server is."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request

from threadwise.insights.health import Vitals
from threadwise.routing.reasons import Reason
from threadwise.services.summary import ModelStatus
from threadwise.services.terms import AskingTerms
from threadwise.store.roster import Role
from threadwise.web.api.reports import LongRun
from threadwise.web.api.shapes import Page, Paging, Shown, Time, WebAddress, fields, rows
from threadwise.web.dependencies import CurrentCommunity, jobs_of
from threadwise.web.jobs import Job

router = APIRouter(tags=["Daily work"])
Days = Annotated[int, Query(ge=1, le=36_500, description="How far back to look.")]
At = Annotated[Time | None, Query(description="The time to take as now. By default, the newest post's.")]


class UserToAsk(Shown):
    user: str
    name: str | None
    chance: float | None
    reasons: list[str]
    facts: list[Reason]
    role: Role | None


class ListedQuestion(Shown):
    id: str
    title: str | None
    url: WebAddress
    asker: str | None
    asked: datetime
    waiting_days: float
    state: str
    """`no replies`, `no real answer`, `asker still stuck` or, if it is waiting, `asked for details`."""
    replies: int
    category: str | None
    topic: int | None
    label: str | None
    status: Literal["open", "waiting"]
    confidence: float
    decided_by: str
    """The id of the post that the status rests on."""
    words: str
    """What in that post shows it best."""


class OpenQuestion(ListedQuestion):
    already_asked: list[str]
    users: list[UserToAsk]
    mention: str | None
    """Ready to paste into the thread."""
    private: bool
    due: bool
    """Whether it has waited long enough to be worth an ask. Only then has it users."""
    ask_from: datetime
    held_out: bool
    """Whether it is being left unasked, to measure whether asking helps."""


class Load(Shown):
    user: str
    name: str | None
    asked: int
    """In the last week."""
    suggested: int
    """In the whole queue."""
    answered: int
    """In the last week, without being asked."""
    limit: int
    role: Role | None


class Queue(Page[OpenQuestion]):
    now: datetime
    waiting: list[ListedQuestion]
    """The questions where it is the asker's turn."""
    load: list[Load]
    left_out: dict[str, int]
    """Threads of the period that are not listed, by reason, and how many `older` ones are open."""
    terms: AskingTerms
    notes: list[str]


@dataclass(frozen=True)
class GroupVitals(Vitals):
    top_name: str | None
    fading: list[str]
    rising: list[str]


@dataclass(frozen=True)
class CategoryVitals(GroupVitals):
    category: str


@dataclass(frozen=True)
class TopicVitals(GroupVitals):
    topic: int
    label: str


class Answerer(Shown):
    user: str
    name: str | None
    answers: int
    before: int
    usual: float
    """Their usual number of answers in such a window."""
    topic: int | None
    label: str | None
    category: str | None
    first_seen: datetime
    last_seen: datetime


class Health(Shown):
    now: datetime
    wait_unit: Literal["hours", "days"]
    overall: Vitals
    top_name: str | None
    categories: list[CategoryVitals]
    topics: list[TopicVitals]
    fading: list[Answerer]
    rising: list[Answerer]
    long_run: LongRun
    notes: list[str]


class Status(Shown):
    questions: int
    replies: int
    users: int
    oldest: datetime | None
    newest: datetime | None
    models: list[ModelStatus]
    sync: Job
    refit: Job


@router.get("/queue", response_model=Queue)
def queue(
    paging: Paging,
    community: CurrentCommunity,
    days: Days = 14,
    max_per_user: Annotated[int, Query(ge=1, le=10_000, description="In a week.")] = 3,
    n: Annotated[int, Query(ge=1, le=40, description="Users for each question.")] = 2,
    at: At = None,
) -> object:
    """Questions still without an answer, longest waiting first, with users to ask under a load cap."""
    found = community.queue(days, max_per_user=max_per_user, n=n, at=at)
    return {
        **vars(found),
        "waiting": rows(found.waiting),
        "load": rows(found.load),
        **paging.of(found.questions),
    }


@router.get("/health", response_model=Health)
def health(community: CurrentCommunity, days: Days = 30, at: At = None) -> object:
    """How questions fared in the last `days` against the `days` before: overall, by category and by topic."""
    found = community.health(days, at=at)
    return fields(found) | {"long_run": fields(found.long_run)}


@router.get("/status", response_model=Status)
def status(request: Request, community: CurrentCommunity) -> object:
    """The community's size, how fresh its models are, and the last sync and refit."""
    jobs = jobs_of(request)
    return {
        **vars(community.status()),
        "sync": jobs.sync,
        "refit": jobs.refit,
    }

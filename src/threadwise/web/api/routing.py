"""Who will answer, and who will answer best."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from threadwise.routing.reasons import Reason
from threadwise.services.routing import MOST_USERS
from threadwise.web.api.shapes import Given, Name, Shown, Tags, Text, Time, WebAddress
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Suggestions"])
# The router serves one question at a time. More threads would only fight over the interpreter.
_LANE = ThreadPoolExecutor(1, "routing")


class Question(Given):
    text: Text = ""
    """The title on the first line, then the body: HTML, Markdown or plain text."""
    tags: Tags = Field(default_factory=list)
    asker: Name | None = None
    """An id or a name. The asker is never suggested."""
    question: Name | None = None
    """A stored question's id, instead of `text`."""
    n: int = Field(10, ge=1, le=MOST_USERS)
    """How many users."""
    at: Time | None = None
    """The time to take as now. By default, that of the newest post."""


class Subject(Question):
    topic: int | None = None
    """A topic's number, instead of a question."""


class Answer(Shown):
    id: str
    thread: str
    title: str | None
    url: WebAddress


class SuggestedUser(Shown):
    user: str
    name: str | None
    score: float
    chance: float | None
    """Of answering unasked. For experts, that their answer would be better than another answerer's."""
    reasons: list[str]
    facts: list[Reason]
    """What each reason says, as data."""
    last_active: datetime | None
    answers: list[Answer]
    """Their most similar answers or, for a topic's or tag's expert, their best."""


class SimilarThread(Shown):
    thread: str
    title: str | None
    url: WebAddress
    likeness: float
    answers: int
    accepted: bool
    status: Literal["answered", "solved"]


class Suggestions(Shown):
    users: list[SuggestedUser]
    """Best first."""
    similar: list[SimilarThread]
    """Threads that are answered already."""
    note: str | None
    """What to know before trusting the list."""
    now: datetime
    reply_chance: float | None
    """Of a question that has waited: that anyone replies in 14 days. Users' chances hold if someone does."""


@router.post("/route", response_model=Suggestions)
async def route(asked: Question, community: CurrentCommunity) -> object:
    """Who will answer a question. Nothing is stored."""
    return await _in_turn(lambda: community.route(**vars(asked)))


@router.get("/route", response_model=Suggestions)
async def route_by_query(asked: Annotated[Question, Query()], community: CurrentCommunity) -> object:
    """The same, for a short or stored question."""
    return await route(asked, community)


@router.post("/experts", response_model=Suggestions)
async def experts(asked: Subject, community: CurrentCommunity) -> object:
    """Who will answer a question best or, with no question, who does in a topic, in tags or overall."""
    return await _in_turn(lambda: community.experts(**vars(asked)))


@router.get("/experts", response_model=Suggestions)
async def experts_by_query(asked: Annotated[Subject, Query()], community: CurrentCommunity) -> object:
    """The same, for a topic, tags, or a short or stored question."""
    return await experts(asked, community)


async def _in_turn(work: Callable[[], object]) -> object:
    return await asyncio.get_running_loop().run_in_executor(_LANE, work)

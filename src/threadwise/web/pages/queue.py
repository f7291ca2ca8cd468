"""The queue's page, and what a manager does there."""

from contextlib import suppress
from typing import Annotated
from zlib import crc32

import polars as pl
from fastapi import Form, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError

from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.outreach.availability import DEFAULT_LIMIT
from threadwise.web.api.shapes import Filled
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.filters import address
from threadwise.web.pages.rendering import Field as Sent
from threadwise.web.pages.rendering import attempt, back_to, last_page, one_page, page, page_router
from threadwise.web.pages.steady import steady_queue
from threadwise.web.pages.working import Noticed, back_after, working_page

router = page_router()
_Cap = Annotated[int, Field(ge=1, le=1_000)]
_Users = Annotated[list[str] | None, Form()]
_A_YEAR = 365 * 86_400


class Settings(BaseModel):
    days: Annotated[int, Field(ge=1, le=36_500)] = 14
    cap: _Cap = DEFAULT_LIMIT


class View(Settings, Filled):
    q: Annotated[str, Field(max_length=1_000)] = ""
    topic: int | None = None
    category: str | None = None
    state: str | None = None
    # Someone who is suggested.
    user: str | None = None
    page: Annotated[int, Field(ge=1, le=10**6)] = 1


@router.get("/queue")
def queue(
    request: Request, community: CurrentCommunity, notice: Noticed, view: Annotated[View, Query()]
) -> Response:
    # Browsers share cookies among a host's ports, which may serve other communities.
    cookie = f"threadwise_queue_{crc32(bytes(community.folder.resolve())):x}"
    given = view.model_dump(include={*Settings.model_fields} & {*request.query_params})
    settings = _remembered(request.cookies.get(cookie, "")) | given
    chosen = view.model_dump(exclude={"page", *settings}, exclude_defaults=True)
    found = steady_queue(request, community, **settings)
    passing = _passing(community, found.questions, **chosen)
    # Clearing the last question of the last page leads to the page before.
    number = min(view.page, last_page(passing.height))
    shown = one_page(passing, number)
    response = working_page(
        request,
        "queue.html",
        address("/queue", page=number, **settings, **chosen),
        notice,
        queue=found,
        settings=settings,
        chosen=chosen,
        total=passing.height,
        questions=shown,
        number=number,
        openings=dict(community.excerpts(shown["id"])["id", "text"].iter_rows()),
        weeks=found.load.rows_by_key("user", named=True, unique=True),
        marks=community.queue_marks(),
        categories=community.question_categories(),
    )
    # The form gives both. A link from another page, with its own period, changes nothing for later.
    if given == settings:
        kept = "{days}-{cap}".format(**settings)
        response.set_cookie(cookie, kept, _A_YEAR, path="/queue", httponly=True)
    return response


def _remembered(cookie: str) -> dict[str, int]:
    with suppress(ValidationError):
        return Settings.model_validate(
            dict(zip(("days", "cap"), cookie.split("-"), strict=False))
        ).model_dump()
    return Settings().model_dump()


def _passing(
    community: Community, questions: pl.DataFrame, q: str = "", user: str | None = None, **equal: object
) -> pl.DataFrame:
    if equal:
        questions = questions.filter(**equal)
    if user:
        questions = questions.filter(
            pl.col("users").list.eval(pl.element().struct["user"]).list.contains(user)
        )
    if q and questions.height:
        found = community.search(q, ids=questions["id"].to_list(), n=questions.height)
        questions = questions.join(found.filter("has_every_word"), on="id", how="semi", maintain_order="left")
    return questions


@router.get("/queue/people")
def more_people(
    request: Request,
    community: CurrentCommunity,
    question: str,
    cap: Annotated[_Cap, Query()] = DEFAULT_LIMIT,
    besides: Annotated[list[str] | None, Query()] = None,
) -> Response:
    id = community.thread_status(question).id
    title = community.store.get([id], ["title"]).item()
    is_new = ~pl.col("user").is_in(besides or [])
    people = attempt(lambda: community.more_people(id, max_per_user=cap).filter(is_new))
    return page(request, "more_people.html", people=people, id=id, title=title)


@router.post("/queue/dismiss")
def dismiss(community: CurrentCommunity, id: Sent, back: Sent) -> Response:
    community.dismiss(id)
    return back_after(back, "dismissed", id)


@router.post("/queue/snooze")
def snooze(community: CurrentCommunity, id: Sent, back: Sent) -> Response:
    community.snooze(id)
    return back_after(back, "snoozed", id)


@router.post("/queue/asked")
def asked(community: CurrentCommunity, id: Sent, back: Sent, user: _Users = None) -> Response:
    if not user:
        raise ThreadwiseError("Nobody was ticked. Go back, and tick whom you asked.")
    community.mark_asked(id, *user)
    return back_after(back, "asked", id, whom=user)


@router.post("/queue/unask")
def unask(community: CurrentCommunity, id: Sent, back: Sent, user: _Users = None) -> Response:
    for one in user or ():
        community.unask(id, one)
    return back_after(back, "restored", id)


@router.post("/queue/restore")
def restore(community: CurrentCommunity, id: Sent, back: Sent) -> Response:
    community.restore(id)
    return back_after(back, "restored", id)


@router.post("/queue/category")
def category(
    community: CurrentCommunity, name: Sent, for_questions: Annotated[bool, Form()], back: Sent
) -> Response:
    community.set_question_category(name, for_questions)
    return back_to(back)

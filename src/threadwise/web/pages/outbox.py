"""The page of messages, and the button that marks a solution."""

from typing import Annotated

from fastapi import Form, Query, Request, Response

from threadwise.present.outbox import STATES, in_doubt, reader
from threadwise.web.dependencies import CurrentCommunity, jobs_of
from threadwise.web.pages.rendering import Field, PageNumber, attempt, back_to, one_page, page, page_router
from threadwise.web.pages.working import back_after

router = page_router()
_Message = Annotated[int, Form()]


@router.get("/outbox")
def outbox(
    request: Request, community: CurrentCommunity, number: Annotated[PageNumber, Query(alias="page")] = 1
) -> Response:
    jobs, tried = jobs_of(request), community.outbox()
    shown = one_page(tried, number)
    ids = shown["questions"].explode().drop_nulls()
    return page(
        request,
        "outbox.html",
        due=attempt(lambda: community.notify(to=jobs.sending.to, every=jobs.notify.every)),
        tried=shown,
        total=tried.height,
        titles={thread: title for _, thread, title, _ in community.store.links(ids)},
        number=number,
        STATES=STATES,
        reader=reader,
        in_doubt=in_doubt,
    )


@router.post("/outbox/send")
def send(request: Request, community: CurrentCommunity, back: Field) -> Response:
    jobs = jobs_of(request)
    jobs.sending.require()
    community.notify(send=True, to=jobs.sending.to, every=jobs.notify.every)
    return back_to(back)


@router.post("/outbox/send-again")
def send_again(request: Request, community: CurrentCommunity, number: _Message, back: Field) -> Response:
    sending = jobs_of(request).sending
    sending.require()
    community.send_again(number, to=sending.to)
    return back_to(back)


@router.post("/outbox/dismiss")
def dismiss(community: CurrentCommunity, number: _Message, back: Field) -> Response:
    community.dismiss_message(number)
    return back_to(back)


@router.post("/solutions")
def mark_solution(community: CurrentCommunity, reply: Field, back: Field) -> Response:
    return back_after(back, "marked", community.mark_solution(reply))

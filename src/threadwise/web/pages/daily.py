"""The pages of a manager's day: the overview, the queue, health, and asking who should answer."""

from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response

from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import (
    PAGE_SIZE,
    Field,
    PageNumber,
    attempt,
    back_to,
    one_page,
    page,
    page_router,
)

router = page_router()
_SUGGESTED = 5


@router.get("/")
def overview(request: Request, community: CurrentCommunity) -> Response:
    return page(request, "overview.html", overview=community.overview())


@router.get("/health")
def health(request: Request, community: CurrentCommunity, days: int = 30) -> Response:
    return page(request, "health.html", health=community.health(days), days=days)


@router.get("/queue")
def queue(
    request: Request,
    community: CurrentCommunity,
    days: int = 14,
    cap: Annotated[int, Query(le=1_000)] = 3,
    number: Annotated[PageNumber, Query(alias="page")] = 1,
    done: Literal["dismissed", "snoozed", "asked", "corrected"] | None = None,
    id: str = "",
) -> Response:
    found = community.queue(days, max_per_user=cap)
    # Clearing the last question of the last page leads to the page before.
    number = min(number, (found.questions.height - 1) // PAGE_SIZE + 1) or 1
    return page(
        request,
        "queue.html",
        queue=found,
        questions=one_page(found.questions, number),
        marks=community.queue_marks().filter("holds"),
        categories=community.question_categories(),
        number=number,
        done=done,
        done_id=id,
    )


@router.post("/queue/dismiss")
def dismiss(community: CurrentCommunity, id: Field, back: Field) -> Response:
    community.dismiss(id)
    return back_to(back)


@router.post("/queue/snooze")
def snooze(community: CurrentCommunity, id: Field, back: Field) -> Response:
    community.snooze(id)
    return back_to(back)


@router.post("/queue/asked")
def asked(
    community: CurrentCommunity, id: Field, user: Annotated[list[str], Form()], back: Field
) -> Response:
    for one in user:
        community.mark_asked(id, one)
    return back_to(back)


@router.post("/queue/restore")
def restore(community: CurrentCommunity, id: Field, back: Field) -> Response:
    community.restore(id)
    return back_to(back)


@router.post("/queue/category")
def category(
    community: CurrentCommunity, name: Field, for_questions: Annotated[bool, Form()], back: Field
) -> Response:
    community.set_question_category(name, for_questions)
    return back_to(back)


@router.get("/ask")
def ask_about(request: Request, community: CurrentCommunity, question: str | None = None) -> Response:
    """The empty form, or the answer for a stored question."""
    if question is None:
        # Without a fit, say so before anyone types a question.
        community.topics()
        return page(request, "ask.html", text="", tags="", thread=None, will=None)
    thread = community.thread(question)
    id = thread.question.id
    text = "\n".join([thread.title or "", *(passage.text for passage in thread.question.passages)])
    return page(
        request,
        "ask.html",
        thread=thread,
        topics=community.topics_of(text, thread.tags),
        similar=attempt(lambda: community.similar(question=id, wait=False)),
        will=attempt(lambda: community.route(question=id, n=_SUGGESTED)),
        best=attempt(lambda: community.experts(question=id, n=_SUGGESTED)),
    )


@router.post("/ask")
def ask(request: Request, community: CurrentCommunity, text: Field = "", tags: Field = "") -> Response:
    if not text.strip():
        return back_to("/ask")
    names = [tag.strip() for tag in tags.split(",") if tag.strip()]
    return page(
        request,
        "ask.html",
        text=text,
        tags=tags,
        thread=None,
        similar=attempt(lambda: community.similar(text, tags=names, wait=False)),
        will=attempt(lambda: community.route(text, tags=names, n=_SUGGESTED)),
        best=attempt(lambda: community.experts(text, tags=names, n=_SUGGESTED)),
        topics=community.topics_of(text, names),
    )

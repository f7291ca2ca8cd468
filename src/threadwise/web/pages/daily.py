"""The pages of a manager's day: the overview, health, and asking who should answer."""

from fastapi import Request, Response

from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import (
    Field,
    attempt,
    back_to,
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

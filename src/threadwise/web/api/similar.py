"""Earlier threads that may answer a question."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from threadwise.derived.vectors import WordsOnly
from threadwise.services.similar import MOST_THREADS
from threadwise.threads.status import Status
from threadwise.web.api.shapes import Given, Name, Shown, Tags, Text, WebAddress
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Threads"])


class Asked(Given):
    text: Text = ""
    """The title on the first line, then the body: HTML, Markdown or plain text."""
    question: Name | None = None
    """A stored question's id, instead of `text`."""
    tags: Tags = Field(default_factory=list)
    n: int = Field(5, ge=1, le=MOST_THREADS)
    """The most threads."""


class EarlierThread(Shown):
    id: str
    title: str | None
    status: Status
    chance: float
    """That it is the thread to point to, if anyone answers with a link to an earlier one."""
    answer: str | None
    """A passage of its best answer."""
    answer_id: str | None
    created: datetime
    url: WebAddress
    reply: str | None
    """A reply that points the asker to it. Null where they could not open it."""


class EarlierThreads(Shown):
    threads: list[EarlierThread]
    words_only: WordsOnly | None
    """Why only words were compared, if so."""


@router.post("/similar", response_model=EarlierThreads)
def similar(asked: Asked, community: CurrentCommunity) -> object:
    """Earlier threads that may answer a question, likeliest first. There are none if none is likely."""
    return community.similar(asked.text, question=asked.question, tags=asked.tags, n=asked.n, wait=False)

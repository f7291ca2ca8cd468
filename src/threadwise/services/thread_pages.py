"""One thread, as a person reads it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from threadwise.errors import NotFoundError
from threadwise.posts import IS_QUESTION, in_threads
from threadwise.present.words import excerpt
from threadwise.services.labels import Labels
from threadwise.services.sorting import Sorting, plain_text
from threadwise.services.statuses import Statuses, ThreadStatus
from threadwise.store.database import Store
from threadwise.text.markup import read_body
from threadwise.text.passages import Passage, passages


@dataclass(frozen=True)
class ThreadPost:
    id: str
    user: str | None
    name: str | None
    posted: datetime
    url: str | None
    # As its source gave it.
    body: str | None
    passages: list[Passage]
    links: list[str]
    score: int | None
    accepted: bool | None
    by_asker: bool
    # A person's label.
    is_answer: bool | None
    # Of being an answer, with the place that gives it among the replies. None for a question, and where no
    # reply has text to judge.
    probability: float | None = None
    rank: int | None = None
    reasons: list[str] | None = None


@dataclass(frozen=True)
class Thread:
    title: str | None
    tags: list[str]
    category: str | None
    closed: bool | None
    topic: int | None
    label: str | None
    question: ThreadPost
    replies: list[ThreadPost]
    status: ThreadStatus


class ThreadPages:
    def __init__(self, store: Store, labels: Labels, statuses: Statuses, sorting: Sorting) -> None:
        self._store, self._labels, self._statuses, self._sorting = store, labels, statuses, sorting

    def thread(self, id: str | int, *, best_first: bool = False) -> Thread:
        """The thread of this question or reply, with its status and what the sorter makes of each reply."""
        stored = self._store.threads(filter(None, [self._store.thread_id(str(id))]))
        posts = in_threads(stored)
        if posts.is_empty():
            raise NotFoundError(f"No thread has the id {str(id)!r}. It may have been deleted.")
        judged = {}
        if posts.filter(~IS_QUESTION)["body"].count():
            verdicts = self._sorting.sort(stored)["id", "probability", "reasons"].iter_rows()
            judged = {id: (chance, rank, why) for rank, (id, chance, why) in enumerate(verdicts, 1)}
        question, *replies = [
            _shown(post, judged.get(post["id"], ())) for post in posts.iter_rows(named=True)
        ]
        if best_first:
            replies.sort(key=lambda reply: reply.rank or 0)
        head = self._labels.with_labels(
            self._labels.with_topics(self._labels.with_titles(posts.head(1), "id"))
        )
        heading = head["title", "tags", "category", "closed", "topic", "label"].row(0, named=True)
        return Thread(**heading, question=question, replies=replies, status=self._statuses.thread_status(id))

    def excerpts(self, ids: Iterable[str], width: int = 400) -> pl.DataFrame:
        """The `id`, `user` and `name` of these posts, and how the `text` of each begins, without markup."""
        posts = self._store.get(set(ids), ["id", "author", "author_name", "body"])
        texts = [excerpt(plain_text(body), width) for body in posts["body"]]
        return posts.select("id", user="author", name="author_name", text=pl.Series(texts, dtype=pl.String))

    def thread_of(self, id: str) -> pl.DataFrame:
        """The posts table of the thread that has this question or reply."""
        if (thread := self._store.thread_id(id)) is None:
            raise NotFoundError(f"No post has the id {id!r}.")
        return self._store.threads([thread])


def _shown(post: dict[str, Any], judgement: tuple[Any, ...]) -> ThreadPost:
    return ThreadPost(
        id=post["id"],
        user=post["author"],
        name=post["author_name"],
        passages=passages(post["body"]),
        links=read_body(post["body"]).links,
        by_asker=post["author"] is not None and post["author"] == post["asker"],
        **{name: post[name] for name in ("posted", "url", "body", "score", "accepted", "is_answer")},
        **dict(zip(("probability", "rank", "reasons"), judgement, strict=False)),
    )

"""The lists of threads and replies that deserve a look."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from threadwise.derived.registry import Registry
from threadwise.derived.replies import JUDGEMENTS
from threadwise.errors import ThreadwiseError
from threadwise.posts import IS_QUESTION, in_threads
from threadwise.replies import review
from threadwise.replies.protocol import PROBABILITY
from threadwise.services.sorting import WITHOUT_TEXT, readable
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store
from threadwise.threads.status import HAS_ANSWER, Status
from threadwise.threads.turns import latest


@dataclass(frozen=True)
class Verdicts:
    # `id`, `parent_id`, and the `probability` of being an answer.
    replies: pl.DataFrame
    # For each thread with replies: `thread`, `answered`, `looks_solved` and `stuck`.
    threads: pl.DataFrame


class Reviews:
    def __init__(self, store: Store, derived: Registry, statuses: Statuses) -> None:
        self._store, self._derived, self._statuses = store, derived, statuses

    def unmarked_solutions(self, n: int | None = None) -> pl.DataFrame:
        """Threads that look solved but have no accepted mark, newest first, each with the reply to mark."""
        return self._titled(self._derived.memo("unmarked", self._unmarked)[:n])

    def buried_answers(self, n: int | None = None) -> pl.DataFrame:
        """Good answers that have fewer votes than a much weaker reply, the clearest cases first."""
        return self._titled(self._derived.memo("buried", self._buried)[:n])

    def threads_to_review(self, kind: str) -> pl.DataFrame:
        """`unmarked_solutions` for "solved" or `buried_answers` for "buried", kept until a post changes."""
        lists = {"solved": self.unmarked_solutions, "buried": self.buried_answers}
        return self._derived.memo(("to review", kind), lists[kind])

    def reply_standing(self, threads: Iterable[str] | None = None) -> Verdicts:
        """Which replies are answers and which threads are solved or stuck, for these threads or all.

        A label or an accepted mark settles a reply. On Stack Exchange every other reply is an answer.
        """
        store, columns = self._store, [*WITHOUT_TEXT, "site"]
        posts = in_threads(store.posts(columns) if threads is None else store.threads(threads, columns))
        is_certain = pl.col("accepted") | pl.col("site").is_in(store.sites.answers_only())
        replies = posts.filter(~IS_QUESTION).with_columns(
            settled=pl.coalesce(pl.col("is_answer").cast(pl.Float64), pl.when(is_certain).then(1.0))
        )
        judged = self._judged(replies.filter(pl.col("settled").is_null())).select("id", PROBABILITY)
        replies = replies.join(judged, on="id", how="left", maintain_order="left")
        last = pl.col("status").last()
        courses = (
            self._statuses.turns(replies["thread"].unique())
            .group_by("thread", maintain_order=True)
            .agg(answered=HAS_ANSWER.any(), looks_solved=last == Status.solved, stuck=last == Status.open)
        )
        return Verdicts(
            replies.select("id", "parent_id", probability=pl.coalesce("settled", "probability")),
            courses.with_columns(pl.col("stuck") & pl.col("answered")),
        )

    def _unmarked(self) -> pl.DataFrame:
        posts = in_threads(self._store.posts(WITHOUT_TEXT))
        posts = posts.filter(~pl.col("accepted").any().over("thread"))
        turns = self._statuses.turns(posts.filter(~IS_QUESTION)["thread"].unique())
        solved = latest(turns).filter(status=Status.solved).select("thread", "decided_by", "confidence")
        posts = posts.filter(pl.col("thread").is_in(solved["thread"].implode()))
        return review.unmarked_solutions(posts, self._judged(posts), solved)

    def _buried(self) -> pl.DataFrame:
        posts = in_threads(self._store.posts(WITHOUT_TEXT))
        if not posts.filter(~IS_QUESTION)["score"].count():
            raise ThreadwiseError("These replies have no votes or likes, so none is buried under another.")
        votes = pl.col("score").fill_null(0).filter(~IS_QUESTION)
        posts = posts.filter((votes.max() > votes.min()).over("thread"))
        answers = self._statuses.turns(posts["thread"].unique()).filter("answers")["id"]
        return review.buried_answers(posts, self._judged(posts), answers)

    def _judged(self, posts: pl.DataFrame) -> pl.DataFrame:
        return JUDGEMENTS.rows(self._derived, posts.filter(~IS_QUESTION)["thread"].unique()).drop("thread")

    def _titled(self, found: pl.DataFrame) -> pl.DataFrame:
        """With each `thread`'s title, and the address of its `reply` or else its own."""
        questions = readable(in_threads(self._store.get(found["thread"])))
        addresses = self._store.get(found["reply"], ["id", "url"])
        return (
            found.join(questions.select("title", thread="id", home="url"), on="thread", maintain_order="left")
            .join(addresses, left_on="reply", right_on="id", maintain_order="left")
            .select("thread", "title", *found.columns[1:], url=pl.coalesce("url", "home"))
        )

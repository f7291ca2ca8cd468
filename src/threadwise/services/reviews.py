"""The lists of threads and replies that deserve a look."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import polars as pl

from threadwise.derived.questions import UNACCEPTED
from threadwise.derived.registry import Registry
from threadwise.derived.replies import JUDGEMENTS
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import IS_QUESTION, in_threads
from threadwise.replies import review
from threadwise.replies.protocol import PROBABILITY
from threadwise.services.sorting import WITHOUT_TEXT, readable
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store
from threadwise.threads.status import HAS_ANSWER, Status
from threadwise.threads.turns import latest

ReviewKind = Literal["solved", "buried"]
ReviewState = Literal["pending", "skipped", "done"]
# About this many threads are read for each that is listed as unmarked.
_THREADS_A_ROW = 10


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
        if n is None or n < 0:
            return self.threads_to_review("solved").drop("state", "labelled")[:n]
        # A thread is confirmed by one of its posts, so those that ended earlier can only come later.
        threads, read = self._derived.get(UNACCEPTED), max(_THREADS_A_ROW * n, 1)
        while True:
            found = self._with_states("solved", self._unmarked(threads["id"].tail(read))).filter(
                state="pending"
            )
            if read < threads.height:
                found = found.filter(pl.col("confirmed") > threads["last"][-read - 1])
            if found.height >= n or read >= threads.height:
                return self._titled(found.drop("state", "labelled").head(n))
            read *= 2

    def buried_answers(self, n: int | None = None) -> pl.DataFrame:
        """Good answers that have fewer votes than a much weaker reply, the clearest cases first."""
        return self.threads_to_review("buried").drop("state", "labelled")[:n]

    def threads_to_review(self, kind: str, state: str | None = "pending") -> pl.DataFrame:
        """`unmarked_solutions` for "solved" or `buried_answers` for "buried", with each entry's `state`.

        That is "pending", "skipped" or "done", and None lists them all. An entry is also done once its
        reply is `labelled` as an answer.
        """
        _check(kind, state)

        def find() -> pl.DataFrame:
            return self._unmarked(self._derived.get(UNACCEPTED)["id"]) if kind == "solved" else self._buried()

        found = self._with_states(kind, self._derived.memo(("to review", kind), lambda: self._titled(find())))
        return found if state is None else found.filter(state=state)

    def mark_reviewed(self, kind: str, id: str | int, state: str = "done") -> None:
        """Take a thread off the "solved" or "buried" list as "done" or "skipped". "pending" puts it back."""
        _check(kind, state)
        if (thread := self._store.thread_id(str(id))) is None:
            raise NotFoundError(f"No thread has the id {str(id)!r}. It may have been deleted.")
        self._store.decisions.review(kind, thread, None if state == "pending" else state)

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

    def _with_states(self, kind: str, found: pl.DataFrame) -> pl.DataFrame:
        decisions = self._store.decisions
        labelled = pl.col("reply").is_in(list(decisions.labelled_answers()))
        given = pl.col("thread").replace_strict(
            decisions.reviews(kind), default="pending", return_dtype=pl.String
        )
        return found.with_columns(
            state=pl.when(labelled).then(pl.lit("done")).otherwise(given), labelled=labelled
        )

    def _unmarked(self, threads: pl.Series) -> pl.DataFrame:
        turns = self._statuses.turns(threads)
        solved = latest(turns).filter(status=Status.solved).select("thread", "decided_by", "confidence")
        posts = in_threads(self._store.threads(solved["thread"], WITHOUT_TEXT))
        posts = posts.filter(~pl.col("accepted").any().over("thread"))
        found = review.unmarked_solutions(posts, self._judged(posts), solved)
        # Whoever labelled another reply, and not this one, has said which to mark.
        labelled = self._store.decisions.labelled_answers()
        theirs = pl.col("thread").replace_strict(
            {thread: reply for reply, thread in labelled.items()}, default=None, return_dtype=pl.String
        )
        is_overruled = theirs.is_not_null() & ~pl.col("reply").is_in(list(labelled))
        return found.with_columns(
            reply=pl.when(is_overruled).then(theirs).otherwise("reply"),
            probability=pl.when(is_overruled).then(1.0).otherwise("probability"),
        )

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


def _check(kind: str, state: str | None) -> None:
    for name, given, known in (("list", kind, ReviewKind), ("state", state or "pending", ReviewState)):
        if given not in get_args(known):
            raise ThreadwiseError(f"There is no {name} {given!r}. Choose from {', '.join(get_args(known))}.")

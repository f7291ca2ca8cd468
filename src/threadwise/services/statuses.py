"""Whose turn each thread is, correcting that, and which replies are answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.derived.statuses import DECIDING_WORDS, TURNS_TABLE
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import HELPS_ANOTHER, in_threads
from threadwise.store.database import Store
from threadwise.threads.status import Status
from threadwise.threads.turns import latest


@dataclass(frozen=True)
class ThreadStatus:
    id: str
    status: str
    confidence: float
    # The id of the post that it rests on, and what in it shows the status best.
    decided_by: str
    words: str
    # Whether a person said so. That holds until the thread's next post.
    corrected: bool


class Statuses:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def thread_status(self, id: str | int) -> ThreadStatus:
        """Whose turn the thread of this question or reply is, and why."""
        thread = self._thread(id)
        turn = self.with_words(latest(self.turns([thread]))).row(0, named=True)
        corrected = turn["id"] in self._store.decisions.corrections()["after"]
        verdict = {key: turn[key] for key in ("status", "confidence", "decided_by", "words")}
        return ThreadStatus(thread, **verdict, corrected=corrected)

    def set_status(self, id: str | int, status: str | None) -> None:
        """Correct a thread's status until its next post. The next fit learns from it. None takes it back."""
        chosen = None if status is None else parse_status(status)
        with self._store.transaction():
            thread = self._thread(id)
            posts = in_threads(self._store.threads([thread], ["id", "parent_id", "author", "created"]))
            self._store.decisions.correct(thread, posts["id"][-1], chosen)

    def replies_are_all_answers(self) -> bool:
        """True of Stack Exchange, of tables that look like it, and where replies have no text to judge."""
        return all(site.answers_only for site in self._store.sites.all())

    def turns(self, threads: Iterable[str] | pl.Series | None, until: datetime | None = None) -> pl.DataFrame:
        """The `TURNS` of these threads or of all, with `author` and `posted`, up to and including `until`."""
        wanted = self._derived.get(QUESTIONS)["id"] if threads is None else threads
        turns = TURNS_TABLE.rows(self._derived, wanted)
        return turns if until is None else turns.filter(turns["posted"] <= until)

    def with_statuses(self, frame: pl.DataFrame, thread: str) -> pl.DataFrame:
        """With each thread's `status`, `confidence` and `decided_by`."""
        now = latest(self.turns(frame[thread])).select(
            pl.col("thread").alias(thread), pl.col("status").cast(pl.String), "confidence", "decided_by"
        )
        return frame.join(now, on=thread, how="left", maintain_order="left")

    def with_words(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A few rows that have `thread`, `status` and `decided_by`, with the `words` that decided each."""
        words = DECIDING_WORDS.of(self._derived, frame["thread", "decided_by", "status"].rows())
        return frame.with_columns(words=pl.Series(words, dtype=pl.String))

    def with_an_answer(self, threads: Sequence[str], until: datetime) -> dict[str, str]:
        """In their order, those of these threads that were answered or solved by then, and which."""
        turns = (
            TURNS_TABLE.rows(self._derived, threads)["thread", "status", "posted"].rows() if threads else []
        )
        last = {thread: status for thread, status, posted in turns if posted <= until}
        return {one: last[one] for one in threads if last.get(one) in (Status.answered, Status.solved)}

    def answers_among(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Of these posts from `in_threads`, each user's first answer in each thread."""
        replies = posts.filter(HELPS_ANOTHER)
        answers = self.turns(replies["thread"].unique()).filter("answers")
        return replies.join(answers, on="id", how="semi", maintain_order="left").unique(
            ["thread", "author"], keep="first", maintain_order=True
        )

    def _thread(self, id: str | int) -> str:
        thread = self._store.thread_id(str(id))
        if thread is None or self._store.thread_id(thread) != thread:
            raise NotFoundError(f"No thread has the id {str(id)!r}. `threadwise threads` lists them.")
        return thread


def parse_status(name: str) -> Status:
    try:
        return Status(name.strip().lower().replace("-", "_").replace(" ", "_"))
    except ValueError:
        raise ThreadwiseError(f"{name!r} is not a status. Choose from {', '.join(Status)}.") from None

"""Which threads are questions and where each stands, as the queue and the health report both need."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from threading import RLock
from typing import Any, TypeVar

import polars as pl

from threadwise.community.replies import RepliesVerbs
from threadwise.community.topic_state import TopicState
from threadwise.errors import NotFittedError, NotFoundError, ThreadwiseError
from threadwise.insights.activity import Activity
from threadwise.insights.bots import is_bot
from threadwise.insights.categories import (
    LEAST_THREADS,
    THREADS_READ,
    guess_question_categories,
    with_categories,
)
from threadwise.insights.thread_purpose import Purpose, purpose
from threadwise.posts import IS_QUESTION, TimeLike, in_threads
from threadwise.replies import standing
from threadwise.topics.model import TopicModel

Result = TypeVar("Result")
_CATEGORY = "question_category"
_COLUMNS = ["id", "parent_id", "author", "created", "accepted", "is_answer", "title", "closed"]
_MODELS = ("topics", "router", "replies-context")
_LONGEST_DAYS = 36_500
_RESULTS_KEPT = 32
# Past this many replies, the assessment that is kept on disk is quicker than reading them again.
_REPLIES_READ_AFRESH = 1_500
_BODIES_AT_ONCE = 5_000


class ThreadState(RepliesVerbs, TopicState):
    def question_categories(self) -> pl.DataFrame:
        """Each `category`, its `threads`, whether it is `for_questions`, and whether that was `guessed`.

        A guess is saved, so the list changes only when someone changes it. Until a category has enough
        threads to guess from, it counts as one for questions.
        """
        sizes = self._kept("sizes", lambda: self._categories().drop_nulls().group_by("category").len())
        saved = self.store.records(_CATEGORY)
        if sizes.filter(~pl.col("category").is_in(list(saved)), pl.col("len") >= LEAST_THREADS).height:
            for category, guess in self._kept("guesses", self._guess_categories).items():
                if category not in saved:
                    saved[category] = {"for_questions": guess, "guessed": True}
                    # A community that can only be read is served all the same.
                    with suppress(ThreadwiseError):
                        self.store.put_record(_CATEGORY, category, saved[category])
        rows = [
            {"category": category, "threads": size, "for_questions": True, "guessed": True}
            | saved.get(category, {})
            for category, size in sizes.sort("len", "category", descending=[True, False]).iter_rows()
        ]
        return pl.DataFrame(rows, {"category": str, "threads": int, "for_questions": bool, "guessed": bool})

    def set_question_category(self, category: str, for_questions: bool = True) -> None:
        """Say whether a category is for questions. The queue and the health report leave out the others."""
        known = self.question_categories()["category"].to_list()
        found = [name for name in known if name.casefold() == category.strip().casefold()]
        if not found:
            raise NotFoundError(
                f"There is no category {category!r}. `threadwise queue --categories` lists them."
            )
        name = category if category in found else found[0]
        self.store.put_record(_CATEGORY, name, {"for_questions": for_questions, "guessed": False})

    def _other_categories(self) -> tuple[str, ...]:
        return tuple(self.question_categories().filter(~pl.col("for_questions"))["category"])

    def _activity(self, now: datetime, days: int, *, older_threads: bool) -> Activity:
        """As of `now`, the threads asked in the last `days`, and with `older_threads` those replied to."""
        others = self._other_categories()
        return self._kept(
            ("activity", now, days, older_threads, others),
            lambda: self._read_activity(now, now - timedelta(days), older_threads, others),
        )

    def _moment(self, at: TimeLike | None, days: int) -> datetime:
        if not 1 <= days <= _LONGEST_DAYS:
            raise ThreadwiseError(f"--days must be from 1 to {_LONGEST_DAYS:,}.")
        now = self.now(at)
        if not 1900 <= now.year < 9000:
            raise ThreadwiseError(f"No community has posts in the year {now.year}. Check the date.")
        return now

    def _topics_if_fitted(self) -> TopicModel | None:
        try:
            return self._topic_model()
        except NotFittedError:
            return None

    def _with_topics(self, frame: pl.DataFrame, model: TopicModel | None) -> pl.DataFrame:
        """With the `topic`, from 1, of each `thread`'s question."""
        if model is None:
            return frame.with_columns(topic=pl.lit(None, pl.Int64))
        topics = model.posts.select(thread="id", topic=pl.col("topic").cast(pl.Int64) + 1)
        return frame.join(topics, on="thread", how="left", maintain_order="left")

    def _with_labels(self, frame: pl.DataFrame, model: TopicModel | None) -> pl.DataFrame:
        """With each `topic`'s `label` after it."""
        labels = {} if model is None else dict(self._topic_labels(model).iter_rows())
        column = pl.Series("label", [labels.get(topic) for topic in frame["topic"]], pl.String)
        return frame.clone().insert_column(frame.get_column_index("topic") + 1, column)

    def _kept(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """A result that is computed again only once a post or a model has changed."""
        stamps = [path.exists() and path.stat().st_mtime_ns for path in map(self._model_path, _MODELS)]
        lock, results = self._results
        with lock:
            version = (self.store.last_change(), stamps)
            kept = results.pop(key, None)
            results[key] = kept if kept and kept[0] == version else (version, compute())
            result: Result = results[key][1]
            for stale in [old for old in results if results[old][0] != version]:
                del results[stale]
            while len(results) > _RESULTS_KEPT:
                del results[next(iter(results))]
            return result

    @cached_property
    def _results(self) -> tuple[RLock, dict[Hashable, tuple[object, Any]]]:
        return RLock(), {}

    def _categories(self) -> pl.DataFrame:
        """Every question's `id` and `category`, oldest first."""

        def read() -> pl.DataFrame:
            pages = self.store.batches(["id", "parent_id", "created", "tags", "category"], size=100_000)
            none = self.store.get([], ["id", "parent_id", "created", "tags", "category"])
            questions = pl.concat([none, *(page.filter(IS_QUESTION) for page in pages)])
            return with_categories(questions.sort("created", maintain_order=True))

        return self._kept("categories", read)

    def _guess_categories(self) -> dict[str, bool]:
        newest = self._categories().drop_nulls().group_by("category").tail(THREADS_READ)
        return guess_question_categories(
            self.store.get(newest["id"], ["id", "title", "body"]).join(newest, on="id")
        )

    def _read_activity(
        self, now: datetime, since: datetime, older_threads: bool, other_categories: tuple[str, ...]
    ) -> Activity:
        with self.store.snapshot():
            recent = self.store.posts(_COLUMNS, since=since, until=now + timedelta(milliseconds=1))
            posts = recent
            if older_threads:
                missing = recent.join(recent.select(parent_id="id"), on="parent_id", how="anti")["parent_id"]
                older = self.store.threads(missing.drop_nulls().unique(), _COLUMNS)
                posts = pl.concat([older.filter(pl.col("created") < since), recent])
            posts = in_threads(posts.join(self._categories(), on="id", how="left", maintain_order="left"))
            if not older_threads:
                posts = posts.filter(pl.col("asked") > since)
            if self.store.is_stack_exchange():
                return Activity.of(posts, standing.standing(posts, None), (), ())
            questions = posts.filter(IS_QUESTION)
            elsewhere = pl.col("category").is_in(other_categories).fill_null(False)
            others = [*questions.filter(elsewhere)["id"], *self._announcements(questions.filter(~elsewhere))]
            return Activity.of(posts, self._standing(posts, now), others, self._bots(posts["author"]))

    def _standing(self, posts: pl.DataFrame, now: datetime) -> standing.Standing:
        """Of these threads, judged on nothing posted after `now`."""
        if self._kept("all answers", self.replies_are_all_answers):
            return standing.standing(posts, None)
        replies = posts.filter(~IS_QUESTION)
        afresh, parts = replies["thread"].unique(), []
        if replies.height > _REPLIES_READ_AFRESH:
            later = self.store.posts(["parent_id"], since=now + timedelta(milliseconds=1))["parent_id"]
            afresh = afresh.filter(afresh.is_in(later.drop_nulls().implode()))
            parts.append(self._assessed(replies.filter(~pl.col("thread").is_in(afresh.implode()))))
        so_far = in_threads(self.store.threads(afresh).filter(pl.col("created") <= now))
        return standing.standing(posts, pl.concat([*parts, standing.assess(self._ranker(), so_far)]))

    def _announcements(self, questions: pl.DataFrame) -> list[str]:
        return [
            id
            for some in questions.iter_slices(_BODIES_AT_ONCE)
            for id, title, body in self.store.get(some["id"], ["id", "title", "body"]).iter_rows()
            if purpose(title, body) is Purpose.tells
        ]

    def _bots(self, users: pl.Series) -> set[str]:
        known = users.drop_nulls().unique()
        names = self.store.names(known)
        return {user for user in known if is_bot(user, names.get(user))}

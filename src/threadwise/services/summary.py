"""A community's size and shape, and how fresh its models are."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise.posts import IS_QUESTION, TimeLike, has_time_of_day
from threadwise.services.fitting import Fitting, ModelStatus
from threadwise.store.database import Store

_HISTOGRAM_TOP = 10


@dataclass(frozen=True)
class Summary:
    questions: int
    replies: int
    users: int
    askers: int
    repliers: int
    tags: int
    # Questions with no reply, and those with an accepted one.
    unanswered: int
    accepted: int
    # Replies whose question has not arrived. `replies` includes them.
    orphans: int
    labelled: int
    oldest: datetime | None
    newest: datetime | None
    has_time_of_day: bool
    models: list[ModelStatus]
    # measure, value and count: the paper's Figure 3.
    histograms: pl.DataFrame


class Summaries:
    def __init__(self, store: Store, fitting: Fitting) -> None:
        self._store, self._fitting = store, fitting

    def status(self, *, since: TimeLike | None = None, until: TimeLike | None = None) -> Summary:
        """The community's size and dates, and how fresh its models are."""
        counts = self._store.counts(since=since, until=until)
        columns = ["id", "parent_id", "author", "created", "score", "accepted", "tags"]
        posts = self._store.posts(columns, since=since, until=until)
        replies = posts.filter(~IS_QUESTION)
        threads = replies.group_by(id="parent_id").agg(replies=pl.len(), solved=pl.col("accepted").any())
        questions = (
            posts.filter(IS_QUESTION)
            .join(threads, on="id", how="left")
            .with_columns(pl.col("replies").fill_null(0))
        )
        per_user = replies.drop_nulls("author").group_by("author").len()["len"]
        measures = {
            "questions by their replies": questions["replies"],
            "questions by their tags": questions["tags"].list.len(),
            "users by their replies": per_user,
            "replies by their score": replies["score"],
        }
        return Summary(
            **vars(counts),
            askers=questions["author"].drop_nulls().n_unique(),
            repliers=len(per_user),
            tags=questions["tags"].explode().drop_nulls().n_unique(),
            unanswered=int((questions["replies"] == 0).sum()),
            accepted=int(questions["solved"].sum()),
            has_time_of_day=has_time_of_day(posts["created"]),
            models=self._fitting.models(),
            histograms=pl.concat(_histogram(*measure) for measure in measures.items()),
        )


def _histogram(measure: str, values: pl.Series) -> pl.DataFrame:
    counts = (
        values.drop_nulls()
        .cast(pl.Int64)
        .clip(-1, _HISTOGRAM_TOP)
        .rename("value")
        .value_counts()
        .sort("value")
    )
    value = pl.col("value").cast(pl.String).replace({"-1": "<0", str(_HISTOGRAM_TOP): f"{_HISTOGRAM_TOP}+"})
    return counts.select(measure=pl.lit(measure), value=value, count="count")

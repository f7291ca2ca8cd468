"""The one definition of a thread's status, and of an answer."""

from collections.abc import Collection, Iterator

import polars as pl

from threadwise.posts import IS_QUESTION
from threadwise.threads.asides import mark_asides
from threadwise.threads.conversation import by_thread
from threadwise.threads.course import Course, Facts
from threadwise.threads.model import StatusModel
from threadwise.threads.runs import mark_runs
from threadwise.threads.status import TURNS
from threadwise.threads.steps import steps
from threadwise.threads.titles import ANNOUNCES_IN_TITLE, SOLVED_IN_TITLE

# Posts are read about this many at a time, so that their terms stay in the processor's cache.
_BATCH = 1_000


def judge_turns(
    model: StatusModel,
    posts: pl.DataFrame,
    *,
    answers_only: Collection[str] | pl.Series = (),
    corrections: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """The `TURNS` of whole threads from `in_threads`, a row for each of its rows and in its order.

    `answers_only` holds the ids of threads that are surely questions, and whose replies were all posted as
    answers. A correction has a `thread`, the post that it came `after`, and a `status`; of two after one
    post, the later holds. A row depends on no other thread, and on no later post.
    """
    corrected = {} if corrections is None else dict(corrections.select("after", "status").iter_rows())
    plain = pl.col("thread").is_in(
        pl.Series(
            answers_only if isinstance(answers_only, pl.Series) else list(answers_only), dtype=pl.String
        ).implode()
    )
    ordered = by_thread(posts.with_columns(answers_only=plain, place=pl.int_range(pl.len())))
    judged = [
        pl.DataFrame(list(_follow(model, batch, corrected)), TURNS, orient="row")
        for batch in _batches(ordered)
    ]
    return pl.concat([TURNS.to_frame(), *judged])[ordered["place"].arg_sort()]


def latest(turns: pl.DataFrame) -> pl.DataFrame:
    """Each thread's last row: where it stands now."""
    return turns.unique("thread", keep="last", maintain_order=True)


def _batches(posts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    start = 0
    for stop in [*posts["parent_id"].is_null().arg_true().to_list(), posts.height]:
        if stop - start >= _BATCH or start < stop == posts.height:
            yield posts[start:stop]
            start = stop


def _follow(
    model: StatusModel, posts: pl.DataFrame, corrected: dict[str, str]
) -> Iterator[tuple[object, ...]]:
    posts = mark_asides(posts).with_columns(pl.col("bot", "aside") & ~pl.col("answers_only"))
    posts = mark_runs(posts, corrected)
    known = posts.select(
        "id",
        is_question=IS_QUESTION,
        by_asker=~IS_QUESTION & (pl.col("author") == pl.col("asker")).fill_null(False),
        bot="bot",
        aside="aside",
        announces=ANNOUNCES_IN_TITLE & ~pl.col("answers_only"),
        marked=(IS_QUESTION & SOLVED_IN_TITLE) | pl.col("accepted").fill_null(False),
        label=pl.when(~IS_QUESTION).then("is_answer"),
    )
    for row, step in zip(known.iter_rows(), steps(model, posts), strict=True):
        post = Facts._make((*row, corrected.get(row[0])))
        if post.is_question:
            course = Course(post)
        answers = course.take(post, step)
        yield post.id, course.question.id, course.status.value, course.confidence, course.decided_by, answers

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
from threadwise.threads.steps import IS_READ, steps
from threadwise.threads.titles import ANNOUNCES_IN_TITLE, SOLVED_IN_TITLE

# Posts are read about this many at a time, so that their terms stay in the processor's cache.
_BATCH = 2_500
# The columns of `Facts` that the posts lack.
_FACTS = {
    "is_question": IS_QUESTION,
    "by_asker": ~IS_QUESTION & (pl.col("author") == pl.col("asker")).fill_null(False),
    "announces": ANNOUNCES_IN_TITLE & ~pl.col("answers_only"),
    "marked": (IS_QUESTION & SOLVED_IN_TITLE) | pl.col("accepted").fill_null(False),
    "label": pl.when(~IS_QUESTION).then("is_answer"),
}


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
    ordered = mark_asides(ordered).with_columns(pl.col("bot", "aside") & ~pl.col("answers_only"))
    ordered = mark_runs(ordered, corrected).with_columns(**_FACTS, is_read=IS_READ)
    judged = [_follow(model, batch, corrected) for batch in _batches(ordered)]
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


def _follow(model: StatusModel, posts: pl.DataFrame, corrected: dict[str, str]) -> pl.DataFrame:
    known = [posts[name].to_list() for name in Facts._fields[:-1]]
    turns = []
    for post, step in zip(map(Facts, *known, map(corrected.get, known[0])), steps(model, posts), strict=True):
        if post.is_question:
            course = Course(post)
        answers = course.take(post, step)
        turns.append((course.status, course.confidence, course.decided_by, answers))
    status, *rest = zip(*turns, strict=True)
    columns = [posts["id"], posts["thread"], list(map(str, status)), *rest]
    return pl.DataFrame(dict(zip(TURNS, columns, strict=True)), TURNS)

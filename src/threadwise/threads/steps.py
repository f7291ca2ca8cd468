"""What each post does to its thread: by the model, or else by who posted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from threadwise.posts import IS_QUESTION
from threadwise.replies.protocol import probability
from threadwise.threads.conversation import Conversation
from threadwise.threads.language import may_answer
from threadwise.threads.model import StatusModel, shares

# The chance of each of `STATES` after a post, for each before it.
Moves = Sequence[Sequence[float]]
STAYS: Moves = np.eye(4).tolist()
ANSWERS: Moves = [[0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
# What who posted says of a reply that can't be read. It never makes a thread solved.
_LIKELY_ANSWERS: Moves = [[0.2, 0.1, 0.7, 0], [0.1, 0.2, 0.7, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
_LIKELY_NEEDS: Moves = [[0.9, 0, 0.1, 0], [0.9, 0, 0.1, 0], [0.6, 0, 0.4, 0], [0.6, 0, 0.4, 0]]
# Crediting someone with an answer that they did not give is worse than missing one.
_ANSWER_FROM = 0.6


class Step(NamedTuple):
    moves: Moves
    # Whether the post is a real attempt, if it is someone else's reply to a question.
    attempts: bool
    # The chance that the thread seeks no help, or None where the post says nothing of that.
    tells: float | None = None
    # If it continues a run: the moves of all the run so far, read as one post.
    run_moves: Moves | None = None


_PASSED_OVER = Step(STAYS, False)
_POSTED_AS_ANSWER = Step(ANSWERS, True)
# On a frame from `mark_asides` with `answers_only`: the posts whose words matter.
IS_READ = ~pl.col("answers_only") & ~pl.col("aside") & (IS_QUESTION | pl.col("body").is_not_null())


def steps(model: StatusModel, posts: pl.DataFrame) -> Iterator[Step]:
    """A step for each row of a frame from `by_thread` that has `continues` and the columns of `IS_READ`."""
    read = _with_runs(model, posts.filter(IS_READ))
    for is_read, is_silent in posts.select(read=IS_READ, silent=IS_QUESTION | pl.col("aside")).iter_rows():
        yield next(read) if is_read else _PASSED_OVER if is_silent else _POSTED_AS_ANSWER


def _with_runs(model: StatusModel, posts: pl.DataFrame) -> Iterator[Step]:
    alone = list(_read_steps(model, Conversation.of(posts)))
    some = posts.with_row_index("row").filter(pl.col("continues").any().over("thread"))
    if some.height:
        joined = _read_steps(model, Conversation.of(some, some["continues"]))
        for (row, continues), run in zip(some.select("row", "continues").iter_rows(), joined, strict=True):
            if continues:
                alone[row] = run._replace(moves=alone[row].moves, run_moves=run.moves)
    return iter(alone)


def _read_steps(model: StatusModel, talk: Conversation) -> Iterator[Step]:
    odds = model.odds(talk)
    unread = talk.foreign | talk.posts["body"].is_null().to_numpy()
    tells = np.where(unread[talk.question], 0, probability(odds.tells)).tolist()
    judged = zip(
        shares(odds.moves).tolist(),
        (probability(odds.answers) >= _ANSWER_FROM).tolist(),
        unread.tolist(),
        strict=True,
    )
    for row, (moves, attempts, is_unread) in enumerate(judged):
        if is_unread:
            attempts = may_answer(talk.texts[row])
            moves = _LIKELY_NEEDS if talk.by_asker[row] else _LIKELY_ANSWERS if attempts else STAYS
        if talk.opening[row] == row:
            moves = STAYS
        yield Step(moves, attempts, tells[row])

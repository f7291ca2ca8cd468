"""What each post does to its thread: by the model, or else by who posted and a few phrases."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from threadwise.posts import IS_QUESTION
from threadwise.replies.protocol import probability
from threadwise.text.hashes import Rows
from threadwise.threads.closings import closing
from threadwise.threads.conversation import Conversation
from threadwise.threads.language import may_answer
from threadwise.threads.model import StatusModel, shares
from threadwise.threads.post_text import Forms
from threadwise.threads.stream import Flags, Floats

# The chance of each of `STATES` after a post, for each before it: four rows of four, in one flat run.
Moves = Sequence[float]
STAYS: Moves = np.eye(4).ravel().tolist()
ANSWERS: Moves = [*(0, 0, 1, 0), *(0, 0, 1, 0), *(0, 0, 1, 0), *(0, 0, 0, 1)]
# For a reply that the model can't read: another user's attempt, and the asker's need of more.
_LIKELY_ANSWERS: Moves = [*(0.2, 0.1, 0.7, 0), *(0.1, 0.2, 0.7, 0), *(0, 0, 1, 0), *(0, 0, 0, 1)]
_LIKELY_NEEDS: Moves = [*(0.9, 0, 0.1, 0), *(0.9, 0, 0.1, 0), *(0.6, 0, 0.4, 0), *(0.6, 0, 0.4, 0)]
# Thanks alone solve nothing, and a thread that had no answer still needs one.
_CLOSINGS: dict[str | None, Moves] = {
    "thanks": [*(1, 0, 0, 0), *(1, 0, 0, 0), *(0, 0, 1, 0), *(0, 0, 0, 1)],
    "success": [*(0.15, 0, 0, 0.85), *(0.15, 0, 0, 0.85), *(0.05, 0, 0.1, 0.85), *(0, 0, 0, 1)],
    None: _LIKELY_NEEDS,
}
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
    """A step for each row of a frame from `by_thread` that has `continues`, `aside` and `is_read`."""
    read = _with_runs(model, posts.filter(posts["is_read"]))
    known = posts["is_read"].to_list(), (posts["parent_id"].is_null() | posts["aside"]).to_list()
    for is_read, is_silent in zip(*known, strict=True):
        yield next(read) if is_read else _PASSED_OVER if is_silent else _POSTED_AS_ANSWER


def _with_runs(model: StatusModel, posts: pl.DataFrame) -> Iterator[Step]:
    continues = posts["continues"].to_numpy()
    talk = Conversation.of(posts, continues)
    scores = model.lexicon.scores(talk.evidence)
    moves, attempts, tells = _judged(model, talk, scores, talk.row)
    runs = {}
    if len(rows := np.flatnonzero(continues)):
        joined, attempts[rows], tells[rows] = _judged(model, talk.in_runs(continues), scores, rows)
        runs = dict(zip(rows.tolist(), joined, strict=True))
    return map(Step, moves, attempts.tolist(), tells.tolist(), map(runs.get, range(posts.height)))


def _judged(
    model: StatusModel, talk: Conversation, scores: Floats, rows: Rows
) -> tuple[Iterator[Moves], Flags, Floats]:
    """The first three fields of these rows' steps."""
    odds = model.odds(talk, scores)
    unread = talk.foreign | talk.posts["body"].is_null().to_numpy()
    tells = np.where(unread[talk.question], 0, probability(odds.tells))[rows]
    moves = shares(odds.moves[rows]).reshape(-1, len(STAYS))
    attempts = probability(odds.answers[rows]) >= _ANSWER_FROM
    for place in np.flatnonzero(unread[rows]).tolist():
        reading = talk.reading[rows[place]]
        text, forms = talk.texts.prose[reading], Forms._make(talk.texts.forms[reading])
        if talk.by_asker[rows[place]]:
            moves[place] = _CLOSINGS[closing(text, forms)]
        else:
            attempts[place] = may_answer(text, forms)
            moves[place] = _LIKELY_ANSWERS if attempts[place] else STAYS
    moves[talk.opening[rows] == rows] = STAYS
    return struct.iter_unpack(f"{len(STAYS)}d", moves.tobytes()), attempts, tells

"""The five statuses of a thread, and the table that says where it stood after each post."""

from enum import StrEnum

import polars as pl


class Status(StrEnum):
    # The asker needs a reply.
    open = "open"
    # The asker's turn: someone asked for details, with nothing to try.
    waiting = "waiting"
    # Someone gave a real attempt, and the asker has neither confirmed it nor needed more.
    answered = "answered"
    # A reply is accepted, or the asker says that it works or that they solved it.
    solved = "solved"
    # The first post seeks no help.
    not_a_question = "not_a_question"


STATUS = pl.Enum(Status)
# On a frame with `status`.
HAS_ANSWER = pl.col("status").is_in([Status.answered.value, Status.solved.value])

# A row a post, in its thread's order. No row depends on a later post, so a thread's last row up to any
# moment is its status at that moment.
TURNS = pl.Schema(
    {
        "id": pl.String(),
        "thread": pl.String(),
        # Of the thread, once this post was made.
        "status": STATUS,
        "confidence": pl.Float32(),
        # The id of the post that the status rests on: this one or an earlier.
        "decided_by": pl.String(),
        # Whether this post is an answer: a real attempt, by someone other than the asker, at a question.
        "answers": pl.Boolean(),
    }
)

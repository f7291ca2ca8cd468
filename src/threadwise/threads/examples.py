"""Labelled threads, as the targets that each part of the status model learns from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from threadwise.text.hashes import Rows
from threadwise.threads.asides import mark_asides
from threadwise.threads.conversation import Conversation, by_thread
from threadwise.threads.status import Status
from threadwise.threads.stream import Flags

# What someone else's reply does.
ACTS = ("attempts", "inquires", "chats")
_OPEN, _WAITING, _ANSWERED, _SOLVED, _TELLS = range(len(Status))
_ATTEMPTS, _INQUIRES, _CHATS = range(len(ACTS))


@dataclass(frozen=True)
class Examples:
    talk: Conversation

    @classmethod
    def of(cls, posts: pl.DataFrame) -> Self:
        """From a frame from `in_threads` with each post's `act` and the `status` after it, or nulls.

        `synthetic` marks the posts that no real user wrote.
        """
        return cls(Conversation.of(mark_asides(by_thread(posts)).filter(~pl.col("aside"))))

    @cached_property
    def status(self) -> Rows:
        """As a place in `Status`, and -1 where it is not known or the post can't be read."""
        return np.where(self.talk.foreign, -1, _numbered(self.talk.posts["status"], tuple(Status)))

    @cached_property
    def before(self) -> Rows:
        return np.where(self.talk.is_reply, np.roll(self.status, 1), -1)

    @cached_property
    def moves(self) -> Flags:
        """The replies, in threads that seek help, with a known status before and after."""
        return np.asarray(
            (np.minimum(self.before, self.status) >= 0) & (self.status != _TELLS) & (self.before != _TELLS)
        )

    @cached_property
    def synthetic(self) -> Flags:
        return self.talk.posts["synthetic"].to_numpy()

    @cached_property
    def lasts(self) -> Flags:
        """The posts that no other followed within a day."""
        wait = pl.col("posted").shift(-1).over("thread") - pl.col("posted")
        return self.talk.posts.select((wait > pl.duration(days=1)).fill_null(True)).to_series().to_numpy()

    @cached_property
    def act(self) -> Rows:
        """As a place in `ACTS`: the label, or else what the change of status shows, or else -1."""
        before, after = self.before, self.status
        shown = np.select(
            [
                (before < _ANSWERED) & (after == _ANSWERED),
                (before != _WAITING) & (after == _WAITING),
                after == _OPEN,
            ],
            [_ATTEMPTS, _INQUIRES, _CHATS],
            -1,
        )
        given = _numbered(self.talk.posts["act"], ACTS)
        act = np.where(given >= 0, given, np.where(self.moves, shown, -1))
        return np.where(self.talk.by_other & ~self.talk.foreign, act, -1)

    @cached_property
    def tasks(self) -> dict[str, tuple[Flags, Flags]]:
        """For each of `SCORES`, the posts that teach it, and whether each is a case of it."""
        talk, status, act = self.talk, self.status, self.act
        known = status >= 0
        real_replies = talk.is_reply & known & ~self.synthetic
        # Once a thread is solved, the asker may say anything and leave it so.
        askers = (
            talk.by_asker & known & (status != _TELLS) & ~((self.before == _SOLVED) & (status == _SOLVED))
        )
        return {
            "tells": (~talk.is_reply & known, status == _TELLS),
            "comments": (real_replies, status == _TELLS),
            "needs": (askers, status == _OPEN),
            "acknowledges": (askers, status == _ANSWERED),
            "confirms": (askers, status == _SOLVED),
            **{name: (act >= 0, act == place) for place, name in enumerate(ACTS)},
            "own": (real_replies & (status != _TELLS), talk.by_asker),
        }


def _numbered(labels: pl.Series, names: tuple[str, ...]) -> Rows:
    places = {str(name): place for place, name in enumerate(names)}
    return np.array([-1 if label is None else places[label] for label in labels.to_list()], np.intp)

"""Why a user is suggested, and what to know of a list, as data. `present` puts them in words."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

import polars as pl

from threadwise.posts import TIME
from threadwise.store.rows import to_milliseconds


class ReasonKind(StrEnum):
    # `count` questions, in the last `days` if given, and with the tag `subject` if given.
    answered = auto()
    # `count` questions in the last `days`: in the question's category, which is the `subject`, or its topic.
    answered_in_category = auto()
    answered_related = auto()
    # `count` questions, in the topic or with the tags that were asked for.
    answered_in_topic = auto()
    answered_with_tag = auto()
    # `count` of this asker's questions, in the last `days`.
    answered_asker = auto()
    # None in the last `days`.
    no_answers = auto()
    # `count` replies to other people, in the topic `subject` if given.
    replied = auto()
    # `count` `of` their settled answers, in the last `days` if given.
    accepted = auto()
    # `value`, over `of` settled answers in the last `days`, each if given.
    mean_score = auto()
    # At the time of day of `at`.
    usually_online = auto()
    # `at` a time `value` days before the suggestion's own. With bare dates, that is `count` whole days.
    last_posted = auto()


# Those that tell of questions answered.
TRACK_RECORD = frozenset(
    [
        ReasonKind.answered,
        ReasonKind.answered_in_category,
        ReasonKind.answered_related,
        ReasonKind.answered_in_topic,
        ReasonKind.answered_with_tag,
        ReasonKind.answered_asker,
    ]
)


@dataclass(frozen=True)
class Reason:
    """A fact that anyone can check against the posts."""

    kind: ReasonKind
    count: int | None = None
    of: int | None = None
    value: float | None = None
    days: int | None = None
    subject: str | None = None
    # The ids of the newest posts that it counts.
    posts: tuple[str, ...] = ()
    at: datetime | None = None

    def as_row(self) -> dict[str, object]:
        """For `nested`, as a struct of the schema `REASON`."""
        return vars(self) | {"at": self.at and to_milliseconds(self.at)}


REASON = pl.Schema(
    {
        "kind": pl.String(),
        "count": pl.Int64(),
        "of": pl.Int64(),
        "value": pl.Float64(),
        "days": pl.Int64(),
        "subject": pl.String(),
        "posts": pl.List(pl.String),
        "at": TIME,
    }
)


class Caveat(StrEnum):
    no_posts_yet = auto()
    # Nothing in the question is known, so the users are the recently active, or in no useful order.
    recently_active = auto()
    unknown_subject = auto()
    fixed_blend = auto()
    few_votes = auto()

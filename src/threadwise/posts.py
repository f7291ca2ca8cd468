"""The post record, its table, and how posts form threads."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import polars as pl

from threadwise.errors import ThreadwiseError

TIME = pl.Datetime("ms", "UTC")
SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "parent_id": pl.String(),
        "author": pl.String(),
        "created": TIME,
        "score": pl.Int64(),
        "accepted": pl.Boolean(),
        "title": pl.String(),
        "body": pl.String(),
        "tags": pl.List(pl.String),
        "category": pl.String(),
        "closed": pl.Boolean(),
        "is_answer": pl.Boolean(),
        "author_name": pl.String(),
        "url": pl.String(),
    }
)
# What some sources also know of a post. It is stored, and read by name, but is no part of an export.
DETAILS = pl.Schema({"account": pl.String(), "reply_to": pl.String(), "private": pl.Boolean()})

# Votes and accepted marks keep arriving for weeks, so no prediction rests on those of younger posts.
SETTLED_DAYS = 30

TimeLike = datetime | date | str


class Post(NamedTuple):
    """One row of the posts table. What the source does not say is None, never an empty string."""

    id: str
    parent_id: str | None
    author: str | None
    created: datetime
    score: int | None = None
    accepted: bool | None = None
    title: str | None = None
    body: str | None = None
    tags: Sequence[str] = ()
    category: str | None = None
    closed: bool | None = None
    is_answer: bool | None = None
    author_name: str | None = None
    url: str | None = None
    # The service's own number for the author, which outlasts a change of username.
    account: str | None = None
    # The id of the reply that this one responds to.
    reply_to: str | None = None
    # Only some of the site's users may read it.
    private: bool | None = None


def to_table(posts: Iterable[Post]) -> pl.DataFrame:
    """The posts table of these records, with those `DETAILS` that any of them has."""
    table = pl.DataFrame([tuple(post) for post in posts], schema={**SCHEMA, **DETAILS}, orient="row")
    return table.drop(name for name in DETAILS if not table[name].count())


def conform(posts: pl.DataFrame, schema: pl.Schema = SCHEMA) -> pl.DataFrame:
    """The posts table of a frame that already has its names and kinds of value, though not every column."""
    return posts.select(
        (pl.col(name) if name in posts.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in schema.items()
    ).with_columns(pl.col("tags").fill_null([]))


def in_threads(posts: pl.DataFrame) -> pl.DataFrame:
    """The posts that models may use, oldest first, each with what it takes from its question.

    Replies whose question is missing are left out. `tags` and `category` become the question's, and
    these columns are added: `thread` (the question's id), `asker`, `asked`, and `posted`, which is
    `created` but never before `asked`. Questions lead at equal times; other ties keep their order.
    """
    inherited = [name for name in ("tags", "category") if name in posts.columns]
    questions = posts.lazy().filter(pl.col("parent_id").is_null())
    return (
        posts.lazy()
        .drop(inherited)
        .with_columns(thread=pl.coalesce("parent_id", "id"))
        .join(
            questions.select(*inherited, thread="id", asker="author", asked="created"),
            on="thread",
            maintain_order="left",
        )
        .with_columns(posted=pl.max_horizontal("created", "asked"))
        .sort("posted", pl.col("parent_id").is_not_null(), maintain_order=True)
        .collect()
    )


IS_QUESTION = pl.col("parent_id").is_null()
# On a frame from `in_threads`: a reply by a known user to someone else's question.
HELPS_ANOTHER = ~IS_QUESTION & pl.col("author").is_not_null() & pl.col("author").ne_missing(pl.col("asker"))

# On forums, well over this share of replies are short, or by someone who has posted in the thread already.
# On Stack Exchange about a fiftieth are. It takes some replies to tell which a site is.
_CHATTY, _SHORT_BYTES, _REPLIES_TO_TELL = 0.08, 50, 200


def replies_are_all_answers(posts: pl.DataFrame) -> bool:
    """Whether whole threads, from `in_threads`, are of a site where nobody converses in replies.

    So are replies with no text, since nothing else can be said of them.
    """
    returns = ~pl.struct("thread", "author").is_first_distinct()
    replies = posts.with_columns(chats=returns | (pl.col("body").str.len_bytes() < _SHORT_BYTES)).filter(
        ~IS_QUESTION
    )
    if not replies["body"].count():
        return replies.height > 0
    signed = replies.drop_nulls("author")
    return signed.height >= _REPLIES_TO_TELL and signed["chats"].sum() < _CHATTY * signed.height


def latest_believable() -> datetime:
    """No post is later than this. A day allows for a wrong clock or time zone."""
    return datetime.now(UTC) + timedelta(days=1)


def between(column: str, start: TimeLike | None, stop: TimeLike | None) -> pl.Expr:
    """Whether a time is from `start` on and before `stop`."""
    time = pl.col(column)
    bounds = [test(to_time(bound)) for test, bound in ((time.ge, start), (time.lt, stop)) if bound]
    return pl.all_horizontal(time.is_not_null(), *bounds)


def has_time_of_day(times: pl.Series) -> bool:
    """False where the source gave bare dates."""
    return bool((times != times.dt.truncate("1d")).any())


def to_time(value: TimeLike) -> datetime:
    """A user's date or time, in UTC. One with no zone is taken as UTC."""
    try:
        time = value if isinstance(value, datetime) else datetime.fromisoformat(str(value).strip())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ThreadwiseError(
            f"{value!r} is not a date. Write it as 2024-03-31 or 2024-03-31T14:30."
        ) from None


def check_zone(name: str) -> None:
    try:
        # Polars reads a star as "any zone", and then panics.
        pl.Series([0], dtype=TIME).dt.convert_time_zone(name.replace("*", "?") or "?")
    except pl.exceptions.PolarsError:
        raise ThreadwiseError(f"{name!r} is not a time zone. Name one like Europe/Paris or UTC.") from None

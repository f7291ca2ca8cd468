"""The posts of a backup, with the ids and fields that the API gives them."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from threadwise.ahead import one_ahead
from threadwise.posts import to_table
from threadwise.sources.discourse.backup.forum import DESCRIPTION, BackedUpForum, place_in_thread
from threadwise.sources.discourse.backup.tables import POSTS, parts
from threadwise.sources.discourse.connection import forum_site
from threadwise.sources.discourse.handover import WITNESSES, Handover
from threadwise.sources.discourse.payloads import MESSAGE, NOTE, ORDINARY, WHISPER
from threadwise.sources.protocol import Batch, Cursor

_IS_FIRST = pl.col("post_number") == 1
_THREAD = pl.format("t{}", "topic_id")
_ID = pl.when(_IS_FIRST).then(_THREAD).otherwise(pl.col("id").cast(pl.String))


class Backup:
    is_dump = True

    def __init__(self, path: Path, include_private: bool) -> None:
        self._path, self._include_private = path, include_private

    @cached_property
    def _forum(self) -> BackedUpForum:
        return BackedUpForum(self._path, self._include_private)

    @property
    def site(self) -> str | None:
        return self._forum.url and forum_site(self._forum.url)

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        return one_ahead(self._read())

    def _read(self) -> Generator[Batch]:
        forum, activity, questions, left_out = self._forum, [], [], []
        for _, rows in parts(self._path, {"posts": POSTS}):
            rows = rows.hstack(forum.threads.of(rows["topic_id"])).with_columns(why=self._why_left_out())
            left_out.append(rows.drop_nulls("why").select("why", id=_ID, created="created_at"))
            kept = rows.filter(pl.col("why").is_null())
            # The first batch's posts tell which site this is, so it must have some.
            if kept.height:
                yield _batch(self._posts(kept), pl.concat(left_out))
                left_out = [left_out[0].clear()]
            activity.append(kept.group_by("topic_id").agg(pl.col("created_at").max()))
            public = kept.filter(_IS_FIRST, ~pl.col("private")).select("topic_id", "created_at")
            questions.append(public.top_k(WITNESSES, by="created_at"))
        handover = self._handover(pl.concat(activity), pl.concat(questions))
        last = _batch(to_table([]), pl.concat(left_out))
        yield replace(last, suspensions=forum.suspensions, handover=handover)

    def _why_left_out(self) -> pl.Expr:
        kind = pl.col("post_type")
        reasons = {
            "deleted": pl.col("deleted_at").is_not_null()
            | pl.col("user_deleted")
            | pl.col("private").is_null(),
            "hidden": pl.col("hidden"),
            NOTE: ~kind.is_in([ORDINARY, WHISPER]).fill_null(False) | pl.col("action_code").is_not_null(),
            "whisper": (kind == WHISPER) & (not self._include_private),
        }
        own = (pl.when(test).then(pl.lit(why)) for why, test in reasons.items())
        return pl.coalesce(pl.col("left_out").cast(pl.String), *own)

    def _posts(self, rows: pl.DataFrame) -> pl.DataFrame:
        forum = self._forum
        above = rows.select(place_in_thread("reply_to_post_number")).to_series()
        found = forum.users.of(rows["user_id"]), forum.replies.of(above), forum.accepted.of(rows["id"])
        slug = pl.when(pl.col("slug") != "").then("slug").otherwise(pl.lit("-"))
        url = pl.format("{}/t/{}/{}/{}", pl.lit(forum.url, pl.String), slug, "topic_id", "post_number")
        posts = rows.hstack([column for frame in found for column in frame]).select(
            pl.col("author", "author_name", "account"),
            pl.when(_IS_FIRST).then(pl.col("title", "tags", "category", "closed")),
            id=_ID,
            parent_id=pl.when(~_IS_FIRST).then(_THREAD),
            created="created_at",
            score=pl.col("like_count").fill_null(0),
            accepted=pl.when(~_IS_FIRST & forum.has_marks).then(pl.col("is_accepted").fill_null(False)),
            body="cooked",
            url=url,
            reply_to=pl.col("reply_to").cast(pl.String),
            private=pl.col("private") | (pl.col("post_type") == WHISPER),
        )
        return posts if forum.url else posts.drop("url")

    def _handover(self, activity: pl.DataFrame, questions: pl.DataFrame) -> Cursor | None:
        if questions.is_empty():
            return None
        latest = activity.group_by("topic_id").agg(pl.col("created_at").max()).sort("topic_id")
        threads = latest.hstack(self._forum.threads.of(latest["topic_id"]).select("bumped_at", "category_id"))
        seconds = (pl.coalesce("bumped_at", "created_at").dt.epoch("ms") + 999) // 1000
        categories = self._forum.categories.filter(~pl.col("read_restricted") | self._include_private)
        witnesses = questions.sort("created_at", descending=True).head(WITNESSES)
        return Handover(
            threads=threads["topic_id"].to_list(),
            active=threads.select(seconds).to_series().to_list(),
            categories=threads["category_id"].to_list(),
            restricted=dict(categories.select(pl.col("id").cast(pl.String), "read_restricted").iter_rows()),
            newest=threads.select(pl.col("created_at").max().dt.epoch("s")).item(),
            include_private=self._include_private,
            witnesses=witnesses.select("topic_id", pl.col("created_at").dt.epoch("s")).rows(),
        )._asdict()


def _batch(posts: pl.DataFrame, left_out: pl.DataFrame) -> Batch:
    # Only a sync brings in a message or a description, and so only a sync takes one out.
    gone = left_out.filter(~pl.col("why").is_in([MESSAGE, DESCRIPTION]))
    return Batch(posts, Counter(left_out["why"]), deleted=gone.drop("why"))

"""Stack Exchange's own Posts table, which its dumps and its Data Explorer share."""

import re
from collections import Counter

import polars as pl

from threadwise.posts import DETAILS, IS_QUESTION, SCHEMA
from threadwise.sources.protocol import Batch
from threadwise.sources.screening import leave_out

SITE = re.compile(
    r"(?:[a-z0-9-]+\.)*"
    r"(?:(?:stackexchange|stackoverflow|serverfault|superuser|askubuntu|stackapps)\.com|mathoverflow\.net)"
)
_BY_BOT = pl.col("author") == "-1"
_FAULTS = {
    "neither question nor reply, such as a tag wiki": ~pl.col("post_type").is_in(["1", "2"]),
    "deleted": pl.col("deleted"),
    "invented by Stack Exchange": pl.col("id").is_in(["1000000001", "1000000010"]) & _BY_BOT,
    "reply with no question id": (pl.col("post_type") == "2") & IS_QUESTION,
}


def posts_batch(rows: pl.DataFrame, site: str | None = None) -> Batch:
    """The posts among typed rows, which may also have `post_type`, `deleted` and `accepted_reply`."""
    given = set(rows.columns)
    faults = {reason: test for reason, test in _FAULTS.items() if given >= set(test.meta.root_names())}
    skipped: Counter[str] = Counter()
    deleted = rows.filter("deleted").select("id", "created") if "deleted" in given else None
    posts = leave_out(rows, faults, skipped) if faults else rows
    marks = None
    if "accepted_reply" in given:
        questions = posts.filter(IS_QUESTION) if "parent_id" in given else posts
        marks = questions.select(question="id", reply="accepted_reply")
    if given >= {"post_type", "author"}:
        posts = posts.with_columns(author=pl.when(~_BY_BOT).then("author"))
    if site:
        kind = pl.when(IS_QUESTION).then(pl.lit("q")).otherwise(pl.lit("a"))
        posts = posts.with_columns(url=pl.format(f"https://{site}/{{}}/{{}}", kind, "id"))
    return Batch(
        posts.select(name for name in (*SCHEMA, *DETAILS) if name in posts.columns),
        skipped,
        accepted_replies=marks,
        deleted=deleted,
        stack_exchange="post_type" in given or links_to_stack_exchange(posts),
    )


def links_to_stack_exchange(posts: pl.DataFrame) -> bool:
    """Whether most do. One link proves nothing of the others."""
    if "url" not in posts.columns:
        return False
    return 2 * posts["url"].str.contains(f"^https?://{SITE.pattern}/").sum() > posts.height

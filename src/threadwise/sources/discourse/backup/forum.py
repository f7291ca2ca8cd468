"""All that a backup says about its posts. It comes after them in the file, so takes a pass of its own."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from threadwise.sources.discourse.backup.tables import TABLES, no_rows, not_a_backup, parts
from threadwise.sources.discourse.payloads import MESSAGE, RESTRICTED, UNLISTED, WHISPER
from threadwise.sources.protocol import UNTIL_LIFTED, Suspensions

_EVERYONE = 0
# Discourse has no suspension without an end, and gives one for ever as a thousand years.
_FOR_EVER = timedelta(days=36_500)
DESCRIPTION = "describes a category"
_REASONS = pl.Enum(["deleted", MESSAGE, RESTRICTED, UNLISTED, DESCRIPTION])


def place_in_thread(number: str) -> pl.Expr:
    return pl.col("topic_id") * 2**32 + pl.col(number)


class Lookup:
    """Rows by their `key`, at a cost that hardly grows with the table, as that of a join would."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows.drop_nulls("key").sort("key").rechunk()

    def of(self, keys: pl.Series) -> pl.DataFrame:
        """A row for each, of nulls where there is none."""
        if self.rows.is_empty():
            return self.rows.drop("key").clear(len(keys))
        places = self.rows["key"].search_sorted(keys.fill_null(0)).clip(0, self.rows.height - 1)
        found = pl.select(pl.when(self.rows["key"].gather(places) == keys).then(places)).to_series()
        return self.rows.select(pl.exclude("key").gather(found))


class BackedUpForum:
    def __init__(self, path: Path, include_private: bool) -> None:
        self._include_private = include_private
        found = defaultdict[str, list[pl.DataFrame]](list)
        for name, part in parts(path, TABLES):
            found[name].append(self._narrowed(name, part))
        for name in ("posts", "topics", "categories", "users"):
            if name not in found:
                raise not_a_backup(path, f"it has no COPY block for the table {name}")
        present = set(found)

        def table(name: str) -> pl.DataFrame:
            return pl.concat(found.pop(name, [no_rows(name)]), rechunk=True)

        self.url: str | None = next(
            (url.rstrip("/") for url in table("backup_metadata")["value"] if url), None
        )
        self.categories = table("categories").with_columns(pl.col("read_restricted").fill_null(True))
        self.replies = Lookup(table("posts"))
        tags = _visible_tags(table("tags"), table("tag_group_memberships"), table("tag_group_permissions"))
        tagged = table("topic_tags").join(tags, left_on="tag_id", right_on="id", maintain_order="left")
        self.threads = Lookup(self._threads(table("topics"), tagged))
        users, shows_names = table("users"), "f" not in table("site_settings")["value"]
        name_shown = pl.when(shows_names & (pl.col("name").str.strip_chars() != "")).then("name")
        # The forum's own bots have ids below 1.
        self.users = Lookup(
            users.filter(pl.col("id") > 0).select(
                key="id",
                author="username",
                author_name=pl.coalesce(name_shown, "username"),
                account=pl.col("id").cast(pl.String),
            )
        )
        self.suspensions = _suspensions(users)
        # Older marks were copied forward and may be stale, so only the newest table counts.
        fields = table("topic_custom_fields")["value"].cast(pl.Int64, strict=False)
        newest = next((name for name in TABLES if "solved" in name and name in present), None)
        accepted = table(newest)["answer_post_id"] if newest else fields
        self.has_marks = bool(newest) or not fields.is_empty()
        self.accepted = Lookup(pl.DataFrame({"key": accepted}).with_columns(is_accepted=pl.col("key") > 0))

    def _narrowed(self, name: str, part: pl.DataFrame) -> pl.DataFrame:
        if name == "posts":
            is_shown = pl.col("deleted_at").is_null() & (
                (pl.col("post_type") != WHISPER) | self._include_private
            )
            replies = part.filter(is_shown, pl.col("post_number") > 1)
            return replies.select(key=place_in_thread("post_number"), reply_to="id")
        if name == "topics":
            is_message = pl.col("archetype").fill_null("").is_in(["regular", "banner"]).not_()
            return part.with_columns(pl.when(~is_message).then(pl.col("title", "slug")), archetype=is_message)
        return part

    def _threads(self, topics: pl.DataFrame, tagged: pl.DataFrame) -> pl.DataFrame:
        categories = self.categories.select("read_restricted", category_id="id", category="name")
        tags = tagged.group_by(id="topic_id").agg(tags="name")
        is_restricted = pl.col("read_restricted").fill_null(pl.col("category_id").is_not_null())
        is_unlisted = ~pl.col("visible").fill_null(False)
        reasons = {
            "deleted": pl.col("deleted_at").is_not_null(),
            MESSAGE: pl.col("archetype"),
            RESTRICTED: is_restricted & (not self._include_private),
            UNLISTED: is_unlisted & (not self._include_private),
            DESCRIPTION: pl.col("id").is_in(self.categories["topic_id"].implode()),
        }
        return (
            topics.join(categories.unique("category_id"), on="category_id", how="left")
            .join(tags, on="id", how="left")
            .select(
                *("title", "slug", "tags", "category", "category_id", "bumped_at"),
                key="id",
                closed=pl.any_horizontal(pl.col("closed", "archived").fill_null(False)),
                private=is_restricted | is_unlisted,
                left_out=pl.coalesce(
                    pl.when(test).then(pl.lit(why, _REASONS)) for why, test in reasons.items()
                ),
            )
        )


def _visible_tags(tags: pl.DataFrame, members: pl.DataFrame, permissions: pl.DataFrame) -> pl.DataFrame:
    """A group of tags may be for some users' eyes only."""
    ruled = members.join(permissions, on="tag_group_id")
    is_open = ruled.group_by(id="tag_id").agg(is_open=(pl.col("group_id") == _EVERYONE).any())
    return tags.join(is_open.filter(~pl.col("is_open")), on="id", how="anti")


def _suspensions(users: pl.DataFrame) -> Suspensions:
    now, suspended = datetime.now(UTC), pl.col("suspended_till")
    open_ended = pl.when(suspended > now + _FOR_EVER).then(UNTIL_LIFTED).otherwise(suspended)
    ends = users.select(pl.col("id").cast(pl.String), end=pl.max_horizontal(open_ended, "silenced_till"))
    return Suspensions(dict(ends.filter(pl.col("end") > now).iter_rows()), is_whole=True)

"""What replies point to most, and a draft of a FAQ."""

from dataclasses import dataclass

import polars as pl

from threadwise.derived.links import LINKS
from threadwise.derived.registry import Registry
from threadwise.posts import TimeLike, between
from threadwise.present.faq import faq_markdown
from threadwise.services.labels import Labels
from threadwise.services.recurring import RecurringQuestions
from threadwise.services.threads import check_count
from threadwise.store.database import Store

_LEAST_THREADS = 2


@dataclass(frozen=True)
class Faqs:
    store: Store
    derived: Registry
    labels: Labels
    recurring: RecurringQuestions

    def most_linked(
        self, *, since: TimeLike | None = None, until: TimeLike | None = None, n: int = 10
    ) -> pl.DataFrame:
        """The `n` threads, and then the `n` outside pages, that helpers' replies of these dates link to most.

        The columns are `id` and `title`, which are null for an outside page, `url`, and from how many
        `threads` it is linked.
        """
        check_count(n)
        links = self.derived.get(LINKS).in_replies.filter(
            ~pl.col("by_asker"), between("posted", since, until)
        )
        top = (
            links.filter(~pl.col("id").is_in(self.store.private_among(links["id"].unique())))
            .group_by("target", page=pl.coalesce("target", "key", "url"))
            .agg(pl.col("url").mode().min(), threads=pl.col("thread").n_unique())
            .filter(pl.col("threads") >= _LEAST_THREADS)
            .with_columns(is_outside=pl.col("target").is_null())
            .sort("is_outside", "threads", "page", descending=[False, True, False])
            .filter(pl.int_range(pl.len()).over("is_outside") < n)
        )
        questions = self.store.get(top["target"].drop_nulls(), ["id", "title", "url"])
        return top.join(
            self.labels.with_titles(questions, "id"),
            left_on="target",
            right_on="id",
            how="left",
            maintain_order="left",
        ).select(
            pl.col("target").alias("id"),
            "title",
            pl.coalesce("url_right", "url").alias("url"),
            "threads",
        )

    def faq(
        self, *, since: TimeLike | None = None, until: TimeLike | None = None, n: int = 20, wait: bool = True
    ) -> str:
        """A Markdown draft of `n` recurring questions and of the most linked pages, less private threads."""
        linked = self.most_linked(since=since, until=until, n=n)
        private = self.store.private_among(linked["id"].drop_nulls())
        linked = linked.filter(~pl.col("id").is_in(private).fill_null(False))
        found = self.recurring.found(since, until, bursts=False, n=n, wait=wait, only_public=True)
        bodies = dict(self.store.get(found["answer_id"].drop_nulls(), ["id", "body"]).rows())
        return faq_markdown(found, bodies, linked)

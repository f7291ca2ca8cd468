"""A report's figures with nobody's name or id in them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count, product
from string import ascii_uppercase

import polars as pl

from threadwise.insights.long_run import LongRun
from threadwise.insights.report import Figures
from threadwise.store.database import Store
from threadwise.text.names import Names

_TITLES_READ = 50_000


class Disguise:
    """Each user becomes "Answerer A" and so on, in the order in which they are met."""

    def __init__(self, store: Store) -> None:
        letters = ("".join(some) for size in count(1) for some in product(ascii_uppercase, repeat=size))
        self._aliases = defaultdict[str, str](lambda: f"Answerer {next(letters)}")
        posts = store.posts(["author", "author_name"]).group_by("author", "author_name").len()
        display, written = store.users.names(posts["author"].drop_nulls()), Counter[str]()
        for user, byline, size in posts.rows():
            for name in set(filter(None, (user and user.rpartition(":")[2], byline, display.get(user)))):
                written[name] += size
        titles = store.questions(["title"])["title"].drop_nulls().tail(_TITLES_READ)
        self._names = Names.of(written, titles)

    def texts(self, texts: Iterable[str]) -> list[str]:
        return [self._names.masked(text) for text in texts]

    def figures(self, figures: Figures) -> Figures:
        """A thread's id or address may hold its author's, and in any case leads to them."""
        answerers, overall = self._users(figures.answerers), figures.overall
        facts = [replace(fact, threads=[]) for fact in overall.facts]
        return replace(
            figures,
            overall=replace(overall, top_user=self._alias(overall.top_user), facts=facts),
            categories=self._masked(figures.categories, "category"),
            topics=self._masked(figures.topics, "label"),
            answerers=answerers,
            recurring=self._masked(figures.recurring, "label").with_columns(url=pl.lit(None, pl.String)),
            movers=None if figures.movers is None else self._masked(figures.movers, "label"),
        )

    def long_run(self, long_run: LongRun) -> LongRun:
        return replace(
            long_run,
            changes=[
                replace(change, user=self._alias(change.user), name=self._alias(change.user))
                for change in long_run.changes
            ],
            answerers=self._users(long_run.answerers),
            core=[self._aliases[user] for user in long_run.core],
        )

    def _alias(self, user: str | None) -> str | None:
        return None if user is None else self._aliases[user]

    def _users(self, frame: pl.DataFrame) -> pl.DataFrame:
        aliases = pl.Series([self._aliases[user] for user in frame["user"]], dtype=pl.String)
        return frame.with_columns(user=aliases, name=aliases)

    def _masked(self, frame: pl.DataFrame, column: str) -> pl.DataFrame:
        return frame.with_columns(pl.Series(column, self.texts(frame[column].fill_null("")), pl.String))

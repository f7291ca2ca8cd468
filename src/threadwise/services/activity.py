"""Reading a stretch of history, as the queue and the health report both need it."""

from datetime import datetime, timedelta

import polars as pl

from threadwise.insights.activity import Activity
from threadwise.services.categories import Categories
from threadwise.services.labels import Labels
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store


class Activities:
    def __init__(self, store: Store, labels: Labels, statuses: Statuses, categories: Categories) -> None:
        self._store, self._labels, self._statuses, self._categories = store, labels, statuses, categories

    def of(self, threads: pl.Series, now: datetime) -> Activity:
        """These threads, judged on nothing posted after `now`."""
        questions = self._store.get(threads, ["id", "author", "created", "title", "closed"])
        questions = questions.join(self._categories.of_threads(), on="id", maintain_order="left")
        turns = self._statuses.turns(questions["id"], now)
        bots = self._labels.bots_among(turns["author"].unique())
        return Activity.of(questions, turns, self._categories.left_out(), bots)

    def posted_in(self, now: datetime, days: int) -> Activity:
        """The threads that were asked or replied to in the last `days`."""
        posts = self._store.posts(
            ["id", "parent_id"], since=now - timedelta(days), until=now + timedelta(milliseconds=1)
        )
        return self.of(posts["parent_id"].fill_null(posts["id"]).unique(), now)

"""Ranked search of every post."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Unpack

import polars as pl

from threadwise.derived.questions import OUTLINES
from threadwise.derived.registry import Registry
from threadwise.derived.search_index import SEARCH_INDEX
from threadwise.errors import ThreadwiseError
from threadwise.search.documents import searched_text
from threadwise.search.excerpts import excerpt, highlights
from threadwise.search.matching import Match, matches
from threadwise.search.queries import Wanted, read_query
from threadwise.search.terms import Analyser
from threadwise.services.labels import Labels
from threadwise.services.statuses import Statuses, parse_status
from threadwise.services.thread_filters import Filters, ThreadFilters
from threadwise.services.threads import check_count
from threadwise.store.database import Store
from threadwise.text.typed import valid

_MATCHES = pl.Schema({"id": pl.String(), "post": pl.String(), "has_every_word": pl.Boolean()})
_SPANS = pl.List(pl.List(pl.Int64))
_SHOWN = pl.Schema({"excerpt": pl.String(), "highlights": _SPANS, "title_highlights": _SPANS})
_MOST_JUDGED_AT_ONCE = 1_000


@dataclass(frozen=True)
class Searches:
    store: Store
    derived: Registry
    labels: Labels
    statuses: Statuses
    filters: ThreadFilters

    def search(
        self,
        text: str,
        *,
        status: str | None = None,
        n: int = 10,
        offset: int = 0,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """The `n` threads whose posts best match any text, after the first `offset`. It filters as `threads`.

        The columns are `id`, `title`, `status`, an `excerpt` of the best `post`, the `highlights` in it and
        the `title_highlights` as pairs of start and end, whether it `has_every_word`, `created`, `replies`,
        `category`, `tags` and `url`. A thread's id finds it too.
        """
        check_count(n)
        if offset < 0:
            raise ThreadwiseError(f"The offset is {offset}, but must be 0 or more.")
        chosen = None if status is None else parse_status(status).value
        is_narrowed = any(value is not None and value is not False for value in filters.values())
        among = self.filters.chosen(**filters)["id"].to_list() if is_narrowed else None
        index = self.derived.get(SEARCH_INDEX)
        # A terminal can hand over bytes that are no characters.
        text = valid(text)
        wanted = read_query(text, index.analyser)
        found = matches(index.searcher, wanted, among)
        if self.store.thread_id(named := text.strip()) == named and (among is None or named in among):
            found = chain([Match(named, named, True)], (match for match in found if match.thread != named))
        page = self._first(found, offset + n, chosen).slice(offset)
        page = page.join(OUTLINES.rows(self.store, page["id"].to_list()), on="id", maintain_order="left")
        page = self.labels.with_titles(self.statuses.with_statuses(page, "id"), "id")
        return page.hstack(self._shown(page, wanted, index.analyser)).select(
            *("id", "title", "status", "excerpt", "post", "highlights", "title_highlights", "has_every_word"),
            *("created", "replies", "category", "tags", "url"),
        )

    def _first(self, found: Iterator[Match], count: int, status: str | None) -> pl.DataFrame:
        """Those that are threads in this snapshot, and have the status. No more are judged than need be."""
        kept, size = _MATCHES.to_frame(), min(count, _MOST_JUDGED_AT_ONCE)
        while kept.height < count and (some := list(islice(found, size))):
            batch = pl.DataFrame(some, _MATCHES, orient="row")
            posts = dict(self.store.get({*batch["id"], *batch["post"]}, ["id", "parent_id"]).rows())
            batch = batch.filter([posts.get(one.thread, "") is None and one.post in posts for one in some])
            if status:
                batch = batch.filter(self.statuses.with_statuses(batch, "id")["status"] == status)
            kept, size = pl.concat([kept, batch]), min(2 * size, _MOST_JUDGED_AT_ONCE)
        return kept.head(count)

    def _shown(self, page: pl.DataFrame, wanted: Wanted, analyser: Analyser) -> pl.DataFrame:
        bodies = dict(self.store.get(page["post"], ["id", "body"]).rows())
        rows = [
            (
                *excerpt(searched_text(bodies[post]), wanted, analyser),
                highlights(title or "", wanted, analyser),
            )
            for post, title in page["post", "title"].rows()
        ]
        return pl.DataFrame(rows, _SHOWN, orient="row")

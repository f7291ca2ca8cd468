"""Questions that keep being asked, and bursts of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.recurring import bursts_among, groups_among
from threadwise.derived.registry import Registry
from threadwise.derived.vectors import words_only_because
from threadwise.posts import TimeLike, between, to_time
from threadwise.search.recurring.bursts import DAYS, Surge
from threadwise.search.recurring.gists import error_shown
from threadwise.search.recurring.grouping import LEAST_THREADS
from threadwise.search.recurring.summaries import RECURRING, Group, summaries, with_bursts
from threadwise.services.best_answers import BestAnswers
from threadwise.services.labels import Labels
from threadwise.services.statuses import Statuses
from threadwise.services.threads import check_count
from threadwise.store.database import Store
from threadwise.threads.status import Status

MOST_THREADS = 10_000


@dataclass(frozen=True)
class RecurringQuestions:
    store: Store
    derived: Registry
    labels: Labels
    statuses: Statuses

    def recurring(
        self,
        *,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        bursts: bool = False,
        n: int | None = None,
        wait: bool = True,
    ) -> pl.DataFrame:
        """Recurring questions among the newest 10,000 threads of these dates, the most asked first.

        With `bursts`, those that were suddenly asked beyond chance, the newest first. The columns are
        `label`, the ids of its `threads`, the text of its best `answer`, its latest `burst`, how many are
        still `open`, its `counts` in twelve equal periods, its `members`, `answer_id`, `answer_thread` and
        `answer_url`. Unless it may `wait` for vectors to be made, it uses words alone until they are.
        """
        check_count(n)
        return self.found(since, until, bursts=bursts, n=n, wait=wait)

    def current_bursts(self, *, only_public: bool = False) -> pl.DataFrame:
        """As `recurring`, the bursts that have had a thread in the week up to the newest post."""
        since = (newest := self.store.newest()) and newest - timedelta(DAYS)
        return self.found(since, None, bursts=True, n=None, wait=False, only_public=only_public)

    def is_on_words_alone(self) -> bool:
        """Whether questions are compared without sentence vectors just now, which gives looser groups."""
        return words_only_because(self.derived, wait=False) is not None

    def found(
        self,
        since: TimeLike | None,
        until: TimeLike | None,
        *,
        bursts: bool,
        n: int | None,
        wait: bool,
        only_public: bool = False,
    ) -> pl.DataFrame:
        history = self.derived.get(QUESTIONS).filter(between("created", None, until))
        earlier = int((history["created"] < to_time(since)).sum()) if since else 0
        first = max(earlier, history.height - MOST_THREADS)
        surges = bursts_among(self.derived, history, first, wait=wait)
        alike = [] if bursts else groups_among(self.derived, history[first:], wait=wait)
        if not (ids := {id for some in (*alike, *(some for some, _ in surges)) for id in some}):
            return RECURRING.to_frame()
        threads = self.store.get(ids, ["id", "title", "created", "url", "private"])
        threads = self.statuses.with_statuses(self.labels.with_titles(threads, "id"), "id")
        is_hidden = pl.col("private").fill_null(False) & only_public
        asks = set(threads.filter(pl.col("status") != Status.not_a_question.value, ~is_hidden)["id"])
        groups = [
            Group(kept, surge, self._error(kept, surge))
            for some, surge in surges
            if (kept := _asking(some, asks))
        ][::-1]
        if not bursts:
            in_period = set(history["id"][first:])
            groups = with_bursts([kept for some in alike if (kept := _asking(some, asks))], groups, in_period)
        answers = BestAnswers(self.store, self.derived, self.statuses).of(groups[:n], threads)
        return summaries(
            groups[:n], threads, answers, history["created"][first:], self.store.require_newest()
        )

    def _error(self, threads: Sequence[str], surge: Surge) -> str | None:
        questions = self.store.get(threads if surge.errors else [], ["title", "body"]).rows()
        return error_shown(questions, surge.errors)


def _asking(group: list[str], asks: set[str]) -> list[str]:
    """Its questions. Where most of a group asks nothing, as with meeting notes, the rest do not either."""
    kept = [id for id in group if id in asks]
    return kept if len(kept) >= LEAST_THREADS and 2 * len(kept) > len(group) else []

"""The gist of each question, and the groups and bursts that are found in those."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import numpy as np
import polars as pl

from threadwise.derived.kind import Derived, Kind
from threadwise.derived.language import LANGUAGE
from threadwise.derived.memo import Memo
from threadwise.derived.thread_table import ThreadTable
from threadwise.derived.vectors import question_vectors, words_only_because
from threadwise.search.recurring.bursts import Surge, history_needed, may_surge, surges, times_of, week_before
from threadwise.search.recurring.gists import GIST, common_words, gists_of
from threadwise.search.recurring.grouping import groups_of, typical_first
from threadwise.search.recurring.likeness import Likeness, by_words, with_vectors

Found = TypeVar("Found")


class _Gists(ThreadTable):
    name = "gists"
    schema = pl.Schema({**GIST, "thread": pl.String()})
    doing = "Reading questions"

    def compute(self, derived: Derived, threads: pl.Series) -> pl.DataFrame:
        return gists_of(derived.store.get(threads, ["id", "author", "title", "body"])).with_columns(
            thread="id"
        )


class _Findings(Kind[Memo]):
    """Each is kept under a digest of the questions that it rests on, so a reply makes none stale."""

    name = "recurring"

    def build(self, derived: Derived) -> Memo:
        return Memo()


GISTS, FINDINGS = _Gists(), _Findings()


def groups_among(derived: Derived, questions: pl.DataFrame, *, wait: bool) -> list[list[str]]:
    """The ids of each group, the most typical first. `questions` have `id` and `created`, oldest first."""

    def find(gists: pl.DataFrame, likeness: Likeness) -> list[list[str]]:
        groups = (gists[group] for group in groups_of(likeness))
        # One person who asks again and again makes no recurring question.
        return [group["id"].to_list() for group in groups if group["asker"].n_unique() > 1]

    return _kept(derived, "groups", questions, wait, find)


def bursts_among(
    derived: Derived, questions: pl.DataFrame, first: int, *, wait: bool
) -> list[tuple[list[str], Surge]]:
    """Those that a question from place `first` on completes, each with its ids, the most typical first."""
    times = times_of(questions)
    if first >= len(times):
        return []
    # Most weeks have no three questions at all alike, and then the history need not be read.
    week = week_before(times, first)
    if not _kept(
        derived, ("may", first - week), questions[week:], wait, partial(may_surge, first=first - week)
    ):
        return []
    oldest = history_needed(times, first)

    def find(gists: pl.DataFrame, likeness: Likeness) -> list[tuple[list[str], Surge]]:
        found = surges(gists, likeness, first - oldest)
        places = (typical_first(likeness, np.array(sorted(surge.places))) for surge in found)
        return [
            (gists["id"].gather(some).to_list(), surge) for some, surge in zip(places, found, strict=True)
        ]

    return _kept(derived, ("bursts", first - oldest), questions[oldest:], wait, find)


def _kept(
    derived: Derived,
    what: Hashable,
    questions: pl.DataFrame,
    wait: bool,
    find: Callable[[pl.DataFrame, Likeness], Found],
) -> Found:
    gists = questions["id", "created"].join(
        GISTS.rows(derived, questions["id"]), on="id", maintain_order="left"
    )
    language, words_only = derived.get(LANGUAGE), words_only_because(derived, wait=wait)

    def compute() -> Found:
        likeness = by_words(gists, common_words(language))
        vectors = None if words_only else question_vectors(derived, gists["id"], wait=wait)
        # Only the newest questions have vectors.
        if vectors and len(vectors.ids) == gists.height:
            likeness = with_vectors(likeness, gists, vectors.titles, vectors.questions)
        return find(gists, likeness)

    digest = gists["id", "created", "asker", "digest"].hash_rows().sum()
    return derived.get(FINDINGS).get(None, (what, digest, language, words_only), compute)

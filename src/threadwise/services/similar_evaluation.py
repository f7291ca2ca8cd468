"""Testing similar threads on a community's own past."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from threadwise.derived.registry import Registry
from threadwise.derived.similar import INDEX, archive_of
from threadwise.derived.vectors import WordsOnly, words_only_because
from threadwise.errors import NotFoundError
from threadwise.evaluation.similar import (
    SimilarFigures,
    figures_of,
    linked_threads,
    rank_as_asked,
    write_rankings,
)
from threadwise.posts import TimeLike, between
from threadwise.search.similar.index import COLUMNS
from threadwise.search.similar.ranker import bundled
from threadwise.store.database import Store


@dataclass(frozen=True)
class SimilarEvaluation:
    # None where no question was answered with a link, and only rankings were wanted.
    figures: SimilarFigures | None
    words_only: WordsOnly | None


class SimilarEvaluations:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def evaluate_similar(
        self,
        split: TimeLike | None = None,
        *,
        rankings: str | PathLike[str] | None = None,
        vectors: bool = True,
    ) -> SimilarEvaluation:
        """How often the thread that a reply linked was found, for the questions from `split` on.

        Each is ranked by what came before it. `rankings` names a file for every such question's top 20.
        """
        store, derived, is_tested = self._store, self._derived, between("created", split, None)
        store.require_newest()
        if rankings:
            # So that a path that cannot be written fails before the work.
            Path(rankings).touch()
        words_only = words_only_because(derived) if vectors else WordsOnly.turned_off
        # The index in use has its edits out of order, so its counts of the past are not exact.
        archive = archive_of(derived, not words_only, INDEX.build(derived))
        questions = store.questions(COLUMNS)
        asked = questions.filter(is_tested)
        if archive.meanings:
            asked = asked.filter(pl.col("id").is_in(archive.meanings.ids))
        if not rankings:
            asked = asked.filter(pl.col("id").is_in(list(linked_threads(archive))))
            if asked.is_empty():
                raise NotFoundError(
                    "There is nothing to test on: no question in those dates was answered with a link to an "
                    "earlier thread. Links can be followed only where posts were imported with their `url`."
                )
        ranker = bundled("words" if words_only else "vectors")
        ranked = dict(rank_as_asked(archive, ranker, asked, questions))
        if rankings:
            write_rankings(Path(rankings), archive, ranked)
        return SimilarEvaluation(figures_of(archive, ranked), words_only)

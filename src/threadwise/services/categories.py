"""Which of a community's categories are for questions."""

from contextlib import suppress

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.insights.categories import (
    LEAST_THREADS,
    THREADS_READ,
    guess_question_categories,
    with_categories,
)
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store


class Categories:
    def __init__(self, store: Store, derived: Registry, statuses: Statuses) -> None:
        self._store, self._derived, self._statuses = store, derived, statuses

    def question_categories(self) -> pl.DataFrame:
        """Each `category`, its `threads`, whether it is `for_questions`, and whether that was `guessed`.

        A guess is saved, so the list changes only when someone changes it. Until a category has enough
        threads to guess from, it counts as one for questions.
        """
        sizes = self._derived.memo("sizes", lambda: self.of_threads().drop_nulls().group_by("category").len())
        saved = self._store.settings.categories()
        if sizes.filter(~pl.col("category").is_in(list(saved)), pl.col("len") >= LEAST_THREADS).height:
            saved = {
                name: (guess, True) for name, guess in self._derived.memo("guesses", self._guess).items()
            } | saved
        rows = [
            (category, size, *saved.get(category, (True, True)))
            for category, size in sizes.sort("len", "category", descending=[True, False]).iter_rows()
        ]
        schema = {"category": str, "threads": int, "for_questions": bool, "guessed": bool}
        return pl.DataFrame(rows, schema, orient="row")

    def set_question_category(self, category: str, for_questions: bool = True) -> None:
        """Say whether a category is for questions. The queue and the health report leave out the others."""
        self._store.settings.set_category(self.find(category), for_questions)

    def find(self, category: str) -> str:
        """As it is spelt here."""
        known = self.of_threads()["category"].drop_nulls().unique().sort()
        found: list[str] = [name for name in known if name.casefold() == category.strip().casefold()]
        if not found:
            raise NotFoundError(
                f"There is no category {category!r}. `threadwise queue --categories` lists them."
            )
        return category if category in found else found[0]

    def left_out(self) -> tuple[str, ...]:
        return tuple(self.question_categories().filter(~pl.col("for_questions"))["category"])

    def of_threads(self) -> pl.DataFrame:
        """Every question's `id` and `category`, oldest first."""
        return self._derived.memo("categories", lambda: with_categories(self._derived.get(QUESTIONS)))

    def _guess(self) -> dict[str, bool]:
        newest = self.of_threads().drop_nulls().group_by("category").tail(THREADS_READ)
        guesses = guess_question_categories(self._statuses.with_statuses(newest, "id"))
        # A community that cannot be written just now is served all the same.
        with suppress(ThreadwiseError), self._store.transaction(wait=0):
            for name, guess in guesses.items():
                self._store.settings.guess_category(name, guess)
        return guesses

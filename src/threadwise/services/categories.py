"""Which of a community's categories are for questions."""

from contextlib import suppress

import polars as pl

from threadwise.derived.questions import QUESTIONS
from threadwise.derived.registry import Registry
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.insights.categories import (
    LEAST_THREADS,
    THREADS_READ,
    category_column,
    guess_question_categories,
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
        schema = {"category": str, "threads": int, "for_questions": bool, "guessed": bool}
        return pl.DataFrame(self._rows(), schema, orient="row")

    def set_question_category(self, category: str, for_questions: bool = True) -> None:
        """Say whether a category is for questions. The queue and the health report leave out the others."""
        self._store.settings.set_category(self.find(category), for_questions)

    def find(self, category: str) -> str:
        """As it is spelt here."""
        known = sorted(self._sizes())
        found: list[str] = [name for name in known if name.casefold() == category.strip().casefold()]
        if not found:
            raise NotFoundError(
                f"There is no category {category!r}. `threadwise queue --categories` lists them."
            )
        return category if category in found else found[0]

    def left_out(self) -> tuple[str, ...]:
        return tuple(name for name, _, for_questions, _ in self._rows() if not for_questions)

    def column(self) -> str:
        """Which column of the questions is their category."""
        return self._derived.memo("category column", lambda: category_column(self._derived.get(QUESTIONS)))

    def of_threads(self) -> pl.DataFrame:
        """Every question's `id` and `category`, oldest first."""
        return self._derived.get(QUESTIONS).select("id", category=self.column())

    def _rows(self) -> list[tuple[str, int, bool, bool]]:
        sizes, saved = self._sizes(), self._store.settings.categories()
        if any(size >= LEAST_THREADS and name not in saved for name, size in sizes.items()):
            guesses = self._derived.memo("guesses", self._guess)
            saved = {name: (guess, True) for name, guess in guesses.items()} | saved
        return [(name, size, *saved.get(name, (True, True))) for name, size in sizes.items()]

    def _sizes(self) -> dict[str, int]:
        """The largest first."""

        def count() -> dict[str, int]:
            sizes = self.of_threads()["category"].drop_nulls().value_counts().rows()
            return dict(sorted(sizes, key=lambda size: (-size[1], size[0])))

        return self._derived.memo("sizes", count)

    def _guess(self) -> dict[str, bool]:
        newest = self.of_threads().drop_nulls().group_by("category").tail(THREADS_READ)
        guesses = guess_question_categories(self._statuses.with_statuses(newest, "id"))
        # A community that cannot be written just now is served all the same.
        with suppress(ThreadwiseError), self._store.transaction(wait=0):
            for name, guess in guesses.items():
                self._store.settings.guess_category(name, guess)
        return guesses

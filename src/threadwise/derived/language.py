"""The language that a community asks its questions in."""

import polars as pl

from threadwise.derived.kind import Derived, Kind
from threadwise.derived.questions import QUESTIONS
from threadwise.search.terms import language_of
from threadwise.store.database import Changes, Store
from threadwise.text.markup import own_text

ENOUGH_QUESTIONS = 200
_OPENING = 600
_FEW_CHANGES = 40


def language_in(store: Store, questions: pl.Series) -> str:
    """From questions spread over all of these ids, so that a wave of foreign spam does not decide it."""
    sample = questions.gather_every(max(1, len(questions) // ENOUGH_QUESTIONS))
    return language_of(own_text(*row)[:_OPENING] for row in store.get(sample, ["title", "body"]).iter_rows())


class _Language(Kind[str]):
    name = "language"

    def build(self, derived: Derived) -> str:
        return language_in(derived.store, derived.get(QUESTIONS)["id"])

    def take_in(self, derived: Derived, value: str, changes: Changes) -> str | None:
        is_settled = len(changes.threads) < _FEW_CHANGES and derived.get(QUESTIONS).height > ENOUGH_QUESTIONS
        return value if is_settled else None


LANGUAGE = _Language()

"""The models that sort replies, the vectors that they may use, and what they make of each stored reply."""

from contextlib import suppress
from typing import Any

import polars as pl

from threadwise import progress
from threadwise.derived.fit import Fit
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.thread_table import ThreadTable
from threadwise.derived.vectors import embedder, erase_gone
from threadwise.errors import NotFittedError
from threadwise.posts import in_threads
from threadwise.replies.context import JUDGED, ContextRanker
from threadwise.replies.paper import PaperClassifier
from threadwise.replies.parsed_threads import ParsedThreads, in_batches
from threadwise.replies.protocol import METHODS
from threadwise.state import State
from threadwise.store.database import Store
from threadwise.text.embeddings import Embedder


class _Vectors(Kind[Embedder]):
    """They outlast fits in a file of their own, where each is found by its text and so is never stale."""

    name = "vectors"

    def fit(self, fit: Fit) -> None:
        erase_gone(fit.store)
        if fit.options.embeddings:
            embed = embedder(fit.store, keep=True)
            with progress.task("Embedding posts", fit.posts_with_text.height) as advance:
                for batch in in_batches(fit.posts_with_text, size=500):
                    parsed = ParsedThreads.of(batch)
                    embed(parsed.posts["id"].to_list(), parsed.texts)
                    advance(batch.height)

    def build(self, derived: Derived) -> Embedder:
        return embedder(derived.store, keep=False)


class _Ranker(Kind[ContextRanker]):
    name = "replies-context"

    def fit(self, fit: Fit) -> ContextRanker:
        from threadwise.replies.training import train

        trained = train(
            fit.posts_with_text, embedder(fit.store, keep=True) if fit.options.embeddings else None
        )
        fit.notes.append(trained.summary)
        return trained.ranker

    def build(self, derived: Derived) -> ContextRanker:
        return ContextRanker.untrained()

    def to_state(self, value: ContextRanker) -> State:
        return value.to_state()

    def from_state(self, derived: Derived, state: State) -> ContextRanker:
        return ContextRanker.from_state(state, derived.get(VECTORS))


class PaperModel(Kind[PaperClassifier]):
    def __init__(self, method: str) -> None:
        self.name, self._method = f"replies-{method}", method

    def fit(self, fit: Fit) -> PaperClassifier | None:
        with suppress(NotFittedError):
            return PaperClassifier.fit(fit.posts_with_text, self._method)
        return None

    def build(self, derived: Derived) -> PaperClassifier:
        raise self.missing(derived.store)

    def missing(self, store: Store) -> NotFittedError:
        return NotFittedError(
            f"The {self._method} method needs a community with replies labelled as answers and as not, and "
            f"{store.folder} has no such model. Run `threadwise label` or import an is_answer column and "
            "run `threadwise fit`, or use --method context."
        )

    def to_state(self, value: PaperClassifier) -> State:
        return value.to_state()

    def from_state(self, derived: Derived, state: State) -> PaperClassifier:
        return PaperClassifier.from_state(state)


VECTORS, RANKER = _Vectors(), _Ranker()
PAPER_MODELS = {method: PaperModel(method) for method in METHODS if method != "context"}
REPLY_MODELS: tuple[Kind[Any], ...] = (VECTORS, RANKER, *PAPER_MODELS.values())


class _Judgements(ThreadTable):
    name = "judgements"
    needs = (RANKER,)
    schema = pl.Schema({**JUDGED, "thread": pl.String()})
    doing = "Reading replies"

    def compute(self, derived: Derived, threads: pl.Series) -> pl.DataFrame:
        with progress.silenced():
            judged = derived.get(RANKER).judge(in_threads(derived.store.threads(threads)))
        return judged.with_columns(thread="parent_id")


JUDGEMENTS = _Judgements()

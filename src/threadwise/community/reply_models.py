"""A community's reply models: fitting and loading them, and keeping what they make of its replies."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from threadwise import progress
from threadwise.community.workspace import Workspace
from threadwise.errors import NotFittedError, ThreadwiseError
from threadwise.posts import IS_QUESTION, in_threads
from threadwise.replies import standing
from threadwise.replies.context import ContextRanker
from threadwise.replies.paper import PaperClassifier
from threadwise.replies.parsed_threads import ParsedThreads, in_batches
from threadwise.replies.protocol import METHODS, Sorter
from threadwise.store.model_files import read_model
from threadwise.text.embeddings import Embedder

_RANKER, _ASSESSED = "replies-context", "replies-assessed"
_THREADS_AT_ONCE = 1_000


class ReplyModels(Workspace):
    def fit_replies(self, *, embeddings: bool = False) -> str:
        """Fit the reply models alone, as after labelling, and say what they learned from.

        Models that use embeddings go on using them.
        """
        with suppress(NotFittedError):
            embeddings = embeddings or bool(self._ranker().embed)
        with self.store.snapshot():
            last_change, posts = self.store.last_change(), in_threads(self.store.posts())
        return self._fit_replies(posts, last_change, embeddings=embeddings)

    def _fit_replies(self, posts: pl.DataFrame, last_change: int, *, embeddings: bool = False) -> str:
        from threadwise.replies.training import train

        embed = self._embedder(keep=True) if embeddings else None
        if self._embeddings_path.exists():
            self._embedder(keep=True).keep_only(self.store.posts(["id"])["id"])
        if embed:
            with progress.task("Embedding posts", posts.height) as advance:
                for batch in in_batches(posts, size=500):
                    parsed = ParsedThreads.of(batch)
                    embed(parsed.posts["id"].to_list(), parsed.texts)
                    advance(batch.height)
        trained = train(posts, embed)
        self._save_model(_RANKER, trained.ranker.to_state(), last_change)
        self._model_path(_ASSESSED).unlink(missing_ok=True)
        for method in METHODS[1:]:
            try:
                self._save_model(
                    f"replies-{method}", PaperClassifier.fit(posts, method).to_state(), last_change
                )
            except NotFittedError:
                self._model_path(f"replies-{method}").unlink(missing_ok=True)
        return trained.summary

    @property
    def _embeddings_path(self) -> Path:
        return self.folder / "embeddings.sqlite"

    def _embedder(self, *, keep: bool) -> Embedder:
        return Embedder(self._embeddings_path, keep=keep)

    def _ranker(self) -> ContextRanker:
        if not self._model_path(_RANKER).exists():
            return ContextRanker.untrained()
        return self._model(
            _RANKER, lambda saved: ContextRanker.from_state(saved.state, self._embedder(keep=False))
        )

    def _sorter(self, method: str) -> Sorter:
        if method not in METHODS:
            raise ThreadwiseError(f"There is no reply method {method!r}. Choose from {', '.join(METHODS)}.")
        if method == "context":
            return self._ranker()
        if not self._model_path(f"replies-{method}").exists():
            raise NotFittedError(
                f"The {method} method needs a community with replies labelled as answers and as not, and "
                f"{self.folder} has no such model. Run `threadwise label` or import an is_answer column and "
                "run `threadwise fit`, or use --method context."
            )
        return self._model(f"replies-{method}", lambda saved: PaperClassifier.from_state(saved.state))

    def _assessed(self, posts: pl.DataFrame) -> pl.DataFrame:
        """`standing.assess` of the stored threads that `posts` are in. Each is kept until it changes."""
        ranker, last_change = self._ranker(), self.store.last_change()
        kept = standing.ASSESSED.to_frame()
        with suppress(FileNotFoundError, NotFittedError):
            saved = read_model(self._model_path(_ASSESSED))
            if saved.state["bias"] == ranker.linear.bias and saved.last_change <= last_change:
                changes = self.store.changes(saved.last_change, ["id", "parent_id"])
                touched = [*changes.posts["id"], *changes.posts["parent_id"].drop_nulls(), *changes.deleted]
                is_stale = pl.any_horizontal(pl.col("id", "parent_id").is_in(touched)).any().over("parent_id")
                kept = saved.state["replies"].filter(~is_stale) if touched else saved.state["replies"]
        wanted = posts.filter(~IS_QUESTION)["thread"].unique(maintain_order=True)
        if len(missing := wanted.filter(~wanted.is_in(kept["parent_id"].implode()))):
            with progress.task("Reading replies", len(missing)) as advance:
                for start in range(0, len(missing), _THREADS_AT_ONCE):
                    some = missing.slice(start, _THREADS_AT_ONCE)
                    kept = pl.concat([kept, standing.assess(ranker, in_threads(self.store.threads(some)))])
                    advance(len(some))
            # A community that can only be read is served all the same.
            with suppress(OSError, ThreadwiseError):
                self._save_model(_ASSESSED, {"replies": kept, "bias": ranker.linear.bias}, last_change)
        return kept.filter(pl.col("parent_id").is_in(wanted.implode()))

"""Sorting and labelling replies."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from threadwise.derived.registry import Registry
from threadwise.derived.replies import PAPER_MODELS, RANKER
from threadwise.derived.vectors import embedder
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.posts import IS_QUESTION, SCHEMA, TimeLike, in_threads
from threadwise.present.replies import with_reasons
from threadwise.replies.context import ContextRanker
from threadwise.replies.protocol import METHODS, PROBABILITY, Sorter, as_shown
from threadwise.store.database import Store
from threadwise.text.markup import read_body

if TYPE_CHECKING:
    from threadwise.evaluation.replies import ReplyEvaluation

Threads = str | int | PathLike[str] | pl.DataFrame
WITHOUT_TEXT = ["id", "parent_id", "author", "created", "score", "accepted", "is_answer"]
_THREADS_SAMPLED = 1_000


class Sorting:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def sort(self, source: Threads, method: str = "context", *, with_text: bool = False) -> pl.DataFrame:
        """Each thread's replies, best first: `id`, `parent_id`, `probability`, `reasons` and their `facts`.

        An accepted reply leads, and labels outrank the model.
        `source` is a thread's id, or a file, URL or frame, which need no community. Nothing is stored.
        `with_text` adds the question's `title` and the reply's `author` and `text`.
        """
        sorter = self._sorter(method)
        posts = self._read_threads(source)
        replies = with_reasons(as_shown(sorter.judge(posts, explain=True), posts))
        if not with_text:
            return replies
        shown = readable(posts)
        return replies.join(
            shown.select("title", parent_id="id"), on="parent_id", maintain_order="left"
        ).join(shown.select("id", "author", "text"), on="id", maintain_order="left")

    def uncertain_replies(self, n: int = 20) -> pl.DataFrame:
        """Unlabelled replies of recent threads, the least certain first and at most two to a thread."""
        posts = in_threads(self._store.posts(WITHOUT_TEXT))
        unlabelled = posts.filter(~IS_QUESTION, pl.col("is_answer").is_null())
        recent = unlabelled["thread"].unique(maintain_order=True).tail(max(n, _THREADS_SAMPLED))
        posts = in_threads(self._store.threads(recent))
        chosen = (
            self._sorter("context")
            .judge(posts)
            .join(
                posts.filter(pl.col("is_answer").is_null(), pl.col("body").is_not_null()), on="id", how="semi"
            )
            .sort(pl.col("log_odds").abs(), "id")
            .filter(pl.int_range(pl.len()).over("parent_id") < 2)
            .head(n)
        )
        shown = readable(posts.filter(pl.col("thread").is_in(chosen["parent_id"].to_list())))
        return (
            chosen.select("id", "parent_id", PROBABILITY)
            .join(
                shown.select("title", parent_id="id", question="text"), on="parent_id", maintain_order="left"
            )
            .join(shown.select("id", "author", "by_asker", "text"), on="id", maintain_order="left")
        )

    def label(self, reply: str | int, is_answer: bool | None) -> None:
        """Label a reply as an answer or not. None takes a label back."""
        self._store.decisions.label(str(reply), is_answer)

    def evaluate_replies(
        self,
        test: Threads | None = None,
        *,
        methods: Sequence[str] = METHODS,
        folds: int = 5,
        leave_one_out: bool = False,
        ablate: bool = False,
        embeddings: bool = False,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
    ) -> "ReplyEvaluation":
        """Score each method on threads that it did not learn from: the community's own, or `test`'s."""
        from threadwise.evaluation.replies import evaluate_replies

        return evaluate_replies(
            in_threads(self._store.posts(since=since, until=until)),
            test=None if test is None else self._read_threads(test),
            methods=methods,
            folds=folds,
            leave_one_out=leave_one_out,
            ablate=ablate,
            embed=embedder(self._store, keep=True) if embeddings or self._derived.get(RANKER).embed else None,
        )

    def _sorter(self, method: str) -> Sorter:
        if method not in METHODS:
            raise ThreadwiseError(f"There is no reply method {method!r}. Choose from {', '.join(METHODS)}.")
        if method == "context":
            return self._derived.get(RANKER) if self._store.exists() else ContextRanker.untrained()
        if not self._store.exists():
            raise PAPER_MODELS[method].missing(self._store)
        return self._derived.get(PAPER_MODELS[method])

    def _read_threads(self, source: Threads) -> pl.DataFrame:
        if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
            from threadwise.sources.remote import fetch_thread

            posts = fetch_thread(source)
        elif isinstance(source, pl.DataFrame) and source.schema == SCHEMA and _is_tidy(source):
            posts = source
        elif isinstance(source, pl.DataFrame | PathLike) or (
            isinstance(source, str) and Path(source).exists()
        ):
            from threadwise.sources.recognise import read_posts

            posts = read_posts(source)
        else:
            posts = self._stored_thread(str(source))
        threads = in_threads(posts)
        if threads.is_empty():
            raise ThreadwiseError("There is no question among these posts. Give replies with their question.")
        return threads

    def _stored_thread(self, id: str) -> pl.DataFrame:
        """The thread that has this question or reply."""
        try:
            thread = self._store.thread_id(id)
        except NotFoundError as error:
            raise NotFoundError(f"There is no file {id}. If that is a thread's id: {error}") from None
        if thread is None:
            raise NotFoundError(f"{id} is neither a file nor the id of a thread in {self._store.folder}.")
        return self._store.threads([thread])


def _is_tidy(posts: pl.DataFrame) -> bool:
    """Whether a posts table can skip the checks of an import, which take longer than sorting a thread."""
    blank = pl.any_horizontal(pl.col("id", "parent_id", "author") == "").any()
    missing = pl.any_horizontal(pl.col("id", "created").is_null()).any()
    return not posts.select(blank | missing | pl.col("id").is_duplicated().any()).item()


def plain_text(source: str | None) -> str:
    """An author's own words, and then their code and links."""
    body = read_body(source)
    return "\n".join([body.text, *body.code, *body.links]).strip()


def readable(posts: pl.DataFrame) -> pl.DataFrame:
    """Posts as a person would read them. A question with no title takes its opening words."""
    text = pl.Series(map(plain_text, posts["body"]), dtype=pl.String)
    return posts.with_columns(text=text).select(
        "id",
        "text",
        "url",
        title=pl.coalesce("title", pl.col("text").str.extract(r"^(.{0,80})")),
        author=pl.coalesce("author_name", "author"),
        by_asker=(pl.col("author") == pl.col("asker")).fill_null(False),
    )

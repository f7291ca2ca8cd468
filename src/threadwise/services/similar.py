"""Earlier threads that may answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from threadwise.derived.answers import ANSWERS
from threadwise.derived.registry import Registry
from threadwise.derived.similar import VECTOR_WEIGHTS, WORD_WEIGHTS, archive_of
from threadwise.derived.vectors import WordsOnly, texts_to_embed, words_only_because
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.present.similar import reply_text
from threadwise.search.similar.archive import Archive, Query
from threadwise.search.similar.index import COLUMNS
from threadwise.search.similar.ranker import Ranker, Ranking
from threadwise.search.similar.signals import candidates
from threadwise.services.routing import title_and_body
from threadwise.store.database import Store
from threadwise.text.encoder import encode
from threadwise.threads.status import Status

MOST_THREADS = 100
_UNANSWERED = (Status.open, Status.waiting)
_MOMENT_IN_DAYS = 1e-8


@dataclass(frozen=True)
class SimilarThread:
    id: str
    title: str | None
    status: str
    # That it is the thread to point to, if anyone answers with a link to an earlier one.
    chance: float
    # A passage of its best answer, or the opening of a guide or announcement, and that post's id.
    answer: str | None
    answer_id: str | None
    created: datetime
    url: str | None
    # A reply that points the asker to it. None where they could not open it.
    reply: str | None


@dataclass(frozen=True)
class SimilarThreads:
    threads: list[SimilarThread]
    # Why only words were compared, if so.
    words_only: WordsOnly | None


class Similar:
    def __init__(self, store: Store, derived: Registry) -> None:
        self._store, self._derived = store, derived

    def similar(
        self,
        text: str = "",
        *,
        question: str | int | None = None,
        tags: Sequence[str] = (),
        n: int = 5,
        wait: bool = True,
    ) -> SimilarThreads:
        """Up to `n` earlier threads that may answer this text or stored `question`: none if none is likely.

        The first call embeds the community's questions. One that will not `wait` uses words until then.
        """
        if not 1 <= n <= MOST_THREADS:
            raise ThreadwiseError(f"-n is {n}, but must be from 1 to {MOST_THREADS}.")
        if bool(text.strip()) == (question is not None):
            raise ThreadwiseError("Give either a question's text or --question.")
        newest = self._store.require_newest()
        post = _typed(text) if question is None else self._stored(str(question))
        post["tags"] = [*post["tags"], *([tags] if isinstance(tags, str) else tags)]
        words_only = words_only_because(self._derived, wait=wait, new_text=True)
        archive, ranker = self._ready(words_only)
        if question is None:
            query, known = archive.query(post, newest.timestamp() / 86_400 + _MOMENT_IN_DAYS), None
        else:
            query, known = archive.as_asked(post), archive.known_to(post["id"])
        if archive.meanings and query.vectors is None:
            vectors = encode(texts_to_embed(post["title"], post["body"])).astype(np.float32)
            query = Query(query.time, query.terms, query.asker, vectors)
        ranking = ranker.rank(candidates(archive, query, known), MOST_THREADS)
        return SimilarThreads(self._worth_showing(archive, ranking, n), words_only)

    def prepare_similar(self) -> WordsOnly | None:
        """Do now what the first `similar` would: embed, index and adapt. Says why it is on words alone."""
        self._store.require_newest()
        self._ready(words_only := words_only_because(self._derived, new_text=True))
        return words_only

    def _worth_showing(self, archive: Archive, ranking: Ranking, n: int) -> list[SimilarThread]:
        """A thread with no answer is of use only if it is the same problem."""
        likely = np.flatnonzero(ranking.is_likely)
        # Only so many can be dropped, and reading a thread costs more than ranking it.
        enough = ranking.is_same[likely].cumsum().searchsorted(n) + 1
        places = {archive.index.threads[ranking.threads[at]]: at for at in likely[:enough]}
        rows = {row["id"]: row for row in ANSWERS.rows(self._derived, places).to_dicts()} if places else {}
        return [
            _shown(rows[id], float(ranking.chances[at]))
            for id, at in places.items()
            if id in rows and (ranking.is_same[at] or rows[id]["status"] not in _UNANSWERED)
        ][:n]

    def _ready(self, words_only: WordsOnly | None) -> tuple[Archive, Ranker]:
        derived, weights = self._derived, WORD_WEIGHTS if words_only else VECTOR_WEIGHTS
        return derived.memo(weights.name, lambda: (archive_of(derived, not words_only), derived.get(weights)))

    def _stored(self, id: str) -> dict[str, Any]:
        for post in self._store.get([id], COLUMNS).to_dicts():
            if post["parent_id"] is None:
                return post
        raise NotFoundError(f"No question has the id {id!r}. `threadwise threads` lists them.")


def _typed(text: str) -> dict[str, Any]:
    title, body = title_and_body(text)
    return {"title": title, "body": body, "tags": [], "category": None, "author": None}


def _shown(row: dict[str, Any], chance: float) -> SimilarThread:
    del row["thread"]
    reply = None if row.pop("private") else reply_text(row["title"], row["status"], row["url"], row["answer"])
    return SimilarThread(**row, chance=chance, reply=reply)

"""The one reply that best answers a recurring question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from threadwise.derived.answers import ANSWERS
from threadwise.derived.registry import Registry
from threadwise.derived.replies import JUDGEMENTS
from threadwise.present.words import excerpt
from threadwise.replies.protocol import PROBABILITY
from threadwise.search.recurring.summaries import Group
from threadwise.services.statuses import Statuses
from threadwise.store.database import Store
from threadwise.text.passages import passages
from threadwise.threads.status import HAS_ANSWER, Status

_THREADS_READ = 5
_LONGEST = 1_000
# A reply that is known to have worked counts for more, and one to a less typical thread for less.
_WORTH_OF_SOLVED, _WORTH_OF_NEXT = 2.0, 0.85
# What an asker says of their own fix is seldom written for others.
_WORTH_OF_OWN = 0.5


@dataclass(frozen=True)
class BestAnswers:
    store: Store
    derived: Registry
    statuses: Statuses

    def of(self, groups: Sequence[Group], threads: pl.DataFrame) -> list[dict[str, Any]]:
        """For each, any `answer` with its id, thread and address. `threads` have `id`, `status` and `url`."""
        answered = {row["id"]: row for row in threads.filter(HAS_ANSWER).to_dicts()}
        chosen = []
        for group in groups:
            worth = {
                id: _WORTH_OF_NEXT**place
                * (_WORTH_OF_SOLVED if answered[id]["status"] == Status.solved else 1)
                for place, id in enumerate(group.threads)
                if id in answered
            }
            chosen.append(sorted(worth.items(), key=lambda pair: -pair[1])[:_THREADS_READ])
        best = self._best_replies({id for some in chosen for id, _ in some})
        found = []
        for some in chosen:
            weighed = [(worth * best[id]["probability"], best[id]) for id, worth in some if id in best]
            reply = max(weighed, key=lambda pair: pair[0])[1] if weighed else None
            found.append(_shown(reply, answered[reply["parent_id"]]["url"]) if reply else {})
        return found

    def _best_replies(self, threads: set[str]) -> dict[str, dict[str, Any]]:
        """By thread, the reply that similar threads show too, with the `probability` that it serves."""
        chosen = ANSWERS.rows(self.derived, sorted(threads)).select(id="answer_id")
        columns = ["id", "parent_id", "accepted", "is_answer", "body", "url"]
        judged = JUDGEMENTS.rows(self.derived, sorted(threads)).select("id", PROBABILITY)
        is_sure = (pl.col("accepted") | pl.col("is_answer")).fill_null(False)
        chance = pl.col("probability") * pl.when("answers").then(1).otherwise(_WORTH_OF_OWN)
        best = (
            self.store.threads(threads, columns)
            .join(chosen, on="id", how="semi")
            .join(judged, on="id")
            .join(self.statuses.turns(threads).select("id", "answers"), on="id")
            .with_columns(probability=pl.max_horizontal(chance, is_sure))
        )
        return {row["parent_id"]: row for row in best.to_dicts()}


def _shown(reply: dict[str, Any], thread_url: str | None) -> dict[str, Any]:
    text = " ".join(passage.text for passage in passages(reply["body"]) if passage.kind != "quote")
    return {
        "answer": excerpt(text, _LONGEST),
        "answer_id": reply["id"],
        "answer_thread": reply["parent_id"],
        "answer_url": reply["url"] or thread_url,
    }

"""The words of a post that its thread's status rests on."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from threadwise.text.markup import read_body
from threadwise.threads.evidence import Evidence
from threadwise.threads.lexicon import SCORES
from threadwise.threads.model import StatusModel
from threadwise.threads.post_text import PostTexts, own_prose
from threadwise.threads.status import Status

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=[。！？])|\n\s*\n")
_LONGEST, _SHORTEST = 200, 45
# Only the sentences at each end of a long post are weighed.
_ENDS = 12


def deciding_words(model: StatusModel, posts: pl.DataFrame, verdicts: Sequence[tuple[str, str]]) -> list[str]:
    """For each post's id and the status that it decided, the sentence or so of it that shows that best.

    `posts`, from `in_threads`, has those posts and their questions. Where a post has no words, an open
    thread shows its question's, and any other shows none.
    """
    by_id = {post["id"]: post for post in posts.iter_rows(named=True)}
    choices = [_choices(by_id, by_id[id], Status(status)) for id, status in verdicts]
    # All are scored at once, since most of the cost is the same for one sentence as for hundreds.
    sentences = PostTexts.of_prose([text for choice in choices if choice.score for text in choice.sentences])
    evidence = Evidence.of(sentences, [], [])
    scores = dict(zip(SCORES, model.lexicon.scores(evidence).T, strict=True))
    scores["asks"] = -scores["tells"]
    words, start = [], 0
    for texts, score in choices:
        rows = slice(start, start := start + len(texts) * bool(score))
        is_read = score and evidence.foreignness[rows].sum() <= 0
        words.append(
            _telling(texts, int(np.argmax(scores[score][rows]))) if is_read else _shortened(" ".join(texts))
        )
    return words


class _Choices(NamedTuple):
    sentences: list[str]
    # The score that the best of them has most of. Empty where there is nothing to choose between.
    score: str = ""


def _choices(posts: dict[str, dict[str, Any]], post: dict[str, Any], status: Status) -> _Choices:
    is_question = post["parent_id"] is None
    title = post["title"] if is_question else None
    sentences = [" ".join(part.split()) for part in _SENTENCE_END.split(own_prose(post["body"]))]
    sentences = [sentence for sentence in sentences if any(map(str.isalpha, sentence))]
    if not sentences or (title and status == Status.solved):
        body = read_body(post["body"])
        words = next(filter(None, [title, body.text, *body.links, *body.code]), "")
        if not words and not is_question and status == Status.open:
            return _choices(posts, posts[post["thread"]], status)
        return _Choices([words])
    if len(sentences) > 2 * _ENDS:
        del sentences[_ENDS:-_ENDS]
    scores = {
        Status.open: "asks" if is_question else "needs",
        Status.waiting: "inquires",
        Status.answered: "attempts",
        Status.solved: "confirms" if post["author"] == post["asker"] else "attempts",
        Status.not_a_question: "tells",
    }
    return _Choices(sentences, scores[status])


def _telling(sentences: list[str], best: int) -> str:
    # "Any ideas?" says little without the sentence before it.
    if len(sentences[best]) >= _SHORTEST:
        return _shortened(sentences[best])
    start = max(best - 1, 0)
    pair = " ".join(sentences[start : start + 2])
    return pair if len(pair) <= _LONGEST else sentences[best]


def _shortened(text: str) -> str:
    lines = textwrap.wrap(" ".join(text[: 2 * _LONGEST].split()), _LONGEST)
    return "".join(lines[:1]) + "…" * (len(lines) > 1)

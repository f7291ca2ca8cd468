"""The words of a post that its thread's status rests on."""

import re
import textwrap

import numpy as np
import polars as pl

from threadwise.text.markup import read_body
from threadwise.threads.evidence import Evidence
from threadwise.threads.lexicon import SCORES
from threadwise.threads.model import StatusModel
from threadwise.threads.reading import read_post, read_prose
from threadwise.threads.status import Status

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=[。！？])|\n\s*\n")
_LONGEST, _SHORTEST = 200, 45
# Only the sentences at each end of a long post are weighed.
_ENDS = 12


def deciding_words(
    model: StatusModel, thread_posts: pl.DataFrame, decided_by: str, status: Status | str
) -> str:
    """The sentence or so of the post `decided_by` that shows the status best, as its author wrote it.

    Where that post has no words, an open thread shows its question's, and any other shows none.
    """
    found = thread_posts.filter(pl.col("id") == decided_by)
    if found.is_empty():
        return ""
    post = found.row(0, named=True)
    is_question = post["parent_id"] is None
    title = post["title"] if is_question else None
    sentences = [" ".join(part.split()) for part in _SENTENCE_END.split(read_post(post["body"]).text)]
    sentences = [sentence for sentence in sentences if any(map(str.isalpha, sentence))]
    if not sentences or (title and status == Status.solved):
        body = read_body(post["body"])
        words = next(filter(None, [title, body.text, *body.links, *body.code]), "")
        if not words and not is_question and status == Status.open:
            return deciding_words(model, thread_posts, post["thread"], status)
        return _shortened(words)
    if len(sentences) > 2 * _ENDS:
        del sentences[_ENDS:-_ENDS]
    evidence = Evidence.of([read_prose(sentence) for sentence in sentences], [], [])
    if evidence.foreignness.sum() > 0:
        return _shortened(" ".join(sentences))
    scores = dict(zip(SCORES, model.lexicon.scores(evidence).T, strict=True))
    shown = {
        Status.open: -scores["tells"] if is_question else scores["needs"],
        Status.waiting: scores["inquires"],
        Status.answered: scores["attempts"],
        Status.solved: scores["confirms"] if post["author"] == post["asker"] else scores["attempts"],
        Status.not_a_question: scores["tells"],
    }[Status(status)]
    best = int(np.argmax(shown))
    # "Any ideas?" says little without the sentence before it.
    if len(sentences[best]) >= _SHORTEST:
        return _shortened(sentences[best])
    start = max(best - 1, 0)
    pair = " ".join(sentences[start : start + 2])
    return pair if len(pair) <= _LONGEST else sentences[best]


def _shortened(text: str) -> str:
    lines = textwrap.wrap(" ".join(text[: 2 * _LONGEST].split()), _LONGEST)
    return "".join(lines[:1]) + "…" * (len(lines) > 1)

"""Threads read once, post by post, into what the signals are computed from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.replies.cues import CUES, find_cues
from threadwise.replies.forms import Letters, marks
from threadwise.replies.protocol import Floats
from threadwise.replies.voices import voices
from threadwise.replies.wording import read_words
from threadwise.text.hashes import Rows
from threadwise.text.markup import read_body
from threadwise.text.numbering import numbered
from threadwise.text.word_stream import WordStream

# What a post is doing shows in its opening and its close. The middle of a long one only costs time.
_OPENING, _CLOSE = 700, 200
# A link or a block of code says what its post need not, so such a post counts as at least this many words.
_WORDS_SHOWN = 20
# In a post with no words, a picture, a film or the preview of another thread counts as a link.
_POINTS = re.compile(r"<(?:img\s(?![^<>]*(?:emoji|smil|avatar))|iframe|video|a\s[^<>]*href)|!\[|\[img", re.I)
_SHORTEST_SIGNATURE = 15
_SIGNATURE_START = re.compile(r"\n|(?<=[.!?]) ")
_RULED_SIGNATURE = re.compile(r"(?:-----|_____)[-_]*[^-_].{0,200}\Z", re.S)


@dataclass(frozen=True)
class ParsedThreads:
    """Row by row, the posts of whole threads: each question, then its replies in order."""

    posts: pl.DataFrame
    # The author's own prose, after the title if there is one.
    texts: list[str]
    # The opening of what the post quotes.
    quotes: list[str]
    # From `read_words`.
    said: WordStream
    letters: Letters
    # A column for each kind of form, and for each of `CUES`.
    traits: dict[str, Floats]
    # From `voices`.
    voice: Rows

    @classmethod
    def of(cls, posts: pl.DataFrame) -> Self:
        """Read a frame from `in_threads`."""
        threads = thread_numbers(posts)
        posts = posts[np.argsort(threads, kind="stable")]
        voice = voices(np.sort(threads), posts["author"])
        wholes, quotes, has = [], [], list[bool]()
        for body in map(read_body, posts["body"].to_list()):
            wholes.append(body.text)
            quotes.append(" ".join(body.quotes)[:_OPENING])
            has += bool(body.links), bool(body.code), bool(body.quotes)
        links, code, quoting = np.array(has, np.bool_).reshape(-1, 3).T
        _drop_signatures(wholes, voice)
        titles = posts["title"].to_list()
        for row in posts["parent_id"].is_null().arg_true().to_list():
            if titles[row]:
                wholes[row] = f"{titles[row]}\n{wholes[row]}".strip()
        texts = [
            whole if len(whole) <= _OPENING + _CLOSE else f"{whole[:_OPENING]}\n{whole[-_CLOSE:]}"
            for whole in wholes
        ]
        said, letters = read_words(texts), Letters(texts)
        whole, read = (np.fromiter(map(len, some), np.intp, len(some)) for some in (wholes, texts))
        length = (said.sizes - 1) * whole / read.clip(1)
        for row in np.flatnonzero(length == 0).tolist():
            links[row] |= bool(_POINTS.search(posts["body"][row] or ""))
        forms = {
            "length": np.maximum(length, _WORDS_SHOWN * (links | code)),
            **marks(letters),
            "links": links,
            "code": code,
            "quotes": quoting,
        }
        traits = {name: np.log1p(np.asarray(values, np.float64)) for name, values in forms.items()}
        traits |= zip(CUES, find_cues(said).astype(np.float64), strict=True)
        return cls(posts, texts, quotes, said, letters, traits, voice)

    @cached_property
    def is_reply(self) -> NDArray[np.bool_]:
        return self.posts["parent_id"].is_not_null().to_numpy()

    @cached_property
    def thread(self) -> Rows:
        """The number of each post's thread, from 0."""
        return np.cumsum(~self.is_reply) - 1

    @cached_property
    def question(self) -> Rows:
        """The row of each post's question."""
        return np.flatnonzero(~self.is_reply)[self.thread]

    @cached_property
    def position(self) -> Rows:
        """0 for a question, 1 for its first reply."""
        return np.arange(len(self.thread)) - self.question

    @cached_property
    def by_asker(self) -> NDArray[np.bool_]:
        """Replies by the user who asked."""
        return self.is_reply & np.equal(self.voice, self.question)

    def previous(self, values: NDArray[np.generic]) -> Floats:
        """The value of the reply before each one, and 0 for the first."""
        return np.where(self.position > 1, np.roll(values, 1), 0).astype(np.float64)

    def following(self, values: NDArray[np.generic]) -> Floats:
        """The value of the reply after each one, and 0 for the last."""
        return np.where(np.roll(self.is_reply, -1), np.roll(values, -1), 0).astype(np.float64)

    def before(self, values: NDArray[np.generic]) -> Floats:
        """The sum over the thread's earlier replies."""
        own = np.where(self.is_reply, values, 0).astype(np.float64)
        running = np.cumsum(own)
        return np.asarray(running - running[self.question] - own, np.float64)

    def after(self, values: NDArray[np.generic]) -> Floats:
        """The sum over the thread's later replies."""
        return self.total(values) - self.before(values) - np.where(self.is_reply, values, 0)

    def total(self, values: NDArray[np.generic]) -> Floats:
        """The sum over all the thread's replies."""
        sums = np.bincount(self.thread, np.where(self.is_reply, values, 0))
        return np.asarray(sums[self.thread], np.float64)

    def above_mean(self, values: Floats) -> Floats:
        """How far each value is above the mean of the thread's replies."""
        return np.asarray(values - self.total(values) / self.total(self.is_reply).clip(1), np.float64)

    def next_where(self, chosen: NDArray[np.bool_]) -> tuple[Rows, NDArray[np.bool_]]:
        """The row of the next chosen post in the thread, and whether there is one. If not, the post's own."""
        rows = np.arange(len(chosen))
        candidates = np.append(rows[chosen], 0)
        nearest = candidates[np.searchsorted(candidates[:-1], rows, "right")]
        exists = (nearest > rows) & (self.thread[nearest] == self.thread)
        return np.where(exists, nearest, rows), exists


def thread_numbers(posts: pl.DataFrame) -> Rows:
    """For a frame from `in_threads`, each post's thread, numbered from 0 in the order asked."""
    return numbered(posts["thread"].to_list())[1]


def in_batches(posts: pl.DataFrame, size: int = 4_000) -> Iterator[pl.DataFrame]:
    """The threads that have replies, whole, about `size` posts at a time."""
    if posts.height <= size:
        if posts["parent_id"].count():
            yield posts
        return
    numbers = thread_numbers(posts)
    sizes = np.bincount(numbers)
    rows = np.argsort(numbers, kind="stable")
    rows = rows[sizes[numbers[rows]] > 1]
    batch = (np.cumsum(sizes * (sizes > 1)) // size)[numbers[rows]]
    for part in np.split(rows, np.flatnonzero(np.diff(batch)) + 1):
        if len(part):
            yield posts[part]


def _drop_signatures(texts: list[str], voice: Rows) -> None:
    """A signature is a short close under a rule, or closing lines that an author repeats in a thread."""
    last: dict[int, tuple[int, str]] = {}
    for row, (text, author) in enumerate(zip(texts, voice.tolist(), strict=True)):
        if ("-----" in text or "_____" in text) and (rule := _RULED_SIGNATURE.search(text[-400:])):
            texts[row] = text = text.removesuffix(rule[0]).rstrip() or text
        earlier, its_text = last.get(author) or (row, text)
        last[author] = (row, text)
        if text != its_text and text[-_SHORTEST_SIGNATURE:] == its_text[-_SHORTEST_SIGNATURE:]:
            shared = commonprefix([text[::-1], its_text[::-1]])[::-1]  # noqa: RUF071 (text, not paths)
            start = _SIGNATURE_START.search(text, len(text) - len(shared))
            if start and len(signature := text[start.start() :]) >= _SHORTEST_SIGNATURE:
                texts[row] = text.removesuffix(signature)
                texts[earlier] = texts[earlier].removesuffix(signature)

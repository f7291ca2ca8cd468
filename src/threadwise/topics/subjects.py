"""The words that tell a post's subject, apart from the background of boilerplate and small talk."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.posts import IS_QUESTION
from threadwise.text.bags import Bags, Ids
from threadwise.text.roles import Role
from threadwise.topics.corpus import Corpus

# Otherwise a pasted log, repeating its words hundreds of times, outweighs a whole thread.
MOST_REPEATS = 3
# A word in code counts if this many posts have it in their prose for each use in code and logs.
_SPOKEN_SHARE = 0.2
# A reply with fewer words of its own is read together with its thread's title.
_SHORT_REPLY = 5
# A subject's word comes back in what others write in the thread at least this much more than by chance.
_ECHO = 0.1
_LEAST_VOICES = 20
# One user's replies count for at most this part of all words, or this many times the mean user's.
_MOST_SHARE, _MOST_TIMES = 0.01, 10
_SAMPLED_POSTS = 100_000
_POSTS_AT_ONCE = 100_000


class WordTables(NamedTuple):
    """How many posts have each word for their topic's sake, and how many in any other way."""

    own: NDArray[np.int32]  # (words, topics)
    background: NDArray[np.int32]  # (words,)


def subject_words(corpus: Corpus) -> Bags:
    """What the sampler reads of each post: its title twice, its prose, and code that people talk about."""
    threads = corpus.numbers("thread")
    sample = corpus.take(np.flatnonzero(threads % (len(corpus) // _SAMPLED_POSTS + 1) == 0))
    size = len(corpus.encoder.vocabulary)
    titled, spoken = (
        sample.words.only(sample.roles == role).distinct()[0].uses(size) for role in (Role.title, Role.prose)
    )
    is_telling = ~_is_small_talk(sample, titled, spoken)
    is_talked_of = is_telling & (
        titled + spoken >= _SPOKEN_SHARE * sample.words.only(sample.roles > Role.prose).uses(size)
    )

    titles = corpus.words.only(corpus.roles == Role.title)
    titles = titles.only(is_telling[titles.items])
    is_question = corpus.posts.select(IS_QUESTION).to_series().to_numpy()
    question_of = np.full(threads.max(initial=0) + 1, -1)
    question_of[threads[is_question]] = np.flatnonzero(is_question)
    weights = np.where(is_question, 1, _weights_of_authors(corpus))
    parts = []
    for rows, words, roles in _runs(corpus):
        prose = words.only((roles <= Role.prose) & is_telling[words.items]).capped(MOST_REPEATS)
        code = words.only((roles == Role.code) & is_talked_of[words.items]).capped(1)
        prose, code = _thinned(prose, weights[rows]), _thinned(code, weights[rows])
        questions = question_of[threads[rows]]
        is_short = (prose.lengths < _SHORT_REPLY) | (weights[rows] < 1)
        takes_title = (questions >= 0) & (is_question[rows] | is_short)
        title = titles.take(questions.clip(0))
        parts.append(Bags.union([prose, code, title.only(takes_title[title.owners])]))
    return Bags.concatenate(parts)


def word_tables(corpus: Corpus, topics: Ids, topic_count: int) -> WordTables:
    size = len(corpus.encoder.vocabulary)
    table, uses = np.zeros((size, topic_count), np.int32), np.zeros(size, np.int64)
    for rows, words, roles in _runs(corpus):
        written = words.only(roles != Role.repeated).distinct()[0]
        table += written.by_group(size, topics[rows], topic_count)
        uses += words.distinct()[0].uses(size)
    own = beyond_background(table)
    return WordTables(own, (uses - own.sum(axis=1)).astype(np.int32))


def beyond_background(counts: Ids) -> NDArray[np.int32]:
    """Of (words, topics) counts, those beyond the rate at which the whole community uses each word."""
    uses, sizes = counts.sum(axis=1, dtype=np.float32), counts.sum(axis=0, dtype=np.float32)
    usual = np.outer(uses, sizes / max(sizes.sum(), 1)).astype(np.int32)
    return np.asarray((counts - usual).clip(0), np.int32)


def _weights_of_authors(corpus: Corpus) -> NDArray[np.float64]:
    """The part of each post's words that is read, which is less than all only for the very busiest users."""
    authors = corpus.numbers("author") + 1
    written = np.bincount(authors, corpus.words.lengths)
    most = written.sum() * max(_MOST_SHARE, _MOST_TIMES / len(written))
    return np.where(authors > 0, np.minimum(most / written.clip(1), 1)[authors], 1)


def _thinned(bags: Bags, weights: NDArray[np.float64]) -> Bags:
    """That part of each bag, spread evenly over it."""
    owners = bags.owners
    places = np.arange(len(owners)) - bags.starts[owners] + 0.5
    return bags.only(np.floor((places + 1) * weights[owners]) > np.floor(places * weights[owners]))


def _runs(corpus: Corpus) -> Iterator[tuple[Ids, Bags, NDArray[np.uint8]]]:
    for first in range(0, len(corpus), _POSTS_AT_ONCE):
        starts = corpus.words.starts[first : first + _POSTS_AT_ONCE + 1]
        run = slice(starts[0], starts[-1])
        rows = np.arange(first, first + len(starts) - 1)
        yield rows, Bags(starts - starts[0], corpus.words.items[run]), corpus.roles[run]


def _is_small_talk(corpus: Corpus, titled: Ids, spoken: Ids) -> NDArray[np.bool_]:
    """Words that titles avoid and that nobody takes up: courtesies, a form's headings, one user's habits."""
    echo, voices = _echoes(corpus)
    is_known = voices >= _LEAST_VOICES
    # Where replies hardly take up any word, their silence says nothing.
    if not is_known.any() or (strong := np.quantile(echo[is_known], 0.9)) < _ECHO:
        return np.zeros(len(echo), np.bool_)
    is_titled = titled * spoken.sum() > spoken * titled.sum()
    return np.asarray(is_known & ~is_titled & (echo < min(_ECHO, strong / 2)))


def _echoes(corpus: Corpus) -> tuple[NDArray[np.float64], Ids]:
    """How much of each word's use repeats another voice in the thread, beyond chance, and in how many voices.

    A voice is all that one user wrote in one thread. Threads with a single voice are left out.
    """
    size = len(corpus.encoder.vocabulary)
    keys = corpus.numbers("thread").astype(np.int64) << 32 | corpus.numbers("author") + 1
    keys, voice_of = np.unique(keys, return_inverse=True)
    thread_of = keys >> 32
    has_company = (np.bincount(thread_of)[thread_of] > 1)[voice_of]
    prose = corpus.words.only((corpus.roles <= Role.prose) & has_company[corpus.words.owners])
    voices = Bags.from_pairs(voice_of[prose.owners], prose.items, len(keys)).distinct()[0]
    threads = Bags.from_pairs(thread_of[voices.owners], voices.items, len(keys)).distinct()[0]
    in_voices, in_threads = voices.uses(size), threads.uses(size)
    # By chance, a word with some rate is in a text of n words with probability 1 - exp(-rate n).
    rates = np.geomspace(1e-7, 1, 80)

    def reached(lengths: Ids) -> NDArray[np.float64]:
        length, texts = np.unique(lengths, return_counts=True)
        return np.asarray(-np.expm1(-np.outer(rates, length)) @ texts)

    by_thread = np.bincount(thread_of, voices.lengths).astype(np.int64)
    expected = np.interp(in_voices, reached(voices.lengths), reached(by_thread))
    return 1 - in_threads / np.maximum(expected, 1), in_voices

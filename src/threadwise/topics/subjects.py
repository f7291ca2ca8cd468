"""The words that tell a post's subject, apart from the background of boilerplate and small talk."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.posts import IS_QUESTION
from threadwise.text.bags import Bags, Ids, starts_of
from threadwise.text.roles import Role
from threadwise.text.spool import Spool, let_go
from threadwise.topics.corpus import Corpus
from threadwise.topics.kernels.compiler import kernel
from threadwise.topics.kernels.runs import in_runs, runs_of
from threadwise.topics.kernels.word_counts import Words, count_by_topic, spread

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


class WordTables(NamedTuple):
    """How many posts have each word for their topic's sake, and how many in any other way."""

    own: NDArray[np.int32]  # (words, topics)
    background: NDArray[np.int32]  # (words,)


def subject_words(corpus: Corpus) -> Bags:
    """What the sampler reads of each post: its title twice, its prose, and code that people talk about."""
    is_telling, is_talked_of = _telling_words(corpus)
    words, threads = _words_of(corpus), corpus.numbers("thread")
    is_question = corpus.posts.select(IS_QUESTION).to_series().to_numpy()
    question_of = np.full(threads.max(initial=0) + 1, -1)
    question_of[threads[is_question]] = np.flatnonzero(is_question)
    weights = np.where(is_question, 1.0, _weights_of_authors(corpus))

    def title_words(run: slice) -> Bags:
        starts = words.part(run).starts
        bags = Bags(starts - starts[0], words.items[starts[0] : starts[-1]])
        bags = bags.only(words.roles[starts[0] : starts[-1]] == np.uint8(Role.title))
        return bags.only(is_telling[bags.items])

    def read(run: slice) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        questions = question_of[threads[run]]
        return _subjects(
            words.part(run), is_telling, is_talked_of, weights[run], is_question[run], questions, *titles
        )

    titled = Bags.concatenate(list(in_runs(title_words, len(corpus), words.items, words.roles)))
    titles = titled.starts, titled.items
    lengths, items = Spool(np.int64, None), Spool(np.int32, corpus.scratch)
    for some_lengths, some_items in in_runs(read, len(corpus), words.items, words.roles):
        lengths.add(some_lengths)
        items.add(some_items)
    return Bags(starts_of(lengths.array()), items.array())


@kernel
def _subjects(
    words: Words,
    is_telling: NDArray[np.bool_],
    is_talked_of: NDArray[np.bool_],
    weights: NDArray[np.float64],
    is_question: NDArray[np.bool_],
    questions: NDArray[np.int64],
    title_starts: NDArray[np.int64],
    titles: NDArray[np.int32],
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The lengths and items of some posts' bags. `questions` has each one's among the `titles`, or -1.

    Of a post's prose, and of its code, the part `weights` is read, spread evenly over it.
    """
    size = words.starts[-1] - words.starts[0]
    own = np.empty(size, np.int32)
    for question in questions:
        size += title_starts[question + 1] - title_starts[question] if question >= 0 else 0
    lengths, items, size = np.empty(len(weights), np.int64), np.empty(size, np.int32), 0
    for post in range(len(weights)):
        weight, kept, prose, code, in_prose, previous, repeats = weights[post], 0, 0, 0, 0, -1, 0
        for place in range(words.starts[post], words.starts[post + 1]):
            word, role = words.items[place], words.roles[place]
            # A word's title and prose come before its code, which counts once however often it is there.
            key = 2 * word + (role > Role.prose.value)
            repeats, previous = (repeats + 1) * (key == previous), key
            if role <= Role.prose.value and is_telling[word] and repeats < MOST_REPEATS:
                prose += 1
                is_read = weight == 1 or int((prose + 0.5) * weight) > int((prose - 0.5) * weight)
                in_prose += is_read
            elif role == Role.code.value and is_talked_of[word] and not repeats:
                code += 1
                is_read = int((code + 0.5) * weight) > int((code - 0.5) * weight)
            else:
                continue
            own[kept] = word
            kept += is_read
        title = stop = 0
        if questions[post] >= 0 and (is_question[post] or in_prose < _SHORT_REPLY or weight < 1):
            title, stop = title_starts[questions[post]], title_starts[questions[post] + 1]
        lengths[post], merged = kept + stop - title, 0
        for _ in range(lengths[post]):
            if title < stop and (merged == kept or titles[title] < own[merged]):
                items[size], title = titles[title], title + 1
            else:
                items[size], merged = own[merged], merged + 1
            size += 1
    return lengths, items[:size]


def word_tables(corpus: Corpus, topics: Ids, topic_count: int) -> WordTables:
    size, words = len(corpus.encoder.vocabulary), _words_of(corpus)
    table, uses = np.zeros((size, topic_count), np.int32), np.zeros(size, np.int64)
    for run in runs_of(len(corpus)):
        count_by_topic(words.part(run), topics[run].astype(np.int64), table, uses)
        let_go(words.items, words.roles)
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


def _words_of(corpus: Corpus) -> Words:
    return Words(corpus.words.starts, corpus.words.items, np.require(corpus.roles, requirements=["C", "W"]))


def _telling_words(corpus: Corpus) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which words tell a subject in prose, and which do in code too."""
    if every := len(corpus) // _SAMPLED_POSTS:
        corpus = corpus.take(np.flatnonzero(corpus.numbers("thread") % (every + 1) == 0))
    size, words, posts = len(corpus.encoder.vocabulary), _words_of(corpus), np.arange(len(corpus))
    titled, spoken = (
        spread(words, posts, posts, int(role), int(role), size)[0] for role in (Role.title, Role.prose)
    )
    is_telling = ~_is_small_talk(corpus, titled, spoken)
    in_code = np.bincount(words.items[words.roles > np.uint8(Role.prose)], minlength=size)
    return is_telling, is_telling & (titled + spoken >= _SPOKEN_SHARE * in_code)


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
    posts = np.argsort(voice_of)
    posts = posts[(np.bincount(thread_of)[thread_of] > 1)[voice_of[posts]]]
    (in_voices, lengths), (in_threads, _) = (
        spread(_words_of(corpus), posts, groups, int(Role.title), int(Role.prose), size)
        for groups in (voice_of[posts], thread_of[voice_of[posts]])
    )
    # By chance, a word with some rate is in a text of n words with probability 1 - exp(-rate n).
    rates = np.geomspace(1e-7, 1, 80)

    def reached(lengths: Ids) -> NDArray[np.float64]:
        length, texts = np.unique(lengths, return_counts=True)
        return np.asarray(-np.expm1(-np.outer(rates, length)) @ texts)

    by_thread = np.bincount(thread_of[: len(lengths)], lengths).astype(np.int64)
    expected = np.interp(in_voices, reached(lengths), reached(by_thread))
    return 1 - in_threads / np.maximum(expected, 1), in_voices

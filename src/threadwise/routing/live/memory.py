"""What the router knows of a community: its history, and each user's habits and record up to a moment."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.posts import SETTLED_DAYS
from threadwise.routing.live.history import DAY_MS, NOBODY, Batch, Columns, History
from threadwise.routing.live.lexicon import DIRECTIONS, Lexicon, Terms, without_new
from threadwise.routing.live.tallies import Floats, Measure, Tallies
from threadwise.routing.protocol import Question
from threadwise.state import State
from threadwise.text.bags import Bags, Ids
from threadwise.topics.corpus import Corpus
from threadwise.topics.model import TopicModel

_READ_AT_ONCE, _READERS = 5_000, 2
_VISIT_GAP_DAYS = 0.3
_FRESH_DAYS = 2
# A question younger than this many days is ranked as a new one.
_LEAST_WAIT = 1 / 24


class Query(NamedTuple):
    """A question at some moment, as signals read it."""

    now: float
    # How many rows came before that moment, and how many of those had settled.
    counted: int
    settled: int
    asker: int
    terms: Terms
    topic: int
    # The question's own row if it has waited in the history, or else -1.
    row: int


class Memory:
    def __init__(self, lexicon: Lexicon, history: History, daily: bool) -> None:
        self.lexicon = lexicon
        self.history = history
        # Whether the source gave bare dates.
        self.daily = daily
        topics = lexicon.model.topic_count
        habits = {
            "answers": Measure((0.1, 0.7, 3, 14, 60, 365, 3650)),
            "posts": Measure((0.02, 0.2, 2, 30)),
            "questions": Measure((2, 60, 365)),
            "follow_ups": Measure((7, 90)),
            "visits": Measure((4, 20, 120)),
            "fresh_answers": Measure((7, 60)),
            "manner": Measure((60,), 7),
            "hours": Measure((7, 90), 24),
            "weekdays": Measure((90,), 7),
            "answered_direction": Measure((365,), DIRECTIONS),
            "written_direction": Measure((365,), DIRECTIONS),
            "topics": Measure((14, 365), topics),
        }
        record = {"marks": Measure((60, 730), 4), "topic_marks": Measure((730,), 2 * topics)}
        self.habits = Tallies(history, habits, self._measure_habits)
        self.record = Tallies(history, record, self._measure_record)

    @classmethod
    def learn(cls, posts: pl.DataFrame, model: TopicModel, corpus: Corpus, daily: bool) -> "Memory":
        lexicon, history = Lexicon.learn(model, corpus), History.empty()
        # All in one update, or the index would be merged again for each part.
        history.update(_batch(history, posts, _all_subjects(lexicon, posts, corpus)))
        # As saved, the ids take a small part of the room.
        history = History.from_state(history.to_state())
        questions = history.terms[history.thread == np.arange(len(history))]
        return cls(lexicon.with_axes(questions), history, daily)

    def update(self, posts: pl.DataFrame, gone: Collection[str] = ()) -> None:
        words, titled = self.lexicon.words(posts["title"].to_list(), posts["body"].to_list())
        labels = zip(posts["tags"].to_list(), posts["category"].to_list(), strict=True)
        tags = self.lexicon.tags([(*names, category) for names, category in labels])
        subjects = _subjects(self.lexicon, (posts["id"] == posts["thread"]).to_numpy(), words, titled, tags)
        first, users = self.history.update(_batch(self.history, posts, subjects), gone)
        if len(users):
            self.habits.recount(users, first)
            self.record.recount(users, first)

    def move_to(self, time: float) -> float:
        """Count the posts from before `time`, and return the time that ages are measured from."""
        self.habits.move_to(self.history.rows_before(time))
        self.record.move_to(self.history.rows_before(time - SETTLED_DAYS))
        return float(self._now(time))

    def query(self, question: Question, time: float) -> Query:
        return self.queries([question], time)[0]

    def queries(self, questions: Sequence[Question], time: float) -> list[Query]:
        """Move to `time`, and read the questions. One that is not in the history is new then."""
        lexicon, history = self.lexicon, self.history
        words, titled = lexicon.words([one.title for one in questions], [one.body for one in questions])
        tags = lexicon.tags([(*one.tags, one.category) for one in questions])
        now = self.move_to(time)
        rows = [history.rows.get(one.id) if one.id else None for one in questions]
        return [
            Query(
                now=now,
                counted=self.habits.counted,
                settled=self.record.counted,
                asker=history.user_numbers.get(question.asker or "", NOBODY),
                terms=terms,
                topic=int(chances.argmax()),
                row=-1 if row is None else int(self._if_waiting(row, now)),
            )
            for question, terms, chances, row in zip(
                questions, lexicon.terms(words, titled, tags), lexicon.topics(words, tags), rows, strict=True
            )
        ]

    def replayed(self, rows: Ids, times: Floats) -> list[Query]:
        """Move to the first of `times`, which ascend, and read the question of each row at its time."""
        history, now = self.history, self._now(times)
        self.move_to(times[0])
        counted = history.time.searchsorted([times, times - SETTLED_DAYS])
        read = history.user[rows], history.terms[rows], history.topic[rows]
        return list(map(Query, now, *counted, *read, self._if_waiting(rows, now)))

    def weights(self, rows: Ids) -> NDArray[np.float32]:
        """How far each reply counts as an answer, which a settled accepted mark makes certain."""
        history = self.history
        return np.where(history.accepted[rows] & (rows < self.record.counted), 1, history.weight[rows])

    def is_answer(self, rows: Ids) -> NDArray[np.bool_]:
        return np.asarray(self.history.helps[rows] & (self.weights(rows) >= 0.5))

    def to_state(self) -> State:
        parts = {name: getattr(self, name).to_state() for name in ("lexicon", "history", "habits", "record")}
        return parts | {"daily": self.daily}

    @classmethod
    def from_state(cls, state: State) -> "Memory":
        memory = cls(
            Lexicon.from_state(state["lexicon"]), History.from_state(state["history"]), state["daily"]
        )
        memory.habits.restore(state["habits"])
        memory.record.restore(state["record"])
        return memory

    def _now(self, time: Any) -> Any:
        # With bare dates the ranker has only ever seen posts at least a day old.
        return np.ceil(time) if self.daily else time

    def _if_waiting(self, rows: Ids | int, now: Floats | float) -> Ids:
        return np.where(now - self.history.time[rows] >= _LEAST_WAIT, rows, -1)

    def _measure_habits(self, rows: Ids) -> dict[str, NDArray[Any]]:
        history = self.history
        thread, time = history.thread[rows], history.time[rows]
        answers, helps, asks = history.answers[rows], history.helps[rows], thread == rows
        delay = time - history.time[thread]
        idle, asker_idle = np.split(history.idle_days(np.concatenate([rows, thread])), 2)
        manner = [
            np.log(delay + 0.01),
            delay < 1 / 24,
            delay < 0.5,
            history.length[rows],
            history.weight[rows],
        ]
        manner += [np.isinf(asker_idle), history.length[thread]]
        directions = np.zeros((2, len(rows), DIRECTIONS), np.float32)
        directions[0, answers] = self.lexicon.directions(history.terms[thread[answers]])
        directions[1, helps | asks] = self.lexicon.directions(history.terms[rows[helps | asks]])
        return {
            "answers": answers,
            "posts": np.ones(len(rows)),
            "questions": asks,
            "follow_ups": helps & ~answers,
            "visits": idle > _VISIT_GAP_DAYS,
            "fresh_answers": answers & (delay < _FRESH_DAYS),
            "manner": np.array(manner).T * answers[:, None],
            "hours": _one_of(24, np.floor(time * 24) % 24),
            "weekdays": _one_of(7, np.floor(time) % 7),
            "answered_direction": directions[0],
            "written_direction": directions[1],
            "topics": self._topics(rows) & answers[:, None],
        }

    def _measure_record(self, rows: Ids) -> dict[str, NDArray[Any]]:
        history = self.history
        score, weight = history.score[rows], np.maximum(history.weight[rows], history.accepted[rows])
        weight = (weight * history.helps[rows])[:, None]
        level = np.sign(score) * np.log1p(np.abs(score))
        topics = self._topics(rows) * weight
        return {
            "marks": np.array([np.ones(len(rows)), level, history.accepted[rows], score > 0]).T * weight,
            "topic_marks": np.hstack([topics, topics * (level + history.accepted[rows])[:, None]]),
        }

    def _topics(self, rows: Ids) -> NDArray[np.bool_]:
        return _one_of(self.lexicon.model.topic_count, self.history.topic[self.history.thread[rows]])


def merit_of(history: History, rows: Ids) -> NDArray[np.float64]:
    """How good each reply was found: its score, with an accepted mark worth a vote and a half."""
    return np.asarray(history.score[rows] + 1.5 * history.accepted[rows])


def _one_of(choices: int, chosen: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(chosen[:, None] == np.arange(choices))


def _all_subjects(lexicon: Lexicon, posts: pl.DataFrame, corpus: Corpus) -> Columns:
    bags = corpus.words, lexicon.title_words(posts["title"]), corpus.tags
    is_question = (posts["id"] == posts["thread"]).to_numpy()

    def read(rows: Ids) -> Columns:
        return _subjects(lexicon, is_question[rows], *(some.take(rows) for some in bags))

    subjects = {
        name: np.empty((len(corpus), *none.shape[1:]), none.dtype)
        for name, none in read(np.arange(0)).items()
    }
    parts = np.array_split(np.arange(len(corpus)), len(corpus) // _READ_AT_ONCE + 1)
    with ThreadPoolExecutor(_READERS) as pool:
        for rows, part in zip(parts, pool.map(read, parts), strict=True):
            for name, column in part.items():
                subjects[name][rows] = column
    return subjects


def _subjects(
    lexicon: Lexicon, is_question: NDArray[np.bool_], words: Bags, titled: Bags, tags: Bags
) -> Columns:
    """The columns of `History` that come from the posts' text."""
    asked, topics = np.flatnonzero(is_question), np.zeros(len(words), np.int16)
    if len(asked):
        topics[asked] = lexicon.topics(words.take(asked), tags.take(asked)).argmax(axis=1)
    return {
        # Of a body, only the words that the fit knew count, since a fit is given no others.
        "checksum": _checksums(without_new(words), titled, tags),
        "length": np.log1p(words.lengths),
        "topic": topics,
        "terms": lexicon.terms(words, titled, tags),
    }


def _batch(history: History, posts: pl.DataFrame, subjects: Columns) -> Batch:
    """Columns go through lists, which for the few posts of a live update is quicker than expressions."""
    # Unless the posts say which of them `answers` its question, every reply does.
    weights = posts["answers"].to_list() if "answers" in posts.columns else [None] * posts.height
    columns = {
        "time": posts["posted"].to_physical().to_numpy() / DAY_MS,
        "user": history.numbered(posts["author"].to_list()),
        "score": np.array([score or 0 for score in posts["score"].to_list()]).clip(-(2**30), 2**30),
        "accepted": np.array(posts["accepted"].to_list(), np.bool_),
        "weight": np.array([1 if weight is None else weight for weight in weights], np.float32),
    }
    return Batch(posts["id"].to_list(), posts["thread"].to_list(), columns | subjects)


def _checksums(*parts: Bags) -> NDArray[np.uint32]:
    sums = np.zeros(len(parts[0]), np.uint32)
    for bags in parts:
        sums *= np.uint32(0x85EBCA6B)
        mixed = (bags.items + 1).astype(np.uint32) * np.uint32(0x9E3779B1)
        np.add.at(sums, bags.owners, mixed ^ mixed >> 15)
    return sums

"""Earlier questions that are like a new one."""

import numpy as np

from threadwise.routing.live.lexicon import TAGS, WORDS, unpack
from threadwise.routing.live.matching import Matches, Matching
from threadwise.routing.live.postings import FULL_WEIGHT, Field
from threadwise.routing.live.tallies import Floats
from threadwise.text.bags import Ids

_TAG_SHARE = 0.2
# Below this, questions share little more than a common word.
_LEAST_LIKENESS = 0.18
_PER_WORD, _COMPARED = 200, 150


def similar_answers(matching: Matching, users: Ids, most: int, apart_from: int) -> list[list[int]]:
    """For each user, the rows of their answers to the most similar questions but the one at `apart_from`."""
    history = matching.memory.history
    found = _sharing_words(matching, Field.ASKED_WORD)
    theirs = np.isin(found.users, users, kind="table")
    rows, groups = np.unique(found.rows[theirs], return_inverse=True)
    rows = rows[np.argsort(-np.bincount(groups, found.overlap[theirs]))[: _COMPARED + 5 * len(users)]]
    likeness = _likeness(matching, history.thread[rows])
    chosen: dict[int, list[int]] = {user: [] for user in users.tolist()}
    rows = rows[_closest_first(likeness * (history.thread[rows] != apart_from), rows)]
    rows = rows[matching.memory.is_answer(rows)]
    for row, user in zip(rows.tolist(), history.user[rows].tolist(), strict=True):
        chosen[user].append(row)
    return [rows[:most] for rows in chosen.values()]


def similar_questions(matching: Matching, most: int, apart_from: int) -> list[tuple[int, float, list[int]]]:
    """The most similar questions that have answers: the row of each, its likeness, and its answers' rows."""
    history = matching.memory.history
    # Written words find the questions that only their askers solved, and asked ones reach further back.
    found = [_sharing_words(matching, field) for field in (Field.WRITTEN_WORD, Field.ASKED_WORD)]
    threads = [
        history.thread[some.rows[np.argsort(-_cosines(some))[: 3 * max(_COMPARED, 4 * most)]]]
        for some in found
    ]
    questions = np.unique(np.concatenate(threads))
    likeness = _likeness(matching, questions) * (questions != apart_from)
    order = _closest_first(likeness, questions)
    rows, places, _ = history.postings.find(Field.THREAD, questions[order], matching.memory.habits.counted)
    real = history.accepted[rows] | matching.memory.is_answer(rows)
    rows, places = rows[real], places[real]
    return [
        (int(questions[order[place]]), float(likeness[order[place]]), rows[places == place].tolist())
        for place in np.unique(places)[:most]
    ]


def _sharing_words(matching: Matching, field: Field) -> Matches:
    """By more words than ranking reads or, for a question with none, by its tags."""
    words = matching.terms[:, WORDS]
    return matching.find(field, words, _PER_WORD) if words.any() else matching.tags


def _cosines(found: Matches) -> Floats:
    """Of each row with the question, by the terms that were looked up."""
    groups = np.unique(found.rows, return_inverse=True)[1]
    return np.bincount(groups, found.overlap)[groups]


def _likeness(matching: Matching, questions: Ids) -> Floats:
    """The exact cosines in words and in tags, mixed. The index gives only the newest posts of a term."""
    terms, theirs = matching.query.terms, matching.memory.history.terms[questions]
    likeness, shares = np.zeros(len(questions)), 1e-9
    for part, share in ((WORDS, 1 - _TAG_SHARE), (TAGS, _TAG_SHARE)):
        numbers, weights = unpack(np.sort(terms[part][terms[part] != 0]))
        if len(numbers):
            their_numbers, their_weights = unpack(theirs[:, part])
            places = numbers[:-1].searchsorted(their_numbers)
            shared = (numbers[places] == their_numbers) * their_weights * weights[places]
            cosines = np.minimum(shared.sum(axis=1) / FULL_WEIGHT**2, 1)
            # Where there are words, a shared tag alone is no likeness.
            likeness += share * cosines * (np.minimum(likeness / _LEAST_LIKENESS, 1) if shares > 0.5 else 1)
            shares += share
    return likeness / shares


def _closest_first(likeness: Floats, rows: Ids) -> Ids:
    """The places of those that are alike enough; the newest first among equals."""
    return np.lexsort((-rows, -likeness))[: np.count_nonzero(likeness >= _LEAST_LIKENESS)]

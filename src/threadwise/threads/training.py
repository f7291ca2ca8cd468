"""Fit the status model: the lexicon first, and then what weighs its scores, on scores of unseen threads."""

from zlib import crc32

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from threadwise.threads.examples import Examples
from threadwise.threads.lexicon import SCORES, Lexicon, cells_of
from threadwise.threads.model import STATES, StatusModel
from threadwise.threads.signals import purpose_signals, turn_signals
from threadwise.threads.stream import Flags, Floats, Hashes

# A term that fewer users wrote may be someone's name or sentence.
_LEAST_AUTHORS = 5
_FOLDS = 5
_TERM_FREEDOM, _TURN_FREEDOM = 6.0, 0.1
# Scaling an input up lets its weight stray further from zero.
_TRAIT_SCALE, _HABIT_SCALE = 0.08, 3.0
# A status that stands for a day is the one that people see, so it counts for this many that soon pass.
_LASTING = 3


def train(examples: Examples, chosen: Flags | None = None) -> StatusModel:
    """A model of the examples, or of the `chosen` rows, which must be whole threads."""
    talk = examples.talk
    chosen = np.ones(len(talk.row), np.bool_) if chosen is None else chosen
    terms, rarity = _vocabulary(examples, chosen)
    cells = cells_of(talk.evidence, terms, rarity)
    words = sparse.csr_array(
        (cells.value, (cells.row.astype(np.int32), cells.column.astype(np.int32))), (len(chosen), len(terms))
    )
    dense = np.column_stack([talk.evidence.traits * _TRAIT_SCALE, np.ones(len(chosen))])
    inputs = sparse.hstack([words, sparse.csr_array(dense)], "csr")

    fold = np.array([crc32(f"{thread} inner".encode()) % _FOLDS for thread in talk.posts["thread"]])
    scores = np.zeros((len(chosen), len(SCORES)))
    for held in range(_FOLDS):
        scores[fold == held] = inputs[fold == held] @ _fit_scores(examples, inputs, chosen & (fold != held))
    weights = _fit_scores(examples, inputs, chosen)
    lexicon = Lexicon(
        terms,
        rarity,
        weights[: len(terms)].astype(np.float16),
        weights[len(terms) : -1] * _TRAIT_SCALE,
        weights[-1],
    )

    signals = turn_signals(talk, scores)
    known, acts = chosen & (examples.status >= 0) & ~examples.synthetic, chosen & (examples.act >= 0)
    purpose = _fit(purpose_signals(talk, scores)[known], examples.status[known] == len(STATES), 1.0)[0]
    answer = _fit(signals[acts], examples.tasks["attempts"][1][acts], _TURN_FREEDOM)[0]
    turns = np.stack(
        [_fit_turns(examples, signals, chosen & role) for role in (talk.by_other, talk.by_asker)]
    )
    return StatusModel(
        lexicon, purpose, answer, turns[:, : -len(STATES)], turns[:, -len(STATES) :] * _HABIT_SCALE
    )


def _vocabulary(examples: Examples, chosen: Flags) -> tuple[Hashes, Floats]:
    evidence = examples.talk.evidence
    authors = examples.talk.posts["author"].rank("dense").fill_null(0).to_numpy()
    used = (
        pl.DataFrame({"term": evidence.terms, "row": evidence.rows, "author": authors[evidence.rows]})
        .filter(chosen[evidence.rows])
        .group_by("term")
        .agg(pl.col("row", "author").n_unique())
        .filter(pl.col("author") >= _LEAST_AUTHORS)
        .sort("term")
    )
    return used["term"].to_numpy(), np.sqrt(np.log(chosen.sum() / used["row"].to_numpy()) + 1).astype(
        np.float16
    )


def _fit_scores(examples: Examples, inputs: sparse.csr_array, chosen: Flags) -> Floats:
    """(inputs, scores)."""
    learner = LogisticRegression(
        C=_TERM_FREEDOM, solver="liblinear", dual=True, fit_intercept=False, tol=1e-2, random_state=0
    )
    tasks = (examples.tasks[name] for name in SCORES)
    return np.column_stack(
        [learner.fit(inputs[rows & chosen], cases[rows & chosen]).coef_[0] for rows, cases in tasks]
    )


def _fit_turns(examples: Examples, signals: Floats, chosen: Flags) -> Floats:
    """(signals and then states before, states after). A state that no such reply led to is ruled out."""
    # Real threads show too little chatter, so others' synthetic replies help. Askers' only skew the odds.
    rows = chosen & examples.moves & ~(examples.synthetic & examples.talk.by_asker)
    inputs = np.column_stack([signals[rows], np.eye(len(STATES))[examples.before[rows]] * _HABIT_SCALE])
    weights = np.zeros((inputs.shape[1], len(STATES)))
    weights[-len(STATES) :] = -100
    counts = np.where(examples.lasts & ~examples.synthetic, _LASTING, 1.0)
    after = examples.status[rows]
    weights[:, np.unique(after)] = _fit(inputs, after, _TURN_FREEDOM, counts[rows]).T
    return weights


def _fit(inputs: Floats, classes: np.ndarray, freedom: float, counts: Floats | None = None) -> Floats:
    return np.asarray(
        LogisticRegression(C=freedom, fit_intercept=False, max_iter=500).fit(inputs, classes, counts).coef_
    )

"""Pull a status model towards a community's corrections."""

from dataclasses import replace
from zlib import crc32

import numpy as np
import polars as pl
from scipy import optimize, sparse

from threadwise.threads.asides import mark_asides
from threadwise.threads.conversation import Conversation, by_thread
from threadwise.threads.lexicon import SCORES, cells_of
from threadwise.threads.model import STATES, StatusModel, chance, shares
from threadwise.threads.status import Status
from threadwise.threads.stream import Floats

# How far the weight of a term, and of a category or a tag, is expected to lie from the bundled one.
_TERM_SPREAD, _PLACE_SPREAD = 1.5, 1.0
# People correct only mistakes, so corrections alone would teach that the model is always wrong. Threads that
# nobody corrected hold it in place: this many of them, each counting for this much of a correction.
_ANCHORS, _ANCHOR_WEIGHT = 400, 0.1
_TELLS = SCORES.index("tells")


def adapt(model: StatusModel, posts: pl.DataFrame, corrections: pl.DataFrame) -> StatusModel:
    """The bundled model, pulled towards a community's corrections.

    `posts` is from `in_threads`. A correction has a `thread`, the post it came `after`, and a `status`.
    """
    talk = Conversation.of(_lessons(posts, corrections))
    last = np.flatnonzero(~np.append(talk.is_reply[1:], False)[: len(talk.row)] & ~talk.foreign)
    given = talk.posts["corrected"].gather(last)
    if not given.count():
        return model
    odds, lexicon = model.odds(talk), model.lexicon
    before = _beliefs_before(talk, shares(odds.moves))[last]
    is_reply, role = talk.is_reply[last], talk.by_asker[last].astype(np.intp)
    # How the last post's scores move the odds of each state: (threads, scores, states).
    leverage = model.turn[role, : len(SCORES)] * is_reply[:, None, None]

    cells = cells_of(talk.evidence, lexicon.terms, lexicon.rarity)
    terms, column = np.unique(cells.column, return_inverse=True)
    words = sparse.csr_array((cells.value * _TERM_SPREAD, (cells.row, column)), (len(talk.row), len(terms)))
    replies, questions = words[last], words[talk.question[last]] * float(model.purpose[0])
    corrected = given.is_not_null().to_numpy()
    places = sorted({place for row in last[corrected] for place in talk.places[row]})
    placed = np.array([[place in talk.places[row] for place in places] for row in last]) * _PLACE_SPREAD

    def split(change: Floats) -> tuple[Floats, Floats]:
        return change[len(places) :].reshape(len(terms), len(SCORES)), change[: len(places)]

    def predict(change: Floats) -> tuple[Floats, Floats, Floats]:
        by_term, by_place = split(change)
        tells = chance(odds.tells[last] + questions @ by_term[:, _TELLS] + placed @ by_place)
        pull = np.einsum("ts,tsa->ta", np.asarray(replies @ by_term), leverage)
        moves = np.where(
            is_reply[:, None, None], shares(odds.moves[last] + pull[:, None]), np.eye(len(STATES))
        )
        return tells, moves, np.einsum("tb,tba->ta", before, moves)

    start = np.zeros(len(places) + len(terms) * len(SCORES))
    tells, _, belief = predict(start)
    wanted = np.column_stack([belief * (1 - tells[:, None]), tells]) * _ANCHOR_WEIGHT
    wanted[corrected] = np.eye(len(Status))[[list(Status).index(status) for status in given.drop_nulls()]]
    want_states, want_tells = wanted[:, :-1], wanted[:, -1]
    want_asks = want_states.sum(axis=1)

    def loss(change: Floats) -> tuple[float, Floats]:
        tells, moves, belief = predict(change)
        belief, tells = belief + 1e-6, tells.clip(1e-9, 1 - 1e-9)
        fit = (want_states * np.log(belief)).sum() + want_tells @ np.log(tells) + want_asks @ np.log1p(-tells)
        paths = before[:, :, None] * moves * (want_states / belief)[:, None, :]
        by_pull = (paths.sum(axis=2, keepdims=True) * moves - paths).sum(axis=1)
        by_tells = want_asks * tells - want_tells * (1 - tells)
        by_term = replies.T @ np.einsum("ta,tsa->ts", by_pull, leverage)
        by_term[:, _TELLS] += questions.T @ by_tells
        return change @ change / 2 - fit, change + np.concatenate([placed.T @ by_tells, by_term.ravel()])

    by_term, by_place = split(
        optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    )
    weights = lexicon.term_weights.copy()
    weights[terms] += by_term * _TERM_SPREAD
    learned = {
        place: model.places.get(place, 0.0) + float(weight) * _PLACE_SPREAD
        for place, weight in zip(places, by_place, strict=True)
    }
    return replace(model, lexicon=replace(lexicon, term_weights=weights), places=model.places | learned)


def _lessons(posts: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """Corrected threads up to their last correction, `corrected`, and a fixed sample of the others."""
    given = corrections.select(id="after", corrected=pl.col("status").cast(pl.String)).unique(
        "id", keep="last"
    )
    others = set(posts["thread"].unique()) - set(corrections["thread"])
    anchors = sorted(others, key=lambda thread: (crc32(thread.encode()), thread))[:_ANCHORS]
    is_anchor = pl.col("thread").is_in(pl.Series(anchors, dtype=pl.String).implode())
    corrected = pl.col("corrected")
    lessons = (
        posts.join(given, on="id", how="left", maintain_order="left")
        .filter(is_anchor | corrected.backward_fill().over("thread").is_not_null())
        .with_columns(corrected.last().over("thread"))
    )
    return mark_asides(by_thread(lessons)).filter(
        ~pl.col("aside"), pl.col("body").is_not_null().all().over("thread")
    )


def _beliefs_before(talk: Conversation, moves: Floats) -> Floats:
    """The chance of each state before each post."""
    beliefs = np.zeros((len(talk.row), len(STATES)))
    beliefs[:, 0] = 1
    for row in np.flatnonzero(talk.row - talk.question > 1):
        beliefs[row] = beliefs[row - 1] @ moves[row - 1]
    return beliefs

"""Pull a status model towards a community's corrections, with the weights that it has as the prior."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import optimize, sparse

from threadwise.replies.protocol import probability
from threadwise.threads.asides import mark_asides
from threadwise.threads.conversation import Conversation, by_thread
from threadwise.threads.lexicon import SCORES, cells_of
from threadwise.threads.model import STATES, StatusModel, shares
from threadwise.threads.status import Status
from threadwise.threads.stream import Floats

# How far the weight of a term, and of a category or a tag, is expected to move. People correct only mistakes,
# so wider ones would teach that the model is always wrong.
_TERM_SPREAD, _PLACE_SPREAD = 0.7, 0.7
_TELLS = SCORES.index("tells")


def adapt(model: StatusModel, posts: pl.DataFrame, corrections: pl.DataFrame) -> StatusModel:
    """`posts` is from `in_threads`. A correction has a `thread`, the post it came `after`, and a `status`.

    Only the weights of the corrected threads' terms, categories and tags move.
    """
    talk = Conversation.of(_corrected_threads(posts, corrections))
    last = np.flatnonzero(~np.roll(talk.is_reply, -1) & ~talk.foreign)
    if not len(last):
        return model
    given = talk.posts["corrected"].gather(last).to_numpy()
    wanted = np.column_stack([given == state for state in STATES])
    asks = given != Status.not_a_question
    odds, lexicon = model.odds(talk, model.lexicon.scores(talk.evidence)), model.lexicon
    before = _beliefs_before(talk, shares(odds.moves))[last]
    is_reply = talk.is_reply[last, None, None]
    # How the last post's scores move the odds of each state: (threads, scores, states).
    leverage = model.turn[talk.by_asker[last].astype(np.intp), : len(SCORES)] * is_reply

    cells = cells_of(talk.evidence, lexicon.terms, lexicon.rarity)
    terms, column = np.unique(cells.column, return_inverse=True)
    words = sparse.csr_array((cells.value * _TERM_SPREAD, (cells.row, column)), (len(talk.row), len(terms)))
    replies, questions = words[last], words[talk.question[last]] * float(model.purpose[0])
    places = sorted({place for row in last for place in talk.places[row]})
    placed = np.array([[place in talk.places[row] for place in places] for row in last]) * _PLACE_SPREAD

    def split(change: Floats) -> tuple[Floats, Floats]:
        return change[len(places) :].reshape(len(terms), len(SCORES)), change[: len(places)]

    def loss(change: Floats) -> tuple[float, Floats]:
        """The negative log posterior of a change, in units of the spreads, and its gradient."""
        by_term, by_place = split(change)
        tells = odds.tells[last] + questions @ by_term[:, _TELLS] + placed @ by_place
        pull = np.einsum("ts,tsa->ta", np.asarray(replies @ by_term), leverage)
        moves = np.where(is_reply, shares(odds.moves[last] + pull[:, None]), np.eye(len(STATES)))
        belief = np.einsum("tb,tba->ta", before, moves) + 1e-6
        misfit = np.logaddexp(0, np.where(asks, tells, -tells)).sum() - np.log(belief[wanted]).sum()

        paths = before[:, :, None] * moves * (wanted / belief)[:, None, :]
        pull_slope = (paths.sum(axis=2, keepdims=True) * moves - paths).sum(axis=1)
        tells_slope = probability(tells) - ~asks
        term_slope = replies.T @ np.einsum("ta,tsa->ts", pull_slope, leverage)
        term_slope[:, _TELLS] += questions.T @ tells_slope
        slope = np.concatenate([placed.T @ tells_slope, term_slope.ravel()])
        return change @ change / 2 + misfit, change + slope

    start = np.zeros(len(places) + len(terms) * len(SCORES))
    by_term, by_place = split(optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x)
    weights = lexicon.term_weights.copy()
    weights[terms] += by_term * _TERM_SPREAD
    learned = dict(zip(places, (by_place * _PLACE_SPREAD).tolist(), strict=True))
    return replace(model, lexicon=replace(lexicon, term_weights=weights), places=learned)


def _corrected_threads(posts: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """The posts that the model reads, up to each thread's last correction, which is `corrected`."""
    given = corrections.select(id="after", corrected=pl.col("status").cast(pl.String))
    corrected = pl.col("corrected")
    threads = (
        posts.join(given.unique("id", keep="last"), on="id", how="left", maintain_order="left")
        .filter(corrected.backward_fill().over("thread").is_not_null())
        .filter(pl.col("body").is_not_null().all().over("thread"))
        .with_columns(corrected.last().over("thread"))
    )
    return mark_asides(by_thread(threads)).filter(~pl.col("aside"))


def _beliefs_before(talk: Conversation, moves: Floats) -> Floats:
    """The chance of each state before each post."""
    beliefs = np.zeros((len(talk.row), len(STATES)))
    beliefs[:, 0] = 1
    for row in np.flatnonzero(talk.row - talk.question > 1):
        beliefs[row] = beliefs[row - 1] @ moves[row - 1]
    return beliefs

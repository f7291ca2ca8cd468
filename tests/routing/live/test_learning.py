import numpy as np
import pytest

from threadwise.routing.live.learning import FEWEST_QUESTIONS, Examples, learn_ranker
from threadwise.routing.live.ranker import log_shares
from threadwise.routing.live.replay import sample_of


def planted(questions, seed):
    """Who of 100 answers follows the blend and the size of column 1."""
    random = np.random.default_rng(seed)
    columns = random.standard_normal((questions, 100, 4), np.float32)
    # As with real candidates, the likelier tend to come first.
    columns[..., 0] -= np.linspace(0, 2, 100, dtype=np.float32)
    truth = columns[..., 0] + 1.5 * np.abs(columns[..., 1])
    return columns, (truth + random.gumbel(size=truth.shape)).argmax(axis=1)[:, None] == np.arange(100), truth


def learned(questions):
    columns, met, _ = planted(questions, 0)
    chosen, stands_for = sample_of(np.zeros(met.shape, int), met, np.random.default_rng(0))
    sampled = np.arange(questions)[:, None], chosen
    return learn_ranker(
        Examples(columns[sampled], stands_for, met[sampled], np.ones(questions), np.zeros((questions, 0))),
        0.5,
    )


@pytest.fixture(scope="module")
def ranker():
    return learned(4_000)


def test_a_sample_of_the_candidates_is_enough_to_recover_a_planted_curve(ranker):
    columns, met, truth = planted(2_000, 1)
    blend, found, ideal = (
        log_shares(scores)[met].mean() for scores in (columns[..., 0], ranker.scores(columns), truth)
    )
    assert found - blend > 0.85 * (ideal - blend)


def test_chances_match_what_happens_and_allow_for_unanswered_questions(ranker):
    columns, met, _ = planted(4_000, 1)
    chances = ranker.chances(ranker.scores(columns))
    for low, high in ((0, 0.02), (0.02, 0.1), (0.1, 1)):
        band = (low <= chances) & (chances < high)
        assert chances[band].mean() == pytest.approx(0.5 * met[band].mean(), rel=0.2)


def test_a_few_questions_leave_the_blend_alone():
    columns = planted(10, 1)[0]
    assert np.array_equal(learned(FEWEST_QUESTIONS - 1).scores(columns), columns[..., 0])

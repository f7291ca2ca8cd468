import numpy as np
import polars as pl
import pytest
from holdout import covers, looks, simulated

from threadwise.outreach.effects import Verdict, compare


def test_an_effect_is_seldom_found_where_there_is_none_however_often_one_looks():
    random = np.random.default_rng(0)
    runs = [looks(simulated(random, 600, 0.3, 0), 0.3, 100) for _ in range(100)]
    assert sum(any(look.verdict in (Verdict.helps, Verdict.harms) for look in run) for run in runs) <= 6


@pytest.mark.parametrize(("effect", "verdict"), [(0.2, Verdict.helps), (-0.2, Verdict.harms)])
def test_a_planted_effect_is_recovered_within_its_interval(effect, verdict):
    random = np.random.default_rng(0)
    found = [compare(simulated(random, 1_000, 0.5, effect), 0.5) for _ in range(40)]
    assert sum(covers(one, effect) for one in found) >= 38
    assert {one.verdict for one in found} == {verdict} and {one.more_needed for one in found} == {0}
    assert np.mean([one.answer_rate.estimate for one in found]) == pytest.approx(effect, abs=0.015)


def test_enough_questions_show_that_there_is_little_or_no_effect():
    assert compare(simulated(np.random.default_rng(0), 5_000, 0.5, 0), 0.5).verdict is Verdict.little_or_none


def test_as_many_more_questions_as_it_asks_for_do_give_a_verdict():
    questions = simulated(np.random.default_rng(3), 100, 0.5, 0.15)
    early = compare(questions, 0.5)
    copies = 1 + early.more_needed / 100
    assert early.verdict is Verdict.too_early and copies > 1.5
    assert compare(pl.concat([questions] * int(copies + 1)), 0.5).verdict is Verdict.helps
    assert compare(pl.concat([questions] * 9).head(int(copies * 70)), 0.5).verdict is Verdict.too_early


def test_a_change_of_share_in_a_better_season_is_no_effect():
    random = np.random.default_rng(0)
    poor = simulated(random, 2_000, 0.1, 0).with_columns(first_answer=pl.when(False).then("entered"))
    rate = compare(pl.concat([poor, simulated(random, 2_000, 0.5, 0)]), 0.5).answer_rate
    assert rate.low < 0 < rate.high and abs(rate.estimate) < 0.04


def test_a_few_questions_give_no_figure():
    found = compare(simulated(np.random.default_rng(0), 30, 0.5, 0.7), 0.5)
    assert found.answer_rate is None and found.verdict is Verdict.too_early and found.more_needed > 500

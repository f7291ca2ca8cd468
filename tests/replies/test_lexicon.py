import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from threadwise.replies.lexicon import Lexicon, naive_bayes
from threadwise.replies.terms import Bag, term_keys

TERMS = st.sampled_from(["a", "b", "a b", "b a", "a b ", "", "é"])
WEIGHTS = st.dictionaries(TERMS, st.floats(-5, 5))


@given(st.lists(st.sets(TERMS)), WEIGHTS, WEIGHTS)
def test_one_look_up_gives_both_totals(texts, weights, ratios):
    expected = [
        [sum(values.get(term, 0) for term in terms) / max(len(terms), 1) ** 0.5 for terms in texts]
        for values in (weights, ratios)
    ]
    bag = Bag.of_sets(texts)
    assert bag.sets() == texts
    assert np.allclose(Lexicon.of(weights, ratios).totals(bag), expected)


def test_a_bag_holds_over_a_million_texts():
    terms, last = pl.Series(["a", "b", "b"]), 1 << 20
    bag = Bag.of(last + 1, np.array([0, last, last]), term_keys(terms), lambda: terms)
    totals, _ = Lexicon.of({"a": 1.0, "b": 2.0}, {}).totals(bag)
    assert (totals[0], totals[last], totals.sum()) == (1, 2, 3)


def test_a_thread_is_rated_without_its_own_labels():
    texts = [{"try"}, {"lol"}] * 3 + [{"local"}] * 3 + [{"noise"}] * 3
    answers = np.array([True, False] * 3 + [True] * 3 + [False] * 3)
    ratios, totals = naive_bayes(
        Bag.of_sets(texts), answers, ~answers, np.array([0, 0, 1, 1, 2, 2] + [3] * 6)
    )
    assert ratios["local"] == ratios["try"] > 0 > ratios["lol"]
    assert np.sign(totals).tolist() == [1, -1] * 3 + [0] * 6


def test_a_bag_may_have_no_terms():
    answers = np.array([True, False])
    ratios, totals = naive_bayes(Bag.of_sets([set(), set()]), answers, ~answers, np.array([0, 1]))
    assert (ratios, totals.tolist()) == ({}, [0, 0])

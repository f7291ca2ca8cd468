import numpy as np
import polars as pl
import pytest

from tests.replies.threads import frame, planted, thread
from threadwise.errors import NotFittedError
from threadwise.present.replies import with_reasons
from threadwise.replies.paper import PaperClassifier, Preprocessing


def terms(text, **steps):
    return Preprocessing(**steps).terms(pl.Series([text])).spelled().to_list()


def test_the_papers_four_steps():
    assert terms("No deal") == ["no", "deal", "nodeal"]
    stems = terms("Prices lowered at the café: $0.50, €499 or 20 euros!", join_pairs=False)
    assert stems == ["price", "lower", "at", "the", "caf", "PRICE_TERM", "PRICE_TERM", "or", "PRICE_TERM"]


def test_stop_words_can_be_dropped():
    assert terms("at the shop", keep_stop_words=False) == ["shop"]


def test_naive_bayes_agrees_with_scikit_learn():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB

    posts = frame(*planted(20, lambda answer: {"is_answer": answer}))
    replies = posts.drop_nulls("parent_id")
    counts = CountVectorizer(analyzer=list).fit_transform(map(terms, replies["body"]))
    expected = MultinomialNB().fit(counts, replies["is_answer"]).predict_log_proba(counts) @ [-1, 1]
    assert np.allclose(PaperClassifier.fit(posts, "nb").judge(posts)["log_odds"], expected)


@pytest.mark.parametrize("method", ["nb", "svm"])
def test_a_planted_word_is_found_and_named(method):
    model = PaperClassifier.fit(frame(*planted(60, lambda answer: {"is_answer": answer})), method)
    posts = frame(thread("q", ("a", "zorp"), ("b", "flim"), ("c", None), ("d", "🙂")))
    judged = PaperClassifier.from_state(model.to_state()).judge(posts, explain=True)
    assert (judged["log_odds"] > 0).to_list() == [True, False, False, False]
    assert with_reasons(judged)["reasons"][0][0].startswith("terms typical of answers: zorp")


def test_one_kind_of_label_is_not_enough():
    with pytest.raises(NotFittedError, match="labelled both"):
        PaperClassifier.fit(frame(*planted(5, lambda answer: {"is_answer": True})), "nb")

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.replies.threads import ANSWER, frame, planted, thread
from threadwise.evaluation.replies_metrics import label_metrics
from threadwise.posts import in_threads
from threadwise.replies.context import ContextRanker
from threadwise.replies.protocol import best_first
from threadwise.replies.training import train

UNTRAINED = ContextRanker.untrained()
UNSEEN = frame(thread("q", ("a", "blick gramp mutz flim"), ("b", "blick gramp mutz zorp")))


def test_the_papers_example_needs_no_training():
    replies = [
        "I'm also looking for a good deal.",
        "I am in the same market.",
        "60k Sony at Croma is the best deal.",
        "I haven't seen any deals yet, guys.",
        "Flipkart has LED samsung 120HZ for 55k.",
        "phillips for 65k at Snapdeal.",
    ]
    question = 'What is the best Diwali deal on a 40" LED TV?'
    posts = frame(thread("R", *zip("abcdef", replies, strict=True), question=question))
    assert set(best_first(UNTRAINED.judge(posts))["id"][:3]) == {"R.3", "R.5", "R.6"}


def test_a_late_answer_rises_with_its_reasons():
    chatter = ("a", "Same problem here"), ("b", "lol, buy a saucepan!"), ("asker", "Anyone?")
    posts = frame(thread("q", *chatter, ("c", ANSWER), ("asker", "That worked, thanks")))
    replies = {row["id"]: row for row in best_first(UNTRAINED.judge(posts, explain=True)).to_dicts()}
    assert [id for id, reply in replies.items() if reply["probability"] > 0.5] == ["q.4"]
    assert next(iter(replies)) == "q.4"
    assert "me_too" in replies["q.1"]["facts"]
    assert "by_asker" in replies["q.3"]["facts"]


def test_votes_marks_and_labels_are_no_signal():
    posts = frame(*planted(30, lambda answer: {"score": 9 * answer, "accepted": answer, "is_answer": answer}))
    ranker = train(posts).ranker
    blind = posts.with_columns(score=None, accepted=None, is_answer=None)
    assert ranker.judge(posts).equals(ranker.judge(blind))


@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from(["asker", "a", None]), st.none() | st.text()), max_size=4),
        max_size=3,
    )
)
def test_any_thread_is_judged_the_same_alone_as_in_a_batch(threads):
    threads = [thread(str(id), *replies, question="?") for id, replies in enumerate(threads)]
    together = UNTRAINED.judge(frame(*threads), explain=True)
    alone = [odds for posts in threads for odds in UNTRAINED.judge(frame(posts))["log_odds"]]
    assert together["log_odds"].is_finite().all()
    assert np.allclose(together["log_odds"], alone)


@pytest.mark.parametrize(
    ("count", "truth"),
    [
        (100, lambda answer: {"accepted": answer}),
        (300, lambda answer: {"score": 2 * answer}),
        (100, lambda answer: {"is_answer": answer or None}),
        (100, lambda answer: {"is_answer": answer}),
        (400, lambda answer: {"is_answer": answer}),
    ],
    ids=["marks", "likes", "answers only", "labels", "labels enough for trees"],
)
def test_each_level_learns_a_planted_word(count, truth):
    ranker = ContextRanker.from_state(train(frame(*planted(count, truth))).ranker.to_state(), None)
    assert (ranker.booster is not None) == (count == 400)
    assert best_first(UNTRAINED.judge(UNSEEN))["id"][0] == "q.1"
    explained = ranker.judge(UNSEEN, explain=True)
    assert best_first(explained)["id"][0] == "q.2"
    assert np.allclose(explained["log_odds"], ranker.judge(UNSEEN)["log_odds"], atol=1e-4)


def test_an_unaccepted_answer_is_still_an_answer():
    replies = ("a", ANSWER), ("b", f"{ANSWER} See https://example.org/seals", {"accepted": True})
    posts = frame(*(thread(str(id), *replies) for id in range(100)))
    unaccepted, accepted = train(posts).ranker.judge(posts)["log_odds"][:2]
    assert 0 < unaccepted < accepted


@pytest.mark.parametrize("body", [None, "🙂", f"> {ANSWER}", '<p><img class="emoji" src="/a.png"></p>'])
def test_a_reply_with_no_words_of_its_own_is_no_answer(body):
    posts = frame(*planted(100, lambda answer: {"is_answer": not answer}))
    judged = train(posts).ranker.judge(frame(thread("q", ("a", body))), explain=True)
    assert judged["log_odds"][0] < -2
    assert judged["facts"].to_list() == [["empty"]]


@pytest.mark.parametrize(
    "body",
    [
        '<p><img src="/uploads/seal.png"></p>',
        "![seal](upload://seal.png)",
        '<aside class="quote"><a href="/t/seals/1">Seals</a><blockquote>Turn it over</blockquote></aside>',
        "https://example.org/seals",
        "```\nflip(seal)\n```",
    ],
)
def test_a_picture_a_link_or_code_alone_can_answer(body):
    posts = frame(thread("q", ("a", "Same problem here, and it started only last week"), ("b", body)))
    first = best_first(UNTRAINED.judge(posts, explain=True)).row(0, named=True)
    assert (first["id"], first["probability"] > 0.5) == ("q.2", True)
    assert not {"detailed", "short", "empty"} & set(first["facts"])


def test_non_answers_alone_teach_nothing():
    assert train(frame(*planted(30, lambda answer: {"is_answer": False}))).ranker == UNTRAINED


def test_fifty_labels_help(real_posts):
    posts = in_threads(real_posts("qatar-train"))
    held_out = pl.col("thread").rank("dense") % 2 == 0
    learn, test = posts.filter(~held_out), posts.filter(held_out)

    def brier(ranker):
        return label_metrics(ranker.judge(test).join(test.select("id", "is_answer"), on="id"))["brier"]

    def fifty(seed):
        chosen = learn.drop_nulls("is_answer")["id"].sample(50, seed=seed).to_list()
        return learn.with_columns(pl.when(pl.col("id").is_in(chosen)).then("is_answer"))

    assert np.mean([brier(train(fifty(seed)).ranker) for seed in range(3)]) < brier(UNTRAINED)

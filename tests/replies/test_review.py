from datetime import timedelta

import polars as pl
import pytest

from tests.replies.threads import ANSWER, FAILS, GUESS, OWN_FIX, START, WORKS, frame, thread
from threadwise.posts import HELPS_ANOTHER
from threadwise.replies.context import ContextRanker
from threadwise.replies.review import buried_answers, unmarked_solutions

HELP, ME_TOO = ("c", ANSWER), ("b", "Me too")
SOLVED = pl.Schema({"thread": pl.String, "decided_by": pl.String, "confidence": pl.Float32})


def read(*threads):
    posts = frame(*threads)
    return posts.drop("title", "body"), ContextRanker.untrained().judge(posts)


def unmarked(*replies, decided_by, confidence=0.95):
    solved = pl.DataFrame([("q", decided_by, confidence)], SOLVED, orient="row")
    found = unmarked_solutions(*read(thread("q", *replies), thread("unsolved", HELP, WORKS)), solved)
    return found.select("reply", "confirmed_by").rows()


def buried(posts, answers=None):
    posts, judged = read(posts)
    answers = posts.filter(HELPS_ANOTHER)["id"] if answers is None else answers
    return buried_answers(posts, judged, answers).select("reply", "top_reply").rows()


def voted(reply, score, **more):
    return (*reply, {"score": score, **more})


def test_the_reply_that_solved_it_is_named():
    assert unmarked(GUESS, FAILS, HELP, WORKS, ME_TOO, decided_by="q.4") == [("q.3", "q.4")]
    assert unmarked(GUESS, FAILS, OWN_FIX, decided_by="q.3") == [("q.3", "q.3")]


@pytest.mark.parametrize("decided_by", [None, "q"])
def test_a_thread_that_no_reply_calls_solved_is_dated_by_its_last(decided_by):
    assert unmarked(HELP, ME_TOO, decided_by=decided_by) == [("q.1", "q.2")]


@pytest.mark.parametrize(
    ("replies", "decided_by", "confidence"),
    [
        ([(*HELP, {"accepted": True}), WORKS], "q.2", 1),
        ([(*HELP, {"is_answer": False}), WORKS], "q.2", 1),
        ([HELP, WORKS], "q.2", 0.4),
        ([ME_TOO, HELP], "q.1", 1),
        ([*((author, ANSWER) for author in "abcd"), WORKS], "q.5", 1),
    ],
    ids=["marked", "ruled out", "unsure that it is solved", "came too late", "cannot tell which"],
)
def test_no_reply_is_named(replies, decided_by, confidence):
    assert unmarked(*replies, decided_by=decided_by, confidence=confidence) == []


@pytest.mark.parametrize("ending", [[HELP, WORKS], [OWN_FIX]])
def test_what_worked_is_buried_under_popular_advice_that_failed(ending):
    assert buried(thread("q", voted(GUESS, 3), FAILS, *ending)) == [("q.3", "q.1")]


@pytest.mark.parametrize(
    "replies",
    [
        [voted(GUESS, 1), FAILS, HELP, WORKS],
        [voted(GUESS, 3), FAILS, voted(HELP, 2), WORKS],
        [voted(GUESS, 3), FAILS, voted(HELP, -1), WORKS],
        [voted(GUESS, 3), FAILS, voted(HELP, 0, accepted=True), WORKS],
        [voted(GUESS, 3), FAILS, voted(HELP, 0, is_answer=False), WORKS],
        [voted(GUESS, 3, is_answer=False), FAILS, HELP, WORKS],
        [GUESS, voted(FAILS, 5), HELP, voted(WORKS, 5)],
        [HELP, WORKS, voted(GUESS, 3)],
        [voted(GUESS, 3), FAILS, (GUESS[0], ANSWER), WORKS],
    ],
    ids=[
        "one like",
        "a lead of one",
        "voted down",
        "accepted",
        "ruled out",
        "no rival",
        "asker's",
        "read first",
        "same user",
    ],
)
def test_nothing_is_buried(replies):
    assert buried(thread("q", *replies)) == []


def test_only_an_answer_can_bury_one():
    assert buried(thread("q", voted(GUESS, 3), FAILS, HELP, WORKS), answers=["q.3"]) == []
    assert buried(thread("q", voted(ME_TOO, 9), HELP, WORKS)) == []
    assert buried(thread("q", voted(ME_TOO, 9), voted(GUESS, 3), FAILS, HELP, WORKS)) == [("q.4", "q.2")]


def test_without_the_askers_word_an_answer_must_have_missed_the_voting():
    *earlier, answer = thread(
        "q",
        voted(("a", "Kettles get old, I guess. Maybe buy a new one!"), 4),
        ("c", f"{ANSWER} {GUESS[1]} See https://example.org/seals"),
    )
    assert buried([*earlier, answer]) == []
    assert buried([*earlier, answer._replace(created=START + timedelta(days=60))]) == [("q.2", "q.1")]


def test_threads_without_replies_give_empty_lists():
    posts, judged = read(thread("q"))
    assert unmarked_solutions(posts, judged, SOLVED.to_frame()).columns == [
        "thread", "reply", "probability", "confirmed_by", "confirmed",
    ]  # fmt: skip
    assert buried_answers(posts, judged, []).columns == [
        "thread", "reply", "probability", "score", "top_reply", "top_probability", "top_score",
    ]  # fmt: skip

import numpy as np
import polars as pl

from tests.threads.synthetic import ADVICE, FAILED, QUESTION, WORKED, thread
from threadwise.threads.adapting import adapt
from threadwise.threads.model import StatusModel
from threadwise.threads.turns import judge_turns, latest

BUNDLED = StatusModel.bundled()


def corrected_to(status, posts):
    last = posts.unique("thread", keep="last")
    return adapt(BUNDLED, posts, last.select("thread", after="id", status=pl.lit(status)))


def status_of(model, posts):
    return latest(judge_turns(model, posts))["status"].item()


def test_a_communitys_own_way_of_closing_is_learned():
    closing = ("ann", "Over to the archive with this one.")
    model = corrected_to(
        "solved", pl.concat(thread(QUESTION, ADVICE, closing, id=str(id)) for id in range(8))
    )
    unseen = thread(("ann", "Why is my screen blank?"), ("cy", "Try another cable."), closing)
    assert (status_of(BUNDLED, unseen), status_of(model, unseen)) == ("open", "solved")
    assert status_of(model, thread(QUESTION, ADVICE, FAILED)) == "open"


def test_a_category_that_asks_nothing_is_learned_and_saved():
    subjects = [
        "cheese",
        "bicycles",
        "the moon",
        "chess",
        "jazz",
        "rain",
        "old maps",
        "tea",
        "cats",
        "opera",
    ] * 2
    chat = [
        thread(("ann", f"Who else likes {one}?"), id=str(id), category="Lounge")
        for id, one in enumerate(subjects)
    ]
    model = StatusModel.from_state(corrected_to("not_a_question", pl.concat(chat)).to_state())
    lounge, support = (
        thread(("bob", "Who else likes walking?"), category=name) for name in ("Lounge", "Desk")
    )
    assert [status_of(BUNDLED, lounge), status_of(model, lounge)] == ["open", "not_a_question"]
    assert model.places.keys() == {"category Lounge"}
    sure = [
        judge_turns(model, posts).filter(status="not_a_question")["confidence"].sum()
        for posts in (support, lounge)
    ]
    assert sure[0] < sure[1]
    assert status_of(model, thread(QUESTION, category="Desk")) == "open"


def test_one_wrong_correction_changes_little():
    before = BUNDLED.lexicon.term_weights.copy()
    model = corrected_to("open", thread(QUESTION, ADVICE, WORKED))
    assert status_of(model, thread(QUESTION, ADVICE, WORKED)) == "solved"
    assert np.array_equal(BUNDLED.lexicon.term_weights, before)


def test_corrections_with_nothing_to_read_teach_nothing():
    assert corrected_to("solved", thread(("ann", None), ("bob", None))) is BUNDLED
    assert corrected_to("solved", thread(("ann", "Mein Drucker geht nicht mehr."))) is BUNDLED
    assert corrected_to("solved", thread(QUESTION).clear()) is BUNDLED

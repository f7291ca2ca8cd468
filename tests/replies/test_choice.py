import polars as pl
import pytest

from tests.replies.threads import ANSWER, FAILS, GUESS, OWN_FIX, WORKS, frame, planted, thread
from threadwise.posts import in_threads
from threadwise.present.replies import with_reasons
from threadwise.replies.context import JUDGED, ContextRanker
from threadwise.replies.evidence import Evidence
from threadwise.replies.protocol import as_shown, best_first
from threadwise.replies.training import train

UNTRAINED = ContextRanker.untrained()


def shown(*replies):
    posts = frame(thread("q", *replies))
    return with_reasons(as_shown(UNTRAINED.judge(posts, explain=True), posts)).to_dicts()


def ids(replies):
    return [reply["id"] for reply in replies]


def test_the_askers_own_fix_comes_first_and_is_an_answer():
    first, *_ = shown(GUESS, FAILS, OWN_FIX)
    assert first["id"] == "q.3"
    assert first["probability"] > 0.5
    assert first["reasons"][0] == "likeliest to be the best"
    assert "the asker's own solution" in first["reasons"]


def test_the_askers_thanks_are_no_fix():
    first, second = shown(GUESS, WORKS)
    assert (first["id"], second["id"]) == ("q.1", "q.2")
    assert second["probability"] < 0.2


def test_what_the_asker_says_next_decides_between_two_answers():
    seal = ("b", "Replace the rubber seal under the handle.")
    assert ids(shown(GUESS, FAILS, seal, WORKS))[0] == "q.3"
    assert ids(shown(GUESS, WORKS, seal))[0] == "q.1"


def test_a_thread_of_chatter_has_no_best_answer():
    judged = UNTRAINED.judge(frame(thread("q", ("a", "Same problem here"), ("b", "Me too. Any update?"))))
    assert judged.schema == JUDGED
    assert judged["best"].sum() < 0.5


@pytest.mark.parametrize("labels", [0, 400])
def test_skimming_questions_changes_nothing(real_posts, labels):
    ranker = (
        train(frame(*planted(labels, lambda answer: {"is_answer": answer}))).ranker if labels else UNTRAINED
    )
    posts = in_threads(real_posts("redash")).head(700)
    assert ranker.judge(posts, explain=True).equals(ranker.weigh(Evidence.of(posts), explain=True))


def test_people_outrank_the_model_only_where_replies_are_shown():
    replies = [
        ("a", ANSWER, {"is_answer": False}),
        GUESS,
        ("c", "lol", {"is_answer": True}),
        ("d", "Me too", {"accepted": True}),
    ]
    ordered = shown(*replies)
    assert ids(ordered) == ["q.4", "q.3", "q.2", "q.1"]
    assert [ordered[place]["reasons"][0] for place in (0, 1, 3)] == [
        "accepted as the answer",
        "labelled as an answer",
        "labelled as no answer",
    ]
    assert not any("likeliest to be the best" in reply["reasons"] for reply in ordered)
    assert set(best_first(UNTRAINED.judge(frame(thread("q", *replies))))["id"][:2]) == {"q.1", "q.2"}
    assert list(ordered[0]) == ["id", "parent_id", "probability", "reasons", "facts"]


def test_a_label_overrules_an_accepted_mark():
    assert ids(shown(("a", ANSWER, {"accepted": True, "is_answer": False}), GUESS)) == ["q.2", "q.1"]


def test_a_mark_in_one_thread_leaves_the_others_alone():
    posts = frame(thread("m", GUESS, ("b", "Me too", {"accepted": True})), thread("q", GUESS, FAILS, OWN_FIX))
    ordered = as_shown(UNTRAINED.judge(posts, explain=True), posts)
    assert ordered["id"][:2].to_list() == ["m.2", "m.1"]
    assert ordered[2:]["id", "facts"].rows() == [(r["id"], r["facts"]) for r in shown(GUESS, FAILS, OWN_FIX)]


def test_quality_floor_on_marks_that_the_bundled_model_never_saw(real_posts, data):
    files = [data / "statuses" / f"urho3d-{part}.csv" for part in ("train", "test")]
    labelled = pl.concat(pl.read_csv(file, columns=["id"], infer_schema=False) for file in files)
    posts = in_threads(real_posts("urho3d")).filter(
        ~pl.col("thread").is_in(labelled["id"].implode()),
        (pl.col("accepted").any() & (pl.len() > 3)).over("thread"),
    )
    firsts = best_first(UNTRAINED.judge(posts)).unique("parent_id", keep="first").join(posts, on="id")
    assert firsts["accepted"].fill_null(False).mean() > 0.48

import polars as pl
import pytest

from tests.replies.threads import frame, planted
from threadwise.errors import ThreadwiseError
from threadwise.evaluation.replies import evaluate_replies
from threadwise.evaluation.replies_metrics import label_metrics
from threadwise.posts import in_threads

LABELLED = frame(*planted(40, lambda answer: {"is_answer": answer}))


def by_method(result, metric):
    return dict(result.methods.select("method", metric).rows())


def test_metrics_of_a_worked_example():
    judged = pl.DataFrame(
        {
            "parent_id": [*"aaab"],
            "log_odds": [-40.0, 50.0, 40.0, -40.0],
            "is_answer": [True, False, True, False],
        }
    )
    expected = dict.fromkeys(
        ["accuracy", "answer_accuracy", "other_accuracy", "f1", "brier", "calibration_error"], 0.5
    )
    assert label_metrics(judged) == pytest.approx(expected | {"map": (1 / 2 + 2 / 3) / 4, "mrr": 1 / 4})


def test_ablation_adds_the_papers_experiments_and_the_telling_terms():
    result = evaluate_replies(LABELLED, methods=["nb"], ablate=True)
    scores = by_method(result, "map")
    assert list(scores) == ["nb", "nb without stop words", "nb without joined pairs", "order"]
    assert scores["nb"] > 0.95 > scores["order"]
    assert result.telling_terms.group_by("points_to", maintain_order=True).first()["term"].to_list() == [
        "zorp",
        "flim",
    ]


@pytest.mark.parametrize("leave_one_out", [False, True])
def test_no_thread_is_scored_by_a_model_that_saw_it(leave_one_out):
    # Each reply's only word is its own, so nothing but memory could rank them.
    posts = LABELLED.with_columns(body=pl.col("id").str.replace(".", "x", literal=True))
    scores = by_method(evaluate_replies(posts, methods=["nb"], leave_one_out=leave_one_out), "map")
    assert scores["nb"] == pytest.approx(scores["order"])


def test_nothing_to_score_against():
    with pytest.raises(ThreadwiseError, match=r"Community\.label"):
        evaluate_replies(frame(*planted(5, lambda answer: {})))


def test_quality_floor_with_labels(real_posts):
    result = evaluate_replies(
        in_threads(real_posts("qatar-train")), test=in_threads(real_posts("qatar-test"))
    )
    scores = by_method(result, "map")
    floors = {"context": 0.78, "bundled": 0.74, "nb": 0.70, "svm": 0.72}
    assert all(scores[method] > floor for method, floor in floors.items()), scores
    assert by_method(result, "calibration_error")["context"] < 0.04


def test_quality_floor_with_accepted_marks(real_posts):
    result = evaluate_replies(in_threads(real_posts("urho3d")), folds=3)
    assert by_method(result, "accepted_first")["context"] > 0.45

import polars as pl
import pytest

from threadwise.errors import ThreadwiseError
from threadwise.evaluation.statuses import status_figures
from threadwise.posts import IS_QUESTION, in_threads
from threadwise.threads.model import StatusModel
from threadwise.threads.turns import judge_turns, latest

FLOORS = {
    "redash": {"open_f1": 0.84, "solved_f1": 0.78, "accuracy": 0.83},
    "urho3d": {"open_f1": 0.74, "solved_f1": 0.72, "accuracy": 0.80},
}


@pytest.mark.parametrize("forum", FLOORS)
def test_the_bundled_model_keeps_its_floors(data, real_posts, forum):
    labels = pl.read_csv(data / "statuses" / f"{forum}-test.csv", schema_overrides={"id": pl.String})
    truth = dict(labels.filter("replied")["id", "status"].rows())
    posts = in_threads(real_posts(forum)).filter(
        pl.col("thread").is_in(list(truth)), pl.col("created") <= pl.col("asked") + pl.duration(days=3)
    )
    turns = latest(judge_turns(StatusModel.bundled(), posts.with_columns(accepted=False)))
    figures = status_figures((truth[thread], status) for thread, status in turns["thread", "status"].rows())
    assert figures["threads"] == len(truth)
    assert {name: figures[name] for name, floor in FLOORS[forum].items() if figures[name] < floor} == {}


def test_few_questions_of_another_field_are_hidden(real_posts):
    questions = in_threads(real_posts("onstartups").filter(IS_QUESTION).head(1000))
    assert (judge_turns(StatusModel.bundled(), questions)["status"] == "not_a_question").mean() < 0.05


def test_figures():
    pairs = [("open", "open"), ("open", "solved"), ("open", None), ("solved", "solved"), ("waiting", "open")]
    assert status_figures(pairs) == {
        "threads": 5,
        "accuracy": 0.4,
        "open_f1": 0.4,
        "open_precision": 0.5,
        "open_recall": 0.333,
        "waiting_f1": 0,
        "answered_f1": 0,
        "solved_f1": 0.667,
        "not_a_question_f1": 0,
    }
    with pytest.raises(ThreadwiseError, match="no threads"):
        status_figures([])

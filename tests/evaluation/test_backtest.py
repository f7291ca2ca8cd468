import json
import pickle
import re
import subprocess
import sys
from datetime import timedelta

import polars as pl
import pytest

from tests.evaluation.planted import SPLIT, TOPICS, planted_posts
from tests.topics.twin import START
from threadwise.errors import ThreadwiseError
from threadwise.evaluation.backtest import Plan, backtest
from threadwise.evaluation.splits import Period, paper_sample, replay_sample
from threadwise.posts import Post, in_threads, to_table, to_time
from threadwise.topics.settings import TopicSettings

POSTS = in_threads(planted_posts())
PERIOD = Period(None, SPLIT, None)
SETTINGS = [TopicSettings(topics=TOPICS)]


def values(result, method):
    return dict(result.figures.filter(method=method).select("metric", "value").rows())


def thread(id, day, asker, **scores):
    asked = START + timedelta(day)
    replies = [Post(id + user, id, user, asked + timedelta(hours=1), score) for user, score in scores.items()]
    return [Post(id, None, asker, asked, title="pumps"), *replies]


def test_a_replay_knows_its_questions_newcomers_and_best_answerers():
    posts = [
        *thread("old", 0, "ann", bo=1),
        *thread("unanswered", 2, "ann"),
        *thread("own", 2, "ann", ann=5),
        *thread("new", 3, "ann", ann=9, cy=2, di=2),
        *thread("known", 4, None, bo=1, cy=3),
        *thread("negative", 5, "ann", bo=0, ed=-1),
        *thread("late", 9, "ann", bo=1),
    ]
    sample = replay_sample(
        in_threads(to_table(posts)), Period(None, START + timedelta(1), START + timedelta(9))
    )
    assert sample.questions["id"].to_list() == ["new", "known", "negative"]
    assert sample.answerers.filter("is_newcomer").select("question", "user").rows() == [
        (0, "cy"),
        (0, "di"),
        (2, "ed"),
    ]
    assert sample.answerers.filter("is_best").select("question", "user").rows() == [(1, "cy")]


def test_without_scores_the_accepted_answer_is_the_best():
    posts = POSTS.with_columns(score=pl.lit(None, pl.Int64), accepted=pl.col("author") == "anyone")
    assert set(replay_sample(posts, PERIOD).answerers.filter("is_best")["user"]) == {"anyone"}
    with pytest.raises(ThreadwiseError, match="experts cannot be judged"):
        backtest(posts.with_columns(accepted=False), PERIOD, Plan(["recent"], SETTINGS, "best"))


def test_ties_do_not_favour_the_true_answerer():
    users = [f"user{number:02}" for number in range(40)]
    posts = thread("old", 0, "ann", **dict.fromkeys(users, 0))
    posts += [post for user in users for post in thread(f"for-{user}", 2, "ann", **{user: 0})]
    result = backtest(
        in_threads(to_table(posts)), Period(None, START + timedelta(1), None), Plan(["bm25"], SETTINGS)
    )
    assert values(result, "bm25")["msc@10"] == values(result, "recent")["msc@10"] == 10 / 40


def test_a_method_that_reads_the_question_gains_over_recent():
    result = backtest(POSTS, PERIOD, Plan(["ttea-act", "random"], SETTINGS, runs=2))
    first = {row["method"]: row for row in result.figures.filter(metric="msc@1").iter_rows(named=True)}
    assert first["ttea-act"]["low"] < first["ttea-act"]["value"] < first["ttea-act"]["high"]
    assert first["ttea-act"]["gain"] == pytest.approx(first["ttea-act"]["value"] - first["recent"]["value"])
    assert first["ttea-act"]["gain_low"] > 0.4
    assert first["random"]["gain_high"] < 0.1
    assert first["recent"]["gain_low"] == first["recent"]["gain_high"] == 0
    assert [row["runs"] for row in first.values()] == [2, 2, 1]


def test_experts_are_ranked_for_the_best_answer():
    found = {
        goal: values(backtest(POSTS, PERIOD, Plan(["tem-act"], SETTINGS, goal)), "tem-act")
        for goal in ("answer", "best")
    }
    assert found["answer"]["best@1"] < 0.3 < 0.7 < found["best"]["best@1"]


def test_refitting_learns_of_new_users_but_only_from_the_past():
    moved = pl.col("posted") >= SPLIT
    posts = POSTS.with_columns(
        pl.when(moved).then("new-" + pl.col("author")).otherwise("author").alias("author")
    )
    once, weekly, lately = (
        backtest(posts, PERIOD, Plan(["ttea-act"], SETTINGS, keeps_rankings=True, **options))
        for options in ({}, {"refit_days": 7}, {"refit_days": 7, "window_days": 7})
    )
    first_week = replay_sample(posts, Period(None, SPLIT, SPLIT + timedelta(7))).questions.height
    assert weekly.rankings.head(first_week).equals(once.rankings.head(first_week))
    assert values(once, "ttea-act")["msc@30"] == 0
    assert values(weekly, "ttea-act")["msc@30"] > 0.6
    assert values(lately, "ttea-act")["msc@1"] > values(weekly, "ttea-act")["msc@1"] + 0.3


def test_jobs_can_run_elsewhere_in_any_order():
    def elsewhere(function, jobs):
        return [function(pickle.loads(pickle.dumps(job))) for job in jobs[::-1]][::-1]

    plan = Plan(["tem", "cqarank", "random"], SETTINGS, runs=2)
    here, there = backtest(POSTS, PERIOD, plan), backtest(POSTS, PERIOD, plan, elsewhere)
    assert here.figures.drop("fit_seconds").equals(there.figures.drop("fit_seconds"))


@pytest.mark.parametrize(
    "dates",
    [
        (None, "2019-01-01", None),
        (None, "2021-01-01", None),
        ("2020-03-01", "2020-02-01", None),
        ("2022-01-01", None, None),
    ],
)
def test_a_period_that_cannot_work_names_splits_that_do(dates):
    with pytest.raises(ThreadwiseError, match="Use a `split` from") as raised:
        Period.within(POSTS, *(date and to_time(date) for date in dates))
    for split in re.findall(r"[\d-]{10}", str(raised.value))[-2:]:
        assert replay_sample(POSTS, Period.within(POSTS, None, to_time(split), None)).questions.height


def test_too_few_regulars_names_a_threshold_that_works():
    with pytest.raises(ThreadwiseError, match=r"Fewer than 2 users .* `min_posts=\d+` or less.* 2020-01-01"):
        paper_sample(POSTS, PERIOD, 5_000)
    with pytest.raises(ThreadwiseError, match="asked a later question"):
        paper_sample(POSTS, PERIOD, 50)


def test_the_reference_figures_of_the_paper_protocol_are_met(real_posts):
    period = Period(*map(to_time, ("2009-10-01", "2010-10-01", "2011-10-01")))
    reference = {
        "ttea": (0.198, 0.370),
        "ttea-act": (0.316, 0.486),
        "tem": (0.195, 0.365),
        "tem-act": (0.310, 0.511),
    }
    plan = Plan(
        list(reference), [TopicSettings("paper", time_bin="day", min_posts=6)], protocol="paper", runs=5
    )
    result = backtest(in_threads(real_posts("onstartups")), period, plan)
    assert result.samples.select("users", "questions").row(0) == (342, 210)
    for method, expected in reference.items():
        found = values(result, method)
        assert (found["msc@10"], found["msc@30"]) == pytest.approx(expected, abs=0.05), method


@pytest.mark.parametrize(("name", "split"), [("urho3d", "2019-07-01"), ("onstartups", "2012-08-01")])
def test_a_replay_equals_the_independent_scorer(real_posts, data, tmp_path, name, split):
    scorer = data.parent / "tools" / "score_routing.py"
    if not scorer.is_file():
        pytest.skip("no independent scorer beside the real data")
    plan = Plan(["bm25"], SETTINGS, keeps_rankings=True)
    result = backtest(in_threads(real_posts(name)), Period(None, to_time(split), None), plan)
    result.rankings.write_ndjson(tmp_path / "rankings.jsonl")
    command = [
        sys.executable,
        scorer,
        data / "communities" / f"{name}.parquet",
        split,
        tmp_path / "rankings.jsonl",
    ]
    scored = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert scored["questions"] == result.samples["questions"].item()
    for method, expected in (("bm25", scored["run"]), ("recent", scored["recent"])):
        assert {metric: values(result, method)[metric] for metric in expected} == pytest.approx(
            expected, abs=1e-4
        )

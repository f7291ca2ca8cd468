"""The live router on questions that have waited: against `recent`, against itself, and its calibration.

uv run python benchmarks/routing_waits.py [--validation] [COMMUNITY]...

Settings are chosen with --validation, on periods that end where the test periods begin.
"""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
from routing_trials import print_calibration, trials

from threadwise.evaluation.metrics import DEPTH, METRICS, means_with_intervals, question_metrics
from threadwise.evaluation.splits import Sample, replay_sample
from threadwise.posts import HELPS_ANOTHER, between
from threadwise.routing.live.adviser import Adviser
from threadwise.routing.live.reply_odds import HORIZON
from threadwise.routing.live.router import LiveRouter
from threadwise.routing.methods import fit_router
from threadwise.routing.protocol import questions_of
from threadwise.topics.settings import TopicSettings

DAY = timedelta(1)
SHOWN = ("msc@3", "msc@10", "mrr")
FORUMS = ("redash", "urho3d")
CHANCE_BANDS = (0.003, 0.01, 0.03, 0.1)
CALIBRATION_WAITS, CALIBRATION_QUESTIONS = (1, 3, 7), 1_000


def metrics_of(router: LiveRouter, sample: Sample) -> np.ndarray:
    """(methods, questions, SHOWN) for `live`, `recent`, and `live` given the text as a new question."""
    questions, recent = (
        list(questions_of(sample.questions)),
        fit_router("recent", sample.posts, TopicSettings()),
    )
    runs = ((router, questions), (recent, questions), (router, [replace(one, id=None) for one in questions]))
    found = [
        question_metrics([method.rank(one, DEPTH).users for one in asked], sample.answerers)
        for method, asked in runs
    ]
    return np.array(found)[..., [METRICS.index(name) for name in SHOWN]]


def report_gains(label: str, metrics: np.ndarray) -> None:
    live, recent, as_new = metrics
    print(f"{label}: {len(live):,} questions first answered after 24 hours")
    for column, name in enumerate(SHOWN):
        print(f"  {name:7} live {live[:, column].mean():.3f}", end="")
        for other, values in (("recent", recent), ("as new", as_new)):
            gain, low, high = means_with_intervals(live - values)[:, column]
            print(
                f"  {other} {values[:, column].mean():.3f}, {gain:+.3f} ({low:+.3f} to {high:+.3f})", end=""
            )
        print()


def report_calibration(router: LiveRouter, sample: Sample) -> None:
    """For the first ten users of questions that had no answer after some days, whatever came of them."""
    last = sample.posts["posted"][-1] - (HORIZON + max(CALIBRATION_WAITS)) * DAY
    posts = sample.posts.filter(between("asked", sample.period.split, last))
    joined = posts.filter(HELPS_ANOTHER).unique(["thread", "author"], keep="first", maintain_order=True)
    delays = {
        (row[0], row[1]): row[2]
        for row in joined.select("thread", "author", delay=pl.col("posted") - pl.col("asked")).rows()
    }
    chances, happened = [], []
    for days in CALIBRATION_WAITS:
        wait = days * DAY
        early = posts.filter(HELPS_ANOTHER, pl.col("posted") <= pl.col("asked") + wait)
        answered = early.filter("answers") if "answers" in posts.columns else early
        waiting = list(questions_of(posts.join(answered, on="thread", how="anti", maintain_order="left")))
        for question in waiting[:: len(waiting) // CALIBRATION_QUESTIONS + 1]:
            advice = Adviser(router, question.asked + wait).advise(question, similar=0)
            for one in advice.suggestions:
                chances.append(one.chance * advice.reply_chance)
                happened.append(wait < delays.get((question.id, one.user), wait) < wait + HORIZON * DAY)
    print_calibration("who answered", chances, happened, CHANCE_BANDS)


results = {}
for trial in trials():
    sample = replay_sample(trial.posts, trial.sample.period, DAY)
    results[trial.name] = metrics_of(trial.router, sample)
    report_gains(f"{trial.name}, from {sample.period.split:%F}", results[trial.name])
    report_calibration(trial.router, sample)
if results.keys() >= set(FORUMS):
    report_gains(" and ".join(FORUMS), np.concatenate([results[name] for name in FORUMS], axis=1))

"""A backtest of routing methods: its jobs, and their outcomes as figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from operator import call

import numpy as np
import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.evaluation.jobs import Job, Outcome, run_job
from threadwise.evaluation.metrics import METRICS, means_with_intervals
from threadwise.evaluation.splits import Period, Protocol, Sample, paper_sample, replay_sample
from threadwise.routing.methods import TOPIC_MODEL_OF
from threadwise.routing.protocol import Goal
from threadwise.topics.corpus import Mapper
from threadwise.topics.settings import TopicSettings

# Every method is compared with this one, question by question.
YARDSTICK = "recent"
_SEEDLESS = ("recent", "bm25")
_LONGEST_WAIT = timedelta(365)


@dataclass(frozen=True)
class Plan:
    """Each method is run with each of `settings`, and `runs` times with seeds that count up from theirs."""

    methods: Sequence[str]
    settings: Sequence[TopicSettings]
    goal: Goal = "answer"
    protocol: Protocol = "replay"
    runs: int = 1
    refit_days: int | None = None
    window_days: int | None = None
    keeps_rankings: bool = False
    # Test only the questions that waited this long for an answer, and route them then.
    after: timedelta = timedelta()

    def __post_init__(self) -> None:
        for option, value in (
            ("--runs", self.runs),
            ("--refit-days", self.refit_days),
            ("--window-days", self.window_days),
        ):
            if value is not None and not 1 <= value <= 100_000:
                raise ThreadwiseError(f"{option} is {value}, but must be from 1 to 100,000.")
        if self.protocol == "paper" and (self.refit_days or self.window_days):
            raise ThreadwiseError("The paper's protocol fits once. Leave out --refit-days and --window-days.")
        if not timedelta() <= self.after <= _LONGEST_WAIT:
            raise ThreadwiseError(f"--after must be from 0 to {_LONGEST_WAIT.days} days.")
        if self.protocol == "paper" and self.after:
            raise ThreadwiseError(
                "The paper's protocol routes questions as they are asked. Leave out --after."
            )
        if self.keeps_rankings and len(self.methods) * len(self.settings) * self.runs > 1:
            raise ThreadwiseError(
                "--rankings holds one run. Give one --method, --topics and --min-posts, and no --runs."
            )

    def jobs(self, sample: Sample, settings: Sequence[TopicSettings]) -> Iterator[Job]:
        by_model = defaultdict(list)
        for method in dict.fromkeys([*self.methods, YARDSTICK]):
            by_model[TOPIC_MODEL_OF.get(method, method)].append(method)
        threads = sample.training["thread"].n_unique()
        for model, methods in by_model.items():
            keeps = self.keeps_rankings and methods[0] in self.methods
            for chosen in settings if _has_topics(model) else settings[:1]:
                for run in range(1 if model in _SEEDLESS else self.runs):
                    seeded = replace(chosen.sized_for(threads), seed=chosen.seed + run)
                    yield Job(tuple(methods), seeded, self.goal, self.refit_days, self.window_days, keeps)


@dataclass(frozen=True)
class Backtest:
    goal: Goal
    protocol: Protocol
    since: datetime | None
    split: datetime
    until: datetime | None
    # How long the test questions had waited when they were routed.
    after_hours: float
    # One row, or under the paper's protocol one for each `min_posts`: `training_posts`, their `users`, test
    # `questions`, and how many of those `only_newcomers` answered, are `self_answered` and are `with_best`.
    samples: pl.DataFrame
    # A row a `method`, `topics`, `min_posts` and `metric`: its `value` over `runs` seeds, from `low` to
    # `high`; its `gain` over `recent`, from `gain_low` to `gain_high`; and the median `fit_seconds`.
    figures: pl.DataFrame
    # `question` and `users`, if asked for.
    rankings: pl.DataFrame | None = None


def backtest(posts: pl.DataFrame, period: Period, plan: Plan, map: Mapper = map) -> Backtest:
    """`posts` are from `in_threads`."""
    trials = _trials(posts, period, plan)
    if plan.goal == "best" and not all(sample.answerers["is_best"].any() for sample, _ in trials.values()):
        raise ThreadwiseError(
            "No test question has one best answer among several, by score or accepted mark, so experts "
            "cannot be judged. Use an earlier --split, or `threadwise evaluate routing`."
        )
    samples, figures, rankings = [], [], None
    for min_posts, (sample, settings) in trials.items():
        jobs = [partial(run_job, sample, job) for job in plan.jobs(sample, settings)]
        outcomes = [outcome for done in map(call, jobs) for outcome in done]
        samples.append({"min_posts": min_posts, **_describe(sample)})
        figures.append(_figures(outcomes, min_posts))
        for kept in (outcome.rankings for outcome in outcomes if outcome.rankings is not None):
            rankings = sample.questions.select(question="id", users=pl.Series(kept, dtype=pl.List(pl.String)))
    described = pl.DataFrame(samples, schema_overrides={"min_posts": pl.Int64})
    return Backtest(
        plan.goal,
        plan.protocol,
        period.since,
        period.split,
        period.until,
        plan.after / timedelta(hours=1),
        described,
        pl.concat(figures),
        rankings,
    )


def _trials(
    posts: pl.DataFrame, period: Period, plan: Plan
) -> dict[int | None, tuple[Sample, Sequence[TopicSettings]]]:
    """Each sample, by the `min_posts` that chose it, and the settings to try on it."""
    if plan.protocol == "replay":
        return {None: (replay_sample(posts, period, plan.after), plan.settings)}
    return {
        least: (
            paper_sample(posts, period, least),
            [chosen for chosen in plan.settings if chosen.min_posts == least],
        )
        for least in dict.fromkeys(chosen.min_posts for chosen in plan.settings)
    }


def _has_topics(method: str) -> bool:
    return method == "live" or method in TOPIC_MODEL_OF


def _describe(sample: Sample) -> dict[str, int]:
    authors = sample.training["author"]
    by_question = sample.answerers.group_by("question").agg(
        only_newcomers=pl.col("is_newcomer").all(),
        self_answered=pl.col("is_asker").any(),
        with_best=pl.col("is_best").any(),
    )
    return {
        "training_posts": authors.count() if sample.protocol == "paper" else len(authors),
        "users": authors.drop_nulls().n_unique(),
        "questions": sample.questions.height,
        **by_question.drop("question").sum().row(0, named=True),
    }


def _figures(outcomes: list[Outcome], min_posts: int | None) -> pl.DataFrame:
    """Seeds are averaged for each question, and the questions are then resampled."""
    runs: dict[tuple[str, int | None, int | None], list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        chosen = outcome.settings
        topics, least = (
            (chosen.topics, chosen.min_posts) if _has_topics(outcome.method) else (None, min_posts)
        )
        runs[outcome.method, topics, least].append(outcome)
    yardstick = runs[YARDSTICK, None, min_posts][0].metrics
    parts = []
    for (method, topics, least), repeats in runs.items():
        values = np.mean([outcome.metrics for outcome in repeats], axis=0)
        own, gain = np.hsplit(means_with_intervals(np.hstack([values, values - yardstick])), 2)
        names = ("value", "low", "high", "gain", "gain_low", "gain_high")
        seconds = float(np.median([outcome.fit_seconds for outcome in repeats]))
        labels = {"method": method, "topics": topics, "min_posts": least, "metric": METRICS}
        columns = (
            labels
            | dict(zip(names, [*own, *gain], strict=True))
            | {"runs": len(repeats), "fit_seconds": seconds}
        )
        parts.append(pl.DataFrame(columns).cast(dict.fromkeys(("topics", "min_posts", "runs"), pl.Int64)))
    return pl.concat(parts).drop_nans("value")

"""One unit of a backtest: fit a model with one seed, and rank users for every test question.

A job reads nothing but its sample, so jobs may run in any order, or in other processes.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby

import polars as pl

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.evaluation.metrics import DEPTH, Floats, question_metrics
from threadwise.evaluation.splits import Sample
from threadwise.posts import between, replies_are_all_answers
from threadwise.routing.methods import TOPIC_MODEL_OF, fit_router, fit_topic_routers
from threadwise.routing.protocol import Goal, Question, Router, questions_of
from threadwise.threads.answers import with_answers_when_posted
from threadwise.topics.baselines.models import load_kernels
from threadwise.topics.corpus import Corpus
from threadwise.topics.settings import TopicSettings


@dataclass(frozen=True)
class Job:
    """`methods` is one method, or several that score users by the same topic model."""

    methods: tuple[str, ...]
    settings: TopicSettings
    goal: Goal
    # For topic models: how often to fit them again, and how far back each fit reads.
    refit_days: int | None = None
    window_days: int | None = None
    keeps_rankings: bool = False


@dataclass(frozen=True)
class Outcome:
    method: str
    settings: TopicSettings
    fit_seconds: float
    metrics: Floats  # (questions, METRICS)
    rankings: list[list[str]] | None


@dataclass(frozen=True)
class _Stage:
    """The job's routers as they stand for a run of the questions."""

    routers: Sequence[Router]
    fit_seconds: float
    questions: list[Question]


def run_job(sample: Sample, job: Job) -> list[Outcome]:
    stages = _topic_stages(sample, job) if job.methods[0] in TOPIC_MODEL_OF else [_only_stage(sample, job)]
    rankings: list[list[list[str]]] = [[] for _ in job.methods]
    seconds = 0.0
    for stage in stages:
        seconds += stage.fit_seconds
        for method, router, ranked in zip(job.methods, stage.routers, rankings, strict=True):
            with progress.task(f"Testing {method}", len(stage.questions)) as advance:
                for question in stage.questions:
                    ranked.append(router.rank(question, DEPTH, job.goal).users)
                    advance(1)
    return [
        Outcome(
            method,
            job.settings,
            seconds,
            question_metrics(ranked, sample.answerers),
            ranked if job.keeps_rankings else None,
        )
        for method, ranked in zip(job.methods, rankings, strict=True)
    ]


def _only_stage(sample: Sample, job: Job) -> _Stage:
    """Fitted before the split, the router reads on, and ranks by the posts from before each question."""
    (method,), posts, known = job.methods, sample.posts, sample.training.height
    if method == "live" and not replies_are_all_answers(sample.training):
        posts = with_answers_when_posted(posts)
    if method == "live":
        load_kernels("ttea")
    started = time.perf_counter()
    router = fit_router(method, posts.head(known), job.settings)
    seconds = time.perf_counter() - started
    router.observe(posts.slice(known))
    questions = list(questions_of(sample.questions))
    if sample.protocol == "paper" and method != "live":
        # These know the asker only to leave them out, which the paper does not do.
        questions = [replace(question, asker=None) for question in questions]
    return _Stage([router], seconds, questions)


def _topic_stages(sample: Sample, job: Job) -> Iterator[_Stage]:
    split = sample.period.split
    load_kernels(TOPIC_MODEL_OF[job.methods[0]])

    def last_fit(question: Question) -> datetime:
        step = timedelta(job.refit_days or 0)
        return split + (question.asked - split) // step * step if step else split

    for moment, questions in groupby(questions_of(sample.questions), last_fit):
        corpus = (
            sample.corpus
            if moment == split and not job.window_days
            else Corpus.learn(_window(sample, job, moment))
        )
        started = time.perf_counter()
        routers = fit_topic_routers(job.methods, corpus, job.settings)
        seconds = time.perf_counter() - started
        routers = [replace(router, keeps_asker=sample.protocol == "paper") for router in routers]
        yield _Stage(routers, seconds, list(questions))


def _window(sample: Sample, job: Job, moment: datetime) -> pl.DataFrame:
    start = moment - timedelta(job.window_days) if job.window_days else None
    posts = sample.posts.filter(between("posted", start, moment))
    if start and posts.height < job.settings.topic_count:
        raise ThreadwiseError(
            f"The window before {moment:%F} has fewer posts than topics. Raise --window-days."
        )
    return posts

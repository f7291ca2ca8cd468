"""What each group of the live router's signals adds, how it does beyond the busiest, and its calibration.

uv run python benchmarks/routing_signals.py [--validation]

Settings are chosen with --validation, on periods that end where the test periods begin.
"""

import sys
from collections.abc import Iterator

import numpy as np
import polars as pl
from real_data import real_posts, routing_period

from threadwise.evaluation.metrics import DEPTH, METRICS, question_metrics
from threadwise.evaluation.splits import Sample, replay_sample
from threadwise.posts import between, in_threads, replies_are_all_answers
from threadwise.routing.live.learning import learn_ranker
from threadwise.routing.live.ranker import Ranker, columns_of
from threadwise.routing.live.router import LiveRouter
from threadwise.routing.live.signals import Matching
from threadwise.routing.live.training import Replayed, examples_of, replay, training_questions
from threadwise.routing.methods import fit_router
from threadwise.routing.protocol import questions_of
from threadwise.threads.answers import with_answers_when_posted
from threadwise.topics.settings import TopicSettings

CHANCE_BANDS = (0.03, 0.06, 0.12, 0.25)


def figures(rankings: list[list[str]], answerers: pl.DataFrame, *names: str) -> str:
    means = np.nanmean(question_metrics(rankings, answerers)[:, [METRICS.index(name) for name in names]], 0)
    return "  ".join(f"{name} {mean:.3f}" for name, mean in zip(names, means, strict=True))


def keeping(replayed: list[Replayed], groups: set[str]) -> Iterator[Replayed]:
    for one in replayed:
        yield one._replace(signals={k: v for k, v in one.signals.items() if k.split(".")[0] in groups})


def rankings_by(ranker: Ranker, tested: Iterator[Replayed], names: list[str]) -> list[list[list[str]]]:
    """For each goal."""
    orders = [one.users[np.argsort(-ranker.scores(columns_of(one.signals)), axis=0)] for one in tested]
    return [[[names[user] for user in order[:, goal].tolist()] for order in orders] for goal in (0, 1)]


def report_groups(router: LiveRouter, later: pl.DataFrame, sample: Sample) -> None:
    """The ranker is learned anew without each group. The candidates stay the same."""
    memory = router.memory
    questions = training_questions(memory)
    taught = list(replay(memory, questions))
    rankers = {}
    groups = dict.fromkeys(name.split(".")[0] for name in taught[0].signals)
    variants = {"all signals": set(groups), "activity alone": {"activity"}}
    variants |= {f"without {group}": set(groups) - {group} for group in groups}
    for label, kept in variants.items():
        rankers[label] = (learn_ranker(examples_of(memory, questions, keeping(taught, kept))), kept)
    rankers["the fixed blend"] = (Ranker(None, 0, 1, router.ranker.curves), set(groups))

    router.observe(later)
    tested = list(replay(memory, np.array([memory.history.rows[id] for id in sample.questions["id"]])))
    for label, (ranker, kept) in rankers.items():
        answer, best = rankings_by(ranker, keeping(tested, kept), memory.history.users)
        found = figures(answer, sample.answerers, "msc@10", "mrr"), figures(best, sample.answerers, "best@10")
        print(f"  {label:22}", *found, sep="  ")


def report_beyond_busiest(router: LiveRouter, sample: Sample) -> None:
    """The share of answers, by users other than the period's ten busiest, whose author was suggested."""
    counts = sample.answerers["user"].value_counts().sort("count", "user", descending=True)
    others = sample.answerers.filter(~pl.col("user").is_in(counts["user"].head(10).to_list()))
    print(f"  {others.height / sample.answerers.height:.0%} of answers are not by the ten busiest;", end=" ")
    print(f"{others['is_newcomer'].mean():.0%} of those are by users who had never answered")
    recent = fit_router("recent", sample.posts, TopicSettings())
    for label, method in (("live", router), ("recent", recent)):
        rankings = [method.rank(question, DEPTH).users for question in questions_of(sample.questions)]
        each = [rankings[question] for question in others["question"]]
        print(
            f"  {label:24}{figures(each, others.drop('question').with_row_index('question'), 'r@10', 'r@30')}"
        )


def report_calibration(router: LiveRouter, sample: Sample) -> None:
    """For the first ten users of every question, whether it was answered or not."""
    memory, history = router.memory, router.memory.history
    answered = set(
        zip(history.thread[history.answers].tolist(), history.user[history.answers].tolist(), strict=True)
    )
    chances, happened = [], []
    for row in np.unique(history.thread[history.thread >= sample.training.height]).tolist():
        scored = router.score(Matching(memory, memory.replayed(row)), "answer", DEPTH)
        chances += scored.chances[:10].tolist()
        happened += [(row, user) in answered for user in scored.users[:10].tolist()]
    bands = np.digitize(chances, CHANCE_BANDS)
    sizes, said, seen = (np.bincount(bands, values) for values in (None, chances, happened))
    pairs = (
        f"{said[band] / size:.3f}/{seen[band] / size:.3f}" for band, size in enumerate(sizes) if size >= 50
    )
    print("  chance given/share who answered:", *pairs)


for name in ("physics", "onstartups", "urho3d"):
    period = routing_period(name, validation="--validation" in sys.argv)
    whole = in_threads(real_posts(name)).filter(between("posted", None, period.until))
    sample = replay_sample(whole, period)
    posts = (
        sample.posts if replies_are_all_answers(sample.training) else with_answers_when_posted(sample.posts)
    )
    print(f"{name}: {sample.questions.height:,} questions from {period.split:%F}")
    router = fit_router("live", posts.head(sample.training.height), TopicSettings())
    assert isinstance(router, LiveRouter)
    report_groups(router, posts.slice(sample.training.height), sample)
    report_beyond_busiest(router, sample)
    report_calibration(router, sample)

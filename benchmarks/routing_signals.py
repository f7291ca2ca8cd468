"""The live router's ceiling, what each group of signals adds, its reach beyond the busiest, and calibration.

uv run python benchmarks/routing_signals.py [--validation] [COMMUNITY]...

Settings are chosen with --validation, on periods that end where the test periods begin.
"""

import numpy as np
import polars as pl
from routing_trials import Trial, print_calibration, trials

from threadwise.evaluation.metrics import DEPTH, METRICS, question_metrics
from threadwise.evaluation.splits import Sample
from threadwise.routing.live.history import NOBODY
from threadwise.routing.live.learning import Examples, learn_ranker
from threadwise.routing.live.matching import CANDIDATES
from threadwise.routing.live.ranker import BLEND, columns_of
from threadwise.routing.live.replay import Moments, Replayed
from threadwise.routing.live.router import LiveRouter
from threadwise.routing.live.signals import Reading
from threadwise.routing.live.training import training_questions
from threadwise.routing.methods import fit_router
from threadwise.routing.protocol import questions_of
from threadwise.topics.settings import TopicSettings

CHANCE_BANDS = (0.03, 0.06, 0.12, 0.25)
GROUP_OF_COLUMN = np.array([name.split(".")[0] for name, weights in BLEND.items() for _ in weights])
WEIGHTS = np.array([weight for weights in BLEND.values() for weight in weights], np.float32)


def figures(rankings: list[list[str]], answerers: pl.DataFrame, *names: str) -> str:
    means = np.nanmean(question_metrics(rankings, answerers)[:, [METRICS.index(name) for name in names]], 0)
    return "  ".join(f"{name} {mean:.3f}" for name, mean in zip(names, means, strict=True))


def keeping(columns: np.ndarray, groups: set[str]) -> np.ndarray:
    """The other groups' signals become zero, in the blend too."""
    kept = columns * np.r_[False, np.isin(GROUP_OF_COLUMN, list(groups))]
    kept[..., 0] = kept[..., 1:] @ WEIGHTS
    return kept


def report_ceiling(trial: Trial) -> None:
    """The share of questions that a perfect ranker could get right."""
    memory, history = trial.router.memory, trial.router.memory.history
    shares = {"had posted before": [], "had answered before": [], "is a candidate": []}
    for block in Moments.of(memory, trial.questions).blocks():
        rows, places = block.joiners(history, np.inf)
        users, matching = history.user[rows], block.matching(memory)
        habits, last_post = memory.habits.read(users[:, None], matching.now[places], matching.counted[places])
        is_candidate = (matching.candidates()[places] == users[:, None]).any(axis=1)
        found = np.isfinite(last_post[:, 0]), habits["answers"][:, 0, -1] > 0, is_candidate
        for label, holds in zip(shares, found, strict=True):
            shares[label] += (np.bincount(places, holds, len(matching)) > 0).tolist()
    print("  one who answered", ", ".join(f"{label} {np.mean(each):.3f}" for label, each in shares.items()))


def report_groups(trial: Trial) -> None:
    """The ranker is learned anew without each group. The candidates stay the same."""
    past, memory = trial.fitted.memory, trial.router.memory
    replays = (Replayed(past, block) for block in Moments.of(past, training_questions(past)).blocks())
    taught = Examples.joined([one.examples(columns_of(one.reading.signals())) for one in replays])
    tested = []
    for block in Moments.of(memory, trial.questions).blocks():
        matching = block.matching(memory)
        users = matching.candidates()
        tested.append((users, columns_of(Reading(matching, users).signals())))

    groups = dict.fromkeys(GROUP_OF_COLUMN.tolist())
    variants = {"all signals": set(groups), "activity alone": {"activity"}}
    variants |= {f"without {group}": set(groups) - {group} for group in groups}
    variants |= {
        "without words, own_words": set(groups) - {"words", "own_words"},
        "the fixed blend": set(groups),
    }
    for label, kept in variants.items():
        examples = (
            Examples.joined([])
            if "blend" in label
            else taught._replace(columns=keeping(taught.columns, kept))
        )
        ranker, rankings = learn_ranker(examples, 1), []
        for users, columns in tested:
            ranked = np.take_along_axis(users, np.argsort(-ranker.scores(keeping(columns, kept))), axis=1)
            rankings += [
                [memory.history.users[user] for user in row if user != NOBODY] for row in ranked.tolist()
            ]
        print(f"  {label:26}{figures(rankings, trial.sample.answerers, 'msc@10', 'mrr')}")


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
    asked = np.unique(history.thread[history.thread >= sample.training.height])
    for place, row in enumerate(asked.tolist()):
        scored = router.score(
            Moments.of(memory, asked[place : place + 1]).matching(memory), "answer", CANDIDATES
        )
        chances += scored.chances[:10].tolist()
        happened += [(row, user) in answered for user in scored.users[:10].tolist()]
    print_calibration("who answered", chances, happened, CHANCE_BANDS)


for trial in trials():
    print(f"{trial.name}: {len(trial.questions):,} questions from {trial.sample.period.split:%F}")
    report_ceiling(trial)
    report_groups(trial)
    report_beyond_busiest(trial.router, trial.sample)
    report_calibration(trial.router, trial.sample)

"""How well the live router foresees which of a question's answerers will answer best.

uv run python benchmarks/routing_quality.py [--validation] [COMMUNITY]...

It reads the questions that several of the candidates answered, where one did better than the others.
"""

import numpy as np
from routing_trials import Trial, print_calibration, trials

from threadwise.evaluation.metrics import means_with_intervals
from threadwise.routing.live.matching import CANDIDATES
from threadwise.routing.live.quality_training import grades_of
from threadwise.routing.live.replay import Moments

CHANCE_BANDS = (0.35, 0.45, 0.55, 0.65)


def report(trial: Trial) -> None:
    router, memory = trial.router, trial.router.memory
    firsts, chances, won = [], [], []
    for question in trial.questions[:, None]:
        matching = Moments.of(memory, question).matching(memory)
        best = router.score(matching, "best", CANDIDATES)
        (grades,) = grades_of(memory, question, best.users[None])
        answered = np.flatnonzero(~np.isnan(grades))
        users, given, grades = best.users[answered], best.chances[answered], grades[answered]
        winners, losers = np.nonzero(grades[:, None] > grades)
        chances += [*given[winners], *given[losers]]
        won += [True] * len(winners) + [False] * len(losers)
        if len(users) > 1 and np.count_nonzero(grades == grades.max()) == 1:
            likeliest = router.score(matching, "answer", CANDIDATES, users.tolist()).users
            first, winner = likeliest[np.isin(likeliest, users)][0], users[grades.argmax()]
            firsts.append((users[given.argmax()] == winner, first == winner, 1 / len(users)))
    by_quality, *others = np.array(firsts).T
    print(f"{trial.name}: of {len(firsts):,} questions, the highest chance won {by_quality.mean():.3f}")
    for label, other in zip(("the likeliest to answer", "one taken by lot"), others, strict=True):
        gain, low, high = means_with_intervals((by_quality - other)[:, None])[:, 0]
        print(f"  {label} was the best in {other.mean():.3f}: {gain:+.3f} ({low:+.3f} to {high:+.3f})")
    print_calibration("of pairs won", chances, won, CHANCE_BANDS)


for trial in trials():
    report(trial)

"""Whether `impact` finds a planted effect, and none where there is none, when it is looked at every week.

uv run python benchmarks/holdout.py --runs 400
"""

import argparse
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from threadwise.outreach.effects import Comparison, Verdict, compare
from threadwise.posts import TIME

START = datetime(2024, 1, 1, tzinfo=UTC)
BASE_RATE = 0.3


def simulated(random: np.random.Generator, size: int, share: float, effect: float) -> pl.DataFrame:
    """Synthetic questions. Asking raises the chance of an answer in three days by `effect`."""
    held_out = random.random(size) < share
    # Good and bad seasons, which both arms share.
    chance = BASE_RATE + 0.1 * np.sin(np.arange(size) / 40) + effect * ~held_out
    hours = np.where(random.random(size) < chance, 72 * random.random(size), np.nan)
    return pl.DataFrame({"held_out": held_out, "was_asked": ~held_out, "hours": hours}).select(
        "held_out",
        "was_asked",
        share=pl.lit(share),
        entered=pl.lit(START, TIME),
        first_answer=pl.lit(START, TIME) + timedelta(hours=1) * pl.col("hours").fill_nan(None),
    )


def looks(questions: pl.DataFrame, share: float, step: int) -> list[Comparison]:
    found = (compare(questions.head(size), share) for size in range(step, questions.height + 1, step))
    return [look for look in found if look.answer_rate]


def covers(look: Comparison, effect: float) -> bool:
    """An answer comes halfway through the 72 hours on average, so each one saves 36."""
    rate, wait = look.answer_rate, look.wait_hours
    return rate.low <= effect <= rate.high and wait.low <= -36 * effect <= wait.high


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--weeks", type=int, default=52)
    parser.add_argument("--weekly", type=int, default=20, help="questions that fall due in a week")
    options = parser.parse_args()
    print("held out  effect  both intervals held at every look  ever said to help or harm  mean estimate")
    for share, effect in ((0.5, 0), (0.2, 0), (0.5, 0.1), (0.5, 0.2)):
        random = np.random.default_rng(1)
        runs = [
            looks(simulated(random, options.weeks * options.weekly, share, effect), share, options.weekly)
            for _ in range(options.runs)
        ]
        held = np.mean([all(covers(look, effect) for look in run) for run in runs])
        said = np.mean([any(look.verdict in (Verdict.helps, Verdict.harms) for look in run) for run in runs])
        estimate = np.mean([run[-1].answer_rate.estimate for run in runs])
        print(f"{share:8.0%}  {effect:+6.2f}  {held:33.1%}  {said:25.1%}  {estimate:+13.3f}")


if __name__ == "__main__":
    main()

"""The choices that shape a fit."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from threadwise.errors import ThreadwiseError

TimeBin = Literal["month", "week", "day", "hour", "weekday"]
Preset = Literal["default", "paper"]

MOST_TOPICS = 1_000
MOST_LEVELS = 100


@dataclass(frozen=True)
class Priors:
    """Dirichlet priors, with the paper's letters."""

    interest: float  # alpha, and alpha 1
    habit: float  # alpha in TTEA's sampler and in routing: the larger, the less a few posts say of a user
    word: float  # delta; outside the paper's preset its mean, shared out by each word's frequency
    tag: float  # gamma
    time: float  # beta
    level: float  # eta


@dataclass(frozen=True)
class TopicSettings:
    """What is left as None is chosen by the preset, and for `topics` by the community's size."""

    preset: Preset = "default"
    topics: int | None = None
    levels: int = 10
    time_bin: TimeBin = "month"
    min_posts: int = 0
    sweeps: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("--preset", self.preset, get_args(Preset))
        check_choice("--time-bin", self.time_bin, get_args(TimeBin))
        for option, value, least, most in (
            ("--topics", 2 if self.topics is None else self.topics, 2, MOST_TOPICS),
            ("--levels", self.levels, 1, MOST_LEVELS),
            ("--min-posts", self.min_posts, 0, 2**31),
            ("--sweeps", 1 if self.sweeps is None else self.sweeps, 1, 2**31),
            ("--seed", self.seed, 0, 2**63),
        ):
            if not least <= value <= most:
                raise ThreadwiseError(f"{option} is {value}, but must be from {least} to {most:,}.")

    def sized_for(self, threads: int) -> "TopicSettings":
        """These settings with a number of topics: the paper's 30, or fewer for a small community."""
        if self.topics is not None:
            return self
        return replace(
            self, topics=30 if self.preset == "paper" else min(max(round(threads**0.5 / 2), 2), 30)
        )

    @property
    def topic_count(self) -> int:
        assert self.topics is not None, "call sized_for first"
        return self.topics

    @property
    def most_sweeps(self) -> int:
        return self.sweeps or (100 if self.preset == "paper" else 300)

    @property
    def priors(self) -> Priors:
        if self.preset == "paper":
            alpha = 50 / self.topic_count
            return Priors(interest=alpha, habit=alpha, word=0.01, tag=0.001, time=0.01, level=0.01)
        # With a small time prior, posts join a topic for their date alone, which inflates every trend.
        return Priors(interest=0.5, habit=5.0, word=0.5, tag=0.1, time=100.0, level=1.0)

    def word_priors(self, uses: NDArray[Any]) -> NDArray[np.float64]:
        """Delta for each word, given how often each is used.

        A large even prior empties small topics, and a small one locks posts into their first topic.
        One that follows the community's own word frequencies does neither.
        """
        shares = np.ones(len(uses)) if self.preset == "paper" else np.maximum(uses, 1)
        return np.asarray(self.priors.word * len(uses) * shares / max(shares.sum(), 1)).clip(min=1e-4)


def check_choice(option: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise ThreadwiseError(f"{option} is {value!r}, but must be one of {', '.join(choices)}.")

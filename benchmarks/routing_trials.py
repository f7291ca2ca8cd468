"""What the benchmarks of routing's accuracy share: a router that was fitted before a split, and read on."""

import sys
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import polars as pl
from real_data import ROUTING_SPLITS, real_posts, routing_period

from threadwise.evaluation.splits import Sample, replay_sample
from threadwise.posts import between, in_threads, replies_are_all_answers
from threadwise.routing.live.router import LiveRouter
from threadwise.routing.methods import fit_router
from threadwise.threads.answers import with_answers_when_posted
from threadwise.topics.settings import TopicSettings


@dataclass(frozen=True)
class Trial:
    name: str
    posts: pl.DataFrame
    sample: Sample
    # The router as it was fitted, and once it has taken in the later posts.
    fitted: LiveRouter
    router: LiveRouter

    @property
    def questions(self) -> np.ndarray:
        """The rows of the sample's questions."""
        return np.array([self.router.memory.history.rows[id] for id in self.sample.questions["id"]])


def trials() -> Iterator[Trial]:
    """For the communities that the command line names, or for all."""
    for name in [name for name in sys.argv[1:] if not name.startswith("--")] or ROUTING_SPLITS:
        period = routing_period(name, validation="--validation" in sys.argv)
        posts = in_threads(real_posts(name)).filter(between("posted", None, period.until))
        known = posts.filter(between("posted", None, period.split)).height
        if not replies_are_all_answers(posts.head(known)):
            posts = with_answers_when_posted(posts)
        fitted = fit_router("live", posts.head(known), TopicSettings())
        assert isinstance(fitted, LiveRouter)
        router = LiveRouter.from_state(deepcopy(fitted.to_state()))
        router.observe(posts.slice(known))
        yield Trial(name, posts, replay_sample(posts, period), fitted, router)


def print_calibration(
    outcome: str, chances: Sequence[float], happened: Sequence[bool], edges: Sequence[float]
) -> None:
    bands = np.digitize(chances, edges)
    sizes, said, seen = (np.bincount(bands, values) for values in (None, chances, happened))
    cells = (
        f"{said[band] / size:.4f}/{seen[band] / size:.4f} ({size:,})"
        for band, size in enumerate(sizes)
        if size
    )
    print(f"  chance given/share {outcome}:", *cells)

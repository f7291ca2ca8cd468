"""Backtests on the community's own history. They fit their own models, and save nothing."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, get_args

import polars as pl

from threadwise.cluster.connection import connect
from threadwise.durations import DurationLike, parse_duration
from threadwise.errors import ThreadwiseError
from threadwise.evaluation.splits import Needs, Period, Protocol
from threadwise.posts import SCHEMA, TimeLike, between, in_threads, to_time
from threadwise.routing.methods import TOPIC_MODELS, check_method
from threadwise.routing.protocol import Goal
from threadwise.store.database import Store
from threadwise.topics.settings import Preset, TimeBin, TopicSettings, check_choice

if TYPE_CHECKING:
    from threadwise.evaluation.backtest import Backtest

# The paper asks for more than 50 in three months, which few sites but Stack Overflow can meet.
_PAPER_MIN_POSTS = 6


class Backtests:
    def __init__(self, store: Store) -> None:
        self._store = store

    def evaluate_routing(
        self,
        /,
        methods: str | Sequence[str] = (),
        *,
        goal: Goal = "answer",
        protocol: Protocol = "replay",
        since: TimeLike | None = None,
        split: TimeLike | None = None,
        until: TimeLike | None = None,
        after: DurationLike | None = None,
        runs: int = 1,
        refit_days: int | None = None,
        window_days: int | None = None,
        rankings: bool = False,
        cluster: str | None = None,
        **settings: Any,
    ) -> "Backtest":
        """How well each method, and `recent`, finds who answered the questions asked from `split` on.

        With `after`, such as "24h", only questions that waited so long for an answer count, routed then.
        `settings` are those of `fit`, but `topics` and `min_posts` may be lists.
        """
        from threadwise.evaluation.backtest import Plan, backtest

        check_choice("--protocol", protocol, get_args(Protocol))
        chosen = _names(methods) or ["live"]
        for method in chosen:
            check_method(method)
        grid, wait = _grid(protocol, **settings), parse_duration(after or "0")
        plan = Plan(chosen, grid, goal, protocol, runs, refit_days, window_days, rankings, wait)
        posts, period = self._history("answers", since, split, until)
        with connect(cluster) as machines:
            return backtest(posts, period, plan, machines.map if machines else map)

    def evaluate_experts(self, /, methods: str | Sequence[str] = (), **options: Any) -> "Backtest":
        """As `evaluate_routing`, with users ranked by who will answer best."""
        return self.evaluate_routing(methods, goal="best", **options)

    def evaluate_topics(
        self,
        /,
        methods: str | Sequence[str] = (),
        *,
        protocol: Protocol = "replay",
        since: TimeLike | None = None,
        split: TimeLike | None = None,
        until: TimeLike | None = None,
        runs: int = 1,
        cluster: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """Each topic model's `perplexity` on its users' posts from `split` on, `npmi` and `diversity`."""
        from threadwise.evaluation.topics import compare_topics

        check_choice("--protocol", protocol, get_args(Protocol))
        if runs < 1:
            raise ThreadwiseError(f"--runs is {runs}, but must be 1 or more.")
        models, grid = _names(methods) or list(TOPIC_MODELS), _grid(protocol, **settings)
        for model in models:
            check_method(model, TOPIC_MODELS)
        posts, period = self._history("posts", since, split, until)
        with connect(cluster) as machines:
            figures = compare_topics(posts, period, models, grid, runs, machines.map if machines else map)
        return figures.with_columns(split=period.split)

    def _history(self, needs: Needs, *dates: TimeLike | None) -> tuple[pl.DataFrame, Period]:
        since, split, until = [None if date is None else to_time(date) for date in dates]
        self._store.require_newest()
        with self._store.snapshot():
            posts = in_threads(self._store.posts([name for name in SCHEMA if name != "body"]))
            period = Period.within(posts, since, split, until, needs)
            # Bodies are most of a community's bulk, so only the period's are held.
            wanted = posts.filter(between("posted", period.since, period.until))["id"]
            bodies = self._store.get(wanted, ["id", "body"])
        return posts.join(bodies, on="id", how="left", maintain_order="left"), period


def _names(methods: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name.lower() for name in ([methods] if isinstance(methods, str) else methods)))


def _grid(
    protocol: Protocol,
    topics: int | Sequence[int] = (),
    min_posts: int | Sequence[int] = (),
    preset: Preset | None = None,
    time_bin: TimeBin | None = None,
    **others: Any,
) -> list[TopicSettings]:
    """The settings for each number of topics and of posts. The paper's protocol brings its own defaults."""
    is_paper = protocol == "paper"
    preset = preset or ("paper" if is_paper else "default")
    time_bin = time_bin or ("day" if is_paper else "month")
    counts: Sequence[int | None] = _numbers(topics) or [None]
    return [
        TopicSettings(preset, count, time_bin=time_bin, min_posts=least, **others)
        for least, count in product(_numbers(min_posts) or [_PAPER_MIN_POSTS if is_paper else 0], counts)
    ]


def _numbers(numbers: int | Sequence[int] | None) -> list[int]:
    return [numbers] if isinstance(numbers, int) else list(dict.fromkeys(numbers or ()))

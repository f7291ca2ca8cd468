"""GrosToT: a post draws a group from its user, a topic from the group, and a time bin from both."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadwise.topics.baselines.post_topics import chain_tables
from threadwise.topics.baselines.tables import Table, TopicTables
from threadwise.topics.chain import Chain, Executor
from threadwise.topics.corpus import Corpus
from threadwise.topics.fitting import first_topics, prepare, text_alphabets, time_bins
from threadwise.topics.kernels.bag_terms import Counts, PostBags, move_post, sum_weights, weigh_bags
from threadwise.topics.kernels.compiler import inline, kernel
from threadwise.topics.kernels.draws import draw, uniform
from threadwise.topics.kernels.lane_math import unpadded
from threadwise.topics.kernels.lanes import LANES, floats, load, only_lane, store
from threadwise.topics.kernels.stacking import stack, topic_table
from threadwise.topics.model import normalised
from threadwise.topics.settings import TopicSettings

GROUPS = 50
GROUP_PRIOR = 1.0  # rho
TIME_PRIOR = 0.01  # epsilon


class Groups(NamedTuple):
    """Each post's user, time bin and group, and the counts of posts, with rows padded to whole lanes.

    The counts by time, group and topic are kept both ways round, since each draw reads along one of them.
    After the last time bin comes the sum of them all.
    """

    users: NDArray[np.int32]
    times: NDArray[np.int32]
    groups: NDArray[np.int32]
    by_user: NDArray[np.int32]  # (users, then one row for all posts; groups)
    by_group: NDArray[np.int32]  # ((times + 1) * topics, groups)
    by_topic: NDArray[np.int32]  # ((times + 1) * groups, topics)
    time_count: int
    topic_count: int
    topic_prior: float


class GrostotChain(Chain):
    """Over the posts of a prepared corpus in `order`, which is by user."""

    def __init__(self, corpus: Corpus, settings: TopicSettings) -> None:
        users, count = corpus.numbers("author"), settings.topic_count
        self.order = np.argsort(users, kind="stable")
        times = time_bins(corpus, settings)[self.order]
        time_count = int(times.max()) + 1
        self.groups = Groups(
            users=users[self.order],
            times=times,
            groups=np.random.default_rng([settings.seed, 1]).integers(
                GROUPS, size=len(users), dtype=np.int32
            ),
            by_user=topic_table(users.max() + 2, GROUPS),
            by_group=topic_table((time_count + 1) * count, GROUPS),
            by_topic=topic_table((time_count + 1) * GROUPS, count),
            time_count=time_count,
            topic_count=count,
            topic_prior=settings.priors.interest,
        )
        bags, counts = stack(text_alphabets(corpus, settings)[:1], self.order, count)
        topics, redraw = first_topics(corpus, settings)[self.order], partial(sweep_groups, self.groups)
        super().__init__(bags, counts, self.groups.users, topics, redraw, settings.seed)
        _count_groups(self.groups, self.topics)

    def sweep(self, executor: Executor) -> None:
        """All users share the groups, so there are no shards."""
        self.sweep_exactly()

    def interest(self) -> Table:
        groups = self.groups
        memberships = normalised(groups.by_user[:-1, :GROUPS] + GROUP_PRIOR, axis=1)
        return memberships @ normalised(
            groups.by_topic[-GROUPS:, : groups.topic_count] + groups.topic_prior, axis=1
        )


def fit_grostot(corpus: Corpus, settings: TopicSettings) -> TopicTables:
    corpus, settings = prepare(corpus, settings)
    chain = GrostotChain(corpus, settings)
    chain.run(settings)
    tables = chain_tables(corpus, settings, chain, chain.order)
    return replace(
        tables,
        interest=chain.interest(),
        steady_interest=None,
        tag_probabilities=None,
        activity=None,
        expertise=None,
    )


@inline
def _count_post(state: Groups, post: int, topic: int, change: int) -> None:
    group = state.groups[post]
    state.by_user[-1, group] += change
    if state.users[post] >= 0:
        state.by_user[state.users[post], group] += change
    for time in (np.int64(state.times[post]), state.time_count):
        state.by_group[time * state.topic_count + topic, group] += change
        state.by_topic[time * GROUPS + group, topic] += change


@kernel
def _count_groups(state: Groups, topics: NDArray[np.int32]) -> None:
    for post in range(len(topics)):
        _count_post(state, post, topics[post], 1)


@inline
def _weigh_groups(state: Groups, post: int, topic: int, weights: NDArray[np.float32]) -> None:
    """p(h) ~ (n_uh + rho) * (n_hz + alpha)/(n_h + K alpha) * (n_hzt + eps)/(n_hz + T eps)."""
    size, user = state.topic_count, state.users[post]
    for column in range(0, GROUPS, LANES):
        itself = only_lane(state.groups[post] - column)
        ever = floats(load(state.by_group, state.time_count * size + topic, column) + itself)
        then = floats(load(state.by_group, state.times[post] * size + topic, column) + itself)
        posts = floats(load(state.by_user, len(state.by_user) - 1, column) + itself)
        above = (ever + state.topic_prior) * (then + TIME_PRIOR)
        if user >= 0:
            above = above * (floats(load(state.by_user, user, column) + itself) + GROUP_PRIOR)
        below = (posts + size * state.topic_prior) * (ever + state.time_count * TIME_PRIOR)
        store(weights, 0, column, unpadded(above / below, column, GROUPS))


@inline
def _weigh_topics(state: Groups, post: int, group: int, weights: NDArray[np.float32]) -> None:
    """Multiply in (n_hk + alpha) * (n_hkt + eps)/(n_hk + T eps), for a post that the counts leave out."""
    for column in range(0, state.topic_count, LANES):
        ever = floats(load(state.by_topic, state.time_count * GROUPS + group, column))
        then = floats(load(state.by_topic, state.times[post] * GROUPS + group, column))
        factor = (ever + state.topic_prior) * (then + TIME_PRIOR) / (ever + state.time_count * TIME_PRIOR)
        store(weights, 0, column, load(weights, 0, column) * factor)


@kernel
def sweep_groups(
    state: Groups,
    bags: PostBags,
    counts: Counts,
    topics: NDArray[np.int32],
    first: int,
    stop: int,
    key: np.uint64,
    at_once: bool,
) -> NDArray[np.int32]:
    """Redraw each post's group, then its topic. Every move is applied at once, so none is left to return."""
    width = counts.items.shape[1]
    weights, exponents = np.empty((1, width), np.float32), np.empty((1, width), np.int32)
    group_weights = np.empty((1, state.by_user.shape[1]), np.float32)
    for post in range(first, stop):
        old = topics[post]
        _weigh_groups(state, post, old, group_weights)
        _count_post(state, post, old, -1)
        point = uniform(key, 2 * post) * sum_weights(group_weights)
        state.groups[post] = group = draw(group_weights, GROUPS, state.groups[post], point)
        weigh_bags(bags, counts, post, old, weights, exponents)
        _weigh_topics(state, post, group, weights)
        topics[post] = new = draw(
            weights, counts.topics, old, uniform(key, 2 * post + 1) * sum_weights(weights)
        )
        _count_post(state, post, new, 1)
        if new != old:
            move_post(bags, counts, post, old, new)
    return np.empty((0, 3), np.int32)

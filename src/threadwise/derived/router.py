"""The live router, which takes in every post as it arrives."""

from datetime import timedelta

import polars as pl

from threadwise.derived.fit import Fit
from threadwise.derived.kind import Derived, Kind
from threadwise.derived.statuses import TURNS_TABLE, judged_in_fit, with_answers, with_known_answers
from threadwise.derived.topics import TOPICS
from threadwise.posts import SCHEMA, in_threads
from threadwise.routing.live.router import LiveRouter
from threadwise.state import State
from threadwise.store.database import Changes
from threadwise.store.lineage import Lineage
from threadwise.topics.model import TopicModel


class _Router(Kind[LiveRouter]):
    name = "router"

    def fit(self, fit: Fit) -> LiveRouter:
        model, last, fit.router = TOPICS.made_in(fit).model, fit.router, None
        if last and fit.lineage and _keeps_numbers(model, fit.lineage):
            fit.let_go_of_posts()
            router: LiveRouter = last.caught_up()
        else:
            router = _made_anew(fit, model, last.as_saved if last else None)
        fit.notes.append(
            "Routing took in the new posts. They are too few to learn from again."
            if last
            else "Routing uses a fixed blend of signals, until more questions have been answered."
            if router.ranker.network is None
            else f"Routing learned from {router.ranker.questions:,} answered questions."
        )
        return router

    def take_in(self, derived: Derived, value: LiveRouter, changes: Changes) -> LiveRouter:
        posts = with_answers(derived, in_threads(derived.store.threads(changes.threads)))
        _observe(value, posts, changes.posts["id"].to_list(), changes.deleted)
        return value

    def to_state(self, value: LiveRouter) -> State:
        return value.to_state()

    def from_state(self, derived: Derived, state: State) -> LiveRouter:
        return LiveRouter.from_state(state)


ROUTER = _Router()


def _keeps_numbers(model: TopicModel, last: Lineage) -> bool:
    return model.is_continued and (model.topic_count, model.retired) == (last.numbers, last.retired)


def _made_anew(fit: Fit, model: TopicModel, last: LiveRouter | None) -> LiveRouter:
    """With the rankers of the `last`, if there is one."""
    from threadwise.routing.live.training import remembered, train_router, with_new_memory

    assert fit.corpus is not None, "the topics are fitted first"
    turns = (fit.made.get(TURNS_TABLE.name) or TURNS_TABLE.fit(fit)).rows
    posts, corpus = remembered(fit.posts, fit.corpus)
    fit.let_go_of_posts()
    posts = with_known_answers(posts, turns)
    router = with_new_memory(last, posts, model, corpus) if last else train_router(posts, model, corpus)
    # `--until` limits what the ranker learns from, but later posts count as any new post does.
    later = posts["posted"][-1] + timedelta(milliseconds=1)
    for batch in fit.store.batches(["id", "parent_id"], since=later, size=100_000):
        threads = batch["parent_id"].fill_null(batch["id"]).unique()
        posts = in_threads(fit.store.threads(threads, [*SCHEMA, "site"]))
        _observe(router, with_known_answers(posts, judged_in_fit(fit, posts)), batch["id"].to_list(), [])
    return router


def _observe(router: LiveRouter, threads: pl.DataFrame, changed: list[str], deleted: list[str]) -> None:
    """A question brings its replies, which take their tags from it. Any post bears on which are answers."""
    with router.lock:
        held = router.memory.history.rows
        is_held = pl.Series([id in held for id in threads["id"]], dtype=pl.Boolean)
        posts = threads.filter(pl.any_horizontal(pl.col("id", "thread").is_in(changed)) | is_held)
        router.observe(posts, {*deleted, *changed} - {*posts["id"]})

"""Every routing method by name, and how to fit it. Importing this loads no model's code."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from threadwise.errors import ThreadwiseError

if TYPE_CHECKING:
    import polars as pl

    from threadwise.routing.bm25 import Bm25Router
    from threadwise.routing.paper import TopicRouter
    from threadwise.routing.protocol import Router
    from threadwise.routing.textless import RandomRouter, RecentRouter
    from threadwise.state import State
    from threadwise.topics.corpus import Corpus
    from threadwise.topics.settings import TopicSettings

    Baseline = TopicRouter | RecentRouter | Bm25Router | RandomRouter

# The papers' methods, each with the topic model that it scores users by. They are frozen once fitted.
TOPIC_MODEL_OF = {
    "ttea": "ttea",
    "ttea-act": "ttea",
    "tem": "tem",
    "tem-act": "tem",
    "cqarank": "tem",
    "uqa": "uqa",
    "grostot": "grostot",
    "lda": "lda",
}
TOPIC_MODELS = tuple(dict.fromkeys(TOPIC_MODEL_OF.values()))
METHODS = ("live", *TOPIC_MODEL_OF, "recent", "bm25", "random")


def check_method(method: str, choices: Sequence[str] = METHODS) -> None:
    if method not in choices:
        raise ThreadwiseError(f"--method is {method!r}, but must be one of {', '.join(choices)}.")


def fit_router(method: str, posts: "pl.DataFrame", settings: "TopicSettings") -> "Router":
    """Any method, from posts as `in_threads` gives them."""
    if method != "live":
        return fit_baseline(method, posts, settings)
    from threadwise.routing.live.training import train_router
    from threadwise.topics.corpus import Corpus
    from threadwise.topics.fitting import fit_topics

    corpus = Corpus.learn(posts)
    return train_router(posts, fit_topics(corpus, settings), corpus)


def fit_baseline(method: str, posts: "pl.DataFrame", settings: "TopicSettings") -> "Baseline":
    """Any method but `live`."""
    from threadwise.routing.answer_log import AnswerLog
    from threadwise.routing.bm25 import Bm25Router
    from threadwise.routing.textless import RandomRouter, RecentRouter
    from threadwise.topics.corpus import Corpus

    match method:
        case "recent":
            return RecentRouter(AnswerLog.of(posts))
        case "random":
            return RandomRouter(AnswerLog.of(posts), settings.seed)
        case "bm25":
            return Bm25Router.fit(posts)
    return fit_topic_routers([method], Corpus.learn(posts), settings)[0]


def fit_topic_routers(
    methods: Sequence[str], corpus: "Corpus", settings: "TopicSettings"
) -> "list[TopicRouter]":
    """Methods of one topic model, which is fitted once for them all."""
    from threadwise.routing.cqarank import authority
    from threadwise.routing.paper import topic_router
    from threadwise.topics.baselines.models import FITTERS

    tables = FITTERS[TOPIC_MODEL_OF[methods[0]]](corpus, settings)
    routers = []
    for method in methods:
        router = topic_router(tables, settings.preset, with_activity=method.endswith("-act"))
        if method == "cqarank":
            ranks = authority(tables, corpus.posts)
            router = replace(router, interest=tables.interest, activity=ranks, expertise=ranks)
        routers.append(router)
    return routers


def load_baseline(method: str, state: "State") -> "Baseline":
    from threadwise.routing.bm25 import Bm25Router
    from threadwise.routing.paper import TopicRouter
    from threadwise.routing.textless import RandomRouter, RecentRouter

    kinds: dict[str, type[Baseline]] = {"recent": RecentRouter, "bm25": Bm25Router, "random": RandomRouter}
    return kinds.get(method, TopicRouter).from_state(state)

"""Make src/threadwise/replies/bundled/best.json, the model that picks each thread's best answer.

    uv run python scripts/make_best_model.py POSTS.parquet LABELS.csv [POSTS.parquet LABELS.csv ...]

Each pair is one forum. A label gives a post's `id`, its thread's `status` once it was made, and whether it is
the thread's `best` answer. The model builds on whole_thread.json, so make it again whenever that changes.
"""

import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from threadwise.posts import conform, in_threads
from threadwise.replies.choice import choice_signals
from threadwise.replies.context import ContextRanker
from threadwise.replies.evidence import Evidence
from threadwise.replies.exchange import may_make
from threadwise.replies.linear import Linear
from threadwise.replies.regression import Regression, choice_loss, label_loss
from threadwise.replies.signals import signals_on_arrival
from threadwise.replies.terms import Bag

OUTPUT = Path(__file__).parents[1] / "src/threadwise/replies/bundled/best.json"
MOVE_FREEDOM = {"bias": 3.0, "signals": 0.12, "wording": 3.0}
CHOICE_FREEDOM = {"bias": 3.0, "signals": 0.1}
# How much of a reply's log-odds of being an answer carries over. It is fixed, since `fit` changes those.
ANSWER_WEIGHT = 0.4
LEAST_WEIGHT = 0.3
# A term is common, and so nobody's name or sentence, if this many threads use it on every forum.
COMMON = 6
FOLDS = 5

STATUS, BEFORE, BEST = pl.col("status"), pl.col("status").shift().over("thread"), pl.col("best")
# For each move, the posts that can teach it and which of them make it. An attempt shows in the status only
# if the thread had none standing, and a confirmation only if it was not solved.
LESSONS = {
    "attempts": (BEFORE.is_in(["open", "waiting"]) | BEST, (STATUS == "answered") | BEST),
    "confirms": (BEFORE != "solved", STATUS == "solved"),
    "reopens": (STATUS.is_not_null(), STATUS == "open"),
    "fixes": (STATUS.is_not_null(), BEST),
}


def labelled_posts(posts: Path, labels: Path) -> pl.DataFrame:
    """A forum's labelled posts, with ids that no other forum has."""
    given = pl.read_csv(labels, columns=["id", "status", "best"], schema_overrides={"id": pl.String})
    return (
        in_threads(conform(pl.read_parquet(posts)))
        .join(given, on="id", maintain_order="left")
        .with_columns(
            (f"{posts.stem} " + pl.col("id", "parent_id", "thread")).name.keep(), forum=pl.lit(posts.stem)
        )
    )


def learn(posts: pl.DataFrame) -> dict:
    """The weights of a `Choice`, from `labelled_posts`."""
    asking = posts.filter((STATUS != "not_a_question").all().over("thread"), pl.len().over("thread") > 1)
    evidence = Evidence.of(asking)
    parsed, replies = evidence.parsed, evidence.parsed.is_reply
    models, moves = learn_moves(evidence)
    log_odds, _ = ContextRanker.untrained().answer_odds(evidence)
    read = replace(evidence, signals=choice_signals(evidence, moves, log_odds), bags={})
    # A question's row stands for "no reply answers".
    best = parsed.posts["best"].to_numpy() & replies
    choice = choice_loss(np.where(replies, best, parsed.total(best) == 0).astype(np.float64), parsed.thread)

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = choice(scores * replies)
        return value, slope * replies

    start = Linear(signals={"answer_odds": ANSWER_WEIGHT}, usual={"answer_odds": 0.0})
    regression = Regression(read, start, CHOICE_FREEDOM, ["answer_odds"])
    linear, _ = regression.solve(np.ones(len(replies), np.bool_), loss)
    return {"moves": {move: rounded(model) for move, model in models.items()}, "linear": rounded(linear)}


def learn_moves(evidence: Evidence) -> tuple[dict[str, Linear], dict[str, np.ndarray]]:
    """Each move's model, and its log-odds for each post as they would be if the post's thread were new."""
    parsed = evidence.parsed
    # A move is read from the post and those before it. How long people take differs too much by forum.
    known_on_arrival = {
        name: values
        for name, values in signals_on_arrival(parsed, evidence.likeness).items()
        if name not in ("delay", "pause")
    }
    regression = Regression(
        replace(evidence, signals=known_on_arrival, bags={"wording": common_wording(evidence)}),
        Linear(),
        MOVE_FREEDOM,
    )
    models, moves = {}, {}
    for move, (teaches, makes) in LESSONS.items():
        lesson = parsed.posts.select(teaches=teaches.fill_null(False), makes=makes.cast(pl.Float64))
        rows, labels = lesson["teaches"].to_numpy() & may_make(move, parsed), lesson["makes"].to_numpy()
        models[move], moves[move] = regression.solve(rows, label_loss(labels[rows]))
        for fold in range(FOLDS):
            held_out = parsed.thread % FOLDS == fold
            rest = rows & ~held_out
            moves[move][held_out] = regression.solve(rest, label_loss(labels[rest]))[1][held_out]
    return models, moves


def common_wording(evidence: Evidence) -> Bag:
    parsed, wording = evidence.parsed, evidence.bags["wording"].sets()
    forums = parsed.posts["forum"].to_list()
    places = zip(wording, forums, parsed.thread.tolist(), strict=True)
    uses = {(term, forum, thread) for terms, forum, thread in places for term in terms}
    threads = Counter((term, forum) for term, forum, _ in uses)
    widespread = Counter(term for (term, _), count in threads.items() if count >= COMMON)
    everywhere = len(set(forums))
    # The other terms stay, as terms that occur once, so that they still count in a text's length.
    return Bag.of_sets(
        [
            {term if widespread[term] == everywhere else f"{row} {term}." for term in terms}
            for row, terms in enumerate(wording)
        ]
    )


def rounded(model: Linear) -> dict:
    return {
        "bias": round(model.bias, 3),
        "signals": {name: round(weight, 3) for name, weight in model.signals.items()},
        "usual": {name: round(model.usual[name], 3) for name in model.signals},
        "bags": {
            name: {
                term: round(weight, 2)
                for term, weight in sorted(weights.items(), key=lambda pair: -pair[1])
                if abs(weight) >= LEAST_WEIGHT
            }
            for name, weights in model.bags.items()
        },
    }


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]]
    if len(files) < 4 or len(files) % 2:
        sys.exit(f"{__doc__}\nGive two forums or more, so that common words can be told from their subjects.")
    weights = learn(pl.concat(map(labelled_posts, files[::2], files[1::2])))
    OUTPUT.write_text(json.dumps(weights, indent=1, ensure_ascii=False) + "\n", "utf-8")

"""How often the best post comes first, and how often `unmarked` names it, on threads new to the model.

    uv run python benchmarks/best.py

The truth is the `best` column of statuses/*-train.csv. Each row remakes the bundled choice of the best answer
without the threads that it is scored on. `answers only` orders by the probability of being an answer.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl
import real_data
import status_labels

from threadwise.posts import in_threads
from threadwise.replies.choice import Choice
from threadwise.replies.context import ContextRanker
from threadwise.replies.evidence import Evidence
from threadwise.replies.protocol import best_first
from threadwise.replies.review import unmarked_solutions
from threadwise.replies.training import train
from threadwise.threads import training
from threadwise.threads.examples import Examples
from threadwise.threads.turns import judge_turns, latest

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from make_best_model import labelled_posts, learn

FORUMS = ("redash", "urho3d")
STATUSES = real_data.DATA / "statuses"
FOLDS = 5


def fitted(forum: str) -> ContextRanker:
    """As `fit` leaves it, from the marks and likes of the threads that have no status label."""
    files = [STATUSES / f"{forum}-{part}.csv" for part in ("train", "test")]
    labelled = pl.concat(pl.read_csv(file, columns=["id"], infer_schema=False) for file in files)
    posts = in_threads(real_data.real_posts(forum))
    return train(
        posts.join(labelled, left_on="thread", right_on="id", how="anti", maintain_order="left")
    ).ranker


def held_out(posts: pl.DataFrame, by: str) -> Iterator[tuple[pl.DataFrame, Choice]]:
    for (part,), tested in posts.group_by(by, maintain_order=True):
        yield tested, Choice.from_weights(learn(posts.filter(pl.col(by) != part)))


def judge(splits: list[tuple[pl.DataFrame, Choice]], rankers: dict[str, ContextRanker]) -> pl.DataFrame:
    return pl.concat(
        replace(rankers[forum], choice=choice).judge(threads)
        for tested, choice in splits
        for (forum,), threads in tested.group_by("forum")
    )


def answers_only(posts: pl.DataFrame, rankers: dict[str, ContextRanker]) -> pl.DataFrame:
    judged = []
    for (forum,), threads in posts.group_by("forum"):
        evidence = Evidence.of(threads)
        replies = evidence.parsed.posts.drop_nulls("parent_id")
        judged.append(replies.select("id", "parent_id", log_odds=rankers[forum].answer_odds(evidence)[0]))
    return pl.concat(judged)


def report(name: str, outcomes: pl.DataFrame, note: str = "") -> None:
    parts = [*(outcomes.filter(forum=forum) for forum in FORUMS), outcomes]
    print(f"{name:36}", *(f"{part['best'].mean():7.1%} of {part.height:3}" for part in parts), note)


def firsts(posts: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    """The first reply of each thread that has a best one among three or more."""
    replies = best_first(judged).join(posts.select("id", "forum", "best"), on="id", maintain_order="left")
    scored = replies.filter(((pl.len() >= 3) & pl.col("best").any()).over("parent_id"))
    return scored.unique("parent_id", keep="first")


def found_solved(splits: list[tuple[pl.DataFrame, Choice]]) -> pl.DataFrame:
    """The solved threads, by a status model that has not seen them either, with every mark hidden."""
    examples, turns = Examples.of(status_labels.labelled_posts()), []
    for tested, _ in splits:
        unseen = ~examples.talk.posts["thread"].is_in(tested["thread"].implode()).to_numpy()
        turns.append(judge_turns(training.train(examples, unseen), tested.with_columns(accepted=False)))
    return latest(pl.concat(turns)).filter(status="solved")


def named(posts: pl.DataFrame, judged: pl.DataFrame, solved: pl.DataFrame) -> pl.DataFrame:
    """The replies that `unmarked` names, with every mark hidden."""
    listed = unmarked_solutions(posts.drop("best").with_columns(accepted=False), judged, solved)
    return posts.join(listed, left_on="id", right_on="reply", how="semi")


def main() -> None:
    posts = pl.concat(
        labelled_posts(real_data.community_file(forum), STATUSES / f"{forum}-train.csv") for forum in FORUMS
    ).with_columns(fold=pl.col("thread").rank("dense") % FOLDS)
    bundled, after_fit = dict.fromkeys(FORUMS, ContextRanker.untrained()), {f: fitted(f) for f in FORUMS}
    by_thread, by_forum = list(held_out(posts, "fold")), list(held_out(posts, "forum"))
    judged = {
        "cross-validated": judge(by_thread, bundled),
        "cross-validated, after fit": judge(by_thread, after_fit),
        "from the other forum": judge(by_forum, bundled),
        "from the other forum, after fit": judge(by_forum, after_fit),
    }
    print(f"{'The best post comes first':36}", *(f"{name:>14}" for name in (*FORUMS, "both")))
    report("answers only", firsts(posts, answers_only(posts, bundled)))
    report("answers only, after fit", firsts(posts, answers_only(posts, after_fit)))
    for name, replies in judged.items():
        report(name, firsts(posts, replies))
    solved = {"cross-validated": found_solved(by_thread), "from the other forum": found_solved(by_forum)}
    print("\n`unmarked` names it")
    for name, replies in judged.items():
        threads = solved[name.removesuffix(", after fit")]
        report(name, named(posts, replies, threads), f"among {threads.height} found solved")


if __name__ == "__main__":
    main()

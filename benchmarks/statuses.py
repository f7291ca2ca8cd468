"""How well and how fast statuses are judged: the figures of docs/statuses.md.

    uv run python benchmarks/statuses.py folds|forums|corrections|speed|test

Choose settings by `folds` and `forums`, which read the training labels alone. `test` scores the test threads.
"""

import sys
import time
from functools import cache
from zlib import crc32

import numpy as np
import polars as pl
from real_data import DATA, real_posts
from status_labels import FORUMS, labelled_posts

from threadwise.evaluation.statuses import status_figures
from threadwise.posts import in_threads
from threadwise.text.markup import read_body
from threadwise.threads.adapting import adapt
from threadwise.threads.examples import Examples
from threadwise.threads.model import StatusModel
from threadwise.threads.training import train
from threadwise.threads.turns import judge_turns, latest

FOLDS, DRAWS = 5, 6
SHOWN = ("threads", "accuracy", "open_f1", "open_precision", "open_recall", "solved_f1", "not_a_question_f1")
REPLIED = pl.col("id") != pl.col("thread")


@cache
def examples() -> Examples:
    return Examples.of(labelled_posts())


def at_three_days(posts: pl.DataFrame) -> pl.DataFrame:
    """Threads as the test labels saw them: cut, and without the accepted marks, which carry no date."""
    return posts.filter(pl.col("created") <= pl.col("asked") + pl.duration(days=3)).with_columns(
        accepted=False
    )


def sampled(forum: str) -> pl.DataFrame:
    return at_three_days(examples().talk.posts.filter("sampled", source=forum))


def outcomes(model: StatusModel, posts: pl.DataFrame) -> pl.DataFrame:
    """Each labelled thread's last row, with its `truth`."""
    return latest(judge_turns(model, posts).with_columns(truth=posts["status"]))


def figures(judged: pl.DataFrame) -> dict[str, float]:
    return status_figures(judged.select("truth", "status").iter_rows())


def show(name: str, judged: pl.DataFrame) -> None:
    print(f"{name:44}", *(f"{part} {value}" for part, value in figures(judged).items() if part in SHOWN))


def trained_without(*sources: str) -> StatusModel:
    return train(examples(), ~examples().talk.posts["source"].is_in(sources).to_numpy())


def folds() -> None:
    posts = examples().talk.posts
    fold = pl.Series([crc32(thread.encode()) % FOLDS for thread in posts["thread"]])
    judged, answers = [], []
    for held in range(FOLDS):
        model, unseen = train(examples(), (fold != held).to_numpy()), posts.filter(fold == held)
        judged.append(outcomes(model, at_three_days(unseen.filter("sampled"))))
        turns = judge_turns(model, unseen.with_columns(accepted=False))
        answers.append(unseen.with_columns(turns["answers"]).filter(~pl.col("sampled")).drop_nulls("act"))
    for forum in FORUMS:
        own = pl.concat(judged).filter(pl.col("thread").str.starts_with(forum))
        show(f"{forum}, with replies", own.filter(REPLIED))
        show(f"{forum}, all", own)
    real = pl.concat(answers).filter(~pl.col("synthetic")).select("answers", true=pl.col("act") == "attempts")
    precision, recall = real.filter("answers")["true"].mean(), real.filter("true")["answers"].mean()
    print(f"answers among {real.height} replies: precision {precision:.3f}, recall {recall:.3f}")


def forums() -> None:
    for forum in FORUMS:
        judged = outcomes(trained_without(forum), sampled(forum))
        show(f"{forum} unseen, with replies", judged.filter(REPLIED))
        show(f"{forum} unseen, all", judged)
    posts = examples().talk.posts.filter(pl.col("source").is_in(["mail", "zulip"]))
    show(
        "mail and chat unseen, with replies",
        outcomes(trained_without("mail", "zulip"), posts).filter(REPLIED),
    )


def corrections() -> None:
    """A model that never saw the forum has some of its mistakes corrected, and is scored on other threads."""
    for forum in FORUMS:
        model, posts = trained_without(forum), sampled(forum)
        judged = outcomes(model, posts)
        for count in (0, 5, 15, 50):
            scored = []
            for seed in range(DRAWS):
                seen = judged.sample(fraction=0.5, seed=seed, shuffle=True)
                given = seen.filter(pl.col("status") != pl.col("truth")).head(count)
                adapted = adapt(model, posts, given.select("thread", after="id", status="truth"))
                scored.append(figures(outcomes(adapted, posts.join(seen, on="thread", how="anti"))))
            means = (f"{part} {np.mean([one[part] for one in scored]):.3f}" for part in SHOWN[1:])
            print(f"{forum}, {count:2} corrections", *means)


def speed() -> None:
    model, posts = StatusModel.bundled(), in_threads(real_posts("urho3d"))
    threads = posts.partition_by("thread")[:200]
    jobs = {
        "parsing the bodies": lambda: [read_body(body) for body in posts["body"]],
        "judging every thread": lambda: judge_turns(model, posts),
        f"judging {len(threads)} threads one by one": lambda: [judge_turns(model, one) for one in threads],
    }
    for name, job in jobs.items():
        start = time.process_time()
        job()
        print(f"{name}: {time.process_time() - start:.2f} s of CPU")


def test() -> None:
    for forum in FORUMS:
        labels = pl.read_csv(DATA / "statuses" / f"{forum}-test.csv", schema_overrides={"id": pl.String})
        labels = labels.rename({"id": "thread", "status": "truth"})
        posts = at_three_days(
            in_threads(real_posts(forum)).join(labels, on="thread", how="semi", maintain_order="left")
        )
        for name, model in (("bundled", StatusModel.bundled()), ("forum unseen", trained_without(forum))):
            judged = latest(judge_turns(model, posts)).join(labels, on="thread")
            for part in ("replied", "random"):
                show(f"{forum}, {name}, {part}", judged.filter(part))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (folds, forums, corrections, speed, test)}
    if len(sys.argv) != 2 or sys.argv[1] not in parts:
        raise SystemExit(__doc__)
    parts[sys.argv[1]]()

"""Bursts: how many planted ones are flagged, and how many false ones shuffled dates give.

uv run python benchmarks/bursts.py [COMMUNITY...]

Each planted thread is a real question from another time, with its own title, and one new error added to it.
"""

import random
import sys
import tempfile
from datetime import timedelta

import polars as pl
from real_data import real_posts

from threadwise import Community
from threadwise.posts import IS_QUESTION

ERRORS = [
    "Error 7341: lease table checksum mismatch",
    "QuotaLedgerError: shard {n} has no owner",
    'It says "the spool drive went stale" and stops.',
    "fatal: cannot rewind journal /var/tmp/{n}/a.log past its anchor",
]


def shuffled(questions: pl.DataFrame, seed: int) -> pl.DataFrame:
    return questions.with_columns(pl.col("created").shuffle(seed))


def false_bursts_a_year(community: Community, questions: pl.DataFrame, shuffles: int) -> float:
    found = 0
    for seed in range(shuffles):
        community.import_(shuffled(questions, seed))
        found += community.recurring(bursts=True).height
    return found / shuffles / ((questions["created"].max() - questions["created"].min()) / timedelta(365))


def threads_until_flagged(community: Community, questions: pl.DataFrame, error: str, seed: int) -> int | None:
    """Plant five in the last week, one by one, and take them out again."""
    chance, start, ids, flagged = random.Random(seed), community.now() - timedelta(6), [], None
    for number, (title, body) in enumerate(questions.sample(5, seed=seed)["title", "body"].rows()):
        ids.append(f"planted-{seed}-{number}")
        text = f"{body or ''}\n\n{error.format(n=chance.randrange(99))}"
        created = start + timedelta(1.5 * number)
        community.add_posts(
            [{"id": ids[-1], "author": ids[-1], "created": created, "title": title, "body": text}]
        )
        if any(len({*ids} & {*threads}) >= 3 for threads in community.current_bursts()["threads"]):
            flagged = len(ids)
            break
    community.store.delete(ids)
    return flagged


if __name__ == "__main__":
    for name in sys.argv[1:] or ["redash", "urho3d", "onstartups"]:
        with tempfile.TemporaryDirectory() as scratch:
            community, questions = Community(scratch), real_posts(name).filter(IS_QUESTION)
            community.import_(questions)
            real = community.recurring(bursts=True).height
            asking = questions.filter(pl.col("title").str.ends_with("?"))
            needed = [
                threads_until_flagged(community, asking, error, n) for n, error in enumerate(ERRORS * 3)
            ]
            false = false_bursts_a_year(community, questions, 3)
            print(f"{name}: {real} real; flagged at thread {needed}; {false:.2f} false a year", flush=True)

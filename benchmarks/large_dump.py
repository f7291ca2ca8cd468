"""A seeded, synthetic Stack Exchange dump of any size, shaped like a real one.

Words, tags and users follow Zipf's law, and most users post once. Threads have subjects, which their words,
tags and regular repliers share.

uv run python benchmarks/large_dump.py POSTS FOLDER [FOLDER_FOR_1%_MORE]
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

SUBJECTS, WORDS, TAGS = 60, 300_000, 50_000
YEARS, CHUNK = 8, 50_000
FILLERS = [
    "the",
    "to",
    "a",
    "i",
    "is",
    "and",
    "you",
    "of",
    "in",
    "it",
    "that",
    "this",
    "for",
    "with",
    "not",
    "if",
]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


def zipf(random: np.random.Generator, size: int, count: int) -> np.ndarray:
    """Ranks below `size`, each about as likely as 1 / (rank + 3)."""
    return (3 * (size / 3 + 1) ** random.random(count) - 3).astype(np.int64)


def spelled(count: int) -> pl.Series:
    numbers, syllables = np.arange(count) + len(SYLLABLES), pl.Series(SYLLABLES)
    digits = [numbers // len(SYLLABLES) ** place for place in range(4)]
    parts = [syllables.gather(rest % len(SYLLABLES)).set(pl.Series(rest == 0), "") for rest in digits]
    return pl.select(pl.concat_str(parts)).to_series()


def phrases(
    words: pl.Series, random: np.random.Generator, subjects: np.ndarray, lengths: np.ndarray
) -> pl.Series:
    """Over half are stop words, a quarter are common to all subjects, and the rest are the subject's own."""
    owners = np.repeat(np.arange(len(subjects)), lengths)
    kind, ranks = random.random(len(owners)), zipf(random, WORDS, len(owners))
    own = (subjects[owners] * 97 + 200 + ranks // 4) % WORDS
    chosen = np.select([kind < 0.55, kind < 0.8], [WORDS + ranks % len(FILLERS), ranks], own)
    return joined(owners, words.gather(chosen), " ")


def joined(owners: np.ndarray, parts: pl.Series, separator: str) -> pl.Series:
    table = pl.DataFrame({"owner": owners, "part": parts}).set_sorted("owner")
    return table.group_by("owner", maintain_order=True).agg("part")["part"].list.join(separator)


def chunks(posts: int, in_first_dump: int, seed: int) -> Iterator[pl.DataFrame]:
    random = np.random.default_rng(seed)
    words = pl.concat([spelled(WORDS), pl.Series(FILLERS)])
    regulars = max(posts // 15 // SUBJECTS, 5)
    for first in range(0, posts, CHUNK):
        size = min(CHUNK, posts - first)
        ids = first + 1 + np.arange(size)
        asks = random.random(size) < 0.37
        asks[0] = True
        question = np.maximum.accumulate(np.where(asks, np.arange(size), 0))
        subject = zipf(random, SUBJECTS, size)[question]
        age = ids[question] / posts
        # No reply comes after its dump's last question, or the queue's days would be empty.
        latest = (np.where(ids <= in_first_dump, in_first_dump / posts, 1) - age) * YEARS * 365 * 86_400
        delay = np.where(asks, 0, np.minimum(random.lognormal(8, 1.8, size), latest))
        # Regulars come and go: the busiest places pass to new users a few times over the years.
        rank = zipf(random, regulars, size)
        regular = ((rank * 3 + (age * 2 + rank * 0.618 % 1).astype(np.int64)) * SUBJECTS + subject) * 2 + 1
        is_visitor = random.random(size) < np.where(asks, 0.35, 0.1)
        tagged = np.repeat(np.arange(size), random.integers(1, 5, size))
        tags = (zipf(random, TAGS // SUBJECTS, len(tagged)) * SUBJECTS + subject[tagged]) % TAGS
        has_reply = np.append(~asks[1:], False)
        yield (
            pl.DataFrame(
                {
                    "Id": ids,
                    "PostTypeId": np.where(asks, 1, 2),
                    "ParentId": ids[question],
                    "AcceptedAnswerId": pl.Series(ids + 1).set(
                        pl.Series(~has_reply | (random.random(size) < 0.4)), None
                    ),
                    "CreationDate": ((age * YEARS * 365 * 86_400 + delay) * 1_000).astype(np.int64),
                    "Score": random.zipf(2, size).clip(max=5_000) - 1,
                    "OwnerUserId": np.where(is_visitor, ids * 2, regular),
                    "Title": phrases(words, random, subject, random.integers(5, 14, size)),
                    "Body": phrases(
                        words, random, subject, random.lognormal(4.2, 0.75, size).astype(np.int64) + 3
                    ),
                    "Tags": joined(tagged, words.gather(tags), "|"),
                }
            )
            .with_columns(
                pl.when(pl.col("PostTypeId") == 1).then(pl.col("AcceptedAnswerId", "Title", "Tags")),
                pl.when(pl.col("PostTypeId") == 2).then("ParentId"),
                (pl.duration(milliseconds="CreationDate") + datetime(2015, 1, 1))
                .dt.strftime("%FT%T%.3f")
                .alias("CreationDate"),
            )
            .with_columns(
                Body=pl.format("&lt;p&gt;{}.&lt;/p&gt;&#xA;", "Body"), Tags=pl.format("|{}|", "Tags")
            )
        )


def write_dump(posts: int, folder: Path, later: Path | None = None, seed: int = 0) -> Path:
    """Write `folder`/Posts.xml and, in `later`, a dump of only the 1% of posts that came next."""
    with ExitStack() as stack:
        files = [stack.enter_context(_posts_file(one)) for one in (folder, later) if one]
        for chunk in chunks(posts + (posts // 100 if later else 0), posts, seed):
            attributes = [pl.format(f' {name}="{{}}"', name) for name in chunk.columns]
            row = pl.concat_str(pl.lit("  <row"), *attributes, pl.lit(" />\n"), ignore_nulls=True)
            for file, rows in zip(files, (pl.col("Id") <= posts, pl.col("Id") > posts), strict=False):
                file.write(chunk.filter(rows).select(row.str.join()).item())
    return folder / "Posts.xml"


@contextmanager
def _posts_file(folder: Path) -> Iterator[TextIO]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "Posts.xml").open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<posts>\n')
        yield file
        file.write("</posts>\n")


if __name__ == "__main__":
    print(write_dump(int(sys.argv[1]), *map(Path, sys.argv[2:])))

"""Whether a post that arrives under a stored id is an edit, or another post altogether."""

import re
from datetime import timedelta

import polars as pl

from threadwise.errors import ThreadwiseError

STORED = "_stored"
SAME_DAY = (pl.col("created") - pl.col("created" + STORED)).abs() < timedelta(days=1)
# Letters in fours, which suits languages that are written without spaces too.
_FRAGMENT = re.compile(r"(?=(\w{4}))")
_CHARACTERS_COMPARED = 2_000
_LEAST_LIKENESS = 0.2


def _equal(name: str) -> pl.Expr:
    """Null where either side does not say."""
    return pl.col(name) == pl.col(name + STORED)


def other_posts(pairs: pl.DataFrame) -> pl.DataFrame:
    """Those of these posts that are not the same post as their stored namesake, in the `STORED` columns.

    An edit changes the text but not the time, and a corrected time leaves the text. Accounts are merged
    and replies moved, so a new author or thread proves nothing alone.
    """
    created = pl.col("created")
    same_text = pl.coalesce(_equal("body"), _equal("title"))
    same_thread = pl.col("parent_id").eq_missing(pl.col("parent_id" + STORED))
    unsure = pairs.filter(
        ~pl.any_horizontal(
            _equal("site"),
            same_text,
            same_thread & SAME_DAY & _equal("author").fill_null(True),
            same_thread & same_text.is_null() & _equal("author"),
        ).fill_null(False)
    )
    # The same moment is enough for the odd post that was both edited and reassigned, but not for most.
    if unsure.height <= pairs.height / 2:
        unsure = unsure.filter(~(_equal("created") & (created != created.dt.truncate("1d"))))
    return unsure


def have_unrelated_text(pairs: pl.DataFrame) -> pl.Series:
    """For each pair, whether the title and body that both have share next to nothing."""
    unrelated = []
    for pair in pairs.iter_rows(named=True):
        shared = [name for name in ("title", "body") if pair[name] and pair[name + STORED]]
        new, old = (_fragments(" ".join(pair[name + side] for name in shared)) for side in ("", STORED))
        unrelated.append(2 * len(new & old) < _LEAST_LIKENESS * (len(new) + len(old)))
    return pl.Series(unrelated, dtype=pl.Boolean)


def refuse_other_posts(pairs: pl.DataFrame) -> None:
    if (others := other_posts(pairs)).height:
        raise ThreadwiseError(
            f"{describe_clash(others)} If they are from different sites, name the new one with --site NAME. "
            "If one table has the questions and another their replies, give both in one import. "
            "Otherwise give every question and reply an id of its own."
        )


def describe_clash(pairs: pl.DataFrame) -> str:
    post = pairs.row(0, named=True)
    return (
        f"Two different posts have the id {post['id']!r}: one {_describe(post, STORED)}, and one "
        f"{_describe(post, '')}."
    )


def _fragments(text: str) -> set[str]:
    return set(_FRAGMENT.findall(text[:_CHARACTERS_COMPARED].casefold()))


def _describe(post: dict[str, object], side: str) -> str:
    author, created = post["author" + side], post["created" + side]
    return (f"of {created:%Y-%m-%d %H:%M}" if created else "with no date") + (
        f" by user {author}" if author else ""
    )

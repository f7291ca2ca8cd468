"""What Reddit's exports and the databases of forum engines mean by their cells."""

import re
from collections.abc import Mapping

import polars as pl

from threadwise.text.html_parts import unescape

_FULL_NAME = r"^t[13]_([0-9a-z]+)$"
_REDDIT_SIGNS = ("parent_id", "thread", "author_name", "url", "permalink")
_NOBODY = ["[deleted]", "[removed]"]
_NOT_PUBLIC = ["private", "hidden", "trash", "spam", "pending", "draft", "auto-draft", "moderated", "deleted"]
# phpBB and Flarum keep a post as it was typed, with XML tags around the parts.
_PARSED = re.compile(r"<([rt])(?: xmlns:[^<>]*)?>.*</\1>\s*", re.S)
_TAG = re.compile(r"<[^<>]*>")
# Before version 3.2, phpBB added a key to each tag, and wrapped smilies and links in comments.
_KEYED_TAG = re.compile(r"(\[[^\[\]]*?)(?::[a-z])?:[0-9a-z]{5,10}\]")
_SMILEY = re.compile(r"<!-- s(\S+) --><img [^<>]*><!-- s\1 -->")


def in_our_terms(rows: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """Rows of text, from a table that calls our fields by these `names`."""
    if {"createdutc", "linkid", "subreddit", "selftext"} & set(names.values()):
        rows = _from_reddit(rows)
    if names.get("body") == "posttext" and names.get("author") == "posterid":
        rows = _from_phpbb(rows)
    if "author" in rows.columns:
        # WordPress, SMF and MyBB give every guest the id 0.
        guest = ["0", "0.0"] if names.get("author") in ("postauthor", "idmember", "uid") else []
        rows = rows.with_columns(author=pl.when(~pl.col("author").is_in(_NOBODY + guest)).then("author"))
    if "body" in rows.columns and rows["body"].str.contains("^<[rt][> ]").any():
        rows = rows.with_columns(pl.col("body").map_elements(_as_typed, pl.String))
    if names.get("body") in ("raw", "cooked") and names.get("kind") == "posttype":
        # Discourse's notes of moderators' actions, and its whispers among staff.
        rows = rows.with_columns(hidden=pl.col("kind").is_in(["2", "3", "4"]))
    if "visibility" in rows.columns:
        state = pl.col("visibility").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".0")
        is_coded = state.str.contains("^-?[0-9]$") & (names.get("visibility") != "poststatus")
        rows = rows.with_columns(hidden=state.is_in(_NOT_PUBLIC) | (is_coded & (state != "1")))
    return rows.drop("visibility", "self_text", "permalink", strict=False)


def _from_reddit(rows: pl.DataFrame) -> pl.DataFrame:
    """Reddit refers to the post abc as t3_abc, which is also its `name`."""
    given = set(rows.columns)

    def has(name: str, pattern: str) -> bool:
        return name in given and bool(rows[name].str.contains(pattern).any())

    signs = (has(name, rf"{_FULL_NAME}|^/r/|reddit\.com/") for name in _REDDIT_SIGNS)
    if not any(signs):
        return rows
    # A submission's `url` may be the page that it links to.
    for ours, theirs in (("body", "self_text"), ("url", "permalink")):
        if theirs in given:
            rows = rows.with_columns(pl.coalesce(theirs, ours).alias(ours))
    if not has("id", _FULL_NAME):
        rows = rows.with_columns(pl.col(given & {"parent_id", "thread"}).str.replace(_FULL_NAME, "$1"))
    if given >= {"parent_id", "thread"}:
        rows = rows.with_columns(reply_to="parent_id", parent_id=pl.coalesce("thread", "parent_id"))
        rows = rows.drop("thread")
    if "author" in given:
        rows = rows.with_columns(author_name="author")
    text = pl.col(rows.select(pl.selectors.by_name("body", "author_name", require_all=False)).columns)
    return rows.with_columns(
        pl.when(~text.is_in(_NOBODY)).then(text),
        pl.col(given & {"url"}).str.replace("^/r/", "https://www.reddit.com/r/"),
    )


def _from_phpbb(rows: pl.DataFrame) -> pl.DataFrame:
    """User 1 stands for every guest, and each reply repeats its thread's subject."""
    rows = rows.with_columns(
        pl.col("body").map_elements(lambda body: _KEYED_TAG.sub(r"\1]", _SMILEY.sub(r"\1", body)), pl.String),
        author=pl.when(~pl.col("author").is_in(["1", "1.0"])).then("author"),
    )
    if "title" not in rows.columns:
        return rows
    title = pl.col("title").map_elements(unescape, pl.String)
    return rows.with_columns(title=pl.when(~title.str.starts_with("Re: ")).then(title))


def _as_typed(body: str) -> str:
    if not _PARSED.fullmatch(body):
        return body
    return unescape(_TAG.sub("", re.sub(r"<br/>\n?", "\n", body)))

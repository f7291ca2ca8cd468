"""Accounts that are programs, told by their names."""

import re

import polars as pl

# "Talbot" and "Abbot" are people, so the word must be set off by a mark or a capital.
_BOT = re.compile(
    r"(?i:(?:^|[\W_])bot[\W\d_]*$|^bot[-_]"
    r"|^(?:system|discobot|automod(?:erator)?|dependabot|github-actions|mailer-daemon|no-?reply)$)"
    r"|[a-z]Bot\d*$"
)


def is_bot(user: str, name: str | None = None) -> bool:
    return any(_BOT.search(called) for called in (user, name) if called)


def are_bots(names: pl.Series) -> pl.Series:
    """`is_bot` of many ids or names at once."""
    return names.str.contains(_BOT.pattern)

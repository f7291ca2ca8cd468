"""Which of a community's users are programs."""

import polars as pl

from threadwise.store.database import Store
from threadwise.text.bots import are_bots

_AT_ONCE = 100_000


def bots_among(store: Store, users: pl.Series) -> set[str]:
    """By their ids on their own sites, or by their names."""
    users = users.drop_nulls().unique()
    bots = set(users.filter(are_bots(users.str.replace("^.*:", ""))))
    for start in range(0, len(users) if store.users.has_names() else 0, _AT_ONCE):
        if names := store.users.names(users.slice(start, _AT_ONCE)):
            bots.update(pl.Series(list(names)).filter(are_bots(pl.Series(list(names.values())))))
    return bots

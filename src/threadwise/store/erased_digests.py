"""The digests by which forgotten users, and their words, are known again."""

from collections.abc import Iterable
from enum import StrEnum

from threadwise.store.connections import Connections
from threadwise.store.rows import AMONG, as_json


class Trace(StrEnum):
    user = "user"
    account = "account"
    # Any name that they went by. It finds quotations of them, and makes a repeated command harmless.
    name = "name"
    # The name on their posts, which is all that a source gives once their account is deleted.
    byline = "byline"
    # A byline that was all there ever was of them.
    only_byline = "only byline"
    # A quotation of them that was cut from someone else's post.
    quotation = "quotation"


def keep(database: Connections, trace: Trace, digests: Iterable[str]) -> None:
    statement = "INSERT OR IGNORE INTO erased_users SELECT value, ? FROM json_each(?)"
    database.execute(statement, trace, as_json(digests))


def known(database: Connections, digests: Iterable[str], trace: Trace | None = None) -> list[str]:
    """Those of these digests that are kept."""
    query = f"SELECT digest FROM erased_users WHERE digest {AMONG} AND kind = ifnull(?, kind)"
    return database.column(query, as_json(digests), trace)

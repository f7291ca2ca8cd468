"""Taking in what a source says of whom its site has suspended."""

from threadwise.sources.protocol import UNTIL_LIFTED, Suspensions
from threadwise.store.connections import Connections
from threadwise.store.roster import Roster
from threadwise.store.rows import AMONG, as_json, to_milliseconds


def apply_suspensions(database: Connections, site: int, told: Suspensions) -> None:
    roster = Roster(database)
    suspended = "SELECT author FROM suspensions CROSS JOIN accounts USING (author) WHERE site = ?"
    if told.is_whole:
        lifted = database.column(suspended, site)
    else:
        query = f"{suspended} AND until = ? AND account {AMONG}"
        lifted = database.column(query, site, to_milliseconds(UNTIL_LIFTED), as_json(told.lifted))
    for user in lifted:
        roster.suspend(user, None)
    query = f"SELECT account, author FROM accounts WHERE site = ? AND account {AMONG}"
    for account, user in database.rows(query, site, as_json(told.until)):
        roster.suspend(user, told.until[account])

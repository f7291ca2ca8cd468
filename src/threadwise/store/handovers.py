"""What a site's backup has left for the syncs of that site, each of which takes it up once."""

import json
import secrets

from threadwise.sources.protocol import HANDOVER, Cursor, TakesOver
from threadwise.store.connections import Connections
from threadwise.store.sites import UNNAMED, Sites


def leave_handover(database: Connections, site: int, handover: Cursor) -> None:
    row = site, secrets.token_hex(8), json.dumps(handover)
    database.execute("REPLACE INTO handovers VALUES (?, ?, ?)", *row)


def take_over(
    database: Connections, source: TakesOver, address: str, chosen: str | None, cursor: Cursor | None
) -> Cursor | None:
    """The cursor to go on from, which is another than `cursor` if a backup of the site is new to it."""
    sites = Sites(database)
    own = sites.find(chosen or address)
    by_number = {site.number: site for site in ([own] if own else [] if chosen else sites.all())}
    for number, name in database.rows("SELECT site, name FROM handovers"):
        if (site := by_number.get(number)) is None or name == (cursor or {}).get(HANDOVER):
            continue
        handover = json.loads(database.value("SELECT content FROM handovers WHERE site = ?", number))
        if (taken := source.take_over(handover, cursor)) is not None:
            with database.transaction():
                site = sites.name(site, address) if site.name == UNNAMED else site
                sites.add_address(site, address)
            return taken | {HANDOVER: name}
    return cursor

"""Sites: the spaces of post and user ids that a community holds, and what is true of each."""

from dataclasses import dataclass, replace

import polars as pl

from threadwise.posts import replies_are_all_answers
from threadwise.sources.protocol import Batch
from threadwise.store.changes import touch_threads
from threadwise.store.connections import Connections
from threadwise.store.rows import SITE, sample_of_site

# What the first site is called until a source or a person names it.
UNNAMED = "main"
_IDS = ("id", "parent_id", "reply_to", "author", "question", "reply", "thread", "target")


@dataclass(frozen=True)
class Site:
    number: int
    name: str
    # Stands before its post and user ids. The first site has none.
    prefix: str
    # Every thread is a question, and every reply is posted as an answer.
    answers_only: bool
    is_stack_exchange: bool
    is_empty: bool

    def own(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With ids as the source gives them turned into the community's."""
        if not self.prefix:
            return frame
        given = pl.selectors.by_name(*_IDS, require_all=False).cast(pl.String).str.strip_prefix(self.prefix)
        return frame.with_columns((self.prefix + given).name.keep())

    def own_batch(self, batch: Batch) -> Batch:
        names, marks, deleted, links = (
            None if frame is None else self.own(frame)
            for frame in (batch.names, batch.accepted_replies, batch.deleted, batch.links)
        )
        threads = [self.prefix + thread for thread in batch.whole_threads]
        return replace(
            batch, names=names, accepted_replies=marks, deleted=deleted, links=links, whole_threads=threads
        )


class Sites:
    def __init__(self, database: Connections) -> None:
        self._database = database

    def all(self) -> list[Site]:
        """The first comes first. There is always one."""
        rows = self._database.rows(
            """SELECT number, name, prefix, answers_only, 2 * from_stack_exchange > given, given = 0
            FROM sites ORDER BY number"""
        )
        return [Site(number, name, prefix, *map(bool, facts)) for number, name, prefix, *facts in rows]

    def answers_only(self) -> list[int]:
        return [site.number for site in self.all() if site.answers_only]

    def find(self, name: str) -> Site | None:
        """By its name, or by any address that its posts have come from."""
        known = dict(self._database.rows("SELECT address, site FROM site_addresses"))
        sites = {site.number: site for site in self.all()}
        known |= {site.name: number for number, site in sites.items()}
        nearby = (number for address, number in known.items() if _is_same_address(address, name))
        return sites.get(known.get(name, next(nearby, -1)))

    def id_on(self, name: str, id: str) -> str | None:
        """A post's or user's id as the site of this name gives it. None if it is another site's."""
        own = max((site for site in self.all() if id.startswith(site.prefix)), key=lambda site: site.prefix)
        return id.removeprefix(own.prefix) if own == self.find(name) else None

    def add(self, name: str) -> Site:
        self._database.execute("INSERT INTO sites (name, prefix) VALUES (?1, ?1 || ':')", name)
        return self.all()[-1]

    def name(self, site: Site, name: str) -> Site:
        """Name a site that has no name yet."""
        self._database.execute("UPDATE sites SET name = ? WHERE number = ?", name, site.number)
        return replace(site, name=name)

    def add_address(self, site: Site, address: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO site_addresses VALUES (?, ?)", address, site.number)

    def set_timezone(self, site: Site, timezone: str) -> None:
        self._database.execute("UPDATE sites SET timezone = ? WHERE number = ?", timezone, site.number)

    def count_in(self, site: Site, posts: int, from_stack_exchange: int, change: int) -> None:
        """Note new posts. Each time that it has grown by a tenth, judge again whether replies are answers."""
        database, number = self._database, site.number
        database.execute(
            "UPDATE sites SET given = given + ?, from_stack_exchange = from_stack_exchange + ? "
            "WHERE number = ?",
            *(posts, from_stack_exchange, number),
        )
        if not database.execute(
            "UPDATE sites SET judged_at = given WHERE number = ? AND 10 * given > 11 * judged_at", number
        ):
            return
        (site,) = (one for one in self.all() if one.number == number)
        with database.reading() as connection:
            verdict = site.is_stack_exchange or replies_are_all_answers(sample_of_site(connection, number))
        if verdict != site.answers_only:
            database.execute("UPDATE sites SET answers_only = ? WHERE number = ?", verdict, number)
            touch_threads(
                database, change, f"changed < ? AND parent_id IS NULL AND {SITE} = ?", change, number
            )


def _is_same_address(one: str, other: str) -> bool:
    """A table's links give a forum's host, and its API the folder too."""
    return one.startswith(f"{other}/") or other.startswith(f"{one}/")

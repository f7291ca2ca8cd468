"""Which site an import's posts belong to."""

import re
from dataclasses import dataclass
from enum import Enum, auto

import polars as pl

from threadwise.errors import ThreadwiseError
from threadwise.posts import conform
from threadwise.store.connections import Connections
from threadwise.store.identity import SAME_DAY, STORED, describe_clash, have_unrelated_text, other_posts
from threadwise.store.rows import AMONG, COLUMNS, SHOWN, as_json, select_posts, storable
from threadwise.store.sites import UNNAMED, Site, Sites

_ADDRESS = r"^https?://(?:www\.)?(github\.com/[^/?#]+/[^/?#]+|[^/?#@]+)"
_NAME = re.compile(r"[\w.:/-]{1,100}")
# A table's links tell its site only if nearly all of its rows agree.
_AGREEING = 0.9
_COMPARED = 200


class _Likeness(Enum):
    same_posts = auto()
    joins_threads = auto()
    unknown = auto()
    disagrees = auto()


@dataclass(frozen=True)
class Placement:
    site: Site
    # Whether the source says so itself. Then a post under a stored id is an edit, whatever it changes.
    is_named: bool


def site_name(given: str) -> str:
    """What a person gave as a site's name or address, as sites are named."""
    name = re.sub(r"^(https?://)?(www\.)?", "", given.strip().lower()).rstrip("/")
    if not _NAME.fullmatch(name):
        raise ThreadwiseError(
            f"--site is {given!r}. Name it in one word, such as forum or forum.example.org."
        )
    return name


def address_of(posts: pl.DataFrame) -> str | None:
    """The site that these posts link to."""
    if "url" not in posts.columns or posts.is_empty():
        return None
    addresses = posts["url"].cast(pl.String).str.to_lowercase().str.extract(_ADDRESS).drop_nulls()
    commonest: str | None = addresses.mode().sort().first()  # type: ignore[assignment]
    return commonest if commonest and (addresses == commonest).sum() >= _AGREEING * posts.height else None


def place(
    database: Connections,
    posts: pl.DataFrame,
    address: str | None,
    chosen: str | None = None,
    *,
    stack_exchange: bool = False,
) -> Placement:
    """From a source's first posts, the `address` that it tells, and the name that a person has `chosen`."""
    sites = Sites(database)
    if (name := chosen or address) and (site := sites.find(name)):
        placement = Placement(site, True)
    elif name:
        placement = _place_by_new_name(database, posts, name, chosen is not None, stack_exchange)
    else:
        return _place_unnamed(database, posts)
    if address and placement.is_named:
        sites.add_address(placement.site, address)
    return placement


def _place_unnamed(database: Connections, posts: pl.DataFrame) -> Placement:
    first, *others = Sites(database).all()
    likeness, clash = _compare(database, posts, first)
    if likeness is not _Likeness.same_posts:
        for site in others:
            found = _compare(database, posts, site)[0]
            is_likelier = found is _Likeness.joins_threads and likeness is not _Likeness.joins_threads
            if site.prefix and (found is _Likeness.same_posts or is_likelier):
                return Placement(site, True)
    if likeness is _Likeness.disagrees:
        raise ThreadwiseError(
            f"These posts seem to be from another site than those stored. {clash} To keep the sites apart, "
            f"name this one with --site NAME. If it is the same site, give --site {first.name}."
        )
    return Placement(first, False)


def _place_by_new_name(
    database: Connections, posts: pl.DataFrame, name: str, is_chosen: bool, stack_exchange: bool
) -> Placement:
    sites = Sites(database)
    for site in sites.all():
        is_unnamed = site.name == UNNAMED
        if is_unnamed and site.is_empty:
            return Placement(sites.name(site, name), True)
        likeness = _compare(database, posts, site)[0]
        is_same_kind = site.answers_only if stack_exchange else not site.is_stack_exchange
        if is_chosen:
            belongs = is_unnamed and likeness is _Likeness.same_posts
        elif likeness is _Likeness.joins_threads or (likeness is _Likeness.same_posts and not is_same_kind):
            # A row that merely links elsewhere says nothing of its site.
            return Placement(site, bool(site.prefix))
        else:
            may_continue = is_unnamed and is_same_kind and likeness is _Likeness.unknown
            belongs = likeness is _Likeness.same_posts or may_continue
        if belongs:
            return Placement(sites.name(site, name) if is_unnamed else site, True)
    return Placement(sites.add(name), True)


def _compare(database: Connections, posts: pl.DataFrame, site: Site) -> tuple[_Likeness, str]:
    """How these posts stand to a site's stored ones and, if they disagree, an example."""
    if site.is_empty:
        return _Likeness.unknown, ""
    given = posts.columns
    posts = conform(site.own(storable(posts)), COLUMNS).drop_nulls("id").with_columns(site=None)
    ids = database.column(f"SELECT id FROM posts WHERE id {AMONG}", as_json(posts["id"]))
    if ids:
        shown = {name: SHOWN[name] for name in [*COLUMNS, "site"]}
        sampled = as_json(ids[:: len(ids) // _COMPARED + 1])
        with database.reading() as connection:
            stored = pl.concat(select_posts(connection, shown, f"id {AMONG}", [sampled], 2_000))
        pairs = posts.unique("id", keep="first").join(stored, on="id", suffix=STORED, maintain_order="right")
        if "parent_id" not in given:
            pairs = pairs.with_columns(parent_id=pl.col("parent_id" + STORED))
        return _compare_pairs(pairs)
    if clash := _clashing_users(database, posts, site):
        return _Likeness.disagrees, clash
    parents = posts.join(posts.select(parent_id="id"), on="parent_id", how="anti")["parent_id"].drop_nulls()
    joining = database.column(f"SELECT id FROM posts WHERE id {AMONG}", as_json(parents))
    joins = 2 * parents.is_in(joining).sum() > posts.height
    return _Likeness.joins_threads if joins else _Likeness.unknown, ""


def _compare_pairs(pairs: pl.DataFrame) -> tuple[_Likeness, str]:
    rewritten = have_unrelated_text(pairs)
    # One reply may well have been rewritten.
    if pairs.height == 1 and pairs["title"][0] is None:
        rewritten &= False
    others = pairs.filter(rewritten | pl.col("id").is_in(other_posts(pairs)["id"].implode()))
    if 2 * others.height > pairs.height:
        return _Likeness.disagrees, describe_clash(others)
    is_same = 2 * pairs.filter(SAME_DAY).height > pairs.height
    return _Likeness.same_posts if is_same else _Likeness.unknown, ""


def _clashing_users(database: Connections, posts: pl.DataFrame, site: Site) -> str | None:
    """A user may have been renamed, but not most of them."""
    for key, name, query in (
        ("author", "author_name", f"SELECT author, name FROM names WHERE author {AMONG}"),
        (
            "account",
            "author",
            f"SELECT account, author FROM accounts WHERE site = {site.number} AND account {AMONG}",
        ),
    ):
        given = dict(posts.select(key, name).drop_nulls().iter_rows())
        stored = database.rows(query, as_json(given))
        clashes = [(user, old) for user, old in stored if old.casefold() != given[user].casefold()]
        if len(clashes) > max(1, len(stored) / 2):
            user, old = clashes[0]
            return f"User {user} is called {old!r} there and {given[user]!r} here, and others differ too."
    return None

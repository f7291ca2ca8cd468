"""The posts on a thread page."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urldefrag

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.sources.pages.addresses import host_of, locate
from threadwise.sources.pages.bylines import choose_anchors, choose_authors, choose_dates, settle_times
from threadwise.sources.pages.copies import without_hidden_copies
from threadwise.sources.pages.dates import Written
from threadwise.sources.pages.engines import Engine
from threadwise.sources.pages.lone_posts import opening_of
from threadwise.sources.pages.page_features import PageFeatures, between
from threadwise.sources.pages.plain_text import plain_text
from threadwise.sources.pages.post_regions import by_engine, by_structure, may_be_thread
from threadwise.sources.pages.schema_org import Described, described_posts
from threadwise.sources.pages.structure import (
    Region,
)
from threadwise.sources.pages.tree import Node, Tree

# Anything longer is not written twice in a thread by chance.
_LONGEST_PLEASANTRY = 40


@dataclass(frozen=True, slots=True)
class PagePost:
    """A post as a page shows it. In `body`, quoted lines start with "> "."""

    author: str | None
    created: datetime | None
    body: str
    url: str
    accepted: bool = False
    # Where its links to other sites lead.
    links: Sequence[str] = ()
    # Whether `created` was worked out from the time of reading, as for "3 days ago".
    relative_date: bool = False
    # The date as the page wrote it, which a user's options may read otherwise.
    written: Written | None = field(default=None, repr=False, compare=False)


def extract_posts(
    html: str | bytes, url: str, *, now: datetime | None = None, hints: bool = True
) -> list[PagePost]:
    """The posts on a page, in page order, or none if it is no thread.

    `now` is when the page was fetched. Without `hints`, nothing known of any forum engine is used.
    """
    if not host_of(url):
        raise ThreadwiseError(f"{url!r} is not a page's address. Give it in full, starting with https://.")
    return posts_on(PageFeatures(Tree(html, url), now or datetime.now(UTC)), hints=hints)


def extract_file(path: Path, url: str) -> list[PagePost]:
    """The posts on a saved page. "Yesterday" counts from when the file was saved."""
    if not path.is_file():
        raise NotFoundError(
            f"{path} is not a file. Give one saved page, or use `import` for a folder of them."
        )
    return extract_posts(path.read_bytes(), url, now=datetime.fromtimestamp(path.stat().st_mtime, UTC))


def posts_on(features: PageFeatures, *, hints: bool = True, in_forum: bool = False) -> list[PagePost]:
    features = copy(features)  # What is set aside here, such as a list of threads, the crawler still needs.
    described = described_posts(features.tree)
    engine, regions = by_engine(features) if hints else (None, [])
    regions = regions or by_structure(features, described, in_forum=in_forum)
    posts = _read(features, without_hidden_copies(features, regions), engine)
    # With no authors, it takes a forum and real dates to tell posts from a page's panels.
    is_dated = any(post.created and not post.relative_date for post in posts)
    is_signed = any(post.author for post in posts)
    if not (is_signed or (is_dated and may_be_thread(features.tree, in_forum=in_forum))):
        posts = []
    return _without_repeats(_completed(posts, described, features.tree.url))


def _read(features: PageFeatures, regions: list[Region], engine: Engine | None) -> list[PagePost]:
    tree = features.tree
    stamps = choose_dates(features, regions)
    hinted = tree.select(engine.author) if engine and engine.author else []
    accepted = tree.select(",".join(filter(None, ["[itemprop~=acceptedAnswer]", engine and engine.accepted])))
    page = locate(tree.url).url
    titles = set(features.titles)
    posts = []
    for region, stamp, time, author, anchor in zip(
        regions,
        stamps,
        settle_times(features, stamps),
        choose_authors(features, regions),
        choose_anchors(features, regions),
        strict=True,
    ):
        body = region.body
        marked = [node for node in between(hinted, region.start, region.end) if not body.holds(node)]
        # The marked element may hold a badge as well as the name.
        names = (author[1] if author and node.holds(author[0]) else tree.text(node) for node in marked)
        byline = [node for node in (stamp and stamp.node, author and author[0]) if node and body.holds(node)]
        posts.append(
            PagePost(
                author=next(filter(None, names), author[1] if author else None),
                created=time,
                body=plain_text(features, body, titles | _byline_within(features, body, byline)),
                url=f"{page}#{anchor}" if anchor else page,
                accepted=any(node.holds(body) for node in accepted),
                links=_outward_links(features, body),
                relative_date=bool(stamp and stamp.written.relative),
                written=stamp and stamp.written,
            )
        )
    return posts


def _byline_within(features: PageFeatures, body: Node, shown: list[Node]) -> set[Node]:
    """What to leave out of a body that shares its element with the nodes that show its author and date."""
    lines = set()
    for node in shown:
        while (
            node.parent
            and node.parent is not body
            and features.prose(node.parent.index, node.parent.end) < 30
        ):
            node = node.parent
        lines.add(node)
    for part in body.children[:1] + body.children[-1:] if shown else []:
        is_furniture = features.furniture(part.index, part.end) and not features.prose(part.index, part.end)
        if part.tag in ("header", "footer") or (is_furniture and part.tag != "p"):
            lines.add(part)
    return lines


def _outward_links(features: PageFeatures, body: Node) -> list[str]:
    tree = features.tree
    links = (
        link.get("href")
        for link in between(tree.links, body.index, body.end)
        if not features.roles[link.index]
    )
    urls = (tree.resolve(href) for href in links if "//" in href)
    return list(dict.fromkeys(url for url in urls if url and host_of(url) != host_of(tree.url)))


def _completed(posts: list[PagePost], described: list[Described], url: str) -> list[PagePost]:
    """Fill what the markup lacks from schema.org data, which stands alone on a page drawn by scripts."""
    alone = [
        PagePost(post.author, post.created, post.text, urldefrag(url).url, post.accepted)
        for post in described
        if post.text and (post.author or post.created)
    ]
    if not posts:
        return alone
    by_opening = {opening: post for post in alone if (opening := opening_of(post.body))}
    completed = []
    for post in posts:
        if twin := by_opening.pop(opening_of(post.body), None):
            if twin.created and (post.created is None or post.relative_date):
                post = replace(post, created=twin.created, relative_date=False, written=None)
            post = replace(post, author=post.author or twin.author, accepted=post.accepted or twin.accepted)
        completed.append(post)
    return completed


def _without_repeats(posts: list[PagePost]) -> list[PagePost]:
    """An accepted answer may be shown under the question as well as in its place."""
    kept: dict[object, PagePost] = {}
    dated = {(post.author, post.body) for post in posts if post.created}
    for post in posts:
        if (
            post.created is None
            and len(post.body) > _LONGEST_PLEASANTRY
            and (post.author, post.body) in dated
        ):
            continue
        key = (post.author, post.created, post.body or post.url)
        twin = kept.pop(key, None)
        kept[key] = replace(post, accepted=True) if twin and twin.accepted else post
    return list(kept.values())

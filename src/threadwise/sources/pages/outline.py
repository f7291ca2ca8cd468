"""Where a page stands in its forum: its title, the boards above it, and whether it only lists threads."""

import re
from collections.abc import Sequence
from statistics import mean

from threadwise.sources.pages.addresses import PROFILE, Kind, host_of, locate
from threadwise.sources.pages.page_features import PageFeatures, between
from threadwise.sources.pages.structure import Region
from threadwise.sources.pages.tree import Node, Tree

_TRAIL = (
    "[itemtype$=BreadcrumbList] a, [class*=breadcrumb i] a, [id*=breadcrumb i] a, .crumbs a,"
    " .navigate_section a, .navlinks .icon-home a, div.nav a, span.navbar a, div.navigation a, .pathbar a"
)
_TITLE_BREAK = re.compile(r" [-|–—•:»›/]+ ")
_PAGE_SUFFIX = re.compile(r" [-|–(] ?(?:page|seite) \d+.*", re.I)


def title_of(tree: Tree) -> str | None:
    """The longest heading that the window's title repeats, or else the longest part of that title."""
    window = tree.title
    declared = tree.attribute("meta[property='og:title']", "content")
    headings = [tree.text(node) for node in tree.select("h1, h2, h3.first, .subject, .threadtitle")]
    repeated = [text for text in headings if text and (text in window or text in declared)]
    leading = [text for text in repeated if window.startswith(text) or declared.startswith(text)]
    if len(repeated) > 1 and declared in repeated:
        return declared
    parts = _TITLE_BREAK.split(_PAGE_SUFFIX.sub("", declared or window))
    # A heading that only ends the window's title may be the site's name.
    return max(leading or [*repeated, *parts], key=len) or next(iter(headings), None)


def category_of(tree: Tree, title: str | None) -> str | None:
    crumbs = [(name, url) for name, url in trail_of(tree) if name != title and not name.endswith(("»", "›"))]
    boards = [name for name, url in crumbs if locate(url).kind is Kind.BOARD]
    return boards[-1] if boards else crumbs[-1][0] if crumbs else None


def trail_of(tree: Tree) -> list[tuple[str, str]]:
    """The name and URL of each breadcrumb above this page, from the top of the site down."""
    own = locate(tree.url).key
    crumbs = ((tree.text(link), tree.resolve(link.get("href"))) for link in tree.select(_TRAIL))
    return [
        (name, url)
        for name, url in dict.fromkeys(crumbs)
        if name and url and (address := locate(url)).key != own and address.kind in (Kind.BOARD, Kind.UNKNOWN)
    ]


def are_teasers(features: PageFeatures, regions: Sequence[Region]) -> bool:
    """Whether each of these is headed by a link to a page of its own, as the rows of a list are."""
    # A question's byline may name its board.
    threads_only = len(regions) == 1 and locate(features.tree.url).kind is Kind.THREAD
    headlines = [headline for region in regions if (headline := _headline(features, region, threads_only))]
    texts, keys = ({headline[part] for headline in headlines} for part in (0, 1))
    if min(len(texts), len(keys)) < max(0.6 * len(regions), min(len(regions), 2)):
        return False
    # Links of an unknown shape with a word or two are more likely the authors' names.
    return mean(known or text.count(" ") >= 2 for text, _, known in headlines) >= 0.5


def _headline(features: PageFeatures, region: Region, threads_only: bool) -> tuple[str, str, bool] | None:
    """The text and key of a link that heads a region, and whether it surely leads to a thread or board."""
    tree, body = features.tree, region.body
    own = locate(tree.url)
    hosts = host_of(tree.url), host_of(tree.canonical)
    opening = features.texts_in(body.index, body.end)[: 1 if threads_only else 2]
    leading = between(tree.links, region.start, opening[-1].end if opening else body.index)
    # A row may give its counts and its author before its title.
    titles = [link for link in between(tree.links, region.start, region.end) if _is_heading(link)]
    for link in [*leading, *([] if threads_only else titles)]:
        text, url = tree.text(link), tree.resolve(link.get("href"))
        if len(text) < 3 or not url or features.roles[link.index] or PROFILE.search(url):
            continue
        address = locate(url)
        is_permalink = "#" in url or text[0] == "#" or features.stamps_in(link.index, link.end)
        is_wanted = address.kind is Kind.THREAD if threads_only else address.kind is not Kind.AVOIDED
        if address.key == own.key or is_permalink or not is_wanted:
            continue
        if address.kind is not Kind.UNKNOWN or host_of(url) in hosts:
            return text, address.key, address.kind is not Kind.UNKNOWN
    return None


def _is_heading(link: Node) -> bool:
    return link.parent is not None and link.parent.tag in ("h2", "h3", "h4")

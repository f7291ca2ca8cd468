"""The links worth following on a page: its other pages, and the threads and boards that it lists."""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from threadwise.sources.crawl.site import Site
from threadwise.sources.pages.addresses import Address, Kind, locate
from threadwise.sources.pages.page_features import AROUND, PageFeatures, between
from threadwise.sources.pages.tree import Node

_COUNT = re.compile(r"(?<![\w:])(\d[\d,.]*) ?(k\b|m\b)?", re.I)
_NEXT = re.compile(r"(?:next|older|more|weiter|nächste|suivant|siguiente)\b.{0,12}|[>›»→]+", re.I)
_TO_ONE_POST = re.compile(r"#\D*\d|[?&](?:p|pid|post_?id)=|/(?:posts?|comment)/\d")
_TOKEN = re.compile(r"\b(?:s|sid|\w*sess\w*|csrf\w*|hash)=[^&;#]*|[0-9a-f]{32}", re.I)


class Listed(NamedTuple):
    """A link in a list. `mark` changes when its row shows that something has been posted."""

    address: Address
    mark: str


def other_pages(site: Site, page: PageFeatures, own: Address) -> list[Address]:
    """The other pages of the same thread or list that this one links to, in order."""
    tree = page.tree
    found: dict[int, Address] = {}
    first_pages = set()
    for link in tree.links:
        address = site.address_of(tree, link)
        if address is None or address.url == own.url:
            continue
        label = tree.text(link)
        number = int(label) if label.isdecimal() and len(label) < 7 and "#" not in link.get("href") else None
        if address.key == own.key:
            if number == 1:
                first_pages.add(address.page)
            # An engine that we don't know may number its pages in a way that only the link's text shows.
            elif address.page or (number and address.url != own.first_page):
                found.setdefault(
                    address.page or number or 0, address._replace(page=address.page or number or 0)
                )
        elif own.kind is not Kind.THREAD and address.kind is not Kind.THREAD and _leads_on(link, label):
            found.setdefault(-1, address)
    declared = tree.declared_link("next")
    if (
        declared
        and (following := locate(declared)).key == own.key
        and following.kind is own.kind
        and following.page
    ):
        found.setdefault(following.page, following)
    return [found[number] for number in sorted(found) if number not in first_pages]


def page_labelled_first(site: Site, page: PageFeatures, own: Address) -> Address | None:
    """Where the link "1" leads, if to another page of this thread whose URL shows no page number."""
    for link in page.tree.links:
        is_first = page.tree.text(link) == "1" and "#" not in link.get("href")
        address = site.address_of(page.tree, link) if is_first else None
        if address and address.key == own.key and not address.page and address.url != own.url:
            return address
    return None


def _leads_on(link: Node, label: str) -> bool:
    return "next" in link.get("rel").split() or (
        _NEXT.fullmatch(label) is not None and any("pag" in above.names for above in link.lineage(4))
    )


def listed(site: Site, page: PageFeatures, own: Address) -> list[Listed]:
    """The threads and boards on a list page. Links of an unknown shape that repeat may be either."""
    links = [
        (link, address)
        for link in page.tree.links
        if (address := site.address_of(page.tree, link))
        and address.key != own.key
        and "tag" not in link.get("rel").split()
    ]
    central = [pair for pair in links if not _in_surroundings(page, pair[0])]
    threads = [pair for pair in central if pair[1].kind is Kind.THREAD]
    unknown = [
        (link, address)
        for link, address in central
        if address.kind is Kind.UNKNOWN
        and len(page.tree.text(link)) > 3
        and not _TO_ONE_POST.search(link.get("href"))
    ]
    alike = Counter(link.path for link, _ in unknown)
    unknown = [
        (link, address)
        for link, address in unknown
        if alike[link.path] > max(len(threads), 1) or (not threads and page.tree.text(link).count(" ") > 1)
    ]
    # A board's menus name its neighbours, where the front page's may be the only way in.
    nearby = central if own.kind is Kind.BOARD else links
    boards = {address.key: address for _, address in nearby if address.kind is Kind.BOARD}
    return [*_rows(page, threads), *_rows(page, unknown), *(Listed(board, "") for board in boards.values())]


def _in_surroundings(page: PageFeatures, link: Node) -> bool:
    return bool(page.roles[link.index] & AROUND) or any(
        above.tag in ("header", "footer", "aside") and above.depth < 5 for above in link.lineage()
    )


def _rows(page: PageFeatures, links: list[tuple[Node, Address]]) -> Iterator[Listed]:
    """A link's row is the largest element that holds no link to any other of these."""
    marks: dict[str, list[str]] = {}
    addresses: dict[str, Address] = {}
    first = 0
    for last, (link, address) in enumerate(links):
        if last + 1 < len(links) and links[last + 1][1].key == address.key:
            continue
        after = links[first - 1][0].index if first else -1
        before = links[last + 1][0].index if last + 1 < len(links) else len(page.tree.nodes)
        row = link
        for above in link.lineage(12):
            if above.index > after and above.end <= before:
                row = above
                # With no neighbours to bound it, the only row on a page would grow to be the page.
                if last - first + 1 == len(links) and above.tag == "tr":
                    break
        addresses.setdefault(address.key, links[first][1])
        marks.setdefault(address.key, []).extend(_signs_of_activity(page, row))
        first = last + 1
    for key, address in addresses.items():
        yield Listed(address, blake2b("\n".join(marks[key]).encode(), digest_size=4).hexdigest())


def _signs_of_activity(page: PageFeatures, row: Node) -> list[str]:
    """A row's links, dates and counts, without what changes by itself: the views and "5 minutes ago"."""
    stamps = page.stamps_in(row.index, row.end)
    counts = sorted(
        int(re.sub(r"\D", "", digits)[:15]) * (1000 if scale else 1)
        for node in page.texts_in(row.index, row.end)
        if len(page.texts[node]) < 30 and not any(stamp.node.holds(node) for stamp in stamps)
        for digits, scale in _COUNT.findall(page.texts[node])
    )
    return [
        *(_TOKEN.sub("", link.get("href")) for link in between(page.tree.links, row.index, row.end)),
        *(stamp.written.time.isoformat() for stamp in stamps if not stamp.written.relative),
        # A thread has more views than replies.
        *map(str, counts[:-1] or counts),
    ]

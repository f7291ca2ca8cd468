"""One forum's pages, fetched as its robots.txt allows."""

from datetime import UTC, datetime
from functools import cached_property

from protego import Protego

from threadwise.errors import ThreadwiseError
from threadwise.sources.http import ROBOT_NAME, Client, FetchError, parse_url, site_name
from threadwise.sources.pages.addresses import Address, Kind, host_of, locate
from threadwise.sources.pages.page_features import PageFeatures
from threadwise.sources.pages.tree import Node, Tree
from threadwise.sources.tables.options import AS_WRITTEN, TableOptions


class UnreadablePageError(FetchError):
    """Asking again would not help."""


class Site:
    def __init__(self, url: str, client: Client, options: TableOptions = AS_WRITTEN) -> None:
        self.options = options
        self.url = str(parse_url(url))
        self.name = site_name(url)
        self._client = client

    def fetch(self, url: str) -> PageFeatures:
        if not self._allows(url):
            raise UnreadablePageError(
                f"The robots.txt of {self.name} forbids {url}. "
                f"Allow {ROBOT_NAME} there, or import saved pages."
            )
        response = self._client.get(url, may_follow=self._may_follow)
        if "html" not in response.headers.get("content-type", "html").lower():
            raise UnreadablePageError(
                f"{url} is not a web page. Give the address of a forum, board or thread."
            )
        # Put first, the server's charset outranks the page's own, as it does in a browser.
        declared = f'<meta charset="{response.charset}">'.encode() if response.charset else b""
        try:
            return PageFeatures(Tree(declared + response.content, response.url), datetime.now(UTC))
        except ThreadwiseError as error:
            raise UnreadablePageError(str(error)) from None

    def address_of(self, tree: Tree, link: Node) -> Address | None:
        """Where a link leads, if that is a page of this site that may be worth reading."""
        url = tree.resolve(link.get("href"))
        if host_of(url) != self.name:
            return None
        address = locate(url)
        return None if address.kind is Kind.AVOIDED else address

    def _may_follow(self, url: str) -> bool:
        return site_name(url) == self.name and self._allows(url)

    def _allows(self, url: str) -> bool:
        return bool(self._robots.can_fetch(url, ROBOT_NAME))

    @cached_property
    def _robots(self) -> Protego:
        try:
            text = self._client.get(str(parse_url(self.url).join("/robots.txt"))).text
        except FetchError as error:
            # RFC 9309: a missing file allows everything, and one that cannot be reached allows nothing.
            if error.status is None or error.status >= 500:
                raise ThreadwiseError(
                    f"{error} Without its robots.txt, {self.name} is not crawled."
                ) from None
            text = ""
        robots = Protego.parse(text)
        delays = [robots.crawl_delay(ROBOT_NAME) or 0]
        if rate := robots.request_rate(ROBOT_NAME):
            delays.append(rate.seconds / max(rate.requests, 1))
        for host in (self.name, f"www.{self.name}") if max(delays) else ():
            self._client.pace.slow_down(f"{parse_url(self.url).scheme}://{host}", max(delays))
        return robots


def may_pass(error: FetchError) -> bool:
    """Whether the page may well be there on the next run."""
    return not isinstance(error, UnreadablePageError) and (error.status is None or error.status >= 500)

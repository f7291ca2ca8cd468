"""A thread's pages, joined into rows of the posts table with ids that are the same on every run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import blake2b
from itertools import pairwise
from zoneinfo import ZoneInfo

from threadwise.posts import Post
from threadwise.sources.crawl.links import other_pages, page_labelled_first
from threadwise.sources.crawl.site import Site, may_pass
from threadwise.sources.http import FetchError
from threadwise.sources.pages.addresses import Address, Kind, host_of, locate
from threadwise.sources.pages.outline import category_of, title_of
from threadwise.sources.pages.page_features import PageFeatures, between
from threadwise.sources.pages.thread import PagePost, posts_on
from threadwise.sources.tables.options import AS_WRITTEN, TableOptions

MAX_PAGES = 5_000

_UNNUMBERED = -1
_NOBODY = re.compile(
    r"\[?(?:guest|gast|invité|anonymous|anonym|deleted(?: user| member)?|former member)\]?", re.I
)
_WORD = re.compile(r"[^\W\d]{2}")
_POST_NUMBER = re.compile(r"#\D*(\d+)$")


@dataclass
class CrawledThread:
    """What has been read of one thread."""

    address: Address
    title: str | None = None
    category: str | None = None
    pages: list[tuple[int, list[PagePost]]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # Whether every page that it links to was read.
    whole: bool = True
    worth_retrying: bool = False

    def add(self, number: int, page: PageFeatures, posts: list[PagePost]) -> None:
        if not self.pages or number < min(earlier for earlier, _ in self.pages):
            self.title = title_of(page.tree)
            self.category = category_of(page.tree, self.title)
        self.pages.append((number, posts))

    def rows(self, options: TableOptions = AS_WRITTEN) -> list[Post]:
        """The question takes the thread's id, and a reply adds its own number on the site to that."""
        posts = self._in_order()
        thread = thread_id(self.address.key)
        if undated := sum(post.created is None for post in posts):
            self.problems.append(
                f"{self.address.first_page}: {undated} of {len(posts)} posts show no readable date. "
                "Each takes that of the post before it."
            )
        today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        created = next(filter(None, (_time(post, options) for post in posts)), today)
        has_question = any(number <= 1 for number, _ in self.pages)
        rows: dict[str, Post] = {}
        for post in posts:
            created = _time(post, options) or created
            author = None if _NOBODY.fullmatch(post.author or "") else post.author
            row = Post(thread, None, author, created, body=_body(post), author_name=author, url=post.url)
            if has_question and not rows:
                row = row._replace(title=self.title, category=self.category)
            else:
                post_id = next(name for own in _ids(post) if (name := f"{thread}-{own}") not in rows)
                row = row._replace(id=post_id, parent_id=thread, accepted=post.accepted or None)
            rows[row.id] = row
        return list(rows.values())

    def _in_order(self) -> list[PagePost]:
        """Each post once, though some engines repeat the question or the accepted answer on every page."""
        posts: dict[object, PagePost] = {}
        for _, on_page in sorted(self.pages, key=lambda page: page[0]):
            for post in on_page:
                time = None if post.relative_date else post.created
                posts.setdefault((post.author, time, post.body, None if time else _number(post)), post)
        ordered = list(posts.values())
        times = [post.created for post in ordered if post.created]
        newest_first = len(set(times)) > 2 and all(one >= other for one, other in pairwise(times))
        return ordered[::-1] if newest_first else ordered


def thread_id(key: str) -> str:
    """An id outlives `forget`, so a thread that its address names by its title gets a digest of that."""
    key = key.lstrip("/")
    return blake2b(key.encode(), digest_size=6).hexdigest() if _WORD.search(key) else key


def _time(post: PagePost, options: TableOptions) -> datetime | None:
    """As the user says that the forum writes it. Ids rest on `post.created`, so no option changes them."""
    if not (post.created and (written := post.written)):
        return post.created
    readings = {"dmy": written.time, "mdy": written.month_first, "ymd": written.year_first}
    time = readings.get(options.date_order or "") or post.created
    if options.timezone and written.precision == 3 and not written.zoned:
        return time.replace(tzinfo=ZoneInfo(options.timezone)).astimezone(UTC)
    return time


def _number(post: PagePost) -> str | None:
    number = _POST_NUMBER.search(post.url)
    return number[1] if number else None


def _ids(post: PagePost) -> Iterator[str]:
    """Names for a reply, the most lasting first."""
    if number := _number(post):
        yield number
    fixed_time = post.created and not post.relative_date
    name = f"{post.author} {post.created if fixed_time else post.body[:80]}"
    while True:
        name = blake2b(name.encode(), digest_size=6).hexdigest()
        yield name
        name += post.body


def _body(post: PagePost) -> str | None:
    """Links that the text does not spell out follow it as Markdown references."""
    unseen = [link for link in post.links if link not in post.body]
    references = "".join(f"\n[{number}]: {link}" for number, link in enumerate(unseen, 1))
    return f"{post.body}\n{references}".strip() or None


def own_address(page: PageFeatures) -> Address:
    """A link to one post tells nothing of its thread, but the page that it leads to does."""
    tree = page.tree
    address = locate(tree.url)
    if address.kind is not Kind.UNKNOWN:
        return address
    headings = [link for title in page.titles for link in between(tree.links, title.index, title.end)]
    for url in [tree.canonical, *(tree.resolve(link.get("href")) for link in headings)]:
        if host_of(url) == host_of(address.url) and (declared := locate(url)).kind is Kind.THREAD:
            # The post may be on any page, so the first is asked for like the rest.
            return declared._replace(page=declared.page or address.page or _UNNUMBERED)
    return address


def read_thread(site: Site, page: PageFeatures, posts: list[PagePost]) -> CrawledThread:
    """The whole thread that this page, with these posts on it, is one page of."""
    own = own_address(page)
    if not own.page and (first := page_labelled_first(site, page, own)):
        own = first._replace(page=_UNNUMBERED)
    thread = CrawledThread(own)
    waiting = {0: own._replace(url=own.first_page, page=0)}
    asked, known = set(), set()
    if own.page != _UNNUMBERED:
        thread.add(own.page, page, posts)
        waiting |= {address.page: address for address in other_pages(site, page, own)}
        asked, known = {own.page}, {(post.author, post.body) for post in posts}
    while numbers := waiting.keys() - asked:
        address = waiting[min(numbers)]
        if len(asked) >= MAX_PAGES:
            thread.whole = False
            thread.problems.append(f"{own.first_page}: only the first {MAX_PAGES:,} pages were read.")
            break
        asked.add(address.page)
        try:
            page = site.fetch(address.url)
        except FetchError as error:
            thread.whole = False
            thread.worth_retrying |= may_pass(error)
            thread.problems.append(str(error))
            continue
        if not (posts := posts_on(page, in_forum=True)):
            thread.whole = False
            thread.problems.append(f"{address.url} shows no posts.")
            continue
        thread.add(address.page, page, posts)
        # Past the end, some engines serve the last page again, still with a link to a next one.
        seen = {(post.author, post.body) for post in posts}
        if not seen <= known or address.page == 0:
            waiting = {other.page: other for other in other_pages(site, page, address)} | waiting
        known |= seen
    return thread

"""The links in posts, and the stored threads that they lead to."""

import re
from urllib.parse import urljoin

import polars as pl

from threadwise.sources.pages.addresses import PROFILE, Kind, locate
from threadwise.text.html_parts import unescape
from threadwise.text.markup import read_body

WRITTEN = pl.Schema({"id": pl.String(), "url": pl.String()})
_HAS_LINK = r"://|www\.|\.(?:com|org|edu|gov)/|href=|\]\(/|#\d"
# What `read_body` leaves out: links within the site, and Discourse's preview of a thread, which is a quote.
_WITHIN_SITE = re.compile(r"""(?:href=["']|\]\()([./]*/(?:t|q|a|questions)/[^\s"'<>()]+)""")
_PREVIEWED = re.compile(r"""href=["'](https?://[^\s"'<>]+/t/[^\s"'<>]+)""")
# On GitHub, `#12` leads to an issue or a discussion. At the start of a line it is a stack frame's number.
_REPOSITORY = re.compile(r"https://github\.com/[^/]+/[^/]+")
_BY_NUMBER = re.compile(r"(?<=[ (])#([1-9]\d{0,6})\b")
_MEDIA = re.compile(r"\.(?:jpe?g|png|gif|webp|svg|mp4)(?:$|\?)|/uploads/", re.I)
_OF_A_REPLY = r"/a/\d|/\d+\.html?$|^https://(?:slack|discord)\.com/"
_HOST = r"^(?:[a-zA-Z]+://)?(?:www\.)?([^/?#]+)"
# Spellings that lead to the same thread.
_SAME_PLACE = {
    r"^(https?://github\.com/[^/]+/[^/]+)/discussions/": "$1/issues/",
    r"^https://[\w.-]+\.slack\.com/": "https://slack.com/",
}
# Discourse, Stack Exchange, GitHub and chats number their threads, and a link may spell the rest in any way.
_NUMBERED = (
    r"/t/(?:[^/]*[^/\d][^/]*/)?(\d+)",
    r"/(?:questions|q)/(\d+)",
    r"/(a/\d+)",
    r"^https?://github\.com/([^/]+/[^/]+/issues/\d+)",
    r"^https://slack\.com/archives/(\w+/p\d+)",
    r"^https://discord\.com/channels/\d+/(?:\d+/)?(\d+)",
)


def links_in(body: str | None, own_url: str | None = None) -> list[str]:
    """What a post's author linked, in full, less pictures and people's profiles."""
    source = body or ""
    within = [link[link.index("/") :].lstrip("./") for link in _WITHIN_SITE.findall(source)]
    parts, repository = read_body(source), _REPOSITORY.match(own_url or "")
    numbers = _BY_NUMBER.findall(parts.text) if repository else ()
    found = [
        *parts.links,
        *(f"{repository[0]}/issues/{number}" for number in numbers if repository),
        *map(unescape, _PREVIEWED.findall(source)),
        *(urljoin(own_url, f"/{link}") for link in within if own_url and "[" not in own_url),
    ]
    whole = (link if "://" in link else f"https://{link}" for link in found)
    return [link for link in dict.fromkeys(whole) if not (_MEDIA.search(link) or _is_profile(link))]


def written_links(posts: pl.DataFrame) -> pl.DataFrame:
    """A row of `id` and `url` for each link in these posts, which have `id`, `body` and their own `url`."""
    likely = posts.filter(pl.col("body").str.contains(_HAS_LINK)).select("id", "body", "url")
    rows = [(id, link) for id, body, url in likely.iter_rows() for link in links_in(body, url)]
    return pl.DataFrame(rows, WRITTEN, orient="row")


def page_keys(urls: pl.Series) -> pl.Series:
    """For each address, text that is the same however a link to that thread or page is spelled."""
    url = pl.col("url")
    for spelling, usual in _SAME_PLACE.items():
        urls = urls.str.replace(spelling, usual)
    number = pl.coalesce(url.str.extract(pattern) for pattern in _NUMBERED)
    parts = urls.to_frame("url").select(url, host=url.str.extract(_HOST).str.to_lowercase(), number=number)
    others = parts.filter(pl.col("number").is_null())["url"].drop_nulls().unique()
    keys = pl.Series([_key(other) for other in others], dtype=pl.String)
    rest = pl.col("number").fill_null(url.replace(others, keys))
    return parts.select(key=pl.concat_str("host", rest, separator=" "))["key"]


def addresses_of(posts: pl.DataFrame) -> pl.DataFrame:
    """The `key` of each address that leads to a thread, its `target`. Posts have `id`, `parent_id`, `url`."""
    # Elsewhere a reply's address is its thread's, with a place in it.
    has_its_own = pl.col("parent_id").is_null() | pl.col("url").str.contains(_OF_A_REPLY)
    posts = posts.filter(pl.col("url").is_not_null(), has_its_own)
    found = posts.select(key=page_keys(posts["url"]), target=pl.coalesce("parent_id", "id"))
    return found.drop_nulls().unique(maintain_order=True)


def _is_profile(link: str) -> bool:
    return PROFILE.search(link) is not None and "/t/" not in link and "/questions/" not in link


def _key(url: str) -> str:
    try:
        address = locate(url)
    except ValueError:
        return url
    # Without a thread's shape, a number in the address may be all that tells two pages apart.
    return address.key if address.kind is Kind.THREAD else address.url.partition("://")[2].partition("/")[2]

"""What a forum URL leads to, told from its shape: a thread, a board, a profile, or nothing worth reading."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit, urlunsplit


class Kind(Enum):
    THREAD = auto()
    BOARD = auto()
    # Its shape does not tell: only its content can.
    UNKNOWN = auto()
    # A file, a profile, a form, or a print or sorted variant of another page.
    AVOIDED = auto()


class Address(NamedTuple):
    kind: Kind
    # The same for every page of one thread or list, however the link is spelled.
    key: str
    # The page number or offset in the URL, or 0.
    page: int
    # The URL without session id, fragment or jump to a post.
    url: str
    first_page: str


PROFILE = re.compile(
    r"(?:^|[/?])(?:u|users?|members?|membres?|mitglied(?:er)?|benutzer|profile?s?|perfil"
    r"|people|author|usuarios?|utente|userprofile|view-?profile\w*)(?:/|[-_]\w|\.(?:php|aspx?|cfm|cgi|html?)\?)"
    r"|=(?:view)?profile|showuser=|[?&;](?:u|uid|user|user_?id|username|member_?id)=|/[@~]\w|space-uid-",
    re.I,
)

# Parameters that give the same posts to another visitor, or in another order or dress.
_DROPPED_PARAMETER = re.compile(
    r"s=[0-9a-f]{16}|s=$|st=0$|(?:sid|sesc|\w*sess(?:ion)?_?(?:id)?|csrf\w*|cfid|cftoken|utm_\w+|ref"
    r"|highlight|hilit|viewfull|sort\w*|(?:post)?order\w*|direction|sk|sd|daysprune|(?:post|topic)days"
    r"|filter\w*|prefix\w*|(?:answer)?tab|style\w*|lang\w*)=",
    re.I,
)
_PATH_NOISE = re.compile(r";jsessionid=[^/?]*|/(?:sort|scope|direction):[^/?]*", re.I)
_SEPARATOR = re.compile(r"([&;])")
_AVOIDED = re.compile(
    r"\.(?:jpe?g|png|gif|webp|svg|ico|css|js|json|xml|rss|atom|pdf|zip|gz|7z|rar|exe|dmg|torrent|mp[34]|txt)"
    r"(?:$|\?)"
    r"|[/?](?:log-?(?:in|out|off)|sign-?(?:in|up|out)|register|lost-?password|search|members|users|tags?"
    r"|attachments?|whats-new|find-new|badges|cdn-cgi|(?:new|add-?)?reply|print(?:thread|view|page)?)"
    r"(?:\.(?:php|aspx?|html?))?(?:$|[/?&])"
    # These may also name a board, so they count only at the end of a path.
    r"|[/?](?:new-?(?:thread|topic)|post(?:ing|-thread|_reply)|create-thread|report|sendmessage|[um]cp|usercp"
    r"|private|misc|cron|calendar|memberlist|online|download|feed|rss|groups|faq|help|terms|privacy|account"
    r"|(?:un)?subscribe|watch|ask|mark-read)(?:\.(?:php|aspx?|html?))?/?(?:$|[?&])"
    r"|[?&;](?:action|act|do|mode|view|task|func)="
    r"(?!(?:show|view|display|read|list)?(?:topic|thread|forum|cat|category)?(?:$|[&;]))"
    r"|[?&;](?:print\w*|prev_next|all|wap2?|imode|(?:un)?watch|mark\w*|goto|replytocom)(?:$|[=&;])",
    re.I,
)
_JUMP_TO_POST = re.compile(
    r"(?<=/)(?:post-\d+|latest|unread)/?$|-(?:last|new)?post(?:-\d+)?(?=\.html$)"
    r"|[&;](?:(?:p|pid)=\d+|(?:action|goto|view|do)=(?:lastpost|newpost|unread|get\w+)|topicseen)(?=$|[&;])",
    re.I,
)
_OFFSET_OF_POST = re.compile(r"(?<=\d)\.(?:msg\d+|new)\b")
_INDEX_OF_POST = re.compile(r"(/t/[^/?]+/\d+|/(?:topic|questions)/\d+/[^/?]*[a-z][^/?]*|/d/\d[^/?]*)/\d+/?$")
_PAGE = re.compile(
    r"(?<=[?&;])(?:page|paged|pg|pagenum(?:ber)?|page_?no|start|offset|st|seite)=(\d{1,9})(?:[&;]|$)"
    r"|(?:(?<=topic=)|(?<=board=)|(?<=topic,)|(?<=board,))(?P<kept>\d+)\.(\d{1,9})"
    r"|/(?:page|seite)[-_/:]?(\d{1,9})(?=/?(?:$|\?)|\.html?$)"
    r"|/p(\d{1,4})(?=/?$)|[-_]page[-_]?(\d{1,9})(?=\.html?$)|/index(\d{1,9})\.html?$",
    re.I,
)
_THREAD = re.compile(
    r"[?&;](?:t|tid|topic|thread|(?:topic|thread)_?id|showtopic)=(\d+)"
    r"|(?:topic|thread)s?\.\w{3,4}(?:\?(?:.*[&;])?id=|[?/])(\d+)"
    r"|/t/(?:(?!\d+/)[^/?]+/)?(\d+)(?:/\d+|\.html?)?/?(?:$|\?)"
    r"|[/?](?:threads?|topics?|themen?|discussions?|questions|d)/"
    r"(?:[^/?]*\.(\d+)(?=$|[/?&])|(\d+(?:/\d{4,})?)(?=$|[/?&.-])|(?!tagged\b|tags:|page:|ask/?$)([^/?.]+)/?$)"
    r"|/viewthread-(\d+-\d+)|/(?:view)?(?:thread|topic)[-_,]?(\d+)(?=$|[-./?])"
    r"|-t(\d+)\.html?$|/t[ad]-p/(\d+)",
    re.I,
)
# Its key is its whole path, from which the ids of stored posts were made.
_QUESTION = re.compile(r"[^?]*/question/\d+/[^/?]+(?=/?(?:$|\?))")
_BOARD = re.compile(
    r"[?&;](?:f|fid|board|forum|(?:forum|board|cat)_?id|showforum)=(\d+)"
    r"|forum(?:display)?\.\w{3,4}(?:\?(?:.*[&;])?id=|[?/])(\d+)"
    r"|/c/(?:[^/?]+/)*(\d+)(?:\.html?)?/?(?:$|\?)"
    r"|[/?](?:forums?|boards?|category)/(?:[^/?]*\.(\d+)|(\d{1,4})(?:[-/][^/?]*)?)/?$"
    r"|/(?:categories|c|bd-p|questions/tagged)/([^/?]+)/?$|/(?:forum|board)[-_,](\d+)|-f(\d+)(?:\.html?|/)$",
    re.I,
)


def host_of(url: str) -> str:
    """The site that a URL is on. `www.` makes no difference."""
    try:
        return urlsplit(url).netloc.lower().rpartition("@")[2].removeprefix("www.")
    except ValueError:
        return ""


@lru_cache(maxsize=4096)
def locate(url: str) -> Address:
    """The address of a full URL."""
    parts = urlsplit(url)
    target = _PATH_NOISE.sub("", parts.path) or "/"
    if query := _without_noise(parts.query):
        target += f"?{query}"
    if _THREAD.search(target):
        target = _INDEX_OF_POST.sub(r"\1", _JUMP_TO_POST.sub("", _OFFSET_OF_POST.sub(".0", target)))
    page, first = 0, target
    if paged := _PAGE.search(target):
        page = int(paged[paged.lastindex or 0])
        kept = f"{paged['kept']}.0" if paged["kept"] else ""
        first = (target[: paged.start()] + kept + target[paged.end() :]).rstrip("?&;").replace("//", "/")
    kind, key = Kind.UNKNOWN, unquote(first).rstrip("/") or "/"
    if known := _THREAD.search(first):
        kind, key = Kind.THREAD, unquote(known[known.lastindex or 0])
    elif known := _QUESTION.match(first):
        kind, key = Kind.THREAD, unquote(known[0])
    elif known := _BOARD.search(first):
        kind, key = Kind.BOARD, f"board {known[known.lastindex or 0]}"
    # A thread or a board may itself be called "help" or "search".
    rest = target[max(known.end() - 1, 0) :] if known and "?" not in target else target
    if _AVOIDED.search(rest) or (not known and PROFILE.search(target)):
        kind = Kind.AVOIDED
    origin = urlunsplit((parts.scheme, parts.netloc, "", "", ""))
    return Address(kind, key, page, origin + target, origin + (first or "/"))


def _without_noise(query: str) -> str:
    pieces = _SEPARATOR.split(f"&{query}")
    pairs = zip(pieces[1::2], pieces[2::2], strict=True)
    return "".join(mark + pair for mark, pair in pairs if pair and not _DROPPED_PARAMETER.match(pair))[1:]

"""Posts that leave a thread as it was: a bot's, a moderator's notice, and one that only calls someone in."""

import re

import polars as pl

from threadwise.posts import IS_QUESTION
from threadwise.text.bots import is_bot
from threadwise.text.markup import read_body
from threadwise.text.mentions import with_mentions_as

_LONGEST = 1_500
# The mention that Threadwise offers to paste, to which a manager may add a few words.
_OWN_WORDING, _WITH_A_NOTE = "could you take a look at this question", 300
# The whisper that Threadwise sends, whose links to similar threads the asker never sees.
_OWN_WHISPER = f"{_OWN_WORDING}? Why you:"
_USER_PAGE = re.compile(r"/(?:u|users?|members?|profile|team)/|github\.com/[\w-]+$")
_NAMES = (
    r"(?:(?:@[\w.-]+|and|or|cc|ping|fyi|hi|hey|paging"
    r"|all|everyone|here|channel|staff|admins|moderators)\b[^\w@]*)"
)
_REQUEST = (
    r"(?:(?:can|could|would|will) (?:one of |any of |either of )?you|please|maybe you can|do you)"
    r"(?: please| maybe)? "
    r"(?:(?:take|have) a look|look|help(?: out)?|chime in|weigh in|advise|answer|know"
    r"|have any (?:ideas?|thoughts))"
    r"(?: (?:at|into|with|on|about))?(?: (?:this|it|here)(?: (?:question|one|thread|topic|issue))?)?"
    r"|any (?:ideas?|thoughts)(?: (?:here|on this))?"
)
_CALL = re.compile(
    rf"[^\w@]*(?>{_NAMES}*)(?:(?:{_REQUEST})[^\w@]*(?>{_NAMES}*))?(?:(?:please|thanks|thank you)\W*)?"
)
_NOTICE = re.compile(
    r"(?:(?:hi|hello|hey)\b[^\w@]*)?(?:@[\w.-]+\W*)?(?:and )?"
    r"welcome to the (?:forums?|community|list|group)\W*"
    r"|this (?:topic|thread|discussion) (?:was|has been) automatically (?:closed|locked)\b.*"
    r"|(?:i(?:'ve| have)? )?moved (?:this |it )?(?:topic |thread |post )?"
    r"to [^.!?]{1,40}(?:category|section|forum)\W*"
)


def mark_asides(posts: pl.DataFrame) -> pl.DataFrame:
    """Add `bot`, for a program's posts, and `aside`, for replies that change nothing."""
    users = posts.select("author", "author_name").rows()
    bots = {user for user in set(users) if is_bot(user[0] or "", user[1])}
    body = pl.col("body")
    may_be = (
        ~IS_QUESTION
        & (pl.col("author") != pl.col("asker")).fill_null(True)
        & (body.str.len_bytes() < _LONGEST)
        & body.str.contains("@|take a look at this|(?i)welcome to|automatically|moved")
    )
    empty = [_says_nothing(text) for text in posts.select(pl.when(may_be).then(body)).to_series().to_list()]
    bot = pl.Series([user in bots for user in users], dtype=pl.Boolean)
    is_ask = body.str.contains(_OWN_WHISPER, literal=True).fill_null(False)
    aside = ~IS_QUESTION & (bot | is_ask | pl.Series(empty, dtype=pl.Boolean))
    return posts.with_columns(bot=bot, aside=aside)


def _says_nothing(source: str | None) -> bool:
    """Whether a body is no more than "@ann could you take a look?", "cc @bob" or "Welcome to the forum!"."""
    if source is None:
        return False
    body = read_body(with_mentions_as(source, "@user"))
    text = " ".join(body.text.lower().split())
    # A forum links each mention to its user's page. Any other link may be the answer.
    points = any(not _USER_PAGE.search(link) for link in body.links)
    empty = (
        _CALL.fullmatch(text)
        or _NOTICE.fullmatch(text)
        or (_OWN_WORDING in text and len(text) <= _WITH_A_NOTE)
    )
    return bool(text and empty and not body.code and not points)

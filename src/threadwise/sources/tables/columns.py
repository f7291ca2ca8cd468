"""Which of a table's columns is which of ours."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from threadwise.errors import ThreadwiseError

# The column that says where a row is in its file.
PLACE = "place"
_PEOPLE = "author username user owner poster postedby createdby sender from login"
# Names without case or punctuation, the surest first. A column serves once, for the first that wants it.
_USUAL_NAMES = {
    "id": "id postid messageid commentid answerid replyid idmsg pid",
    "parent_id": "parentid parent parentpostid questionid replyto replytoid inreplyto inreplytoid postparent "
    "parentcommentid parentmessageid replytomessageid",
    "thread": "threadid topicid discussionid conversationid thread questionid linkid idtopic tid",
    "author": f"authorid owneruserid userid ownerid posterid {_PEOPLE} authorlogin userlogin authorusername "
    "postauthor idmember uid autor auteur autore автор 作者 投稿者 작성자",
    "created": "createdutc created createdat creationdate createddate datecreated createdon creationtime "
    "createdtime postedat posted postedon postdategmt postdate dateposted timestamp datetime date published "
    "time posttime postertime dateline publishedat datum fecha дата 日期 日時 作成日 작성일",
    "score": "score votes votecount upvotes likes likecount points",
    "accepted": "accepted isaccepted acceptedanswer isacceptedanswer solution issolution",
    "title": "title subject topictitle threadtitle questiontitle posttitle postsubject titel titre título "
    "titolo betreff заголовок 标题 タイトル 제목",
    "body": "body text content message cooked raw bodyhtml bodymarkdown bodytext postbody posttext selftext "
    "postcontent pagetext commenttext answertext questiontext texte texto testo inhalt текст 内容 本文 내용",
    "tags": "tags tag tagnames keywords labels",
    "category": "category categoryname board forum section categoryid subreddit",
    "closed": "closed isclosed closeddate closedat locked islocked",
    "is_answer": "isanswer",
    "author_name": f"authorname ownerdisplayname displayname authordisplayname {_PEOPLE} name postusername "
    "postername",
    "url": "url link permalink posturl htmlurl",
    "post_type": "posttypeid",
    "accepted_reply": "acceptedanswerid acceptedreplyid acceptedreply",
    "deleted": "deletiondate deletedat deleted isdeleted hiddenat",
}
FIELDS = {field: names.split() for field, names in _USUAL_NAMES.items()}
# Columns that only help to read the others.
_HINTS = {
    "reply_to": ["replyto", "replytoid", "inreplyto", "inreplytoid", "parentcommentid"],
    "self_text": ["selftext"],
    "permalink": ["permalink"],
    "kind": ["posttype", "type", "kind"],
    "visibility": ["poststatus", "postvisibility", "postapproved", "messagestate", "visible"],
}
# A table of questions alone may call its ids this.
_TITLED = {"id": [*FIELDS["id"], "questionid", "threadid", "topicid", "discussionid"]}
# In a table of replies alone, a post id beside their own is that of the post that they reply to.
_UNTITLED = {
    "id": ["id", "commentid", "answerid", "replyid", *FIELDS["id"]],
    "parent_id": [*FIELDS["parent_id"], "postid"],
}
_KNOWN = {name for names in FIELDS.values() for name in names}


class MissingColumnError(ThreadwiseError):
    """The table lacks a column that was named, or that all posts need."""


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """ "Created At (UTC)" and "created_at" are one name."""
    return re.sub(r"\(.*\)|[\W_]", "", name.casefold()) or name.strip()


def header_score(cells: Sequence[str | None], chosen: Mapping[str, str]) -> int:
    """How many of a row's cells are names of columns."""
    names = {plain_name(cell) for cell in cells if cell and len(cell) < 200}
    return len(names & {*_KNOWN, *map(plain_name, [*chosen, *chosen.values()])})


def in_order(chosen: Mapping[str, str]) -> dict[str, str]:
    """The user's columns by our names, also where a pair was given the wrong way round."""
    pairs = dict(
        (name, field) if field not in FIELDS and name in FIELDS else (field, name)
        for field, name in chosen.items()
    )
    if unknown := [field for field in pairs if field not in FIELDS]:
        raise ThreadwiseError(f"Posts have no column {unknown[0]!r}. Choose from: {', '.join(FIELDS)}.")
    return pairs


def match_columns(
    header: Sequence[str], chosen: Mapping[str, str], table: str, needed: Sequence[str] = ("id", "created")
) -> dict[str, int]:
    """The place in the header of each field that the table has."""
    plain = [plain_name(name) for name in header]
    listed = ", ".join(name.strip()[:40] for name in header[:40] if name.strip()) or "none"
    places: dict[str, int] = {}
    for field, name in in_order(chosen).items():
        if plain_name(name) not in plain:
            raise MissingColumnError(f"{table} has no column {name!r}. Its columns are: {listed}.")
        places[field] = header.index(name) if name in header else plain.index(plain_name(name))
    given = {field for field, names in FIELDS.items() if field in places or not set(plain).isdisjoint(names)}
    more = _TITLED if "title" in given else {} if "thread" in given else _UNTITLED
    for field, names in (FIELDS | _HINTS).items():
        # A thread may be known by its address.
        taken = [place for user, place in places.items() if (user, field) != ("thread", "url")]
        free = [name if place not in taken else None for place, name in enumerate(plain)]
        usual = next((name for name in more.get(field, names) if name in free), None)
        if field not in places and usual:
            if free.count(usual) > 1 and field in FIELDS:
                raise ThreadwiseError(
                    f"{table} has {free.count(usual)} columns named {header[free.index(usual)]!r}. "
                    "Rename or remove those that are not meant."
                )
            places[field] = free.index(usual)
    for field in needed:
        if field not in places:
            raise MissingColumnError(
                f"{table} has no {field} column. Its columns are: {listed}. "
                f"Name the right one, as in --column {field}=NAME."
            )
    return places


def unread_note(header: Sequence[str], places: Mapping[str, int], table: str) -> list[str]:
    """A note where a column that matters may be there under a name that was not recognised."""
    found = {*places, *(["parent_id"] if "thread" in places else [])}
    missing = [field for field in ("parent_id", "author", "body") if field not in found]
    unread = [
        name.strip() for place, name in enumerate(header) if place not in places.values() and name.strip()
    ]
    if not missing or not unread:
        return []
    return [
        f"{table} has no {' or '.join(missing)} column, and these were not read: {', '.join(unread[:20])}. "
        f"If one of them is it, import again with --column {missing[0]}=NAME."
    ]

"""The threads that match a query, in the order of the BM25 score of each one's best post."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tantivy import Occur, Query, Searcher

from threadwise.search.documents import SCHEMA
from threadwise.search.queries import Phrase, Wanted

_OWN_FIELDS = {"text": 1.0, "title": 2.0}
_FIELDS = _OWN_FIELDS | {"heading": 0.5}
# So many terms in a row are no accident, and a post that has them comes before any that has not.
_SURE_RUN, _SURE_SCORE = 4, 10_000.0
# While fewer threads than this hold every word, those that hold most of them follow.
_FEW = 10
_FIRST_POSTS = 64


class Match(NamedTuple):
    thread: str
    post: str
    has_every_word: bool


def matches(searcher: Searcher, wanted: Wanted, among: Sequence[str] | None = None) -> Iterator[Match]:
    """The best first, found as they are asked for. `among` are the only threads to look in."""
    seen: set[str] = set()
    count = len(wanted.words)
    steps = {count: 1, count // 2 + 1: _FEW, 1: 1} if count > 2 else {count: 1, min(count, 1): 1}
    for least, enough in steps.items() if wanted.parts else ():
        if len(seen) >= enough:
            return
        for thread, post in _posts(searcher, _query(wanted, least, among)):
            if thread not in seen:
                seen.add(thread)
                yield Match(thread, post, least == count)
    # Text that was pasted, such as an error, has quotation marks of its own.
    if not seen and wanted.quoted and count >= _SURE_RUN:
        for match in matches(searcher, Wanted((), wanted.parts, wanted.whole), among):
            yield match._replace(has_every_word=False)


def _posts(searcher: Searcher, query: Query) -> Iterator[tuple[str, str]]:
    offset, limit = 0, _FIRST_POSTS
    while True:
        hits = searcher.search(query, limit, count=False, offset=offset).hits
        for _, address in hits:
            found = searcher.doc(address)
            yield found["thread"][0], found["id"][0]
        if len(hits) < limit:
            return
        offset, limit = offset + limit, limit * 4


def _query(wanted: Wanted, least: int, among: Sequence[str] | None) -> Query:
    """For posts that hold what is quoted and at least so many of the words."""
    needed = [_holding(phrase, _OWN_FIELDS) for phrase in wanted.quoted]
    # A lone word must be the post's own. With more, a reply may leave some to its question's title.
    fields = _FIELDS if len(wanted.parts) > 1 and least == len(wanted.words) else _OWN_FIELDS
    words = [_holding(word, fields) for word in wanted.words]
    needed += words if least == len(words) else [_any(words, least)]
    if among is not None:
        needed.append(Query.const_score_query(Query.term_set_query(SCHEMA, "thread", among), 0))
    clauses = [(Occur.Must, query) for query in needed]
    if len(wanted.whole) > 1 and least == len(words):
        as_typed = _holding(wanted.whole, _OWN_FIELDS)
        is_sure = len(wanted.whole) >= _SURE_RUN
        clauses.append((Occur.Should, Query.boost_query(as_typed, _SURE_SCORE if is_sure else 0.5)))
    return Query.boolean_query(clauses)


def _holding(phrase: Phrase, fields: dict[str, float]) -> Query:
    def within(field: str) -> Query:
        if len(phrase) == 1:
            return Query.term_query(SCHEMA, field, phrase[0], "freq")
        return Query.phrase_query(SCHEMA, field, list(phrase))

    return _any([Query.boost_query(within(field), weight) for field, weight in fields.items()])


def _any(queries: list[Query], least: int = 1) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries], least)

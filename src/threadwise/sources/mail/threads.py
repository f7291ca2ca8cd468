"""Which thread each message belongs to."""

from collections.abc import Iterable, Mapping

from threadwise.sources.mail.messages import Header
from threadwise.sources.subjects import subject_words

_SAME_SUBJECT_SECONDS = 7 * 86400
_OPENING_WORDS = 7
_EMPTY_WORDS = set(
    subject_words(
        "a about an error for help i in issue me need needed new no on please problem question quick "
        "request subject the to urgent with"
    )
)


def find_threads(headers: Iterable[Header], settled: Mapping[str, str] | None = None) -> dict[str, str]:
    """Each message's question. That of a reply whose ancestors are all missing is the oldest of them.

    `settled` gives the questions of messages that were placed earlier.
    """
    messages = {header.id: header for header in sorted(headers, key=lambda header: header.sent)}
    start = min((header.sent for header in messages.values()), default=0)
    parents: dict[str, str] = {}
    latest: dict[tuple[int, ...], Header] = {}
    latest_by_opening: dict[tuple[int, ...], Header] = {}
    for header in messages.values():
        subject, opening = tuple(header.subject), tuple(header.subject[:_OPENING_WORDS])
        # A reply to a digest names a parent that no archive holds, and often has the subject cut short.
        namesake = latest.get(subject) or (latest_by_opening.get(opening) if header.names_parent else None)
        parent = _parent(header, messages, namesake, start)
        if parent is not None:
            parents[header.id] = parent
        # A reply from a slow clock must not pass for the earlier message of its own question.
        if not any(id in messages and messages[id].sent >= header.sent for id in header.ancestors):
            latest[subject] = latest_by_opening[opening] = header
    threads = dict(settled or {})
    for id in messages:
        path: dict[str, None] = {}
        while id not in threads and id not in path and id in parents:
            path[id] = None
            id = parents[id]
        threads |= dict.fromkeys([*path, id], threads.get(id, id))
    return threads


def _parent(
    header: Header, messages: Mapping[str, Header], namesake: Header | None, start: float
) -> str | None:
    """`namesake` is the last earlier message with the same subject, and `start` the time of the first."""
    if known := next((messages[id] for id in reversed(header.ancestors) if id in messages), None):
        # People start a new question by replying to any old message and changing the subject.
        is_new = header.subject and known.subject and not set(header.subject) & set(known.subject)
        return None if is_new and not header.says_reply and not header.quotes else known.id
    if namesake and header.subject and header.sent - namesake.sent < _SAME_SUBJECT_SECONDS:
        # Strangers write "Help" independently, but seldom the same telling subject.
        needed = 2 if header.sent - namesake.sent < 86400 else 3
        is_telling = len(set(header.subject) - _EMPTY_WORDS) >= needed or header.author == namesake.author
        if is_telling or (not header.ancestors and (header.says_reply or header.quotes)):
            return namesake.id
    if not header.ancestors:
        return None
    # Pipermail strips "Re:". Well into an archive, a message that quotes nothing and whose parent never
    # reached the list is a question all the same.
    is_early = header.sent - start < _SAME_SUBJECT_SECONDS
    is_orphan = header.says_reply or (
        header.names_parent and (header.quotes or is_early or len(header.ancestors) > 1)
    )
    return header.ancestors[0] if is_orphan else None

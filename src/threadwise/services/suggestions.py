"""Suggested users and threads as a caller gets them: with names, links and reasons in words."""

from dataclasses import dataclass
from datetime import datetime

from threadwise.present.reasons import caveats_text, reason_text
from threadwise.routing.live.adviser import Advice, Suggestion
from threadwise.routing.reasons import Reason
from threadwise.store.database import Store


@dataclass(frozen=True)
class Link:
    """A post, with the id and title of its thread."""

    id: str
    thread: str
    title: str | None
    url: str | None


@dataclass(frozen=True)
class SuggestedUser:
    user: str
    name: str | None
    score: float
    # Of answering unasked or, from `experts`, of answering better than another. Only `live` gives one.
    chance: float | None
    reasons: list[str]
    last_active: datetime | None
    # Their most similar answers or, for a topic's or tag's expert, their best.
    answers: list[Link]
    # What each of `reasons` says, as data.
    facts: list[Reason]


@dataclass(frozen=True)
class SimilarThread:
    thread: str
    title: str | None
    url: str | None
    likeness: float
    answers: int
    accepted: bool
    # `answered` or `solved`.
    status: str


@dataclass(frozen=True)
class Suggestions:
    users: list[SuggestedUser]
    # Answered already, which may be all that the asker needs.
    similar: list[SimilarThread]
    # What the reader should know before trusting the list.
    note: str | None
    now: datetime
    # Of a question that has waited: that anyone replies unasked in 14 days. Users' chances hold if one does.
    reply_chance: float | None


def presented(store: Store, advice: Advice, statuses: dict[str, str], now: datetime) -> Suggestions:
    """Of the similar threads, only those in `statuses` are kept."""
    names = store.users.names(one.user for one in advice.suggestions)
    linked = [*(answer for one in advice.suggestions for answer in one.answers), *statuses]
    links = {row[0]: Link(*row) for row in store.links(linked)}

    def suggested(one: Suggestion) -> SuggestedUser:
        reasons, answers = (
            list(map(reason_text, one.reasons)),
            [links[id] for id in one.answers if id in links],
        )
        return SuggestedUser(
            one.user,
            names.get(one.user),
            one.score,
            one.chance,
            reasons,
            one.last_active,
            answers,
            one.reasons,
        )

    similar = [
        SimilarThread(one.id, link.title, link.url, one.likeness, one.answers, one.accepted, statuses[one.id])
        for one in advice.similar
        if one.id in statuses and (link := links.get(one.id))
    ]
    return Suggestions(
        list(map(suggested, advice.suggestions)),
        similar,
        caveats_text(advice.caveats, now),
        now,
        advice.reply_chance,
    )

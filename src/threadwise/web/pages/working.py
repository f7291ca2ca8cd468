"""Pages whose forms change what they show, and the notice of what a form just did."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from urllib.parse import urlencode, urlsplit

from fastapi import Depends, Query, Request, Response

from threadwise.community import Community
from threadwise.present.words import who
from threadwise.services.reviews import ReviewKind
from threadwise.threads.status import Status
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.origins import local_path
from threadwise.web.pages.rendering import attempt, back_to, page
from threadwise.web.templating import Lacking

Deed = Literal["dismissed", "snoozed", "asked", "restored", "corrected", "reviewed", "marked"]


@dataclass(frozen=True)
class Notice:
    deed: Deed
    id: str
    title: str | None
    # What it now stands at: the names of those asked, a status, or the state on a list to review.
    outcome: object = None
    # What the form that undoes it needs beside the id.
    undo: dict[str, Any] = field(default_factory=dict)


def back_after(back: str, deed: Deed, id: str, **more: object) -> Response:
    """Back to a page, which will tell of the deed."""
    if local_path(back) != back:
        return back_to(back)
    told = {"done": deed, "about": id} | {name: value for name, value in more.items() if value}
    parts = urlsplit(back)
    query = "&".join(filter(None, [parts.query, urlencode(told, doseq=True)]))
    return back_to(parts._replace(query=query).geturl())


def _notice(
    community: CurrentCommunity,
    done: Deed | None = None,
    about: str = "",
    whom: Annotated[list[str] | None, Query()] = None,
    was: Status | None = None,
    on: ReviewKind = "solved",
) -> Notice | None:
    """An address outlives what it tells of, so nothing is said that is not true now."""
    found = attempt(lambda: _if_true(community, done, about, whom or [], was, on)) if done else None
    return None if isinstance(found, Lacking) else found


def _if_true(
    community: Community, deed: Deed, id: str, whom: list[str], was: Status | None, on: ReviewKind
) -> Notice | None:
    titles = community.store.get([id], ["title"])["title"]
    if titles.is_empty():
        return None
    title = titles[0]
    if deed == "corrected":
        now = community.thread_status(id)
        return Notice(deed, id, title, now.status, {"status": was or []}) if now.corrected else None
    if deed == "marked":
        return Notice(deed, id, title) if community.thread_of(id)["accepted"].any() else None
    if deed == "reviewed":
        states = community.threads_to_review(on, None).filter(thread=id)["state"]
        return Notice(deed, id, title, states[0], {"kind": on, "state": "pending"}) if states.len() else None
    marks = community.queue_marks().filter("holds", id=id)
    if deed == "asked":
        asked = {user: who(user, name) for user, name in marks["user", "name"].rows() if user in whom}
        return Notice(deed, id, title, list(asked.values()), {"user": list(asked)}) if asked else None
    is_true = marks.is_empty() if deed == "restored" else deed in marks["mark"]
    return Notice(deed, id, title) if is_true else None


Noticed = Annotated[Notice | None, Depends(_notice)]


def working_page(
    request: Request, template: str, here: str, notice: Notice | None, **values: Any
) -> Response:
    """`here` is the page's own address. The script sends a form that leads back to it without leaving."""
    response = page(request, template, here=here, notice=notice, **values)
    # Back would otherwise show a copy from before the work was done.
    response.headers["Cache-Control"] = "no-store"
    return response

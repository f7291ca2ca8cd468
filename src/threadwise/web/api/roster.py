"""The roster, the terms of asking, and what came of it."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from threadwise.outreach.addresses import checked
from threadwise.outreach.availability import Absence
from threadwise.outreach.effects import Comparison
from threadwise.outreach.outcomes import Outcome
from threadwise.services.roster import MOST_SUBJECTS
from threadwise.services.terms import AskingTerms
from threadwise.store.roster import Role
from threadwise.web.api.insights import At
from threadwise.web.api.shapes import Given, Name, Page, Paging, Shown, Time, rows
from threadwise.web.dependencies import CurrentCommunity

router = APIRouter(tags=["Asking"])


class Member(Shown):
    user: str
    name: str | None
    role: Role | None
    weekly_limit: int | None
    subjects: list[str]
    away_until: datetime | None
    address: str | None
    """Masked."""
    asked: int
    """In the last week."""
    answered: int
    """In the last week, without being asked."""
    ignored: int
    """Asks in a row."""
    room: int
    absence: Absence | None


class MemberChange(Given):
    """What is left out stays as it is, and null clears it."""

    role: Role | None = None
    weekly_limit: int | None = None
    subjects: Annotated[list[Name], Field(max_length=MOST_SUBJECTS)] | None = None
    away_until: Time | None = None
    address: str | None = None
    """A mail address, `discourse:` or `discourse:NAME`. It records that they agreed to be messaged."""


class Proposal(Shown):
    user: str
    name: str | None
    role: Role
    answers: int
    """In the last 180 days."""
    share: float
    last_answer: datetime
    topics: list[int]
    labels: list[str | None]


class TermsChange(Given):
    """What is left out stays as it is."""

    wait: Name | None = None
    """Such as `12h`, or `auto` to learn it."""
    least_chance: float | Literal["auto"] | None = None
    holdout: float | None = None
    """The share of questions to leave unasked for three days. 0 ends a holdout."""


class AskOutcome(Shown):
    id: str
    title: str | None
    user: str
    name: str | None
    made: datetime
    outcome: Outcome
    post: str | None
    """The post that settled it."""
    hours: float | None


class AskedUser(Shown):
    user: str
    name: str | None
    asked: int
    answered: int
    median_hours: float | None
    ignored: int
    """In a row."""


class Impact(Page[AskOutcome]):
    known_until: datetime
    outcomes: dict[Outcome, int]
    median_hours: float | None
    users: list[AskedUser]
    holdout: float
    comparison: Comparison | None
    """Null unless there has been a holdout."""
    summary: list[str]


class Entrant(Shown):
    id: str
    title: str | None
    entered: datetime
    held_out: bool
    was_asked: bool
    first_answer: datetime | None
    counted: bool
    """Whether its three days are over."""


@router.get("/roster", response_model=Page[Member])
def roster(paging: Paging, community: CurrentCommunity, user: Name | None = None) -> object:
    """The users who may be asked, their terms, and their week so far."""
    return paging.of(community.roster(user))


@router.patch("/roster/{user:path}", response_model=Member | None)
def set_roster(user: str, change: MemberChange, community: CurrentCommunity) -> object:
    """Change a user's terms. With none left they are off the roster, and the answer is null."""
    changes = change.model_dump(exclude_unset=True)
    if change.address:
        changes["address"] = checked(change.address, local=False)
    return next(iter(rows(community.roster(community.set_roster(user, **changes)))), None)


@router.delete("/roster/{user:path}", status_code=204)
def remove_from_roster(user: str, community: CurrentCommunity) -> None:
    """Erase a user's terms and address."""
    community.remove_from_roster(user)


@router.get("/proposals", response_model=Page[Proposal])
def proposals(paging: Paging, community: CurrentCommunity, at: At = None) -> object:
    """Who carries the load, and who is worth inviting, among those who have no role yet."""
    return paging.of(community.roster_proposals(at=at))


@router.get("/terms")
def terms(community: CurrentCommunity) -> AskingTerms:
    """How long a question waits before an ask, the least chance worth one, and the holdout."""
    return community.asking_terms()


@router.patch("/terms")
def set_terms(change: TermsChange, community: CurrentCommunity) -> AskingTerms:
    """Change the wait, the least chance or the holdout."""
    return community.set_asking_terms(**vars(change))


@router.get("/impact", response_model=Impact)
def impact(paging: Paging, community: CurrentCommunity, at: At = None) -> object:
    """What became of each ask, the newest first, and whether asking helps."""
    found = community.impact(at=at)
    return {**vars(found), "users": rows(found.users), **paging.of(found.asks)}


@router.get("/impact/questions", response_model=Page[Entrant])
def holdout_questions(paging: Paging, community: CurrentCommunity, at: At = None) -> object:
    """The questions in both arms of the holdouts, the newest first."""
    return paging.of(community.impact(at=at).questions)

"""The roster's page, and a person's terms."""

from typing import Annotated, Any

from fastapi import Form, Request, Response

from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.outreach.addresses import checked
from threadwise.present import roster as wording
from threadwise.services.terms import AUTO
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.pages.rendering import Field, back_to, page, page_router

router = page_router()


@router.get("/roster")
def roster(request: Request, community: CurrentCommunity) -> Response:
    return _roster_page(request, community)


@router.post("/roster/terms")
def set_terms(
    request: Request, community: CurrentCommunity, wait: Field = "", chance: Field = ""
) -> Response:
    try:
        community.set_asking_terms(
            wait=f"{wait}h" if wait else AUTO, least_chance=f"{chance}%" if chance else AUTO
        )
    except ThreadwiseError as error:
        return _roster_page(request, community, str(error))
    return back_to("/roster#terms")


@router.post("/roster/role")
def set_role(community: CurrentCommunity, id: Field, role: Field, back: Field) -> Response:
    community.set_roster(id, role=role)
    return back_to(back)


@router.post("/roster/remove")
def remove(community: CurrentCommunity, id: Field, back: Field) -> Response:
    if community.roster(id).height:
        community.remove_from_roster(id)
    return back_to(back)


@router.post("/roster/member")
def set_member(
    request: Request,
    community: CurrentCommunity,
    id: Field,
    back: Field,
    role: Field = "",
    weekly_limit: Annotated[int | None, Form()] = None,
    subjects: Field = "",
    away_until: Field = "",
    address: Field = "",
    no_address: Annotated[bool, Form()] = False,
) -> Response:
    typed: dict[str, Any] = {
        "role": role,
        "weekly_limit": weekly_limit,
        "subjects": subjects.splitlines(),
        "away_until": away_until,
    }
    try:
        # The form never holds the address, so an empty field leaves it as it is.
        reach = None if no_address else checked(address, local=False) if address.strip() else ...
        community.set_roster(id, **typed, address=reach)
    except ThreadwiseError as error:
        person, terms = community.person(id), member_of(community, id)
        values = {"person": person, "member": terms, "typed": typed, "problem": str(error), "back": back}
        return page(request, "member.html", 422, **values)
    return back_to(back)


def member_of(community: Community, user: str) -> dict[str, Any] | None:
    """A user's row of the roster, with their `week` in words."""
    return next(iter(_members(community, user)), None)


def _members(community: Community, user: str | None = None) -> list[dict[str, Any]]:
    return [row | {"week": wording.member_week(row)} for row in community.roster(user).to_dicts()]


def _roster_page(request: Request, community: Community, problem: str | None = None) -> Response:
    terms = community.asking_terms()
    return page(
        request,
        "roster.html",
        422 if problem else 200,
        members=_members(community),
        proposals=community.roster_proposals(),
        terms=terms,
        terms_text=wording.terms_text(terms.wait_hours, terms.wait_from, terms.least_chance),
        notes=list(map(wording.idle_subject, community.idle_subjects())),
        wording=wording,
        problem=problem,
    )

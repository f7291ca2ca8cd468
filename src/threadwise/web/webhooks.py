"""Signed deliveries from Discourse and GitHub."""

import json
from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from threadwise.web.access import DISCOURSE_VARIABLE, GITHUB_VARIABLE, is_same, signature
from threadwise.web.api.shapes import Changed, Failure
from threadwise.web.dependencies import CurrentCommunity
from threadwise.web.security import WEBHOOKS

router = APIRouter(
    prefix=WEBHOOKS.rstrip("/"),
    tags=["Webhooks"],
    responses={"4XX": {"model": Failure, "description": "A bad signature is 401."}},
)


@router.post("/discourse", response_model=Changed)
async def discourse(request: Request, community: CurrentCommunity) -> object:
    """Post, topic, category and solved events, signed with `THREADWISE_DISCOURSE_WEBHOOK_SECRET`."""
    secret = request.app.state.secrets.discourse
    payload = await _signed_payload(request, "X-Discourse-Event-Signature", secret, DISCOURSE_VARIABLE)
    name, instance = _event_name(request, "X-Discourse-Event"), request.headers.get("X-Discourse-Instance")
    return await run_in_threadpool(community.receive_discourse, name, payload, instance)


@router.post("/github", response_model=Changed)
async def github(request: Request, community: CurrentCommunity) -> object:
    """Events of discussions, issues and their comments, signed with `THREADWISE_GITHUB_WEBHOOK_SECRET`."""
    secret = request.app.state.secrets.github
    payload = await _signed_payload(request, "X-Hub-Signature-256", secret, GITHUB_VARIABLE)
    return await run_in_threadpool(community.receive_github, _event_name(request, "X-GitHub-Event"), payload)


async def _signed_payload(request: Request, header: str, secret: str | None, variable: str) -> dict[str, Any]:
    body = await request.body()
    if secret is None:
        raise HTTPException(401, f"This webhook is off. Start the server with its secret in {variable}.")
    if not is_same(request.headers.get(header, ""), f"sha256={signature(secret, body)}"):
        raise HTTPException(401, f"{header} does not match. Give the webhook the secret in {variable}.")
    try:
        # GitHub's default is a form, with the JSON in one field.
        payload = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    except (ValueError, KeyError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise HTTPException(400, "The body is not a JSON object. Set the content type to application/json.")
    return payload


def _event_name(request: Request, header: str) -> str:
    if header not in request.headers:
        raise HTTPException(400, f"The {header} header, which names the event, is missing.")
    return request.headers[header]

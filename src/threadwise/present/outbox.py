"""What became of messages, for the manager."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from threadwise.outreach.delivery.timing import Hold
from threadwise.present.words import counted, who

STATES = {
    "ready": "ready to send",
    "held": "held for later",
    "blocked": "not set up",
    "sending": "being sent",
    "sent": "sent",
    "failed": "failed",
    "unsure": "may or may not have gone",
    "dropped": "no longer needed",
    "settled": "dealt with",
}
HOLDS = {
    Hold.written_to_today: "A message went here in the last 20 hours.",
    Hold.not_about: "It waits for an hour when they are usually about.",
}
INTERRUPTED = "Threadwise was stopped while it sent this."
OVERTAKEN = "Its questions have been answered, set aside or given to others, or its user is no longer asked."
NO_ADDRESSES = "Nobody has an address. Once someone agrees, run `threadwise roster USER --address ADDRESS`."


def reader(user: str | None, name: str | None) -> str:
    return "The team" if user is None else who(user, name)


def heading(message: Mapping[str, Any]) -> str:
    """Of a row of `Notified.messages`."""
    to = f"{reader(message['user'], message['name'])} ({message['address']})"
    return f"{' '.join(to.split())}: {STATES[message['state']]}. {message['why'] or ''}".strip()


def tally(states: Iterable[str]) -> str:
    counts = Counter(states)
    said = [f"{counts[state]:,} {words}" for state, words in STATES.items() if counts[state]]
    return f"Messages: {', '.join(said)}." if said else "There is nothing to send."


def in_doubt(count: int) -> str:
    return f"{counted(count, 'earlier message')} may or may not have gone. See `threadwise outbox`."


def nobody_for(count: int, *, is_fitted: bool) -> str:
    cause = (
        "Those with an address are away, have a full week or other subjects, or are under the least chance."
        if is_fitted
        else "Run `threadwise fit` to have users chosen."
    )
    return f"Nobody is asked about {counted(count, 'due question')}. {cause}"


def stale(ago: str) -> str:
    return f"The posts were last brought up to date {ago}, so some of these questions may have an answer."

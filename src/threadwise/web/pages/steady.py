"""Suggestions that stay put while someone works through the queue.

Each mark changes who has room, so the best sharing out changes too. But a mention may have been copied.
"""

import time
from dataclasses import dataclass

from fastapi import Request

from threadwise.community import Community
from threadwise.services.queue import Queue

# After so long without a look at the queue, the questions are shared out afresh.
_SITTING_SECONDS = 30 * 60


@dataclass(frozen=True)
class Shown:
    at: float
    roster: object
    users: dict[str, list[str]]


def steady_queue(request: Request, community: Community, days: int, cap: int) -> Queue:
    """Whoever changes the settings or the roster expects to see other people."""
    state, now, roster = request.app.state, time.monotonic(), community.store.roster.members()
    lately: dict[tuple[int, int], Shown] = {
        settings: shown
        for settings, shown in state.shown.items()
        if now - shown.at < _SITTING_SECONDS and shown.roster == roster
    }
    last = lately.get((days, cap))
    queue = community.queue(days, max_per_user=cap, keep=last.users if last else None)
    users = {id: [one["user"] for one in some] for id, some in queue.questions["id", "users"].iter_rows()}
    state.shown = lately | {(days, cap): Shown(now, roster, users)}
    return queue

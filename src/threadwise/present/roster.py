"""The roster and its terms, in words."""

from collections.abc import Mapping
from typing import Any

from threadwise.outreach.availability import SLOWED, Absence
from threadwise.outreach.proposals import DAYS_READ
from threadwise.present.queue import chance
from threadwise.present.words import counted, day, wait
from threadwise.store.roster import Role

PROPOSED = {
    "core": f"Who carried the load in the last {DAYS_READ} days: proposed as core",
    "volunteer": "Just behind those who carry the load: worth inviting as volunteers",
}
NO_PROPOSALS = f"Nobody else has answered enough in the last {DAYS_READ} days to be proposed."
_WAITS = {
    "learned": "the time in which two thirds of first answers come here",
    "default": "until there are enough answers to learn the usual time from",
    "set": "as you set it",
    "holdout": "as it was when the holdout began",
}


def terms_text(hours: float, origin: str, least_chance: float) -> str:
    length = counted(int(hours), "hour") if hours.is_integer() else wait(hours, "hours")
    when = f"once it has waited {length}, {_WAITS[origin]}" if hours else "as soon as it is posted"
    floor = f" Nobody is suggested whose chance of being the one to answer is under {chance(least_chance)}."
    return f"A question is worth an ask {when}.{floor * bool(least_chance)}"


def member_week(member: Mapping[str, Any]) -> str:
    """Of a row of the roster."""
    if member["absence"] == Absence.away:
        return f"away until {day(member['away_until'])}"
    if member["absence"]:
        return str(member["absence"])
    facts = [f"asked {member['asked']} and answered {member['answered']} unasked this week"]
    if member["ignored"] >= min(SLOWED):
        facts.append(f"asked less, after ignoring {member['ignored']} in a row")
    is_last_resort = member["role"] == Role.core
    room = "asked only as a last resort" if is_last_resort else f"room for {counted(member['room'], 'ask')}"
    return "; ".join([*facts, room if member["room"] else "no room for more"])


def idle_subject(subject: str) -> str:
    return f"No thread is about the subject “{subject}” any more, so nobody is asked for it."

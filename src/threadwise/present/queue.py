"""What the queue has to say beside its questions."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from threadwise.audience import worded
from threadwise.outreach.choosing import GONE_DAYS, MOST_ASKS, Shortfall
from threadwise.present.words import counted, percent, span, status

_SHORTFALLS = {
    Shortfall.full_weeks: "the likely users have a full week. A higher --max-per-user would make room",
    Shortfall.unlikely: "whoever could be asked has less than the least chance, which is {least}",
    Shortfall.nobody_left: f"no answerer who posted in the last {GONE_DAYS} days is left to ask",
    Shortfall.asked_enough: f"{MOST_ASKS} users have been asked already",
}


def queue_notes(
    shortfalls: Mapping[Shortfall, int] | None, least_chance: float, older: int, is_all: bool
) -> list[str]:
    """`shortfalls` is None before a fit. `older` questions are open, which may not be all."""
    notes = ["Run `threadwise fit` to have users suggested."] * (shortfalls is None)
    notes += [
        f"Nobody for {counted(count, 'question')}: {_SHORTFALLS[cause].format(least=chance(least_chance))}."
        for cause, count in (shortfalls or {}).items()
    ]
    if older:
        questions = f"{'' if is_all else 'At least '}{counted(older, 'older question')}"
        notes.append(
            f"{questions} {'is' if older == 1 else 'are'} still open. A longer period would list them."
        )
    return [worded(note) for note in notes]


def chance(share: float) -> str:
    """With a decimal only where a setting has one."""
    return percent(share, 1).replace(".0%", "%")


def not_due(ask_from: datetime, held_out: bool, now: datetime) -> str:
    """Why a question has no users yet."""
    left = span((ask_from - now) / timedelta(1))
    if held_out:
        return f"held out, to measure whether asking helps: ask nobody for {left}"
    return f"it may well be answered unasked: worth an ask in {left}"


def left_out(why: str) -> str:
    """Of a key of a `Queue`'s `left_out`."""
    return {"older": "older, and still open", "asked": "someone was asked"}.get(why, status(why))


def week_load(load: Mapping[str, int]) -> str:
    """Of a row of a `Queue`'s `load`."""
    answered = f", answered {load['answered']} more" * bool(load["answered"])
    return f"asked {load['asked']} of {load['limit']} this week{answered}"

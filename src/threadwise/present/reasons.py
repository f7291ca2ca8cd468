"""Why a user is suggested, in words."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from threadwise.present.words import ago, counted, day, percent, replies
from threadwise.routing.live.reply_odds import HORIZON
from threadwise.routing.reasons import Caveat, Reason, ReasonKind

_HOUR, _DATED_AFTER = timedelta(hours=1), timedelta(days=30)


def reason_text(reason: Reason) -> str:
    count, of, value, subject = reason.count or 0, reason.of or 0, reason.value or 0.0, reason.subject
    period = {None: "", 365: " in a year"}.get(reason.days, f" in {reason.days} days")
    answered = f"answered {counted(count, 'question')}"
    match reason.kind:
        case ReasonKind.answered if subject:
            return f"answered {counted(count, f'{subject} question')}{period}"
        case ReasonKind.answered:
            return answered + period
        case ReasonKind.answered_in_category:
            return f"{answered} in this category{period}"
        case ReasonKind.answered_related:
            return f"answered {counted(count, 'related question')}{period}"
        case ReasonKind.answered_in_topic:
            return f"{answered} in this topic"
        case ReasonKind.answered_with_tag:
            return f"{answered} with this tag"
        case ReasonKind.answered_asker:
            return f"{answered} by this asker{period}"
        case ReasonKind.no_answers:
            return f"no answers{period}"
        case ReasonKind.replied:
            return f"wrote {replies(count)} to others" + (" on this subject" if subject else "")
        case ReasonKind.accepted:
            return f"{count:,} of {counted(of, 'settled answer')} accepted{period}"
        case ReasonKind.mean_score:
            return (
                f"mean score {value:.1f}" + (f" over {counted(of, 'settled answer')}" if of else "") + period
            )
        case ReasonKind.usually_online:
            return _usually_online(reason.at)
        case ReasonKind.last_posted:
            return _last_posted(reason.at, is_bare_date=reason.count is not None)


def caveats_text(caveats: Sequence[Caveat], now: datetime) -> str | None:
    unknown = "No word or tag of the question is known here"
    sentences = {
        Caveat.no_posts_yet: f"There are no posts up to {now:%F}, so nobody can be suggested.",
        Caveat.recently_active: f"{unknown}, so these are the recently active users.",
        Caveat.unknown_subject: f"{unknown}, so this order is not about its subject.",
        Caveat.fixed_blend: "With too little history to learn from, a fixed blend ranked these users.",
        Caveat.few_votes: "Votes are too few to mean much here, so this order mostly reflects interest.",
    }
    return " ".join(sentences[caveat] for caveat in caveats) or None


def reply_chance_text(chance: float) -> str:
    return (
        f"The chance that anyone replies unasked in the next {HORIZON} days is {percent(chance)}. "
        "Each user's chance is that of answering if someone does."
    )


def _usually_online(at: datetime | None) -> str:
    """Here and below, "now" and "ago" are the reader's, however long ago the newest post was."""
    if at is None:
        return "usually online at this time of day"
    if abs(datetime.now(UTC) - at) < _HOUR:
        return "usually online now"
    return f"usually online around {at + _HOUR / 2:%H}:00 UTC"


def _last_posted(at: datetime | None, *, is_bare_date: bool) -> str:
    if at is None:
        return "has posted"
    age = datetime.now(UTC) - at
    if is_bare_date or not timedelta(0) <= age < _DATED_AFTER:
        return f"last posted on {day(at)}"
    return f"last posted {ago(at)}"

"""Why a user is suggested, in words."""

from collections.abc import Sequence
from datetime import datetime

from threadwise.present.words import counted, replies
from threadwise.routing.reasons import Caveat, Reason, ReasonKind


def reason_text(reason: Reason) -> str:
    count, of, value, subject = reason.count or 0, reason.of or 0, reason.value or 0.0, reason.subject
    period = {None: "", 365: " in a year"}.get(reason.days, f" in {reason.days} days")
    answered = f"answered {counted(count, f'{subject} question' if subject else 'question')}"
    match reason.kind:
        case ReasonKind.answered:
            return answered + period
        case ReasonKind.answered_in_topic:
            return f"{answered} in this topic"
        case ReasonKind.answered_with_tag:
            return f"{answered} with this tag"
        case ReasonKind.answered_asker:
            return f"{answered} by this asker{period}"
        case ReasonKind.no_answers:
            return f"no answers{period}"
        case ReasonKind.replied:
            return f"wrote {replies(count)} to others" + (f" in topic {subject}" if subject else "")
        case ReasonKind.accepted:
            return f"{count:,} of {counted(of, 'settled answer')} accepted{period}"
        case ReasonKind.mean_score:
            return (
                f"mean score {value:.1f}" + (f" over {counted(of, 'settled answer')}" if of else "") + period
            )
        case ReasonKind.usually_online:
            return "usually online now"
        case ReasonKind.last_posted if reason.count is not None:
            return f"last posted {counted(count, 'day')} ago" if count else "posted today"
        case ReasonKind.last_posted:
            return _last_posted(value)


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


def _last_posted(days: float) -> str:
    for unit, length in (("day", 1), ("hour", 1 / 24), ("minute", 1 / 1440)):
        if days >= 2 * length:
            return f"last posted {counted(int(days / length), unit)} ago"
    return "posted just now"

"""What came of asking, in words."""

import math
from collections.abc import Mapping

from threadwise.outreach.effects import LEAST_IN_AN_ARM, WORTHWHILE, Comparison, Difference, Verdict
from threadwise.outreach.holdout import HELD_FOR
from threadwise.outreach.outcomes import Outcome
from threadwise.present.words import counted, percent, wait

_OUTCOMES = {
    Outcome.answered_by_them: "answered by them",
    Outcome.answered_by_another: "answered by someone else",
    Outcome.replied: "they replied, with no answer yet",
    Outcome.unanswered: "not answered",
    Outcome.pending: "too soon to say",
    Outcome.already_answered: "answered before the ask",
}
_VERDICTS = {
    Verdict.too_early: "It is too early to tell whether asking helps.",
    Verdict.helps: "Asking helps.",
    Verdict.harms: "Fewer questions are answered when someone is asked.",
    Verdict.little_or_none: f"Asking changes the answer rate by less than {WORTHWHILE * 100:.0f} points.",
}


def outcome_text(outcome: str) -> str:
    return _OUTCOMES[Outcome(outcome)]


def interval(difference: Difference, scale: float, unit: str) -> str:
    estimate, low, high = (
        f"{round(value * scale):+}".replace("-", "−") for value in vars(difference).values()
    )
    return f"{estimate} {unit} (95% interval {low} to {high})"


def impact_summary(
    outcomes: Mapping[str, int],
    median_hours: float | None,
    comparison: Comparison | None,
    *,
    is_running: bool,
    weekly: float,
) -> list[str]:
    """`weekly` is how many questions enter the holdout in a week, or 0 if that is not known."""
    if comparison is None:
        effect = ["Without a holdout, this cannot tell whether those answers would have come anyway."]
    else:
        effect = [
            _VERDICTS[comparison.verdict],
            *_evidence(comparison),
            *_needs(comparison, is_running, weekly),
        ]
    return [_of_asks(outcomes, median_hours), *effect * bool(comparison or any(outcomes.values()))]


def _of_asks(outcomes: Mapping[str, int], median_hours: float | None) -> str:
    if not (asks := sum(outcomes.values())):
        return "Nobody has been asked yet."
    theirs, others = outcomes[Outcome.answered_by_them], outcomes[Outcome.answered_by_another]
    soon = "" if median_hours is None else f", typically in {wait(median_hours, 'hours')}"
    pending = f" It is too soon to say for {count:,}." if (count := outcomes[Outcome.pending]) else ""
    return (
        f"Of {counted(asks, 'ask')}, the person asked answered {theirs:,}{soon}, "
        f"and someone else answered {others:,}.{pending}"
    )


def _evidence(comparison: Comparison) -> list[str]:
    askable, held_out = comparison.askable, comparison.held_out
    if comparison.answer_rate is None or comparison.wait_hours is None:
        return [
            f"So far {counted(askable.questions, 'question')} could be asked about and "
            f"{held_out.questions:,} held out. A comparison takes {LEAST_IN_AN_ARM} of each."
        ]
    found = [
        f"Within {HELD_FOR.days} days, {percent(askable.answer_rate or 0)} of the questions that could be "
        f"asked about were answered, and {percent(held_out.answer_rate or 0)} of those held out: "
        f"{interval(comparison.answer_rate, 100, 'points')}.",
        f"The mean wait in those days changed by {interval(comparison.wait_hours, 1, 'hours')}.",
    ]
    if askable.asked < askable.questions / 2 or held_out.asked > held_out.questions / 10:
        found.append(
            f"Asks were made for {askable.asked:,} of the {askable.questions:,} that could have one, and for "
            f"{held_out.asked:,} of the {held_out.questions:,} held out, so this understates an ask's effect."
        )
    return found


def _needs(comparison: Comparison, is_running: bool, weekly: float) -> list[str]:
    if not (more := comparison.more_needed):
        return []
    rounded = round(more, 1 - int(math.log10(more)))
    goal = "if the difference holds" if comparison.answer_rate else f"to show {WORTHWHILE * 100:.0f} points"
    pace = f", or {counted(math.ceil(more / weekly), 'week')} at this pace" if weekly else ""
    needs = f"It needs about {counted(rounded, 'more question')} {goal}{pace}."
    return [needs, *["The holdout has ended, so none is being added."] * (not is_running)]

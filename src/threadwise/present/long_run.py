"""Long-run changes, and the core team's share of the answers, in words."""

from threadwise.insights.long_run import Change, ChangeKind, LongRun, Measure
from threadwise.present.counts import Sentence, count_in
from threadwise.present.findings import unanswered_of
from threadwise.present.words import counted, dates, number, percent, who

_DAYS_A_YEAR = 365


def change_title(change: Change) -> str:
    """Such as "Questions have fallen by 67% in 2 years"."""
    early, late, moved = change.early, change.late, "risen" if change.is_up else "fallen"
    within = years_apart(change)
    if change.kind is ChangeKind.volume:
        if late.count >= 2 * early.count:
            return f"Questions have risen from {early.count:,} to {late.count:,} in {within}"
        return f"Questions have {moved} by {percent(abs(late.count / early.count - 1))} in {within}"
    what = "The share of questions answered"
    if change.kind is ChangeKind.share:
        what = f"{who(change.user, change.name)}'s share of the answers"
    return f"{what} has {moved} from {percent(early.value)} to {percent(late.value)} in {within}"


def years_apart(change: Change) -> str:
    days = (change.late.period.since - change.early.period.since).days
    years, months = divmod(round(12 * days / _DAYS_A_YEAR), 12)
    return counted(months, "month") if not years else "a year" if years == 1 else f"{years} years"


def change_figures(change: Change) -> Sentence:
    def figures(measure: Measure) -> Sentence:
        period, count, of = measure.period, measure.count, measure.of or 0
        match change.kind:
            case ChangeKind.volume:
                return [count_in(period, counted(count, "question"), questions=True)]
            case ChangeKind.answer_rate:
                return unanswered_of(period, of - count, of)
            case ChangeKind.share:
                theirs = count_in(period, number(count), answered_by=change.user)
                return [theirs, f" of {counted(of, 'answer')}"]

    late, early = change.late, change.early
    return [
        *figures(late),
        f" from {dates(late.period)}, against ",
        *figures(early),
        f" from {dates(early.period)}.",
    ]


def core_name(size: int, is_set: bool) -> str:
    """As the subject of a sentence."""
    if is_set:
        return "the core team"
    return "the busiest answerer" if size == 1 else f"the {size} busiest answerers"


def core_note(long_run: LongRun) -> str:
    size = len(long_run.core)
    if long_run.is_core_set:
        return f"The core team is the {counted(size, 'person', 'people')} with that role on the roster."
    names = ", ".join(who(*user) for user in long_run.answerers.filter("is_core")["user", "name"].rows())
    stand_in = f"{core_name(size, False)} of these dates ({names}) {'stands' if size == 1 else 'stand'} in"
    return f"Nobody has the role of core on the roster, so {stand_in} for the core team."

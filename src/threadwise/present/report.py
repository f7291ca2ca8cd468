"""The five sentences that a report opens with."""

import polars as pl

from threadwise.insights.health import LEAST_GAP
from threadwise.insights.long_run import ChangeKind, LongRun
from threadwise.insights.report import Figures
from threadwise.present.long_run import change_title, core_name, years_apart
from threadwise.present.words import counted, excerpt, percent, sentence, wait, who

_TITLE_WIDTH = 100
_MOVERS_NAMED = 2


def opening_sentences(figures: Figures, long_run: LongRun) -> list[str]:
    """On volume, answers, who carries the load, recurring questions, and topics."""
    parts = (
        _volume(figures) + _over_the_years(figures, long_run, ChangeKind.volume),
        _answers(figures) + _over_the_years(figures, long_run, ChangeKind.answer_rate),
        _load(figures, long_run),
        _recurring(figures.recurring),
        _topics(figures),
    )
    return [f"{sentence(part)}." for part in parts]


def _volume(figures: Figures) -> str:
    now, before = figures.overall.questions, figures.overall.questions_before
    asked = f"people asked {counted(now, 'question')}"
    if before is None:
        return f"{asked}, and there is no earlier period to compare with"
    if now == before:
        return f"{asked}, as many as in the period before"
    return f"{asked}, {abs(now - before):,} {'more' if now > before else 'fewer'} than in the period before"


def _answers(figures: Figures) -> str:
    overall = figures.overall
    if not overall.questions:
        return "no question needed an answer"
    if overall.share_answered is None:
        return f"{overall.answered:,} of {counted(overall.questions, 'question')} got an answer"
    text = f"{percent(overall.share_answered)} of them got an answer"
    text += _against(overall.share_answered, overall.share_answered_before)
    if overall.median_wait is None:
        return text
    typical = wait(overall.median_wait, figures.wait_unit, in_full=True)
    return f"{text}, typically {'the' if typical == 'same day' else 'after'} {typical}"


def _load(figures: Figures, long_run: LongRun) -> str:
    overall = figures.overall
    text = (
        f"{counted(overall.answerers, 'person', 'people')} answered"
        if overall.answerers
        else "nobody answered"
    )
    if overall.answerers_before not in (None, overall.answerers):
        text += f", against {overall.answerers_before:,} before"
    if figures.core_share is None:
        return text
    if long_run.is_core_set:
        gave, shares = core_name(len(long_run.core), True), (figures.core_share, figures.core_share_before)
    else:
        top = figures.answerers.row(0, named=True)
        gave = f"the busiest, {who(top['user'], top['name'])},"
        shares = top["share"], None if figures.core_share_before is None else top["share_before"]
    return f"{text}, and {gave} gave {percent(shares[0])} of the answers{_against(*shares)}"


def _recurring(recurring: pl.DataFrame) -> str:
    if recurring.is_empty():
        return "no question kept coming up"
    first = recurring.row(0, named=True)
    times = "twice" if first["asked"] == 2 else f"{first['asked']:,} times"
    earlier = first["asked_before"]
    before = "" if earlier is None else f", against {earlier or 'none'} in the period before"
    return f"the question that came up most was {_quoted(first['label'])}, asked {times}{before}"


def _topics(figures: Figures) -> str:
    if figures.movers is None:
        return "no topics have been fitted yet"
    movers = figures.movers.sort((pl.col("late") - pl.col("early")).abs(), descending=True)
    moving = [
        f"{' and '.join(map(_quoted, labels))} {'is' if len(labels) == 1 else 'are'} {trend}"
        for trend in ("rising", "falling")
        if len(labels := movers.filter(trend=trend)["label"].head(_MOVERS_NAMED))
    ]
    if moving:
        return f"among the topics, {', while '.join(moving)}"
    steady = "no topic is clearly rising or falling"
    if not figures.topics["questions"].sum():
        return steady
    label, questions = figures.topics["label", "questions"].row(0)
    return f"{steady}, and the largest was {_quoted(label)}, with {counted(questions, 'question')}"


def _over_the_years(figures: Figures, long_run: LongRun, kind: ChangeKind) -> str:
    share = figures.overall.share_answered
    for change in long_run.changes:
        if change.kind is kind is ChangeKind.volume:
            return f"; over the long run, {change_title(change).lower()}"
        # A long period's own share may not have moved, though that of its last months has.
        if change.kind is kind and share is not None and abs(share - change.early.value) >= LEAST_GAP:
            return f"; {years_apart(change)} earlier, {percent(change.early.value)} got one"
    return ""


def _against(share: float, before: float | None) -> str:
    if before is None:
        return ""
    if percent(share) == percent(before):
        return ", as before"
    return f", {'up' if share > before else 'down'} from {percent(before)}"


def _quoted(text: str) -> str:
    return f"“{excerpt(text, _TITLE_WIDTH)}”"

"""What the health report and the queue have found, in words."""

from collections.abc import Mapping, Sequence

import polars as pl

from threadwise.insights.health import FindingKind
from threadwise.insights.queue import GONE_DAYS, Shortfall
from threadwise.present.words import counted

_FINDINGS = {
    FindingKind.too_few: "too few to tell",
    FindingKind.one_person: "rests on one person",
    FindingKind.outgrown: "demand outgrows supply",
    FindingKind.slipping: "answered less than before",
    FindingKind.underserved: "answered less than the rest",
}
_SHORTFALLS = {
    Shortfall.full_weeks: "the likely users have a full week. A higher --max-per-user would make room",
    Shortfall.nobody_left: f"no answerer who posted in the last {GONE_DAYS} days is left to ask",
}
# On a frame with `facts`.
FINDINGS = (
    pl.col("facts")
    .list.eval(
        pl.element().struct.field("kind").replace({str(kind): text for kind, text in _FINDINGS.items()})
    )
    .alias("findings")
)


def finding_text(kind: str) -> str:
    return _FINDINGS[FindingKind(kind)]


def queue_notes(shortfalls: Mapping[Shortfall, int] | None, older: int, is_all: bool) -> list[str]:
    """`shortfalls` is None before a fit. `older` questions are open, which may not be all."""
    notes = ["Run `threadwise fit` to have users suggested."] * (shortfalls is None)
    notes += [
        f"Nobody for {counted(count, 'question')}: {_SHORTFALLS[cause]}."
        for cause, count in (shortfalls or {}).items()
    ]
    if older:
        questions = f"{'' if is_all else 'At least '}{counted(older, 'older question')}"
        notes.append(
            f"{questions} {'is' if older == 1 else 'are'} still open. A longer period would list them."
        )
    return notes


def health_notes(left_out: Sequence[str], *, has_replies: bool, has_topics: bool) -> list[str]:
    return [
        *[f"Left out, as not for questions: {', '.join(left_out)}."] * bool(left_out),
        *["None of these questions has a reply. Were the replies imported?"] * (not has_replies),
        *["There are no topics yet. Run `threadwise fit`."] * (not has_topics),
    ]

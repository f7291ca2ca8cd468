"""What the health report has found, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from threadwise.insights.health import FindingKind
from threadwise.period import Period
from threadwise.present.counts import Sentence, count_in
from threadwise.present.words import counted, percent

_FINDINGS = {
    FindingKind.too_few: "too few to tell",
    FindingKind.one_person: "rests on one person",
    FindingKind.outgrown: "demand outgrows supply",
    FindingKind.slipping: "answered less than before",
    FindingKind.underserved: "answered less than the rest",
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


def finding_figures(fact: Mapping[str, Any], period: Period, **group: object) -> Sentence:
    """What backs a finding that questions go unanswered. `group` has its topic or category, if any."""
    count, of, other_count, other_of = (fact[name] for name in ("count", "of", "other_count", "other_of"))
    now = [*unanswered_of(period, count, of, **group), f" in {period.days} days ({percent(count / of)})"]
    other = percent(other_count / other_of)
    if fact["kind"] == FindingKind.underserved:
        return [*now, f", against {other} in the rest of the community."]
    before = unanswered_of(period.before(), other_count, other_of, **group)
    return [*now, ", against ", *before, f" in the {period.days} before ({other})."]


def unanswered_of(period: Period, count: int, of: int, **group: object) -> Sentence:
    return [
        count_in(period, f"{count:,} unanswered", **group, unanswered=True),
        " of ",
        count_in(period, counted(of, "question"), **group, questions=True),
    ]


def health_notes(left_out: Sequence[str], *, has_replies: bool, has_topics: bool) -> list[str]:
    return [
        *[f"Left out, as not for questions: {', '.join(left_out)}."] * bool(left_out),
        *["None of these questions has a reply. Were the replies imported?"] * (not has_replies),
        *["There are no topics yet. Run `threadwise fit`."] * (not has_topics),
    ]

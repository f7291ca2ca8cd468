"""What the health report has found, in words."""

from collections.abc import Sequence

import polars as pl

from threadwise.insights.health import FindingKind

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


def health_notes(left_out: Sequence[str], *, has_replies: bool, has_topics: bool) -> list[str]:
    return [
        *[f"Left out, as not for questions: {', '.join(left_out)}."] * bool(left_out),
        *["None of these questions has a reply. Were the replies imported?"] * (not has_replies),
        *["There are no topics yet. Run `threadwise fit`."] * (not has_topics),
    ]

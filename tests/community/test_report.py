import pytest

from threadwise import ThreadwiseError
from threadwise.present.words import dates


@pytest.mark.parametrize(
    ("options", "period", "earlier"),
    [
        ({}, "26 Mar to 24 Jun 2026", "26 Dec 2025 to 26 Mar 2026"),
        ({"period": "quarter"}, "1 Jan to 31 Mar 2026", "1 Oct to 31 Dec 2025"),
        ({"period": "2026-03"}, "1 Mar to 31 Mar 2026", "1 Feb to 28 Feb 2026"),
        ({"period": "year"}, "1 Jan to 31 Dec 2025", None),
        ({"since": "2026-02-10", "days": 10}, "10 Feb to 19 Feb 2026", "31 Jan to 9 Feb 2026"),
        # The days that are still to come are left out of both.
        ({"period": "2026-06"}, "1 Jun to 24 Jun 2026", "8 May to 31 May 2026"),
    ],
)
def test_a_period_is_set_against_the_one_before(sample, options, period, earlier):
    report = sample.report(**options)
    assert (dates(report.period), report.earlier and dates(report.earlier)) == (period, earlier)
    overall = report.overall
    assert overall.questions == sample.threads(questions=True, **vars(report.period)).height
    assert (
        overall.questions - overall.answered == sample.threads(unanswered=True, **vars(report.period)).height
    )
    if earlier:
        assert overall.questions_before == sample.threads(questions=True, **vars(report.earlier)).height
    assert len(report.summary) == 5
    assert report.summary[0].startswith(f"People asked {overall.questions:,} questions")


def test_the_default_report_agrees_with_the_dashboard(sample):
    report, health = sample.report(), sample.health(90)
    assert report.overall == health.overall
    assert report.long_run.changes == health.long_run.changes
    assert report.movers.equals(sample.movers())


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"period": "2026-13"}, "is not a period"),
        ({"period": "2019"}, "They run from 1 Jan 2025 to 24 Jun 2026"),
        ({"since": "9999-12-31"}, "No posts fall"),
        ({"until": "0001-01-01"}, "No posts fall"),
        ({"period": "month", "days": 3}, "not both"),
        ({"since": "2026-02-01", "until": "2026-01-01"}, "must end after"),
        ({"days": 0}, "from 1 to"),
        ({"title": "long " * 50}, "at most 200"),
    ],
)
def test_a_period_that_makes_no_sense_is_refused(sample, options, said):
    with pytest.raises(ThreadwiseError, match=said):
        sample.report(**options)

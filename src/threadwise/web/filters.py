"""What the templates can call."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from urllib.parse import urlencode

from markupsafe import Markup

from threadwise.audience import Audience, worded
from threadwise.period import Period
from threadwise.posts import to_time
from threadwise.present import words
from threadwise.present.bodies import as_posted
from threadwise.present.faq import asked, burst_text
from threadwise.present.findings import finding_figures, finding_text
from threadwise.present.long_run import change_figures, change_title, core_name, core_note
from threadwise.present.messages import mention
from threadwise.present.people import answers_behind, expertise_text, fading_figures, top_answerer_figures
from threadwise.present.queue import left_out, not_due, week_load
from threadwise.present.reasons import reply_chance_text
from threadwise.present.similar import words_only_text
from threadwise.present.trends import compared_dates, mover_counts, mover_figures

# In the order of a chart's legend.
METHOD_NAMES = {
    "live": "Threadwise",
    "recent": "The busiest recent answerers",
    "bm25": "Keyword search of past answers",
    "ttea-act": "Topics and activity alone",
    "random": "People picked at random",
}


def address(path: str, **query: object) -> str:
    given = [
        (name, in_query(value))
        for name, values in query.items()
        for value in (values if isinstance(values, list) else [values])
        if value not in (None, "")
    ]
    return f"{path}?{urlencode(given, safe=':')}" if given else path


def in_query(value: object) -> str:
    """A time is exact, in UTC, and in the form that a date field takes."""
    if not isinstance(value, datetime):
        return str(value).lower() if isinstance(value, bool) else str(value)
    exact = to_time(value).replace(tzinfo=None).isoformat(timespec="milliseconds")
    return exact.removesuffix(".000").removesuffix("T00:00:00")


def threads_url(*, end: datetime | None = None, days: int = 0, back: int = 0, **filters: object) -> str:
    """The list of threads, with any filters of `Community.threads`, and `q` to search for.

    `end` and `days` give a window as the health report cuts it. `back=1` is the window before that one.
    """
    if end is not None:
        filters |= vars(Period.ending(end, days).earlier(back * timedelta(days)))
    return address("/threads", **{name: value for name, value in filters.items() if value is not False})


def with_code(message: str) -> Markup:
    """A message of the facade's, worded for a page, with what it puts in backticks as code."""
    forms, parts = (Markup("{}"), Markup("<code>{}</code>")), worded(message, Audience.PAGE).split("`")
    return Markup().join(forms[place % 2].format(part) for place, part in enumerate(parts))


def outline(values: Sequence[float]) -> str:
    """The points of a sparkline, in a box of 100 by 30 whose floor is zero."""
    values = [*values, *values] if len(values) == 1 else values
    top, steps = max(values, default=0) or 1, len(values) - 1
    return " ".join(f"{100 * at / steps:.1f},{29 - 27 * value / top:.1f}" for at, value in enumerate(values))


FILTERS = {
    function.__name__: function
    for function in (
        *(words.web_address, words.who, words.number, words.percent, words.points, words.day, words.span),
        *(words.ago, words.wait, words.waited, words.status, words.sentence, words.counted, words.replies),
        *(
            reply_chance_text,
            in_query,
            words.moment,
            words.dates,
            words.month,
            words.compact,
            change_title,
            change_figures,
        ),
        *(finding_figures, fading_figures, top_answerer_figures, expertise_text, answers_behind),
        *(compared_dates, mover_counts, mover_figures, core_name, core_note, as_posted),
        *(left_out, mention, not_due, week_load),
        *(with_code, outline, finding_text, words.marked, words.excerpt, asked, burst_text, words_only_text),
    )
}

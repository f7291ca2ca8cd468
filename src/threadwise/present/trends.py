"""Rising and falling topics, in words."""

from collections.abc import Mapping
from typing import Any

from threadwise.period import Period
from threadwise.present.counts import Count, Sentence, count_in
from threadwise.present.words import counted, dates, percent


def compared_dates(mover: Mapping[str, Any]) -> str:
    """Of any row of `Community.movers`."""
    late = dates(Period(mover["split"], mover["until"]))
    if mover["since"] == mover["split"]:
        return f"{late}, with nothing earlier to compare"
    return f"{late}, against {dates(Period(mover['since'], mover['split']))}"


def mover_counts(mover: Mapping[str, Any]) -> tuple[Count, Count]:
    """The topic's threads, early and late."""
    early, late = Period(mover["since"], mover["split"]), Period(mover["split"], mover["until"])
    return (
        count_in(early, counted(mover["early_threads"], "thread"), topic=mover["topic"]),
        count_in(late, counted(mover["late_threads"], "thread"), topic=mover["topic"]),
    )


def mover_figures(mover: Mapping[str, Any]) -> Sentence:
    early, late = mover_counts(mover)
    verdict = f"{mover['trend'].capitalize()} lately" if mover["trend"] else "No clear rise or fall lately"
    now: Sentence = [f"{verdict}: ", late, f" from {dates(Period(mover['split'], mover['until']))}"]
    if mover["since"] == mover["split"]:
        return [*now, "."]
    before = f" from {dates(Period(mover['since'], mover['split']))} ({percent(mover['early'], 1)})."
    return [*now, f" ({percent(mover['late'], 1)} of all), against ", early, before]

"""Rising and falling topics, in words."""

from collections.abc import Mapping
from typing import Any

from threadwise.period import Period
from threadwise.present.counts import Sentence, count_in
from threadwise.present.words import counted, dates, number, percent


def compared_dates(mover: Mapping[str, Any]) -> str:
    """Of any row of `Community.movers`."""
    late = dates(_period(mover, "late"))
    if mover["since"] == mover["split"]:
        return f"{late}, with nothing earlier to compare"
    return f"{late}, against {dates(_period(mover, 'early'))}"


def mover_counts(mover: Mapping[str, Any]) -> Sentence:
    """For where the dates stand nearby."""
    return [*_threads(mover, "late"), ", against ", *_threads(mover, "early")]


def mover_figures(mover: Mapping[str, Any]) -> Sentence:
    def dated(part: str) -> Sentence:
        return [*_threads(mover, part), f" ({percent(mover[part], 1)}) from {dates(_period(mover, part))}"]

    verdict = f"{mover['trend'].capitalize()} lately" if mover["trend"] else "No clear rise or fall lately"
    before = [", against ", *dated("early")] if mover["all_early"] else []
    return [f"{verdict}: ", *dated("late"), *before, "."]


def _period(mover: Mapping[str, Any], part: str) -> Period:
    return (
        Period(mover["since"], mover["split"]) if part == "early" else Period(mover["split"], mover["until"])
    )


def _threads(mover: Mapping[str, Any], part: str) -> Sentence:
    own = count_in(_period(mover, part), number(mover[f"{part}_threads"]), topic=mover["topic"])
    return [own, f" of {counted(mover[f'all_{part}'], 'new thread')}"]

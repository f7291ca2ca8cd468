"""A row for each recurring question, from its threads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from threadwise.posts import TIME
from threadwise.search.recurring.bursts import DAYS, Surge
from threadwise.search.recurring.grouping import LEAST_THREADS
from threadwise.threads.status import Status
from threadwise.threads.titles import SOLVED_IN_TITLE

_TEXT, _COUNT = pl.String(), pl.Int64()
_MEMBER = {"id": _TEXT, "title": _TEXT, "status": _TEXT, "created": TIME, "url": _TEXT}
_BURST = {"start": TIME, "end": TIME, "count": _COUNT, "usual": pl.Float64(), "error": _TEXT}
RECURRING = pl.Schema(
    {
        "label": _TEXT,
        # The newest first, as are the `members`.
        "threads": pl.List(_TEXT),
        "answer": _TEXT,
        "burst": pl.Struct({**_BURST, "is_current": pl.Boolean()}),
        "open": _COUNT,
        "counts": pl.List(pl.Struct({"start": TIME, "count": _COUNT})),
        "members": pl.List(pl.Struct(_MEMBER)),
        **dict.fromkeys(("answer_id", "answer_thread", "answer_url"), _TEXT),
    }
)
_PERIODS = 12
_SHORTEST_LABEL = 25
_BRACKETED = re.compile(r"^\s*[\[(][^\])]*[\])]\s*|\s*[\[(][^\[(]*[\])]\s*$")


@dataclass(frozen=True)
class Group:
    # The most typical first.
    threads: list[str]
    surge: Surge | None = None
    # The message that the threads of the burst share.
    error: str | None = None
    # The threads of the burst, where they are not the group's.
    surging: list[str] | None = None


def with_bursts(alike: list[list[str]], bursts: list[Group], wanted: set[str]) -> list[Group]:
    """The largest first, each with the first burst that is mostly its own. Other bursts are groups too."""
    groups = [Group(threads) for threads in alike]
    free = wanted.difference(*alike)
    for burst in bursts:
        shared = [len(set(group.threads).intersection(burst.threads)) for group in groups]
        if 2 * (most := max(shared, default=0)) >= len(burst.threads):
            if (group := groups[place := shared.index(most)]).surge is None:
                threads = group.threads + [id for id in burst.threads if id in free]
                groups[place] = replace(burst, threads=threads, surging=burst.threads)
                free.difference_update(threads)
        elif len(rest := [id for id in burst.threads if id in free]) >= LEAST_THREADS:
            groups.append(
                burst if rest == burst.threads else replace(burst, threads=rest, surging=burst.threads)
            )
            free.difference_update(rest)
    return sorted(groups, key=lambda group: (-len(group.threads), group.threads[0]))


def summaries(
    groups: Sequence[Group],
    threads: pl.DataFrame,
    answers: Sequence[Mapping[str, Any]],
    period: pl.Series,
    now: datetime,
) -> pl.DataFrame:
    """`threads` have the columns of a member. `period` has the times of the questions that were looked at."""
    by_id = {row["id"]: row for row in threads.select(*_MEMBER, is_marked=SOLVED_IN_TITLE).to_dicts()}
    rows = []
    for group, answer in zip(groups, answers, strict=True):
        typical = [by_id[id] for id in group.threads]
        members = sorted(typical, key=lambda member: member["created"], reverse=True)
        times = [member["created"] for member in members]
        rows.append(
            {
                # The titles of threads that share only an error may say anything.
                "label": (group.surging is None and group.error) or _label(typical),
                "threads": [member["id"] for member in members],
                "burst": _burst(group, [by_id[id]["created"] for id in group.surging or group.threads], now),
                "open": sum(member["status"] == Status.open for member in members),
                "counts": _counts(times, min(period[0], times[-1]), period[-1]),
                "members": [{name: member[name] for name in _MEMBER} for member in members],
                **answer,
            }
        )
    return pl.DataFrame(rows, RECURRING)


def _label(typical: list[dict[str, Any]]) -> str:
    """The most typical title that is long enough to say something, less any mark that it is solved."""
    titles = [_BRACKETED.sub("", one["title"]) if one["is_marked"] else one["title"] or "" for one in typical]
    label: str = max(titles[:3], key=lambda title: min(len(title), _SHORTEST_LABEL))
    return label.strip("* ") or f"Thread {typical[0]['id']}"


def _counts(times: list[datetime], start: datetime, end: datetime) -> list[dict[str, Any]]:
    step = (end - start) / _PERIODS + timedelta(milliseconds=1)
    periods = [(time - start) // step for time in times]
    return [{"start": start + place * step, "count": periods.count(place)} for place in range(_PERIODS)]


def _burst(group: Group, times: list[datetime], now: datetime) -> dict[str, Any] | None:
    if group.surge is None:
        return None
    facts = (min(times), max(times), len(times), group.surge.usual, group.error)
    return {**dict(zip(_BURST, facts, strict=True)), "is_current": max(times) >= now - timedelta(DAYS)}

"""A backtest of similar threads against the links that people gave in their replies."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from threadwise import progress
from threadwise.search.similar.archive import Archive
from threadwise.search.similar.learning import FEWEST_LESSONS, adapted
from threadwise.search.similar.lessons import lessons, links_back, teaching_links
from threadwise.search.similar.ranker import Ranker, Ranking
from threadwise.search.similar.signals import candidates

RANKED = 20
# The weights are adapted again whenever the lessons have grown by this factor.
_GROWTH = 1.5


@dataclass(frozen=True)
class SimilarFigures:
    # Those that someone else answered within a week with a link to an earlier thread.
    questions: int
    # The share with such a thread among the first 1, 3 and 10.
    found_at_1: float
    found_at_3: float
    found_at_10: float
    mrr: float
    # The mean chance given to the first thread. Where chances are right, it equals `found_at_1`.
    first_chance: float


def linked_threads(archive: Archive) -> dict[str, list[str]]:
    """Each test question, with the threads that count as found."""
    prompt = links_back(archive).filter("is_prompt")
    return dict(prompt.group_by("thread", maintain_order=True).agg("target").rows())


def rank_as_asked(
    archive: Archive, bundled: Ranker, asked: pl.DataFrame, questions: pl.DataFrame
) -> Iterator[tuple[str, Ranking]]:
    """Each of `asked`, by the posts and links before it. `questions` are all the community's."""
    with progress.task("Ranking earlier threads", asked.height) as advance:
        taught = list(lessons(archive, teaching_links(archive), questions))
        known = np.array([lesson.known for lesson in taught])
        ranker_after = cache(lambda count: adapted(bundled, taught[:count]))
        for question in asked.iter_rows(named=True):
            query = archive.as_asked(question)
            found = candidates(archive, query, archive.known_to(question["id"]))
            yield (
                question["id"],
                ranker_after(_last_step(int(known.searchsorted(query.time)))).rank(found, RANKED),
            )
            advance(1)


def figures_of(archive: Archive, rankings: Mapping[str, Ranking]) -> SimilarFigures | None:
    """None where none of the ranked questions was answered with a link."""
    places, chances = [], []
    for question, targets in linked_threads(archive).items():
        if (ranking := rankings.get(question)) is not None:
            hits = np.flatnonzero(np.isin(ranking.threads, [archive.index.numbers[id] for id in targets]))
            places.append(hits[0] + 1 if len(hits) else np.inf)
            chances.append(ranking.chances[:1].sum())
    if not places:
        return None
    place = np.array(places)
    shares = (place <= 1, place <= 3, place <= 10, 1 / place, chances)
    return SimilarFigures(len(place), *(float(np.mean(share)) for share in shares))


def write_rankings(path: Path, archive: Archive, rankings: Mapping[str, Ranking]) -> None:
    ids = archive.index.threads
    lines = ({"question": id, "threads": [ids[n] for n in one.threads]} for id, one in rankings.items())
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines), "utf-8")


def _last_step(count: int) -> int:
    step, following = 0, FEWEST_LESSONS
    while following <= count:
        step, following = following, int(following * _GROWTH)
    return step

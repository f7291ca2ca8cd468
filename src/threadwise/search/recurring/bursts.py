"""Questions or errors that are suddenly asked beyond chance.

Each question is tested as it arrives, against earlier ones alone. Its kin are those that are like it, or
those that share one of its errors. If dates had nothing to do with subjects, the number of kin among the last
few days' questions would be hypergeometric, so a busy week is no burst.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.search.recurring.likeness import Likeness, Places, flattened

DAYS = 7
_WINDOWS = (2, DAYS)
_DAY = 86_400_000
# Shared among a week's questions, so that a busy community has no more false bursts than a quiet one.
_CHANCE_A_WEEK = 0.005
# The dates are evidence too, so kin need be less alike than the questions of a group.
_LOOSER = 0.1
_LEAST_ASKERS, _LEAST_BY_FEWER = 3, 5
# A week is compared with twenty times as many questions before it, within these bounds.
_LEAST_HISTORY, MOST_HISTORY, _TIMES_THE_WEEK = 2_000, 10_000, 20


@dataclass(frozen=True)
class Surge:
    places: frozenset[int]
    # How many such questions those days would usually have brought.
    usual: float
    chance: float
    # The keys of the error that they share, if they do.
    errors: frozenset[int]


def history_needed(times: NDArray[np.int64], first: int) -> int:
    """The place of the oldest question that those from `first` on are compared with."""
    return int(_spans(times)[1][first:].min(initial=first))


def week_before(times: NDArray[np.int64], first: int) -> int:
    """The place of the oldest question that can be in one burst with those from `first` on."""
    return int(np.searchsorted(times, times[first] - DAYS * _DAY))


def may_surge(gists: pl.DataFrame, likeness: Likeness, first: int) -> bool:
    """Whether a question from place `first` on is the third of its kin in a week. It needs no history."""
    starts = _spans(times_of(gists))[0][-1]
    # Among so few questions, rare words are underrated.
    loose = replace(likeness, enough=likeness.enough - _LOOSER / 2) if likeness.vectors is None else likeness
    return any(chain(_sharing_an_error(gists["errors"], starts, first), _alike(loose, starts, first)))


def times_of(questions: pl.DataFrame) -> NDArray[np.int64]:
    return questions["created"].dt.epoch("ms").to_numpy()


def surges(gists: pl.DataFrame, likeness: Likeness, first: int) -> list[Surge]:
    """Those that a question from place `first` on completes. `gists` have `created`, in order."""
    starts, oldest = _spans(times_of(gists))
    askers, errors = gists["asker"].to_list(), gists["errors"]
    found: list[Surge] = []
    for kin, key in chain(_sharing_an_error(errors, starts[-1], first), _alike(likeness, starts[-1], first)):
        last = int(kin[-1])
        kin = kin[kin >= oldest[last]]
        for start in starts[:, last].tolist():
            recent = kin[kin >= start].tolist()
            is_of_many = len({askers[place] for place in recent}) >= _LEAST_ASKERS
            if not is_of_many and len(recent) < _LEAST_BY_FEWER:
                continue
            # The last is the one being tested, and so is no evidence.
            window, before = last - start, start - int(oldest[last])
            chance = _tail(len(recent) - 1, len(kin) - 1, window, window + before)
            if chance <= _CHANCE_A_WEEK / (last - starts[-1, last] + 1):
                usual = (len(kin) - len(recent)) * (window + 1) / before
                found.append(Surge(frozenset(recent), usual, chance, frozenset([key] if key else [])))
    return _merged(found)


def _spans(times: NDArray[np.int64]) -> tuple[Places, Places]:
    """For each question, where each window that ends with it starts, and where its history does."""
    starts = np.array([np.searchsorted(times, times - days * _DAY) for days in _WINDOWS])
    week = np.arange(len(times)) - starts[-1]
    return starts, np.maximum(starts[-1] - np.clip(_TIMES_THE_WEEK * week, _LEAST_HISTORY, MOST_HISTORY), 0)


def _sharing_an_error(errors: pl.Series, starts: Places, first: int) -> Iterator[tuple[Places, int | None]]:
    """The places that have a key, up to each one that is the third in a week."""
    places, keys = flattened(errors)
    is_wanted = np.isin(keys, keys[places >= first])
    order = np.argsort(keys[is_wanted], kind="stable")
    places, keys = places[is_wanted][order], keys[is_wanted][order]
    is_third = (keys[2:] == keys[:-2]) & (places[:-2] >= starts[places[2:]]) & (places[2:] >= first)
    for end in np.flatnonzero(is_third) + 2:
        yield places[np.searchsorted(keys, keys[end]) : end + 1], int(keys[end])


def _alike(likeness: Likeness, starts: Places, first: int) -> Iterator[tuple[Places, int | None]]:
    for later, earlier in replace(likeness, enough=likeness.enough - _LOOSER).alike_pairs(first):
        for place in np.flatnonzero(np.bincount(later[earlier >= starts[later]]) >= _LEAST_ASKERS - 1):
            yield np.append(earlier[later == place], place), None


def _tail(least: int, kin: int, window: int, everyone: int) -> float:
    """The chance that at least so many of the kin fall in the window."""
    from scipy.special import gammaln

    def ways(of: int, chosen: np.ndarray | int) -> np.ndarray:
        return np.asarray(gammaln(of + 1) - gammaln(chosen + 1) - gammaln(of - chosen + 1))

    inside = np.arange(least, min(kin, window) + 1)
    return float(
        np.exp(ways(window, inside) + ways(everyone - window, kin - inside) - ways(everyone, kin)).sum()
    )


def _merged(found: list[Surge]) -> list[Surge]:
    """Those that share two questions are one. What is usual for it is as for its least likely part."""
    merged: list[Surge] = []
    for surge in sorted(found, key=lambda surge: (max(surge.places), surge.chance)):
        same = [surge, *(other for other in merged if len(other.places & surge.places) > 1)]
        clearest = min(same, key=lambda one: one.chance)
        places = frozenset().union(*(one.places for one in same))
        errors = frozenset().union(*(one.errors for one in same))
        merged = [other for other in merged if other not in same]
        merged.append(Surge(places, clearest.usual, clearest.chance, errors))
    return merged

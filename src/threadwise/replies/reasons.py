"""Why a reply was rated as it was. `present` has the words for each kind of reason."""

from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import starmap

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.replies.protocol import LIKELY_BEST, Floats, as_lists

# Each reason sums what some signals added. It is true of a reply only if the first of them is above
# the usual, or with a minus sign below it.
_FOR = {
    "like_question": "like_question most_like_question words_of_question words_of_title",
    "like_in_meaning": "means_like_question means_most_like_question",
    "agrees": "like_others shared_words means_like_others means_like_another",
    "fits_question": "fits_question place time verdict",
    "advises": "advice",
    "explains": "explanation",
    "experience": "experience",
    "link": "links",
    "code": "code",
    "numbers": "numbers long_number",
    "names": "names",
    "detailed": "length longest long short stated subject_words",
    "first": "first position place_in_thread",
    "asker_confirms": "asker_confirms asker_done",
    "asker_thanks": "asker_thanks asker_responds",
    "asker_takes_up": "asker_echoes",
    "credited": "credited",
    "others_thank": "others_thank",
    "own_solution": "asker_solves asker_explains solved asker_last_word",
    "answer_wording": "wording all_wording best_wording outline subject meaning",
    "good_author": "author",
}
_AGAINST = {
    "empty": "empty",
    "short": "short length longest",
    "unlike_question": "-like_question most_like_question words_of_question",
    "unlike_in_meaning": "-means_like_question means_most_like_question",
    "by_asker": "by_asker asker_last_word",
    "asks": "question_marks ends_asking",
    "asks_for_details": "asks_for_details",
    "asks_for_help": "plea",
    "me_too": "me_too",
    "stuck": "stuck",
    "thanks": "thanks",
    "banter": "banter smiley exclaims",
    "courtesy": "courtesy",
    "does_not_know": "does_not_know",
    "addresses_another": "mentions",
    "returns": "returns author_replies follows_self",
    "late": "position place_in_thread first",
    "after_solution": "already_solved",
    "asker_stuck": "asker_stuck",
    "other_wording": "-wording all_wording best_wording outline subject meaning",
    "poor_author": "-author",
}
# In log-odds: the least worth giving, and the least worth giving against the verdict.
_LEAST, _LEAST_CONTRARY = 0.1, 0.4
_MOST_REASONS = 3
_KINDS = [*_FOR, *_AGAINST]
_SIGNALS = [*_FOR.values(), *_AGAINST.values()]
_LEADS = [names.removeprefix("-").split()[0] for names in _SIGNALS]
_SIDES = np.array([[-1 if names[0] == "-" else 1] for names in _SIGNALS])


def reasons(
    log_odds: Floats,
    parts: Mapping[str, Floats],
    unusual: Mapping[str, Floats],
    chosen: NDArray[np.bool_],
    own_fix: NDArray[np.bool_],
) -> pl.Series:
    """For each reply, the strongest reasons for its verdict, then any strong one against it.

    `parts` is what each signal added to the log-odds, and `unusual` how far it is above its usual value.
    The `chosen` replies lead their threads as the likeliest to be the best, and an `own_fix` is the asker's.
    """
    added, nothing = np.array(list(parts.values())), np.zeros(len(log_odds))
    holds = np.array([unusual.get(name, parts.get(name, nothing)) for name in _LEADS]) * _SIDES > 0
    pushes = (_members(tuple(parts)) @ added * holds).T
    pushes = np.hstack([pushes[:, : len(_FOR)].clip(min=0), pushes[:, len(_FOR) :].clip(max=0)])
    pushes *= np.where((log_odds > 0) | chosen | own_fix, 1, -1)[:, None]
    pushes[own_fix, _KINDS.index("own_solution")] = np.inf
    pushes[own_fix, _KINDS.index("by_asker")] = 0
    order = np.argsort(-pushes, axis=1, kind="stable")[:, [*range(_MOST_REASONS), -1]]
    strengths = np.take_along_axis(pushes, order, 1)
    strong = np.column_stack([strengths[:, :-1] > _LEAST, strengths[:, -1] < -_LEAST_CONTRARY])
    rows = zip(chosen.tolist(), *np.where(strong, order, -1).T.tolist(), strict=True)
    return as_lists("facts", starmap(_joined, rows))


@lru_cache(maxsize=4096)
def _joined(chosen: bool, *reasons: int) -> str:
    """From the places of the reasons for the verdict and of the one against it, each -1 if there is none."""
    return (
        " ".join([LIKELY_BEST] * chosen + [_KINDS[reason] for reason in reasons if reason >= 0]) or "nothing"
    )


def are_opposed(one: str, other: str) -> bool:
    """Whether one of two kinds of reason speaks for a reply, and the other against it."""
    return (one in _AGAINST) != (other in _AGAINST)


@cache
def _members(parts: tuple[str, ...]) -> Floats:
    """(reasons, parts): which parts each reason sums. A reason whose first signal is not used sums none."""
    sums = [names.removeprefix("-").split() for names in _SIGNALS]
    return np.array([[names[0] in parts and part in names for part in parts] for names in sums], np.float64)

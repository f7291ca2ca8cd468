"""Why a reply was rated as it was, in words."""

from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import starmap

import numpy as np
import polars as pl
from numpy.typing import NDArray

from threadwise.replies.protocol import LIKELY_BEST, Floats

# Each reason sums what some signals added. It is true of a reply only if the first of them is above
# the usual, or with a minus sign below it.
_FOR = {
    "close to the question": "like_question most_like_question words_of_question words_of_title",
    "close to the question in meaning": "means_like_question means_most_like_question",
    "agrees with other replies": "like_others shared_words means_like_others means_like_another",
    "the kind of answer asked for": "fits_question place time verdict",
    "gives advice": "advice",
    "explains": "explanation",
    "speaks from experience": "experience",
    "has a link": "links",
    "has code": "code",
    "gives numbers": "numbers long_number",
    "gives names": "names",
    "detailed": "length longest long short stated subject_words",
    "first to reply": "first position place_in_thread",
    "the asker then reports success": "asker_confirms asker_done",
    "the asker then says thanks": "asker_thanks asker_responds",
    "the asker takes it up": "asker_echoes",
    "credited later in the thread": "credited",
    "another user then says thanks": "others_thank",
    "the asker's own solution": "asker_solves asker_explains solved asker_last_word",
    "worded like an answer": "wording all_wording best_wording outline subject meaning",
    "its author often answers": "author",
}
_AGAINST = {
    "no text of its own": "empty",
    "very short": "short length longest",
    "little in common with the question": "-like_question most_like_question words_of_question",
    "far from the question in meaning": "-means_like_question means_most_like_question",
    "written by the asker": "by_asker asker_last_word",
    "asks a question": "question_marks ends_asking",
    "asks for details": "asks_for_details",
    "asks for help": "plea",
    "has the same problem": "me_too",
    "still stuck": "stuck",
    "says thanks": "thanks",
    "banter": "banter smiley exclaims",
    "a courtesy": "courtesy",
    "does not know": "does_not_know",
    "addressed to another user": "mentions",
    "its author has replied already": "returns author_replies follows_self",
    "late in the thread": "position place_in_thread first",
    "comes after the solution": "already_solved",
    "the asker is still stuck after it": "asker_stuck",
    "not worded like an answer": "-wording all_wording best_wording outline subject meaning",
    "its author seldom answers": "-author",
}
# In log-odds: the least worth giving, and the least worth giving against the verdict.
_LEAST, _LEAST_CONTRARY = 0.1, 0.4
_MOST_REASONS = 3
_PHRASES = [*_FOR, *_AGAINST]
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
    pushes[own_fix, _PHRASES.index("the asker's own solution")] = np.inf
    pushes[own_fix, _PHRASES.index("written by the asker")] = 0
    order = np.argsort(-pushes, axis=1, kind="stable")[:, [*range(_MOST_REASONS), -1]]
    strengths = np.take_along_axis(pushes, order, 1)
    strong = np.column_stack([strengths[:, :-1] > _LEAST, strengths[:, -1] < -_LEAST_CONTRARY])
    rows = zip(chosen.tolist(), *np.where(strong, order, -1).T.tolist(), strict=True)
    # Polars builds a column of strings far faster than one of lists.
    return pl.Series(list(starmap(_worded, rows)), dtype=pl.String).str.split("|")


@lru_cache(maxsize=4096)
def _worded(chosen: bool, *reasons: int) -> str:
    """From the places of the reasons for the verdict and of the one against it, each -1 if there is none."""
    *agreeing, contrary = reasons
    said = [LIKELY_BEST] * chosen + [_PHRASES[reason] for reason in agreeing if reason >= 0]
    if contrary >= 0:
        said.append(f"{'but ' * bool(said)}{_PHRASES[contrary]}")
    return "|".join(said) or "nothing stands out"


@cache
def _members(parts: tuple[str, ...]) -> Floats:
    """(reasons, parts): which parts each reason sums. A reason whose first signal is not used sums none."""
    sums = [names.removeprefix("-").split() for names in _SIGNALS]
    return np.array([[names[0] in parts and part in names for part in parts] for names in sums], np.float64)

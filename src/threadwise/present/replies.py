"""Why a reply was rated as it was, in words."""

from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from threadwise.replies.protocol import RULINGS, as_lists
from threadwise.replies.reasons import are_opposed

_WORDS = {
    "like_question": "close to the question",
    "like_in_meaning": "close to the question in meaning",
    "agrees": "agrees with other replies",
    "fits_question": "the kind of answer asked for",
    "advises": "gives advice",
    "explains": "explains",
    "experience": "speaks from experience",
    "link": "has a link or a picture",
    "code": "has code",
    "numbers": "gives numbers",
    "names": "gives names",
    "detailed": "detailed",
    "first": "first to reply",
    "asker_confirms": "the asker then reports success",
    "asker_thanks": "the asker then says thanks",
    "asker_takes_up": "the asker takes it up",
    "credited": "credited later in the thread",
    "others_thank": "another user then says thanks",
    "own_solution": "the asker's own solution",
    "answer_wording": "worded like an answer",
    "good_author": "its author often answers",
    "empty": "no text of its own",
    "short": "very short",
    "unlike_question": "little in common with the question",
    "unlike_in_meaning": "far from the question in meaning",
    "by_asker": "written by the asker",
    "asks": "asks a question",
    "asks_for_details": "asks for details",
    "asks_for_help": "asks for help",
    "me_too": "has the same problem",
    "stuck": "still stuck",
    "thanks": "says thanks",
    "banter": "banter",
    "courtesy": "a courtesy",
    "does_not_know": "does not know",
    "addresses_another": "addressed to another user",
    "returns": "its author has replied already",
    "late": "late in the thread",
    "after_solution": "comes after the solution",
    "asker_stuck": "the asker is still stuck after it",
    "other_wording": "not worded like an answer",
    "poor_author": "its author seldom answers",
    "likely_best": "likeliest to be the best",
    "accepted": "accepted as the answer",
    "labelled_answer": "labelled as an answer",
    "labelled_other": "labelled as no answer",
    "nothing": "nothing stands out",
}
# The paper's methods give terms, each as `kind:term`.
_TERMS = {"answer_term": "answers", "other_term": "other replies"}
_RULED = frozenset(RULINGS.values())
_APART = "\x1f"


def with_reasons(replies: pl.DataFrame) -> pl.DataFrame:
    """Sorted replies, with `reasons` in words before their `facts`."""
    reasons = as_lists("reasons", map(_worded, replies["facts"].list.join(_APART).to_list()), _APART)
    return replies.clone().insert_column(replies.get_column_index("facts"), reasons)


@lru_cache(maxsize=4096)
def _worded(joined: str) -> str:
    facts = joined.split(_APART) if joined else []
    if facts and facts[0] in _RULED:
        return _APART.join([_WORDS[facts[0]], *_guesses(facts[1:])])
    return _APART.join(_guesses(facts))


def _guesses(facts: Sequence[str]) -> list[str]:
    if facts and (kind := facts[0].partition(":")[0]) in _TERMS:
        return [f"terms typical of {_TERMS[kind]}: {', '.join([fact[len(kind) + 1 :] for fact in facts])}"]
    return ["but " * are_opposed(facts[0], fact) + _WORDS[fact] for fact in facts]

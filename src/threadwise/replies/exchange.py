"""The exchange between the asker and those who help: what each post does, and what came of each reply."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from threadwise.replies.evidence import Evidence
from threadwise.replies.linear import Linear
from threadwise.replies.parsed_threads import ParsedThreads
from threadwise.replies.protocol import probability
from threadwise.replies.signals import Signals
from threadwise.replies.terms import TermTable

# What a reply may do, and whether that is the asker's to do. Another user makes an attempt at the question;
# the asker confirms success, says that more is needed, or gives the fix.
MOVES = {"attempts": False, "confirms": True, "reopens": True, "fixes": True}
# No reading of a post is so sure that the posts after it count for nothing.
_SUREST = 0.99
# The log-odds that an ordinary post of the asker's gives the fix.
_USUALLY_FIXES = -3.0


def may_make(move: str, parsed: ParsedThreads) -> NDArray[np.bool_]:
    return parsed.by_asker if MOVES[move] else parsed.is_reply & ~parsed.by_asker


def read_moves(evidence: Evidence, models: Mapping[str, Linear], wording: TermTable) -> Signals:
    """The log-odds of each of `MOVES`, given the table of the models' weights for `wording`.

    They mean something only for the posts that may make the move.
    """
    totals = wording.totals(evidence.bags["wording"])
    return {
        move: model.without_terms(evidence.signals) + total
        for (move, model), total in zip(models.items(), totals, strict=True)
    }


def exchange_signals(evidence: Evidence, moves: Signals) -> Signals:
    parsed, signals = evidence.parsed, evidence.signals
    rows, by_asker = np.arange(len(parsed.texts)), parsed.by_asker
    helps = parsed.is_reply & ~by_asker
    chances = {move: probability(odds) * may_make(move, parsed) for move, odds in moves.items()}
    attempts, confirms, reopens = chances["attempts"], chances["confirms"], chances["reopens"]
    response, responds = parsed.next_where(by_asker)
    responds = responds & helps
    nearness = 1 / (response - rows).clip(1)
    confirmed, reopened = responds * confirms[response], responds * reopens[response]
    unconfirmed = np.log1p(-_SUREST * confirms)
    unsolved = np.exp(parsed.before(unconfirmed))
    solved_later = 1 - np.exp(parsed.after(unconfirmed))
    attempts_before = parsed.before(attempts)
    # The replies between two posts of the asker share the credit for the second.
    spell = np.cumsum(~helps)
    return chances | {
        "attempt_odds": moves["attempts"] * helps,
        "fix_odds": (moves["fixes"] - _USUALLY_FIXES) * by_asker,
        "confirms_first": confirms * unsolved,
        "confirms_at_length": confirms * signals["length"],
        "confirms_with_code": confirms * signals["code"],
        "confirms_unhelped": confirms * np.exp(-attempts_before),
        "confirms_without_thanks": confirms * (1 - signals["thanks"]),
        "confirms_unprompted": confirms * signals["follows_self"],
        "confirms_to_reader": confirms * signals["reader"],
        "then_confirmed": confirmed,
        "confirmed_at_once": confirmed * nearness,
        "confirmed_attempt": confirmed * attempts * unsolved,
        "confirmed_in_its_words": confirmed * signals["asker_echoes"],
        "share_of_credit": confirmed * attempts / (np.bincount(spell, attempts)[spell] + 0.1),
        "credited_when_solved": signals["credited"] * solved_later,
        "then_reopened": reopened,
        "reopened_at_once": reopened * nearness,
        "then_fixed_by_asker": responds * chances["fixes"][response],
        "unsolved": unsolved,
        "solved_later": solved_later,
        "helps_before_solved": solved_later * helps,
        "reopened_later": parsed.after(reopens).clip(max=1) * helps,
        "follows_reopening": parsed.previous(reopens) * helps,
        "attempts_before": np.log1p(attempts_before.clip(0)) * helps,
        "attempts_after": np.log1p(parsed.after(attempts).clip(0)) * helps,
        "helper_solves": signals["solved"] * helps,
    }

"""The users that a queue has chosen, as its callers get them."""

from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from threadwise.outreach.availability import Availability
from threadwise.present.messages import mention
from threadwise.present.reasons import reason_text
from threadwise.routing.live.adviser import Candidate
from threadwise.routing.reasons import REASON, Reason
from threadwise.store.database import Store
from threadwise.store.rows import nested

Chosen = Mapping[str, Sequence[Candidate]]
_SUGGESTED = pl.Struct(
    {
        "user": pl.String,
        "name": pl.String,
        "chance": pl.Float64,
        "reasons": pl.List(pl.String),
        "facts": pl.List(pl.Struct(REASON)),
        "role": pl.String,
    }
)
_LOAD = {"user": str, "asked": int, "suggested": int, "answered": int, "limit": int, "role": str}


def users_columns(
    store: Store,
    questions: pl.Series,
    chosen: Chosen,
    reasons: Mapping[tuple[str, str], list[Reason]],
    availability: Availability,
) -> list[pl.Series]:
    """Each question's `users`, and a `mention` of them."""
    everyone = {one.user for some in chosen.values() for one in some}
    names, handles = store.users.names(everyone), store.users.handles(everyone)

    def suggested(question: str, one: Candidate) -> dict[str, object]:
        role, whys = availability.member(one.user).role, reasons[question, one.user]
        return {
            "user": one.user,
            "name": names.get(one.user),
            "chance": one.chance,
            "reasons": list(map(reason_text, whys)),
            "facts": [why.as_row() for why in whys],
            "role": role and role.value,
        }

    users = [[suggested(id, one) for one in chosen.get(id, ())] for id in questions]
    mentions = [mention(handles[one.user] for one in chosen.get(id, ())) for id in questions]
    return [nested("users", users, pl.List(_SUGGESTED)), pl.Series("mention", mentions, pl.String)]


def load_table(chosen: Chosen, availability: Availability) -> pl.DataFrame:
    suggested = Counter(one.user for some in chosen.values() for one in some)
    weeks = {user: availability.week(user) for user in availability.asked | suggested}
    rows = [
        (user, week.asked, suggested[user], week.answered, week.limit, week.role and week.role.value)
        for user, week in weeks.items()
    ]
    return pl.DataFrame(rows, _LOAD, orient="row").sort(-pl.col("asked") - pl.col("suggested"), "user")

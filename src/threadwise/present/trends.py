"""Rising and falling topics, in words."""

from collections.abc import Mapping
from typing import Any

from threadwise.period import Period
from threadwise.present.words import dates


def compared_dates(mover: Mapping[str, Any]) -> str:
    """Of any row of `Community.movers`."""
    late = dates(Period(mover["split"], mover["until"]))
    if mover["since"] == mover["split"]:
        return f"{late}, with nothing earlier to compare"
    return f"{late}, against {dates(Period(mover['since'], mover['split']))}"

"""The templates, and what they are given. Filling one in needs no server, so this imports none."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from threadwise.charts import bundle, dashboard
from threadwise.community import Community
from threadwise.period import Period
from threadwise.present import fetching
from threadwise.present.similar import NONE_LIKELY
from threadwise.services.naming import community_name
from threadwise.threads.status import Status
from threadwise.web import filters

WEB = Path(__file__).parent
VEGA = f"/vega-{bundle.VERSION}.js"
PAGE_SIZE = 25

TEMPLATES = Environment(
    loader=FileSystemLoader(WEB / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= filters.FILTERS | {"rows": pl.DataFrame.to_dicts}
TEMPLATES.tests["lacking"] = lambda value: isinstance(value, Lacking)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
TEMPLATES.globals |= {
    "address": filters.address,
    "threads_url": filters.threads_url,
    # Pages that a server renders say for themselves.
    "can_change": False,
    "charts": dashboard,
    "fetching": fetching,
    "METHOD_NAMES": filters.METHOD_NAMES,
    "NONE_LIKELY": NONE_LIKELY,
    "PAGE_SIZE": PAGE_SIZE,
    "Period": Period,
    "STATUSES": [status.value for status in Status],
    "VEGA": VEGA,
}


@dataclass(frozen=True)
class Lacking:
    """Why one part of a page cannot be shown."""

    message: str


def about(community: Community) -> dict[str, Any]:
    """What every page and the report say of the community."""
    store = community.store
    return {"name": community_name(store), "is_synthetic": community.is_synthetic(), "newest": store.newest()}

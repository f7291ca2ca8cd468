"""The one polite HTTP client: paced for each host, patient with a busy server, and bounded in every way."""

from threadwise.sources.http.addresses import parse_url, same_site, site_name
from threadwise.sources.http.client import ROBOT_NAME, Client
from threadwise.sources.http.pacing import RATE_VARIABLE
from threadwise.sources.http.responses import FetchError, RateLimitError, Response, Setback, asked_wait

__all__ = [
    "RATE_VARIABLE",
    "ROBOT_NAME",
    "Client",
    "FetchError",
    "RateLimitError",
    "Response",
    "Setback",
    "asked_wait",
    "parse_url",
    "same_site",
    "site_name",
]

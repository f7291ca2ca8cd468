"""One request that changes something on a site, and whether it took effect."""

from collections.abc import Callable

from threadwise.errors import ThreadwiseError
from threadwise.outreach.delivery.outlets import NotSentError, UnsureError
from threadwise.sources.http import Response
from threadwise.sources.http.client import UnansweredError


def answer_to(site: str, request: Callable[[], Response]) -> Response:
    """A success or a refusal. After anything else, nobody knows whether the site acted."""
    try:
        response = request()
    except UnansweredError:
        raise UnsureError(f"{site} did not answer, or the connection broke.") from None
    except ThreadwiseError as error:
        raise NotSentError(str(error)) from None
    if response.status >= 500 or response.status == 408:
        raise UnsureError(f"{site} answered {response.status}.")
    return response

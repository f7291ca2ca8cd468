"""Asking GitHub's GraphQL API, which reports most errors with status 200."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from threadwise.errors import ThreadwiseError
from threadwise.sources.github.payloads import Payload
from threadwise.sources.http import Client, FetchError, Response, Setback, asked_wait

API_VARIABLE = "THREADWISE_GITHUB_API"
_API = "https://api.github.com/graphql"
# What GitHub asks of a client that is limited and is not told for how long. It doubles each time.
USUAL_WAIT_SECONDS = 60
_LIMITED = re.compile(r"rate.limit|abuse detection", re.I)
_TOO_HEAVY = re.compile(r"time.?out|timed out|in time|went wrong|resource.limit|node.limit", re.I)


def api_url() -> str:
    return os.environ.get(API_VARIABLE) or _API


class GraphQL:
    def __init__(self, client: Client) -> None:
        self._client, self._url = client, api_url()
        if not (token := (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN", "")).strip()):
            raise ThreadwiseError(
                "GitHub serves its API only with a token. Set GITHUB_TOKEN to one that reads the repository."
            )
        client.authorise(self._url, {"Authorization": f"Bearer {token}"})

    def pager(self, query: str, size: int, **variables: Any) -> Callable[[str | None], Any]:
        """Gives the data of the page after a cursor. What was not found is None in it.

        GitHub cuts off a query that takes too long, so each further attempt asks for a quarter as much,
        and the pages after it keep that size.
        """

        def page(after: str | None) -> Any:
            def payload(attempt: int) -> Payload:
                nonlocal size
                size = size if attempt == 1 else max(size // 4, 1)
                return {"query": query, "variables": {**variables, "size": size, "after": after}}

            return self._data(payload)

        return page

    def _data(self, payload: Callable[[int], Payload]) -> Any:
        try:
            response = self._client.post(self._url, payload, judge=_setback)
        except FetchError as error:
            if error.status == 401:
                raise ThreadwiseError("GitHub refused the token. Set GITHUB_TOKEN to a valid one.") from None
            raise
        if errors := _errors(response):
            raise FetchError(f"GitHub answered: {self._client.without_keys(errors[0]['message'])}")
        return response.json()["data"]


def _errors(response: Response) -> list[Payload]:
    """With any of these the data may be incomplete. Some come alone, in the form of the REST API."""
    answer = response.fields()
    errors = answer.get("errors") or ([answer] if "message" in answer else [])
    return [error for error in errors if error.get("type") != "NOT_FOUND"]


def _setback(response: Response, attempt: int) -> Setback | None:
    said = " ".join(f"{error.get('type')} {error.get('message')}" for error in _errors(response))
    if _LIMITED.search(said):
        wait = asked_wait(response)
        return Setback(USUAL_WAIT_SECONDS * 2 ** (attempt - 1) if wait is None else wait, is_rate_limit=True)
    return Setback() if _TOO_HEAVY.search(said) else None


def connections(
    first: Payload, next_page: Callable[[str], Payload]
) -> Iterator[tuple[list[Payload], str | None]]:
    """The nodes of each page from the `first` on, and the cursor of the next page if there is one."""
    followed, connection = set(), first
    while True:
        after = connection["pageInfo"]["endCursor"] if connection["pageInfo"]["hasNextPage"] else None
        yield list(filter(None, connection["nodes"])), after
        if not connection["pageInfo"]["hasNextPage"]:
            return
        if after is None or after in followed:
            raise FetchError("GitHub sent the same page twice. Try again later.")
        followed.add(after)
        connection = next_page(after)


def nodes(first: Payload, next_page: Callable[[str], Payload]) -> Iterator[Payload]:
    return (node for page, _ in connections(first, next_page) for node in page)

"""The discussions of one repository."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

from threadwise.errors import ThreadwiseError
from threadwise.sources.github import queries
from threadwise.sources.github.payloads import Payload, label_names, to_question, to_reply
from threadwise.sources.http import (
    MAX_ATTEMPTS,
    Client,
    FetchError,
    RateLimitError,
    asked_wait,
    parse_url,
    site_name,
)
from threadwise.sources.protocol import Source
from threadwise.sources.sync import FetchedThread, Listed, ListedThreads, SingleThread, digest

API_VARIABLE = "THREADWISE_GITHUB_API"
_API = "https://api.github.com/graphql"
_PATH = re.compile(
    r"/(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?"
    r"(?:/discussions(?:/(?P<number>\d{1,9})|/categories/(?P<category>[^/]+))?)?/?"
)
# What GitHub asks of a client that is limited and is not told for how long.
_USUAL_WAIT_SECONDS = 60


def github_source(url: str, client: Client, *, max_threads: int | None, tags: Sequence[str]) -> Source | None:
    """None unless the address is on github.com."""
    if site_name(url) != "github.com":
        return None
    match = _PATH.fullmatch(parse_url(url).path)
    if not match or match["owner"] == "orgs":
        raise ThreadwiseError(
            f"{parse_url(url)} names no repository. Use https://github.com/OWNER/NAME/discussions. "
            "An organisation's discussions are kept in one of its repositories."
        )
    service = Discussions(match["owner"], match["name"], client, match["category"], tags)
    if match["number"]:
        return SingleThread(service, str(int(match["number"])))
    return ListedThreads(service, str(sorted(tags)), max_threads)


class Discussions:
    def __init__(
        self, owner: str, name: str, client: Client, category: str | None, tags: Sequence[str]
    ) -> None:
        self.site = f"github.com/{owner}/{name}".lower()
        self._repository = {"owner": owner, "name": name}
        self._client, self._category = client, category
        self._tags = {tag.lower() for tag in tags}
        self._api = os.environ.get(API_VARIABLE) or _API
        if not (token := (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN", "")).strip()):
            raise ThreadwiseError(
                "GitHub serves discussions only with a token. Set GITHUB_TOKEN to one that can read them."
            )
        client.authorise(self._api, {"Authorization": f"Bearer {token}"})

    def list_threads(self) -> Iterator[Listed]:
        def page(after: str | None) -> Any:
            repository = self._in_repository(queries.DISCUSSIONS, after=after)
            if repository.get("hasDiscussionsEnabled") is False:
                raise ThreadwiseError(f"{self.site} has Discussions turned off. Check the address.")
            return repository["discussions"]

        for discussion in _nodes(page(None), page):
            labels = {label.lower() for label in label_names(discussion)}
            if self._category in (None, discussion["category"]["slug"]) and (
                not self._tags or self._tags & labels
            ):
                active = datetime.fromisoformat(discussion["updatedAt"]).timestamp()
                yield Listed(str(discussion["number"]), active, digest(discussion))

    def thread(self, thread_id: str) -> FetchedThread:
        def page(after: str | None) -> Any:
            return self._in_repository(queries.DISCUSSION, number=int(thread_id), after=after)["discussion"]

        if (discussion := page(None)) is None:
            return FetchedThread(thread_id, problem=f"{self.site} has no discussion {thread_id}.")
        thread = FetchedThread(thread_id, [to_question(discussion)])
        for comment in _nodes(discussion["comments"], lambda after: page(after)["comments"]):
            for post in (comment, *self._replies(comment)):
                thread.add(to_reply(post, discussion))
        return thread

    def _replies(self, comment: Payload) -> Iterator[Payload]:
        return _nodes(
            comment["replies"],
            lambda after: self._query(queries.REPLIES, id=comment["id"], after=after)["node"]["replies"],
        )

    def _in_repository(self, query: str, **variables: Any) -> Any:
        if (repository := self._query(query, **self._repository, **variables)["repository"]) is None:
            raise ThreadwiseError(f"{self.site} does not exist, or the token cannot read it. Check both.")
        return repository

    def _query(self, query: str, **variables: Any) -> Any:
        """GraphQL reports most errors with status 200. What was not found is None in the data."""
        for _ in range(MAX_ATTEMPTS):
            try:
                response = self._client.post(self._api, {"query": query, "variables": variables})
            except FetchError as error:
                if error.status == 401:
                    raise ThreadwiseError(
                        "GitHub refused the token. Set GITHUB_TOKEN to a valid one."
                    ) from None
                if error.status == 403 and error.response and b"rate limit" in error.response.content:
                    self._client.pause(self._api, _USUAL_WAIT_SECONDS)
                    continue
                raise
            answer = response.json()
            errors = [error for error in answer.get("errors") or () if error.get("type") != "NOT_FOUND"]
            if not errors:
                return answer["data"]
            if not str(errors[0].get("type")).startswith("RATE_LIMIT"):
                raise FetchError(f"GitHub answered: {self._client.without_keys(errors[0]['message'])}")
            wait = asked_wait(response)
            self._client.pause(self._api, _USUAL_WAIT_SECONDS if wait is None else wait)
        raise RateLimitError("GitHub keeps answering that the token's limit is spent. Try again in an hour.")


def _nodes(connection: Payload, next_page: Callable[[str], Payload]) -> Iterator[Payload]:
    followed = set()
    while True:
        yield from filter(None, connection["nodes"])
        if not connection["pageInfo"]["hasNextPage"]:
            return
        if (after := connection["pageInfo"]["endCursor"]) in followed:
            raise FetchError("GitHub sent the same page twice. Try again later.")
        followed.add(after)
        connection = next_page(after)

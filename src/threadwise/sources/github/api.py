"""The discussions of one repository."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from threadwise.errors import ThreadwiseError
from threadwise.sources.github import queries
from threadwise.sources.github.graphql import GraphQL, connections, nodes
from threadwise.sources.github.payloads import Payload, label_names, to_question, to_reply
from threadwise.sources.http import Client, parse_url, site_name
from threadwise.sources.protocol import Cursor, Source
from threadwise.sources.sync import (
    FetchedThread,
    Listed,
    ListedThreads,
    Page,
    SingleThread,
    Survey,
    ThreadList,
    digest,
)

_PATH = re.compile(
    r"/(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?"
    r"(?:/discussions(?:/(?P<number>\d{1,9})|/categories/(?P<category>[^/]+))?)?/?"
)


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
        self._api, self._category = GraphQL(client), category
        self._tags = {tag.lower() for tag in tags}
        # The repository's own number, which outlasts a change of name.
        self._number: int | None = None

    def survey(self, memory: Cursor) -> Survey:
        self._number = memory.get("repository")
        return Survey({"main": ThreadList(self._pages)})

    def memory(self) -> Cursor:
        return {"repository": self._number}

    def thread(self, thread_id: str) -> FetchedThread:
        pager = self._api.pager(queries.DISCUSSION, 50, number=int(thread_id), **self._repository)

        def page(after: str | None) -> Any:
            return self._repository_in(pager(after))["discussion"]

        if (discussion := page(None)) is None:
            return FetchedThread(thread_id, problem=f"{self.site} has no discussion {thread_id}.")
        thread = FetchedThread(thread_id, [to_question(discussion)])
        for comment in nodes(discussion["comments"], lambda after: page(after)["comments"]):
            thread.add(to_reply(comment, discussion))
            for reply in self._replies(comment):
                thread.add(to_reply(reply, discussion, comment))
        return thread

    def _pages(self, place: str | None) -> Iterator[Page]:
        pager = self._api.pager(queries.DISCUSSIONS, 100, **self._repository)

        def page(after: str | None) -> Any:
            return self._repository_in(pager(after))["discussions"]

        for discussions, after in connections(page(place), page):
            listed = [
                Listed(
                    str(found["number"]),
                    datetime.fromisoformat(found["updatedAt"]).timestamp(),
                    digest(found),
                )
                for found in discussions
            ]
            wanted = [
                entry for entry, found in zip(listed, discussions, strict=True) if self._is_wanted(found)
            ]
            yield Page(wanted, [entry.active for entry in listed], after)

    def _is_wanted(self, discussion: Payload) -> bool:
        labels = {label.lower() for label in label_names(discussion)}
        return self._category in (None, discussion["category"]["slug"]) and (
            not self._tags or bool(self._tags & labels)
        )

    def _replies(self, comment: Payload) -> Iterator[Payload]:
        pager = self._api.pager(queries.REPLIES, 100, id=comment["id"])
        return nodes(comment["replies"], lambda after: pager(after)["node"]["replies"])

    def _repository_in(self, data: Payload) -> Any:
        """Each of these faults would make every discussion look deleted."""
        if (repository := data["repository"]) is None:
            raise ThreadwiseError(f"{self.site} does not exist, or the token cannot read it. Check both.")
        if repository["hasDiscussionsEnabled"] is False:
            raise ThreadwiseError(f"{self.site} has Discussions turned off. Check the address.")
        if self._number not in (None, repository["databaseId"]):
            raise ThreadwiseError(
                f"{self.site} is now the name of another repository than the one that was imported. "
                "Stop syncing it with `threadwise import --drop`."
            )
        self._number = repository["databaseId"]
        return repository

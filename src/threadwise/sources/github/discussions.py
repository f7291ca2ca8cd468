"""The discussions of one repository."""

from collections.abc import Iterator, Sequence

from threadwise.sources.github import queries
from threadwise.sources.github.graphql import nodes
from threadwise.sources.github.payloads import Payload, to_question, to_reply
from threadwise.sources.github.repository import Repository
from threadwise.sources.http import Client
from threadwise.sources.sync import FetchedThread


class Discussions(Repository):
    kind, list_query, page_size = "discussions", queries.DISCUSSIONS, 100

    def __init__(
        self, owner: str, name: str, client: Client, tags: Sequence[str], category: str | None
    ) -> None:
        super().__init__(owner, name, client, tags)
        self._category = category

    def thread(self, thread_id: str) -> FetchedThread:
        page = self._pager(queries.DISCUSSION, 50, "discussion", number=int(thread_id))
        if (discussion := page(None)) is None:
            return FetchedThread(thread_id, problem=f"{self.site} has no discussion {thread_id}.")
        thread = FetchedThread(thread_id, [to_question(discussion)])
        for comment in nodes(discussion["comments"], lambda after: page(after)["comments"]):
            thread.add(to_reply(comment, discussion))
            for reply in self._replies(comment):
                thread.add(to_reply(reply, discussion, comment))
        return thread

    def _wants(self, listed: Payload) -> bool:
        return self._category in (None, listed["category"]["slug"])

    def _replies(self, comment: Payload) -> Iterator[Payload]:
        pager = self._api.pager(queries.REPLIES, 100, id=comment["id"])
        return nodes(comment["replies"], lambda after: pager(after)["node"]["replies"])

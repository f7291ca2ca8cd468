"""The issues of one repository. Its list of them has no pull requests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from threadwise.posts import TIME, to_table
from threadwise.sources.github import queries
from threadwise.sources.github.graphql import nodes
from threadwise.sources.github.payloads import Payload, is_by_a_bot, to_issue_thread
from threadwise.sources.github.repository import Repository
from threadwise.sources.http import Client
from threadwise.sources.protocol import Batch, Cursor, Source
from threadwise.sources.sync import FetchedThread, Survey


class Issues(Repository):
    kind, list_query, page_size = "issues", queries.ISSUES, 50

    def __init__(self, owner: str, name: str, client: Client, tags: Sequence[str]) -> None:
        super().__init__(owner, name, client, tags)
        # The list gives each issue with its first comments, so few need a request of their own.
        self._listed: dict[str, Payload] = {}
        # For each duplicate, the issue that it repeats and when it was closed.
        self.duplicates: dict[str, list[str]] = {}

    def survey(self, memory: Cursor) -> Survey:
        self.duplicates = dict(memory.get("duplicates", {}))
        return super().survey(memory)

    def memory(self) -> Cursor:
        return super().memory() | {"duplicates": dict(self.duplicates)}

    def thread(self, thread_id: str) -> FetchedThread:
        page = self._pager(queries.ISSUE, 100, "issue", number=int(thread_id))
        if (issue := self._listed.pop(thread_id, None) or page(None)) is None:
            return FetchedThread(thread_id, problem=f"{self.site} has no issue {thread_id}.")
        self.duplicates.pop(thread_id, None)
        original = issue["duplicateOf"]
        if original and issue["closedAt"] and original["repository"]["databaseId"] == self._number:
            self.duplicates[thread_id] = [str(original["number"]), issue["closedAt"]]
        return to_issue_thread(issue, nodes(issue["comments"], lambda after: page(after)["comments"]))

    def _wants(self, listed: Payload) -> bool:
        if is_by_a_bot(listed):
            return False
        self._listed[str(listed["number"])] = listed
        return True


@dataclass(frozen=True)
class WithDuplicates:
    """A duplicate is fetched before the older issue that it repeats, so their links come last."""

    threads: Source
    issues: Issues

    @property
    def site(self) -> str:
        return self.issues.site

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        for batch in self.threads.batches(cursor):
            cursor = batch.cursor
            yield batch
        rows = [(id, of, datetime.fromisoformat(time)) for id, (of, time) in self.issues.duplicates.items()]
        if rows:
            links = pl.DataFrame(
                rows, {"thread": pl.String, "target": pl.String, "created": TIME}, orient="row"
            )
            yield Batch(to_table([]), cursor=cursor, links=links)

"""What reading a repository's discussions and reading its issues have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, ClassVar

from threadwise.errors import ThreadwiseError
from threadwise.sources.github.graphql import GraphQL, connections
from threadwise.sources.github.payloads import Payload, label_names
from threadwise.sources.http import Client
from threadwise.sources.protocol import Cursor
from threadwise.sources.sync import Listed, Page, Survey, ThreadList, digest


class Repository(ABC):
    # `discussions` or `issues`, the query that lists them, and how many it asks for.
    kind: ClassVar[str]
    list_query: ClassVar[str]
    page_size: ClassVar[int]

    def __init__(self, owner: str, name: str, client: Client, tags: Sequence[str]) -> None:
        self.site = f"github.com/{owner}/{name}".lower()
        self._repository = {"owner": owner, "name": name}
        self._api = GraphQL(client)
        self._tags = {tag.lower() for tag in tags}
        # The repository's own number, which outlasts a change of name.
        self._number: int | None = None

    def survey(self, memory: Cursor) -> Survey:
        self._number = memory.get("repository")
        return Survey({"main": ThreadList(self._pages)})

    def memory(self) -> Cursor:
        return {"repository": self._number}

    @abstractmethod
    def _wants(self, listed: Payload) -> bool:
        """Asked once for each thread that the list shows with a wanted label."""

    def _pager(self, query: str, size: int, field: str, **variables: Any) -> Callable[[str | None], Any]:
        """Gives this field of the repository, for the page after a cursor."""
        pager = self._api.pager(query, size, **variables, **self._repository)
        return lambda after: self._repository_in(pager(after))[field]

    def _pages(self, place: str | None) -> Iterator[Page]:
        page = self._pager(self.list_query, self.page_size, self.kind)
        for threads, after in connections(page(place), page):
            times = [datetime.fromisoformat(found["updatedAt"]).timestamp() for found in threads]
            wanted = [
                Listed(str(found["number"]), time, digest(found))
                for found, time in zip(threads, times, strict=True)
                if self._has_wanted_label(found) and self._wants(found)
            ]
            yield Page(wanted, times, after)

    def _has_wanted_label(self, thread: Payload) -> bool:
        return not self._tags or not self._tags.isdisjoint(label.lower() for label in label_names(thread))

    def _repository_in(self, data: Payload) -> Any:
        """Each of these faults would make every thread look deleted."""
        if (repository := data["repository"]) is None:
            raise ThreadwiseError(f"{self.site} does not exist, or the token cannot read it. Check both.")
        if repository[f"has{self.kind.title()}Enabled"] is False:
            other = "issues" if self.kind == "discussions" else "discussions"
            raise ThreadwiseError(
                f"{self.site} has {self.kind.title()} turned off. For its {other}, "
                f"give https://{self.site}/{other}."
            )
        if self._number not in (None, repository["databaseId"]):
            raise ThreadwiseError(
                f"{self.site} is now the name of another repository than the one that was imported. "
                "Stop syncing it with `threadwise import --drop`."
            )
        self._number = repository["databaseId"]
        return repository

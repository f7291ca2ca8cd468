"""Taking in what Discourse and GitHub send, and keeping out what is private or another site's."""

from threadwise.services.webhooks.discourse import DiscourseReceiver
from threadwise.services.webhooks.github import receive_github
from threadwise.sources.discourse.payloads import Payload
from threadwise.store.database import Store
from threadwise.store.merging import Tally


class Webhooks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def receive_discourse(self, name: str, payload: Payload, instance: str | None = None) -> Tally:
        """Apply an event whose signature has been checked. `instance` is the address that it claims."""
        return DiscourseReceiver(self._store, instance).receive(name, payload)

    def receive_github(self, name: str, payload: Payload) -> Tally:
        """Apply an event whose signature has been checked.

        Only the repositories that were imported count or, if none was, the first that is heard from.
        """
        return receive_github(self._store, name, payload)

"""From an address to its outlet."""

from functools import cached_property

from threadwise.outreach.addresses import USERNAME, channel
from threadwise.outreach.delivery.discourse import Forum, ForumOutlet, Recipient
from threadwise.outreach.delivery.outlets import NotSentError, Outlet
from threadwise.store.database import Store


class Outlets:
    """For one run, which shares its connection to the forum."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def to(self, address: str, user: str | None, question: str | None) -> Outlet:
        """A whisper goes under `question`. NotSentError says what is not set up. No host is called yet."""
        kind = channel(address)
        if kind in ("mail", "url"):
            from threadwise.outreach.delivery.urls import AppriseOutlet

            return AppriseOutlet.to_mailbox(address) if kind == "mail" else AppriseOutlet.to_url(address)
        forum, sites = self._forum, self._store.sites
        if name := address.partition(":")[2]:
            recipient = Recipient(name, None)
        elif user and USERNAME.fullmatch(name := sites.id_on(forum.site, user) or ""):
            accounts = self._store.posts_by([user], ["account"])["account"].drop_nulls()
            recipient = Recipient(name, accounts[-1] if len(accounts) else None)
        else:
            raise NotSentError(
                f"Their username on {forum.site} is not known. Set their address to `{kind}:NAME`."
            )
        if kind == "discourse":
            return ForumOutlet(forum, recipient)
        if not (thread := question and sites.id_on(forum.site, question)):
            raise NotSentError(f"That question is not from {forum.site}, so there is nowhere to whisper.")
        return ForumOutlet(forum, recipient, thread)

    @cached_property
    def _forum(self) -> Forum:
        return Forum()

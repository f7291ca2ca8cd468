"""Marking a reply as the solution on the site that it came from."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.store.database import Store

_DISCUSSION = re.compile(r"https://github\.com/([\w.-]+)/([\w.-]+)/discussions/(\d{1,9})(?:#.*)?")
_COLUMNS = ["id", "parent_id", "reply_to", "url", "private"]


@dataclass(frozen=True)
class Solutions:
    store: Store

    def mark_solution(self, reply: str | int) -> str:
        """Mark a reply as its thread's solution on Discourse or GitHub, and here. Gives the thread's id.

        It needs THREADWISE_DISCOURSE_WRITE_KEY or THREADWISE_GITHUB_WRITE_TOKEN, and never replaces a mark.
        """
        store = self.store
        found = store.get([str(reply)], _COLUMNS).drop_nulls("parent_id").to_dicts()
        if not found:
            raise NotFoundError(
                f"No reply has the id {str(reply)!r}. `threadwise unmarked` lists some to mark."
            )
        self._writer(post := found[0])()
        with store.transaction():
            # It may have been deleted or erased while the site answered.
            if (stored := store.get([post["id"]]).drop("is_answer")).height:
                store.add(stored.with_columns(accepted=True))
        return str(post["parent_id"])

    def markable(self, replies: Iterable[str]) -> set[str]:
        """Those of these replies whose site there is a key to write to."""
        from threadwise.outreach.delivery.discourse import has_write_key
        from threadwise.outreach.delivery.github import has_write_token

        if not (has_write_key() or has_write_token()):
            return set()
        posts = self.store.get(replies, _COLUMNS).drop_nulls("parent_id").to_dicts()
        return {post["id"] for post in posts if self._can_write(post)}

    def _can_write(self, post: dict[str, Any]) -> bool:
        try:
            self._writer(post)
        except ThreadwiseError:
            return False
        return True

    def _writer(self, post: dict[str, Any]) -> Callable[[], None]:
        """A post's own link says only which thread it is. The host that is called comes from the settings."""
        from threadwise.outreach.delivery.discourse import Forum
        from threadwise.outreach.delivery.github import Discussion

        if link := _DISCUSSION.fullmatch(post["url"] or ""):
            reply, under = (id and id.rpartition(":")[2] for id in (post["id"], post["reply_to"]))
            return partial(Discussion(link[1], link[2], int(link[3])).mark_answer, reply, under)
        if (post["url"] or "").startswith("https://github.com/"):
            raise ThreadwiseError("On GitHub, only a discussion can have its answer marked.")
        forum = Forum()
        question, reply = (self.store.sites.id_on(forum.site, post[id]) for id in ("parent_id", "id"))
        if not (question and reply):
            raise ThreadwiseError(f"That reply is neither from {forum.site} nor from GitHub Discussions.")
        return partial(forum.mark_solution, question, reply)

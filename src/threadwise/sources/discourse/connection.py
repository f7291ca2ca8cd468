"""Asking a Discourse forum, and telling a refused key from a refused thread."""

import os
from typing import Any

from threadwise.errors import ThreadwiseError
from threadwise.sources.http import Client, FetchError, parse_url, same_site, site_name

KEY_VARIABLE = "THREADWISE_DISCOURSE_KEY"
USER_VARIABLE = "THREADWISE_DISCOURSE_USER"
URL_VARIABLE = "THREADWISE_DISCOURSE_URL"
# A forum allows all its keys together 60 requests a minute, which the usual pace would use up.
_SHARE_OF_PACE = 2 / 3
_NO_SUCH_THREAD = 2**31 - 1
_TURNED_AWAY = ("not_logged_in", "invalid_access")


class Connection:
    def __init__(self, root: str, client: Client) -> None:
        self.root, self._client = root, client
        self.site = forum_site(root)
        key, keyed_site = os.environ.get(KEY_VARIABLE, "").strip(), os.environ.get(URL_VARIABLE)
        self.has_key = bool(key and keyed_site and same_site(keyed_site, root))
        if self.has_key:
            user = os.environ.get(USER_VARIABLE, "system")
            client.authorise(root, {"Api-Key": key, "Api-Username": user})

    def spare_the_key(self) -> None:
        """Leave a part of the allowance to the forum's other uses of its keys."""
        if self.has_key:
            pace = self._client.pace
            pace.slow_down(self.root, pace.interval_of(parse_url(self.root)) / _SHARE_OF_PACE)

    def answers(self) -> bool:
        """Whether this is a Discourse at all."""
        try:
            response = self._client.get(f"{self.root}/latest.json")
        except FetchError as error:
            if refusal(error) in _TURNED_AWAY:
                raise ThreadwiseError(self._how_to_log_in()) from None
            # A forum that is only down must not be crawled instead: its posts would get other ids.
            if error.status is None or error.status >= 500:
                raise
            return False
        found = response.content.lstrip().startswith(b"{") and b'"topic_list"' in response.content
        if found and os.environ.get(KEY_VARIABLE) and not os.environ.get(URL_VARIABLE):
            raise ThreadwiseError(
                f"{KEY_VARIABLE} is set, but not {URL_VARIABLE}. Set it to the key's forum."
            )
        return found

    def get(self, path: str, **params: Any) -> Any:
        """Any refusal that Discourse gives in a FetchError is about what was asked for, not the key."""
        try:
            return self._client.get(self.root + path, params).json()
        except FetchError as error:
            if refusal(error) not in _TURNED_AWAY:
                raise
        self._check_access()
        # The key may have been out of use for only a moment.
        return self._client.get(self.root + path, params).json()

    def get_as_visitor(self, path: str) -> Any:
        return self._client.anonymous().get(self.root + path).json()

    def _check_access(self) -> None:
        """A bad key gets the same 403 as a private thread, but gets it for a missing thread too."""
        try:
            self._client.get(f"{self.root}/t/{_NO_SUCH_THREAD}.json")
        except FetchError as error:
            if refusal(error) in _TURNED_AWAY:
                raise ThreadwiseError(self._how_to_log_in()) from None
            if error.status != 404:
                raise FetchError(f"{self.site} refused a request, and would not say why: {error}") from None

    def _how_to_log_in(self) -> str:
        if self.has_key:
            return (
                f"{self.site} refused the key. Check {KEY_VARIABLE} and {USER_VARIABLE}, and that the key "
                "may read lists and threads. An import then goes on from where it stopped."
            )
        return (
            f"{self.site} is a Discourse forum that needs a log-in. "
            f"Set {KEY_VARIABLE} to an API key, and {URL_VARIABLE} to {self.root}."
        )


def forum_site(root: str) -> str:
    return site_name(root) + parse_url(root).path.rstrip("/")


def refusal(error: FetchError) -> str | None:
    """The kind of error, if it was Discourse that refused. A firewall's or a proxy's has none."""
    kind = error.response.fields().get("error_type") if error.response else None
    return None if kind is None else str(kind)


def is_withheld(error: FetchError) -> bool:
    """Whether Discourse itself says that this is deleted, or not for this reader."""
    return error.status == 410 or (error.status in (403, 404) and refusal(error) is not None)

"""From a Stack Exchange address to its source."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from threadwise.errors import ThreadwiseError
from threadwise.sources.http import Client, FetchError, parse_url, site_name
from threadwise.sources.protocol import Batch, Cursor, Source
from threadwise.sources.stack_api.api import Api, stack_batch
from threadwise.sources.stack_api.site import StackSite
from threadwise.sources.stack_exchange_rows import SITE
from threadwise.sources.sync import FetchedThread, readable

_PATH = re.compile(
    r"(?:/(?:questions|q)/(?P<question>\d+)(?:/.*)?|/a/(?P<answer>\d+)(?:/.*)?"
    r"|/(?:questions/tagged|tags)/(?P<tags>[^/]+)(?:/info)?|/questions)?/?"
)


def stack_source(url: str, client: Client, *, max_threads: int | None, tags: Sequence[str]) -> Source | None:
    """None unless the address is on a Stack Exchange site."""
    # The network's own front page has no questions.
    if not SITE.fullmatch(site := site_name(url)) or site == "stackexchange.com":
        return None
    if not (match := _PATH.fullmatch(parse_url(url).raw_path.decode().partition("?")[0])):
        raise ThreadwiseError(f"{parse_url(url)} is no site, tag or question. Try https://{site}.")
    api = Api(site, client)
    if match["question"] or match["answer"]:
        return StackQuestion(api, match["question"], match["answer"])
    # As on the site, the tags of an address must all be there, unless `or` parts them.
    words = " ".join(unquote(word) for word in (match["tags"] or "").split("+")).lower()
    groups = [group.split() for group in words.split(" or ")]
    extras = [[tag.lower()] for tag in tags] or [[]]
    return StackSite(api, [";".join(group + extra) for group in groups for extra in extras], max_threads)


class StackQuestion:
    def __init__(self, api: Api, question: str | None, answer: str | None) -> None:
        self.site, self._api, self._question, self._answer = api.site, api, question, answer

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        question = cursor["thread"] if cursor else self._question
        with readable(f"A question of {self.site}"):
            if question is None and (answers := self._api.get(f"/answers/{self._answer}")["items"]):
                question = str(answers[0]["question_id"])
            threads = self._api.threads(self._api.questions([question])) if question else []
        if not threads and not cursor:
            raise FetchError(f"{self.site} has no post {self._question or self._answer}. Check the address.")
        yield stack_batch(threads or [FetchedThread(str(question))], {"thread": question})

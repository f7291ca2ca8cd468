"""From an address on GitHub to the source that reads it."""

import re
from collections.abc import Sequence

from threadwise.errors import ThreadwiseError
from threadwise.sources.github.discussions import Discussions
from threadwise.sources.github.issues import Issues, WithDuplicates
from threadwise.sources.http import Client, parse_url, site_name
from threadwise.sources.protocol import Source
from threadwise.sources.sync import ListedThreads, SingleThread

_PATH = re.compile(
    r"/(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?"
    r"(?:/(?P<kind>discussions|issues)(?:/(?P<number>\d{1,9})|(?<=discussions)/categories/(?P<category>[^/]+))?)?/?"
)


def github_source(url: str, client: Client, *, max_threads: int | None, tags: Sequence[str]) -> Source | None:
    """None unless the address is on github.com. That of a repository itself means its discussions."""
    if site_name(url) != "github.com":
        return None
    address = parse_url(url)
    if re.match(r"/[^/]+/[^/]+/pulls?\b", address.path):
        raise ThreadwiseError("Pull requests are not read. Give the address of issues or discussions.")
    if not (match := _PATH.fullmatch(address.path)) or match["owner"] == "orgs":
        raise ThreadwiseError(
            f"{address} names no repository. Use https://github.com/OWNER/NAME/discussions or /issues. "
            "An organisation's discussions are kept in one of its repositories."
        )
    owner, name, number = match["owner"], match["name"], match["number"]
    service: Issues | Discussions
    if match["kind"] != "issues":
        service = Discussions(owner, name, client, tags, match["category"])
    elif "q" in address.params and not number:
        raise ThreadwiseError(
            f"A search of issues is not read. Give https://github.com/{owner}/{name}/issues, "
            "and choose labels with --tag."
        )
    else:
        service = Issues(owner, name, client, tags)
    if number:
        return SingleThread(service, str(int(number)))
    threads = ListedThreads(service, str(sorted(tags)), max_threads)
    return WithDuplicates(threads, service) if isinstance(service, Issues) else threads

"""Which repository a GitHub event belongs to, whatever it is called by now."""

from threadwise.posts import Post
from threadwise.services.webhooks.delivery import apply_events, skipped
from threadwise.sources.github.payloads import Payload
from threadwise.sources.http import parse_url, site_name
from threadwise.sources.webhooks import github
from threadwise.sources.webhooks.events import well_formed
from threadwise.store.database import Store
from threadwise.store.merging import Tally


def receive_github(store: Store, name: str, payload: Payload) -> Tally:
    """Only what was imported of a repository counts or, if nothing was, the first that is heard from."""
    if name not in github.EVENTS:
        return skipped("not about a post")
    with well_formed("GitHub"):
        if reason := github.why_left_out(name, payload):
            return skipped(reason)
        repository, events = github.repository_of(payload), github.read_events(name, payload)
        question = github.question_of(name, payload)
    imported, parts = _imported(store)
    if not imported and repository.is_private:
        return skipped("in a private repository")
    sites = imported or {store.webhooks.first_site("github", repository.site): None}
    if (site := _site_of(store, repository, sites, question)) is None:
        return skipped("in a private repository" if repository.is_private else "from another site")
    if imported and (site, github.EVENTS[name]) not in parts:
        return skipped(f"of {github.EVENTS[name]}, which were not imported")
    if repository.number is not None:
        store.webhooks.keep_repository(site, repository.number)
    return apply_events(store, events, site)


def _imported(store: Store) -> tuple[dict[str, str | None], set[tuple[str, str]]]:
    """The imported repositories' sites, each with its number if a sync has learned it, and their parts."""
    sites, parts = dict[str, str | None](), set[tuple[str, str]]()
    for url, source in store.sources.remembered().items():
        if source.stamp is None and site_name(url) == "github.com":
            path = parse_url(url).path.lower().split("/")
            site = "/".join(["github.com", *path[1:3]]).removesuffix(".git")
            parts.add((site, "issues" if path[3:4] == ["issues"] else "discussions"))
            number = (store.sources.cursor(url) or {}).get("service", {}).get("repository")
            sites[site] = str(number) if number else sites.get(site)
    return sites, parts


def _site_of(
    store: Store, repository: github.Repository, sites: dict[str, str | None], question: Post
) -> str | None:
    """A number outlasts a change of name. Where none is known, the name or a stored thread tells."""
    for site in sorted(sites, key=lambda site: site != repository.site):
        number = sites[site] or store.webhooks.repository(site)
        if number is not None and repository.number is not None:
            if number == repository.number:
                return site
        elif site == repository.site or _holds(store, site, question):
            return site
    return None


def _holds(store: Store, address: str, question: Post) -> bool:
    """Whether the site has a thread of the same number that began in the same second."""
    site = store.sites.find(address)
    stored = store.get([site.prefix + question.id] if site else [], ["created"])
    return stored["created"].to_list() == [question.created]

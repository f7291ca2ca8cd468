"""Which repository a GitHub event belongs to, whatever it is called by now."""

from threadwise.services.webhooks.delivery import apply_events, skipped
from threadwise.sources.github.payloads import Payload
from threadwise.sources.http import parse_url, site_name
from threadwise.sources.webhooks import github
from threadwise.sources.webhooks.events import well_formed
from threadwise.store.database import Store
from threadwise.store.merging import Tally


def receive_github(store: Store, name: str, payload: Payload) -> Tally:
    """Only the repositories that were imported count or, if none was, the first that is heard from."""
    if name not in github.EVENTS:
        return skipped("not about a post")
    with well_formed("GitHub"):
        repository, events = github.repository_of(payload), github.read_events(name, payload)
    imported = _imported(store)
    if not imported and repository.is_private:
        return skipped("in a private repository")
    sites = imported or {store.webhooks.first_site("github", repository.site): None}
    if (site := _site_of(store, repository, sites, payload)) is None:
        return skipped("in a private repository" if repository.is_private else "from another site")
    if repository.number is not None:
        store.webhooks.keep_repository(site, repository.number)
    return apply_events(store, events, site)


def _imported(store: Store) -> dict[str, str | None]:
    """The sites of the imported repositories, each with its number if a sync has learned it."""
    sites: dict[str, str | None] = {}
    for url, source in store.sources.remembered().items():
        if source.stamp is None and site_name(url) == "github.com":
            site = "/".join(["github.com", *parse_url(url).path.lower().split("/")[1:3]]).removesuffix(".git")
            number = (store.sources.cursor(url) or {}).get("service", {}).get("repository")
            sites[site] = str(number) if number else sites.get(site)
    return sites


def _site_of(
    store: Store, repository: github.Repository, sites: dict[str, str | None], payload: Payload
) -> str | None:
    """A number outlasts a change of name. Where none is known, the name or a stored discussion tells."""
    for site in sorted(sites, key=lambda site: site != repository.site):
        number = sites[site] or store.webhooks.repository(site)
        if number is not None and repository.number is not None:
            if number == repository.number:
                return site
        elif site == repository.site or _holds_discussion(store, site, payload):
            return site
    return None


def _holds_discussion(store: Store, address: str, payload: Payload) -> bool:
    """Whether the site has a discussion of the same number that began in the same second."""
    question, site = github.question_of(payload), store.sites.find(address)
    stored = store.get([site.prefix + question.id] if site else [], ["created"])
    return stored["created"].to_list() == [question.created]

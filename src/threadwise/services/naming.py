"""What a community is called."""

from threadwise.store.database import Store
from threadwise.store.sites import UNNAMED


def community_name(store: Store) -> str:
    """The names of its sites or, where they have none, that of its folder."""
    if store.settings.is_synthetic():
        return "Sample community"
    sites = [site.name for site in store.sites.all() if site.name != UNNAMED]
    return ", ".join(sites) or store.folder.resolve().name

"""Copies of posts that a page holds for search engines, small screens or browsers without scripts."""

import re
from unicodedata import normalize

from threadwise.sources.pages.lone_posts import opening_of
from threadwise.sources.pages.page_features import PageFeatures
from threadwise.sources.pages.structure import Region
from threadwise.sources.pages.tree import Node

# The style sheet is not at hand, so these may yet be shown. Only a copy is left out for them.
_HIDING_CLASS = re.compile(
    r"(?<!\S)(?:(?:u|is|js)-)?(?:hidden|hide|d-none|dn|invisible|off-?screen|seo|no-?js|print-only"
    r"|mobile-only)"
    r"(?:[-_]\S+)?(?!\S)"
)


def without_hidden_copies(features: PageFeatures, regions: list[Region]) -> list[Region]:
    hidden = [_is_hidden(region.body) for region in regions]
    if all(hidden) or not any(hidden):
        return regions
    texts = [normalize("NFKC", features.tree.text(region.body)) for region in regions]
    keys = [opening_of(text) + opening_of(text[::-1]) for text in texts]
    shown = {key for key, is_hidden in zip(keys, hidden, strict=True) if key and not is_hidden}
    return [
        region
        for region, key, is_hidden in zip(regions, keys, hidden, strict=True)
        if not (is_hidden and key in shown)
    ]


def _is_hidden(node: Node) -> bool:
    return any(
        above.tag == "noscript" or above.get("aria-hidden") == "true" or _HIDING_CLASS.search(above.names)
        for above in node.lineage()
    )

"""Where the posts are on a page: by an engine's hints, or by the general method."""

import re
from statistics import median

from threadwise.sources.pages.addresses import Kind, locate
from threadwise.sources.pages.engines import ENGINES, Engine
from threadwise.sources.pages.lone_posts import (
    is_post,
    lone_post,
    opening_of,
    post_with_text,
    question_before,
    region_around,
)
from threadwise.sources.pages.outline import are_teasers
from threadwise.sources.pages.page_features import AROUND, EXTRA, QUOTE, PageFeatures, between
from threadwise.sources.pages.schema_org import Described
from threadwise.sources.pages.structure import (
    Region,
    cut_into_regions,
    innermost,
    repeated_posts,
    without_strays,
)
from threadwise.sources.pages.tree import Tree

_FORUM_WORDS = re.compile(r"forum|thread|topic|discuss|question|communit|board", re.I)
_LISTS_SET_ASIDE = 4


def by_engine(features: PageFeatures) -> tuple[Engine | None, list[Region]]:
    tree = features.tree
    for engine in ENGINES.values():
        bodies = innermost([body for body in tree.select(engine.body) if not features.roles[body.index]])
        if not bodies:
            continue
        for selector, role in ((engine.quote, QUOTE), (engine.extra, EXTRA)):
            if selector and (parts := tree.select(selector)):
                features.set_aside([(part.index, part.end) for part in parts], role)
        posts = set(tree.select(engine.post))
        holders = [next((above for above in body.lineage() if above in posts), None) for body in bodies]
        if all(holders):
            # Of several bodies in one post, the later ones are its signature or its comments.
            firsts = dict(reversed(list(zip(holders, bodies, strict=True))))
            regions = [Region(body, post.index, post.end) for post, body in reversed(firsts.items()) if post]
        elif len(bodies) > 1:
            regions = cut_into_regions(features, bodies)
        else:
            regions = [region_around(features, bodies[0], 0, len(tree.nodes))]
        return engine, without_strays(features, regions)
    return None, []


def by_structure(features: PageFeatures, described: list[Described], *, in_forum: bool) -> list[Region]:
    """One post alone looks like any signed article, so it counts only where something says it is a forum."""
    tree = features.tree
    kind = locate(tree.url).kind
    start, end = 0, len(tree.nodes)
    regions = repeated_posts(features)
    for _ in range(_LISTS_SET_ASIDE):
        if not (regions and are_teasers(features, regions)):
            break
        if kind is Kind.BOARD:
            return []
        # A list of threads can outweigh a short thread, which must come first unless its URL vouches for it.
        end = end if kind is Kind.THREAD else min(end, regions[0].start)
        start = regions[0].start
        features.set_aside(
            [(region.start, region.end) for region in regions] + [(end, len(tree.nodes))], AROUND
        )
        regions = repeated_posts(features)
    if not regions or _is_feeble(features, regions, end):
        only = (
            lone_post(features, 0, end) if may_be_thread(tree, in_forum=in_forum or bool(described)) else None
        )
        if only is None or not is_post(features, only, needs_user=kind is not Kind.THREAD):
            return []
        # What follows a list with no title of its own is that list's footer.
        if 0 < start < only.body.index and not between(features.titles, start, only.body.end):
            return []
        reply = lone_post(features, only.end, end)
        regions = [only, reply] if reply and is_post(features, reply) else [only]
    question = question_before(features, regions[0]) or _described_question(features, described, regions[0])
    return [question, *regions] if question else regions


def may_be_thread(tree: Tree, *, in_forum: bool) -> bool:
    """Whether a page's URL and title suit a thread."""
    kind = locate(tree.url).kind
    in_forum = in_forum or _FORUM_WORDS.search(f"{tree.url} {tree.title}") is not None
    return kind is Kind.THREAD or (in_forum and kind is not Kind.BOARD)


def _described_question(features: PageFeatures, described: list[Described], first: Region) -> Region | None:
    if not (described and described[0].opens_thread):
        return None
    text = described[0].text
    is_found = opening_of(features.tree.text(first.body)) == opening_of(text)
    return None if is_found else post_with_text(features, text, first.start)


def _is_feeble(features: PageFeatures, regions: list[Region], end: int) -> bool:
    """Whether these are likelier a menu, or the staff in a footer, on a page with one post or none."""
    proses = [features.prose(body.index, body.end) for body, _, _ in regions]
    is_dated = sum(bool(features.stamps_in(start, stop)) for _, start, stop in regions) > 1
    if is_dated and (len(regions) > 4 or min(proses) >= 40):
        return False
    rival = lone_post(features, 0, end)
    if rival is None or any(rival.body is body for body, _, _ in regions) or not is_post(features, rival):
        return not is_dated and median(proses) < 30
    if not is_dated:
        return median(proses) < 80 or any(body.holds(rival.body) for body, _, _ in regions)
    is_longer = features.prose(rival.body.index, rival.body.end) > 2 * sum(proses)
    return is_longer and rival.body.index > regions[0].start

"""The general method: find the elements that repeat down a page, each with prose, a date and a user.

Elements that look alike form a group. Each group is tried as the bodies of the posts: the page is cut into a
region for each member, and the group scores for members that hold prose and no furniture, beside a byline.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from math import sqrt
from operator import mul
from statistics import median_low
from typing import NamedTuple

from threadwise.sources.pages.page_features import AROUND, EXTRA, PageFeatures, between, is_named_as_body
from threadwise.sources.pages.tree import Node

_BLOCKS = frozenset(
    {"div", "td", "dd", "li", "article", "section", "blockquote", "p", "span", "font", "pre", "main"}
)
# The parts of a class that differ from post to post.
_VARYING = re.compile(r"\d+|odd|even|alt\b")
_GROUPS_TRIED = 300
# What a byline is worth, by whether it has a date and whether it has a user.
_STRENGTH = {(True, True): 1.0, (True, False): 0.7, (False, True): 0.5, (False, False): 0.0}


class Region(NamedTuple):
    """One post: its body, within the range of nodes that also holds its byline."""

    body: Node
    start: int
    end: int


def repeated_posts(features: PageFeatures) -> list[Region]:
    """The best reading of the page as two or more posts."""
    groups = [([worth_of(features, body) for body in group], group) for group in _groups(features)]
    best: list[Region] = []
    best_score = 0.0
    for worths, group in sorted(groups, key=lambda pair: -sum(pair[0]))[:_GROUPS_TRIED]:
        if sum(worths) <= best_score:
            break
        regions = cut_into_regions(features, group)
        strengths = _shared_byline_strengths(features, regions)
        signed = sum(strength > 0 for strength in strengths)
        score = sum(map(mul, worths, strengths)) * signed / len(group)
        if (
            score > best_score
            and (likeness := _likeness(features, regions)) > 0.5
            and score * likeness > best_score
        ):
            best, best_score = regions, score * likeness
    return _narrowed(features, without_strays(features, best))


def _shared_byline_strengths(features: PageFeatures, regions: Sequence[Region]) -> list[float]:
    """A template repeats, so a date or a name counts only if it stands where another post has one."""

    def shared(found: list[Sequence[Node]]) -> list[bool]:
        places = [
            {
                (node.depth - region.body.depth, *(above.tag for above in node.lineage(2)))
                for node in nodes[:12]
            }
            for region, nodes in zip(regions, found, strict=True)
        ]
        uses = Counter(place for own in places for place in own)
        return [any(uses[place] > 1 for place in own) for own in places]

    dated = shared([[stamp.node for stamp in features.stamps_in(start, end)] for _, start, end in regions])
    named = shared([features.users_in(start, end) for _, start, end in regions])
    return [_STRENGTH[pair] for pair in zip(dated, named, strict=True)]


def _likeness(features: PageFeatures, regions: Sequence[Region]) -> float:
    """How much of the markup around the bodies recurs. Posts share a template; a page's columns do not."""
    nodes = features.tree.nodes
    templates = [
        {
            (node.tag, *_tokens(node.names)[:1])
            for node in chain(nodes[start : body.index + 1], body.children[:1], nodes[body.end : end])
            if node.tag
        }
        for body, start, end in regions
    ]
    uses = Counter(part for template in templates for part in template)
    return sum(count for count in uses.values() if count > 1) / uses.total()


def _narrowed(features: PageFeatures, regions: list[Region]) -> list[Region]:
    """Where every body opens with the same element, what follows that is a signature or the like."""
    while len(regions) > 2:
        wordy = [
            [part for part in body.children if features.prose(part.index, part.end)] for body, _, _ in regions
        ]
        name = next((_tokens(parts[0].names) for parts in wordy if parts), None)
        alike = [[part for part in body.children if _tokens(part.names) == name] for body, _, _ in regions]
        if not name or any(len(parts) != 1 or not may_be_body(features, parts[0]) for parts in alike):
            break
        inner = [region._replace(body=parts[0]) for region, parts in zip(regions, alike, strict=True)]
        kept, whole = (
            [features.prose(body.index, body.end) for body, _, _ in both] for both in (inner, regions)
        )
        skips = any(
            features.prose(old.body.index, new.body.index) for old, new in zip(regions, inner, strict=True)
        )
        if skips or sum(kept) < 0.6 * sum(whole):
            break
        regions = inner
    return regions


def cut_into_regions(features: PageFeatures, bodies: Sequence[Node]) -> list[Region]:
    """Give each of two or more bodies the part of the page that belongs to it."""
    units = []
    for place, body in enumerate(bodies):
        after = bodies[place - 1].index if place else -1
        before = bodies[place + 1].index if place + 1 < len(bodies) else len(features.tree.nodes)
        unit = body
        while unit.parent and unit.parent.index > after and unit.parent.end <= before:
            unit = unit.parent
        units.append(unit)
    regions = [Region(body, unit.index, unit.end) for body, unit in zip(bodies, units, strict=True)]
    if sum(byline_strength(features, region) == 1 for region in regions) > 0.6 * len(regions):
        return regions
    return _with_siblings(features, regions, units)


def without_strays(features: PageFeatures, regions: list[Region]) -> list[Region]:
    """Leave out what is dressed as a post but has no byline where the others have: adverts and notices."""
    signed = [region for region in regions if byline_strength(features, region)]
    return signed if 2 * len(signed) >= len(regions) else regions


def byline_strength(features: PageFeatures, region: Region) -> float:
    _, start, end = region
    return _STRENGTH[bool(features.stamps_in(start, end)), bool(features.users_in(start, end))]


def worth_of(features: PageFeatures, body: Node) -> float:
    """The root keeps one long text from outweighing many posts. Of nested equals, the innermost wins."""
    start, end = body.index, body.end
    furniture = min(features.furniture(start, end), 20)
    worth = sqrt(features.prose(start, end)) / sqrt(sqrt(1 + furniture))
    if furniture > 3:
        # What holds several bylines holds several posts.
        dates = len(features.stamps_in(start, end))
        worth /= max(min(dates, len(features.users_in(start, end))), sqrt(dates), 1)
    return worth * (1.1 if is_named_as_body(body) else 1) * (1 + min(body.depth, 50) / 1000)


def may_be_body(features: PageFeatures, node: Node) -> bool:
    if (
        node.parent is None
        or features.roles[node.parent.index]
        or features.roles[node.index] & (EXTRA | AROUND)
    ):
        return False
    if node.tag == "p" and not node.names:
        return False  # One paragraph of what may be several.
    return (node.tag in _BLOCKS or "-" in node.tag) and node.link is None


@lru_cache(maxsize=8192)
def _tokens(names: str) -> list[str]:
    return list(dict.fromkeys(_VARYING.sub("", names).split()))[:6]


def _groups(features: PageFeatures) -> Iterator[list[Node]]:
    """Elements alike in name, in their parent's name, or in their place in the page's skeleton."""
    groups: defaultdict[Hashable, list[Node]] = defaultdict(list)
    places = {0: 0}
    for parent in features.tree.nodes:
        if not parent.children:
            continue
        seen: Counter[str] = Counter()
        parent_tokens = _tokens(parent.names) or [parent.tag]
        for node in parent.children:
            place = places[node.index] = seen[node.tag]
            seen[node.tag] += 1
            if not may_be_body(features, node):
                continue
            tokens = _tokens(node.names)
            keys: list[Hashable] = [(node.path, place), (node.path, place, places[parent.index], "row")]
            if not tokens:
                keys += [(node.path, "bare"), *((above, node.tag, place) for above in parent_tokens)]
                keys.append((node.path, *sorted(node.attributes.items(), key=lambda pair: pair[0])))
            for token in tokens:
                keys += [token, (node.path, token, "named"), (parent_tokens[0], token)]
            for key in keys:
                groups[key].append(node)
    for members in dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1):
        group = innermost(sorted(set(members), key=lambda node: node.index))
        if len(group) > 1:
            yield group


def innermost(nodes: Sequence[Node]) -> list[Node]:
    """Those of some nodes, in reading order, that hold none of the others."""
    return [node for node, following in pairwise(nodes) if not node.holds(following)] + list(nodes[-1:])


def _with_siblings(features: PageFeatures, regions: list[Region], units: list[Node]) -> list[Region]:
    """For posts with no element of their own, such as a row for the byline and another for the text."""
    floors = [unit.parent.index + 1 if unit.parent else 0 for unit in units]
    ceilings = [unit.parent.end if unit.parent else unit.end for unit in units]
    for place in range(1, len(units)):
        floors[place] = max(floors[place], units[place - 1].end)
        ceilings[place - 1] = min(ceilings[place - 1], units[place].index)
    siblings = [unit.parent.children if unit.parent else [] for unit in units]
    before = [between(*span) for span in zip(siblings, floors, (unit.index for unit in units), strict=True)]
    after = [between(*span) for span in zip(siblings, (unit.end for unit in units), ceilings, strict=True)]
    gap = max(median_low(map(len, before[1:])), 1)

    def widened(leading: int, trailing: int) -> list[Region]:
        wide = []
        for place, region in enumerate(regions):
            # A nested reply shares its gap with no other post, so it takes all of it.
            alone = place + 1 == len(units) or units[place + 1].parent is not units[place].parent
            alone = alone and (not place or units[place - 1].parent is not units[place].parent)
            head = before[place][-gap:] if alone else before[place][-leading:] if leading else []
            tail = [
                node for node in after[place][: gap if alone else trailing] if node.end <= ceilings[place]
            ]
            start = head[0].index if head else region.start
            if leading and len(before[place]) < leading:
                start = floors[place]
            wide.append(Region(region.body, start, tail[-1].end if tail else region.end))
        return wide

    # The gap between two bodies is the end of one post and the start of the next. Only the right
    # split gives both the first post and the last a byline.
    splits = [widened(leading, gap - leading) for leading in range(gap, max(gap - 6, -1), -1)]
    return max(splits, key=lambda split: sum(_shared_byline_strengths(features, split)))

"""Posts that repeat nothing: a question with no replies, or one laid out differently from them."""

import re
from math import sqrt

from threadwise.sources.pages.bylines import choose_authors, choose_dates
from threadwise.sources.pages.outline import are_teasers
from threadwise.sources.pages.page_features import PageFeatures, is_named_as_body
from threadwise.sources.pages.structure import Region, byline_strength, may_be_body, worth_of
from threadwise.sources.pages.tree import Node

_BODIES_TRIED = 60
_NOT_WORDS = re.compile(r"\W+")
_LAYOUT_TAGS = frozenset({"div", "section", "header", "footer", "aside", "form", "dl", "td", "button"})


def lone_post(features: PageFeatures, start: int, end: int) -> Region | None:
    """The likeliest post in a range."""
    if not features.stamps_in(start, end):
        return None
    # The thread starts at its title.
    title = next((title.index for title in features.titles if start <= title.index < end), start)
    blocks = (
        node
        for node in features.tree.nodes[start:end]
        if title < node.end <= end and (may_be_body(features, node) or _is_only_paragraph(features, node))
    )
    best, best_score = None, 0.0
    for body in sorted(blocks, key=lambda node: -worth_of(features, node))[:_BODIES_TRIED]:
        if worth_of(features, body) <= best_score:
            break
        region = region_around(features, body, start, end)
        if not (stamps := features.stamps_in(region.start, region.end)):
            continue
        outside = features.prose(region.start, region.end) - features.prose(body.index, body.end)
        apart = min(_prose_between(features, stamp.node, body) for stamp in stamps)
        score = worth_of(features, body) * _density(features, body) * byline_strength(features, region)
        score /= sqrt(1 + outside / 300) * (1 + apart / 60)
        if score > best_score:
            best, best_score = region, score
    return best


def region_around(features: PageFeatures, body: Node, start: int, end: int) -> Region:
    """The smallest part of a range that holds this body and as much of a byline as there is nearby."""
    around: list[Region] = []
    for above in body.lineage(10):
        if around and above.parent is None and body.parent is not above:
            break
        around.append(Region(body, max(above.index, start), min(above.end, end)))

    def merit(region: Region) -> tuple[float, bool]:
        is_near = features.prose(region.start, region.end) - features.prose(body.index, body.end) < 250
        users = features.users_in(region.start, body.index)
        return byline_strength(features, region), is_near and any(user.link for user in users)

    return max(around, key=merit)


def is_post(features: PageFeatures, region: Region, *, needs_user: bool = True) -> bool:
    """Whether something unlike the rest of the page has all that a post has."""
    return bool(
        features.prose(region.body.index, region.body.end) >= 20
        and (features.users_in(region.start, region.end) or not needs_user)
        and choose_authors(features, [region])[0]
        and choose_dates(features, [region])[0]
        and not are_teasers(features, [region])
    )


def question_before(features: PageFeatures, reply: Region) -> Region | None:
    """A question in a layout of its own, told from a header that only says who started the thread."""
    first = lone_post(features, 0, reply.start)
    if not (first and is_post(features, first, needs_user=bool(features.users_in(reply.start, reply.end)))):
        return None
    prose = features.prose(first.body.index, first.body.end)
    (author,), (next_author,) = choose_authors(features, [first]), choose_authors(features, [reply])
    (stamp,), (next_stamp,) = choose_dates(features, [first]), choose_dates(features, [reply])
    needed = 20 if is_named_as_body(first.body) else 50
    if author and stamp and next_stamp:
        time, next_time = stamp.written.time, next_stamp.written.time
        if stamp.node is next_stamp.node or (time == next_time and stamp.written.precision == 3):
            return None
        if next_author and author[1] == next_author[1] and time.date() == next_time.date():
            needed = 100
    return first if prose >= needed else None


def post_with_text(features: PageFeatures, text: str, end: int) -> Region | None:
    """Where, before `end`, the page shows a post of which we have the text, or the start of it."""
    wanted = opening_of(text)
    for node in features.texts_in(0, end) if len(wanted) >= 20 else ():
        shown = opening_of(features.texts[node])
        if len(shown) >= 15 and wanted.startswith(shown) and features.prose(node.index, node.end):
            for body in node.lineage(5):
                holds_it = features.prose(body.index, body.end) >= 0.6 * len(text)
                if body.end <= end and holds_it and may_be_body(features, body):
                    return region_around(features, body, 0, end)
    return None


def opening_of(text: str) -> str:
    """The first letters of a text, by which two renderings of it are matched."""
    return _NOT_WORDS.sub("", text[:400])[:40].lower()


def _prose_between(features: PageFeatures, one: Node, other: Node) -> float:
    return max(features.prose(min(one.end, other.end), max(one.index, other.index)), 0)


def _density(features: PageFeatures, body: Node) -> float:
    """With nothing to compare it to, a label reads as prose, so a wrapper is known by its many elements."""
    inside = features.tree.nodes[body.index + 1 : body.end]
    layout = sum(node.tag in _LAYOUT_TAGS and not features.roles[node.index] for node in inside)
    prose = features.prose(body.index, body.end)
    return prose / (prose + 1 + 25 * layout)


def _is_only_paragraph(features: PageFeatures, node: Node) -> bool:
    if node.tag != "p" or node.parent is None or features.roles[node.index]:
        return False
    return features.prose(node.index, node.end) == features.prose(node.parent.index, node.parent.end)

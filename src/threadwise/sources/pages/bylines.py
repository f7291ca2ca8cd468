"""Who wrote each post, when, and where it is anchored, chosen by comparing the posts of a page.

A post shows several names and dates: a rank, a joining date, an editor. The template puts each in the same
slot in every post, so a slot is judged by how its values behave down the page.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime
from itertools import pairwise

from threadwise.sources.pages.addresses import PROFILE
from threadwise.sources.pages.dates import Written
from threadwise.sources.pages.page_features import (
    EXTRA,
    LATER_EVENT,
    OTHER_DATE,
    USER_NAMES,
    PageFeatures,
    Stamp,
)
from threadwise.sources.pages.structure import Region
from threadwise.sources.pages.tree import Node

_NOT_THE_NAME = re.compile(
    r"(?:user|member|author|job|custom)[-_]?(?:title|status|level|group|info|stat)|rank|badge|role"
    r"|count|location|reput|mention|(?:reply|replied)[-_]?to|avatar|flair|subject|button|btn"
)
_BY = r"\b(?:(?:posted|written|submitted|asked|answered|started) )?(?:by|von|par|por|door|from|author)\b:?"
_BY_NAME = re.compile(rf"{_BY} (.{{2,40}}?)(?: (?:on|at|am|le|el|op|[-–—»|•]) |,| \(|$)", re.I)
_ENDS_WITH_BY = re.compile(rf"{_BY}$", re.I)
_AROUND_NAME = re.compile(rf"^{_BY} | (?:says|said|wrote|schrieb|replied|a écrit) ?:?$| ?[:,|•·»]$|^@", re.I)
_LABEL = re.compile(
    r"posted|reply|quote|report(?: post)?|share|like|edit|(?:view )?profile?|o(?:n|ff)line"
    r"|member|author|by|says|from|date|subject|permalink|original poster|op|new|follow|flag|improve this \w+",
    re.I,
)
_ACTION = re.compile(r"(?<![a-z])(?:edit|share|flag|report|newreply|login|revisions)(?:$|[/?&.])", re.I)
_LETTER = re.compile(r"[^\W\d_]")
_ANCHOR = re.compile(r"([^\d]{0,24}?)(\d{1,18})")
_POST_ANCHOR = re.compile(r"^(?:[pmcr]|pid)?[-_]?$|post|msg|message|comment|answer|reply|entry|beitrag", re.I)
_DIGITS = re.compile(r"\d+")


def _outside_body(region: Region, node: Node) -> bool:
    return not region.body.holds(node)


def _slots(nodes: Sequence[Node]) -> list[Hashable]:
    """Where in the template each of one post's nodes stands."""
    seen: Counter[Hashable] = Counter()
    slots: list[Hashable] = []
    for node in nodes:
        place = tuple(above.tag for above in node.lineage(4)), _DIGITS.sub("", _element(node).get("class"))
        seen[place] += 1
        slots.append((place, seen[place]))
    return slots


def _element(node: Node) -> Node:
    return node if node.tag or node.parent is None else node.parent


def choose_dates(features: PageFeatures, regions: Sequence[Region]) -> list[Stamp | None]:
    found = [features.stamps_in(region.start, region.end) for region in regions]
    slots = [_slots([stamp.node for stamp in stamps]) for stamps in found]
    columns: defaultdict[Hashable, list[Written]] = defaultdict(list)
    for stamps, places in zip(found, slots, strict=True):
        for stamp, slot in zip(stamps, places, strict=True):
            columns[slot].append(stamp.written)
    merit = {
        slot: len(column) / len(regions) * (3 + 2 * _orderliness(column)) for slot, column in columns.items()
    }

    def score(region: Region, stamp: Stamp, slot: Hashable, latest: datetime | None) -> float:
        return (
            merit[slot]
            + stamp.written.precision
            + stamp.machine_readable / 2
            + 3 * _outside_body(region, stamp.node)
            - 3 * _seems_other(features, stamp.node)
            - 2 * bool(features.roles[stamp.node.index])
            # A user joins before posting.
            - 2 * bool(latest and (latest - stamp.written.time).days > 1 and not stamp.written.month_first)
        )

    chosen: list[Stamp | None] = []
    for region, stamps, places in zip(regions, found, slots, strict=True):
        beside = [
            stamp for stamp in stamps if _outside_body(region, stamp.node) and not stamp.written.relative
        ]
        latest = max(
            (stamp.written.time for stamp in beside if not _seems_other(features, stamp.node)), default=None
        )
        scores = [score(region, stamp, slot, latest) for stamp, slot in zip(stamps, places, strict=True)]
        is_sound = scores and (beside or max(scores) > 4 or region.start == region.body.index)
        chosen.append(stamps[scores.index(max(scores))] if is_sound else None)
    return chosen


def _orderliness(column: Sequence[Written]) -> float:
    """1 where dates run steadily forwards or backwards, and near 0 where they are shuffled."""
    steps = [later.time > earlier.time for earlier, later in pairwise(column) if later.time != earlier.time]
    return abs(2 * sum(steps) / len(steps) - 1) if steps else 0.5


def _seems_other(features: PageFeatures, date: Node) -> bool:
    """Whether a date's class, or the words beside it, suggest that it is not when the post was made."""
    names = " ".join(above.names for above in date.lineage(3) if above.end - above.index < 20)
    if date.parent and date.parent.end - date.parent.index < 6:
        words = features.tree.text(date.parent)
        names += words.partition(features.tree.text(date) or " ")[0][-30:] if date.tag else words[-30:]
    return "publish" not in names and OTHER_DATE.search(names) is not None


def settle_times(features: PageFeatures, stamps: Sequence[Stamp | None]) -> list[datetime | None]:
    """The times of a page's posts, with 03/04/2020 read the way that the rest of the page shows."""
    written = [stamp and stamp.written for stamp in stamps]
    day_first = [date and date.time for date in written]
    month_first = [date and (date.month_first or date.time) for date in written]
    if day_first == month_first:
        return day_first
    proofs = Counter(stamp.written.proves for stamp in features.stamps)
    if proofs["day"] != proofs["month"]:
        return day_first if proofs["day"] > proofs["month"] else month_first

    def travel(times: list[datetime | None]) -> int:
        return sum(abs(later - earlier).days for earlier, later in pairwise(filter(None, times)))

    # Replies come days apart more often than exact months apart.
    if travel(day_first) != travel(month_first):
        return min(day_first, month_first, key=travel)
    return month_first if features.language.lower() in ("", "en", "en-us") else day_first


def choose_authors(features: PageFeatures, regions: Sequence[Region]) -> list[tuple[Node, str] | None]:
    """For each post, its author's name and the node that shows it."""
    found = [_names(features, region) for region in regions]
    slots = [_slots([node for node, _, _ in names]) for names in found]
    columns: defaultdict[Hashable, list[tuple[str, str]]] = defaultdict(list)
    for names, places in zip(found, slots, strict=True):
        for (node, name, _), slot in zip(names, places, strict=True):
            columns[slot].append((name, _profile_of(node)))
    merit = {slot: 2 * len(column) / len(regions) - _sameness(column) for slot, column in columns.items()}
    chosen: list[tuple[Node, str] | None] = []
    for names, places in zip(found, slots, strict=True):
        scores = [score + merit[slot] for (_, _, score), slot in zip(names, places, strict=True)]
        chosen.append(names[scores.index(max(scores))][:2] if scores and max(scores) > 1.5 else None)
    return chosen


def _profile_of(node: Node) -> str:
    href = node.link.get("href") if node.link else ""
    return href if PROFILE.search(href) else ""


def _sameness(column: Sequence[tuple[str, str]]) -> float:
    """A label such as "Profile" never varies. A name doesn't either where one user wrote every post."""
    texts, profiles = (set(values) for values in zip(*column, strict=True))
    if len(column) == 1 or len(texts) > 1:
        return 0
    return 4 if len(profiles) > 1 else 1.8 if profiles == {""} else 0


def _names(features: PageFeatures, region: Region) -> list[tuple[Node, str, float]]:
    """Whatever in a region could be its author's name, each with how much it looks like one."""
    names: list[tuple[Node, str, float]] = []
    dated = [stamp.node for stamp in features.stamps_in(region.start, region.end)[:20]]
    texts = features.texts_in(region.start, region.end)
    for place, node in enumerate(texts):
        inside = not _outside_body(region, node)
        role = features.roles[node.index]
        if role not in (0, EXTRA) or (inside and 2 < place < len(texts) - 4):
            continue
        text, score = features.texts[node], -2.0 * inside - 3 * bool(role) - min(len(names), 10) / 5
        is_date = any(date.holds(node) for date in dated)
        by = None if inside or len(text) > 100 else _BY_NAME.search(text) if is_date else _BY_NAME.match(text)
        if by:
            text, score = by[1], score + 2 - 5 * bool(OTHER_DATE.search(text[: by.start()]))
        elif is_date:
            continue
        profile = _profile_of(node)
        text = _AROUND_NAME.sub("", text)
        if not 1 < len(text) <= 40 or text.count(" ") > 4 or _LABEL.fullmatch(text):
            continue
        if not profile and (
            not _LETTER.search(text) or (node.link and _ACTION.search(node.link.get("href")))
        ):
            continue
        above = [element for element in node.lineage(5) if element.end - element.index < 40]
        previous = features.texts[texts[place - 1]] if place else ""
        score += (
            3 * bool(profile)
            + 2.5 * any(USER_NAMES.search(element.names) for element in above)
            + any(element.tag in ("b", "strong", "h3", "h4", "cite", "a") for element in above)
            + bool(_ENDS_WITH_BY.search(previous[-30:]))
            - 3 * any(_NOT_THE_NAME.search(element.names) for element in above[:2])
            - 3 * (len(previous) < 40 and not previous[-1:].isdigit() and "edit" in previous.lower()[:-2])
            - 4 * any(_tells_of_later_event(features, element) for element in above)
            - 3 * (text.startswith(("Re:", "RE:", "AW:")) or ": " in text or not _LETTER.search(text))
        )
        names.append((node, text, score))
    return names


def _tells_of_later_event(features: PageFeatures, element: Node) -> bool:
    """Whether it opens with words such as "edited" or "last post by", and tells of nothing else."""
    texts = features.texts_in(element.index, element.end)
    if len(texts) < 2 or not LATER_EVENT.search(features.texts[texts[0]][:20]):
        return False
    names_someone = len(texts) < 5 and _ENDS_WITH_BY.search(features.texts[texts[0]]) is not None
    return names_someone or not (features.stamps_in(element.index, element.end) or _profile_of(texts[0]))


def choose_anchors(features: PageFeatures, regions: Sequence[Region]) -> list[str | None]:
    """For each post, the fragment that leads to it, such as "msg1234"."""
    found = [_anchors(features, region) for region in regions]
    uses = Counter(anchor for anchors in found for anchor in anchors)
    return [
        max((anchor for anchor in anchors if uses[anchor] == 1), key=anchors.__getitem__, default=None)
        for anchors in found
    ]


def _anchors(features: PageFeatures, region: Region) -> dict[str, tuple[int, bool]]:
    """Candidates by merit. The longest number is the site's own id; a short one may count down the page."""
    nodes = features.tree.nodes
    anchors: dict[str, tuple[int, bool]] = {}
    for node in nodes[region.start : region.end]:
        if not node.attributes or features.roles[node.index]:
            continue
        inside = node is not region.body and not _outside_body(region, node)
        linked = "" if inside else node.get("href").partition("#")[2]
        for anchor in (node.get("id"), node.get("name"), linked):
            if anchor and (parts := _ANCHOR.fullmatch(anchor)) and _POST_ANCHOR.search(parts[1]):
                if inside and node.parent is not region.body:
                    continue
                merit = len(parts[2]), anchor == linked
                anchors[anchor] = max(merit, anchors.get(anchor, merit))
    return anchors

"""What each part of a page looks like: someone's prose, the template's furniture, a date or a user's name."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from threadwise.sources.pages.addresses import PROFILE
from threadwise.sources.pages.dates import DateReader, Written, machine_date
from threadwise.sources.pages.tree import Node, Tree

QUOTE, CODE, EXTRA, AROUND = 1, 2, 4, 8
# Some engines call the byline a signature, or mark the date of an edited post as edited.
_BYLINE_ROLES = (0, EXTRA)

# Classes such as `has-signature` describe a state, not the element.
_STATE = re.compile(r"(?<!\S)\S*?\b(?:has|with|no|is|show|can)[-_]\S+")
_QUOTE = re.compile(r"quot(?:e|ing)|zitat|citation|onebox")
_NOT_QUOTE = re.compile(r"\S*(?:to-quote|quotable|select-quote|quote-?(?:able|link|btn|button))\S*")
_BODY = re.compile(r"content|text|message|body|post|comment|msg")
# What stands in or beside a post without being what its author had to say.
_EXTRA = re.compile(
    r"signatur|(?<![a-z])(?:user|post|msg|forum)?sig(?![a-z])|quote-?expand|expand-?link"
    r"|reactions|likes|thanks|attach(?:box|ments)|sr-only|visually-?hidden"
    r"|adsbygoogle|advert|(?<![a-z])ads?(?![a-z])"
)
_EDIT_NOTE = re.compile(
    r"last-?edit|(?:post|msg)-?edit(?!or)|edited|edit[-_]?(?:note|reason|info|by|msg)|modified"
)
# The page around the thread.
_AROUND = re.compile(
    r"(?<![a-z])(?:sidebar|breadcrumbs?|navbar|cookies?|consent|modal|related|similar|recommended|trending)"
    r"(?![a-z])"
)
# The column beside a post that shows its author.
_POSTS_OWN_SIDEBAR = re.compile(r"(?:message|post|comment|reply|user|author)[-_]*sidebar")
_DATE_NAMES = re.compile(
    r"(?<!up)(?<!vali)date|time(?!line)|posted|created|(?<![a-z])(?:age|ago|when)(?![a-z])"
)
_DATE_ATTRIBUTE = re.compile(r"date(?:time)?$|data-.*(?:time|date|stamp|created|epoch|ts$)")
USER_NAMES = re.compile(
    r"author|autor|auteur|(?:user|member|display|screen|profile)[-_]?(?:name|link)|nick|poster|creator|pseudo"
    r"|byline|(?<!\S)(?:\w+[-_])?(?:user|name|member)(?!\S)"
)
_CLOCK_LABEL = re.compile(
    r"it is (?:now|currently)|(?:the )?time now|current time|aktuelle zeit|es ist jetzt", re.I
)
_BARE_CLOCK = re.compile(r"\w+ \d\d, \d{4}, \d\d:\d\d:\d\d(?: [AP]M)?")
# What stands before the date and name of an edit, or of the thread's latest reply.
LATER_EVENT = re.compile(
    r"(?<![a-z])edit(?!or|able)|modif|updated|bearbeitet|geändert|aktualisiert|actualizad|atualizad"
    r"|mis à jour"
    r"|bewerkt|gewijzigd|redigera|redigere|muokattu|edytowan|upraven|düzenlen|изменен|изменён|редакт|编辑"
    r"|編輯|編集|수정"
    r"|last (?:post|reply) by|letzte[rn]? (?:beitrag|antwort)",
    re.I,
)
# The labels of dates that are not when a post was made.
OTHER_DATE = re.compile(
    r"join|regist|since|\bseit\b|anmeld|angemeldet|dabei|inscri|iscritt|ingreso|desde|lid sinds|регистрац"
    r"|dołącz|last[ _-]?(?:seen|visit|activ|online|log)|birth|"
    f"{LATER_EVENT.pattern}|{_CLOCK_LABEL.pattern}",
    re.I,
)
_NUMBER = re.compile(r"\d+")
_LONGEST_LABEL = 100


class Stamp(NamedTuple):
    """A date, with the node that shows it."""

    node: Node
    written: Written
    machine_readable: bool = False


class PageFeatures:
    """Tallies over a page's nodes, from which any range of them is judged in constant time."""

    def __init__(self, tree: Tree, now: datetime) -> None:
        self.tree = tree
        self.language = tree.attribute("html", "lang") or tree.attribute("html", "xml:lang")

        self.roles = [0] * len(tree.nodes)
        self.stamps: list[Stamp] = []
        self.users: list[Node] = []
        # Every run of text that is not blank, with its spaces tidied.
        self.texts = {
            node: text for node in tree.nodes if node.text and (text := " ".join(node.text.split()))
        }
        self._text_nodes = list(self.texts)
        self._reader = DateReader(self.language, self._clock(now) or now)
        self.titles = self._find_titles()
        self._read_elements()
        self._read_dates()
        self._tally()

    def prose(self, start: int, end: int) -> float:
        """How many characters look like someone's own writing."""
        return self._prose[end] - self._prose[start]

    def furniture(self, start: int, end: int) -> int:
        """How many pieces of the template there are: repeated labels, dates and users' names."""
        return self._furniture[end] - self._furniture[start]

    def stamps_in(self, start: int, end: int) -> list[Stamp]:
        first, last = (bisect_left(self._stamp_places, place) for place in (start, end))
        return self.stamps[first:last]

    def users_in(self, start: int, end: int) -> Sequence[Node]:
        return between(self.users, start, end)

    def texts_in(self, start: int, end: int) -> Sequence[Node]:
        return between(self._text_nodes, start, end)

    def set_aside(self, ranges: Iterable[tuple[int, int]], role: int) -> None:
        """Give parts of the page a role that their markup did not show."""
        self.roles = self.roles.copy()
        for start, end in ranges:
            self.roles[start:end] = [had | role for had in self.roles[start:end]]
        self.users = [user for user in self.users if self.roles[user.index] in _BYLINE_ROLES]
        self.stamps = [stamp for stamp in self.stamps if self.roles[stamp.node.index] in _BYLINE_ROLES]
        self._tally()

    def _clock(self, fetched: datetime) -> datetime | None:
        """The time that a page shows as the present. On an archived page, "Today" is that day."""
        texts = [text for text in self.texts.values() if len(text) <= _LONGEST_LABEL]
        shown = [text for text in texts[:15] if _BARE_CLOCK.fullmatch(text)]
        shown += [text for text in texts[:150] + texts[-60:] if _CLOCK_LABEL.match(text)]
        found = (DateReader(self.language, fetched).find(text) for text in shown)
        return next((date.time for date in found if date and date.precision == 3 and not date.relative), None)

    def _find_titles(self) -> list[Node]:
        """The headings that the window's title repeats."""
        window = self.tree.title
        headings = (node for node in self.tree.nodes if node.tag in ("h1", "h2"))
        return [node for node in headings if len(text := self.tree.text(node)) > 3 and text[:40] in window]

    def _read_elements(self) -> None:
        lengths = [0, *accumulate(len(self.texts.get(node, "")) for node in self.tree.nodes)]
        for node in self.tree.nodes:
            if node.parent is None:
                continue
            role = self.roles[node.parent.index]
            if node.tag:
                length = lengths[node.end] - lengths[node.index]
                own = _role(node.tag, node.names, is_small=node.end - node.index < 20)
                # A wrapper of most of the page, or of the thread and its title, may be named after any part.
                if own & (EXTRA | AROUND) and (
                    length > 0.5 * lengths[-1] or (any(map(node.holds, self.titles[:3])) and length > 300)
                ):
                    own = 0
                role |= own
                if role in _BYLINE_ROLES and node.attributes:
                    self._read_attributes(node, length)
            self.roles[node.index] = role

    def _read_attributes(self, node: Node, length: int) -> None:
        if length > _LONGEST_LABEL:
            return
        if (node.link is node and PROFILE.search(node.get("href"))) or (
            length and USER_NAMES.search(node.names)
        ):
            self.users.append(node)
        for name, value in node.attributes.items():
            gives_date = _DATE_ATTRIBUTE.match(name) or (name == "content" and "date" in node.names)
            if value and gives_date and (written := machine_date(value)):
                self.stamps.append(Stamp(node, written, machine_readable=True))
                return
        # A vague date, or one that a script will fill in, often has the full one as its tooltip.
        title = node.get("title") or node.get("datetime")
        if (
            6 <= len(title) <= 60
            and _NUMBER.search(title)
            and node.tag != "img"
            and not OTHER_DATE.search(title)
        ):
            written = machine_date(title) or self._reader.find(title)
            shows_date = _DATE_NAMES.search(node.names) or node.tag == "time"
            if written and (shows_date or self._reader.find(self.tree.text(node), expected=True)):
                self.stamps.append(Stamp(node, written))

    def _read_dates(self) -> None:
        dated = _indexes(stamp.node for stamp in self.stamps)
        for node, text in self.texts.items():
            if (
                len(text) > _LONGEST_LABEL
                or node.index in dated
                or self.roles[node.index] not in _BYLINE_ROLES
            ):
                continue
            expected = len(text) < 30 and any(
                _expects_date(above.tag, above.names) for above in node.lineage(3)
            )
            written = self._reader.find(text, expected=expected)
            if written and (written.precision == 3 or text.count(" ") < 10):
                self.stamps.append(Stamp(node, self._with_neighbours(node, written)))
        self._dated = _indexes(stamp.node for stamp in self.stamps)
        unlabelled = (stamp for stamp in self.stamps if not OTHER_DATE.search(self._label_of(stamp.node)))
        self.stamps = sorted(unlabelled, key=lambda stamp: stamp.node.index)

    def _label_of(self, date: Node) -> str:
        label = _NUMBER.split(self.tree.text(date))[0]
        for before in self.texts_in(max(date.index - 6, 0), date.index)[-1:]:
            text = self.texts[before]
            # Another link before it is a name or a button, such as "Edit".
            if len(text) < 35 and before.link in (None, date.link) and not _NUMBER.search(text):
                label += text
        return label

    def _with_neighbours(self, node: Node, written: Written) -> Written:
        """The year or the time of day may have an element of its own."""
        for above in node.lineage(3) if written.precision == 2 else ():
            if above.tag and above.end - above.index < 16:
                text = " ".join(self.texts[part] for part in self.texts_in(above.index, above.end))
                fuller = self._reader.find(text) if len(text) < _LONGEST_LABEL else None
                if fuller and (fuller.time.month, fuller.time.day) == (written.time.month, written.time.day):
                    written = fuller
        return written

    def _tally(self) -> None:
        size = len(self.tree.nodes)
        prose, furniture = [0.0] * size, [0] * size
        labels = {
            node: (node.parent.path, _NUMBER.sub("0", text) if len(text) < 40 else text)
            for node, text in self.texts.items()
            if node.parent and not self.roles[node.index]
        }
        repeats = Counter(labels.values())
        named = _indexes(self.users + self.titles)
        titles = {self.tree.text(title) for title in self.titles}
        for node, text in self.texts.items():
            role, index = self.roles[node.index], node.index
            if role:
                prose[index] = 0 if role & (EXTRA | AROUND) else len(text) / 2
            elif index in self._dated:
                furniture[index] = 2
            elif index in named or text in titles:
                furniture[index] = 1
            elif repeats[labels[node]] > 1:
                furniture[index] = 1
                prose[index] = len(text) / 4 if len(text) > _LONGEST_LABEL else 0
            else:
                prose[index] = len(text) / 10 if node.link else len(text)
        self._prose = [0.0, *accumulate(prose)]
        self._furniture = [0, *accumulate(furniture)]
        self._stamp_places = [stamp.node.index for stamp in self.stamps]


def _indexes(nodes: Iterable[Node]) -> set[int]:
    return {index for node in nodes for index in range(node.index, node.end)}


@lru_cache(maxsize=8192)
def _expects_date(tag: str, names: str) -> bool:
    return tag == "time" or _DATE_NAMES.search(names) is not None


def between(nodes: Sequence[Node], start: int, end: int) -> Sequence[Node]:
    """Those of some nodes, in reading order, that lie in a range."""
    first, last = (bisect_left(nodes, place, key=lambda node: node.index) for place in (start, end))
    return nodes[first:last]


def is_named_as_body(node: Node) -> bool:
    return _BODY.search(node.names) is not None


@lru_cache(maxsize=8192)
def _role(tag: str, names: str, *, is_small: bool) -> int:
    names = _NOT_QUOTE.sub("", _STATE.sub("", names))
    if tag == "button" or _EXTRA.search(names):
        return EXTRA
    # Some engines put every post in a <blockquote>.
    if _QUOTE.search(names) or (tag == "blockquote" and not _BODY.search(names)):
        return QUOTE
    if is_small and _EDIT_NOTE.search(names):
        return EXTRA
    if tag in ("pre", "code"):
        return CODE
    return AROUND if tag == "nav" or _AROUND.search(_POSTS_OWN_SIDEBAR.sub("", names)) else 0

"""Signatures with no mark, known by the sender's name and by how the sender ends other messages."""

import re
from collections import defaultdict
from collections.abc import Sequence

from threadwise.posts import Post
from threadwise.sources.mail.signatures import PROSE_OR_CODE

_WORD = re.compile(r"[^\W\d_]+")
_LINK = re.compile(r"https?://|www\.")
_LINES_COMPARED = 40
_LINES_BELOW_A_NAME = 6
# With no name above it, an ending may be an answer given twice, so it must be a habit to count.
_HABIT_THREADS = 3
_HABIT_SHARE = 0.3
# Anything shorter may be "Thanks in advance", which tells how a thread stands.
_LONGEST_FAREWELL_LINES = 2
_LONGEST_FAREWELL_LETTERS = 100


class SignOffs:
    """What it learns from one batch of posts also serves the next."""

    def __init__(self) -> None:
        self._names: defaultdict[str | None, set[str]] = defaultdict(set)
        self._threads: defaultdict[str | None, set[str]] = defaultdict(set)
        self._uses: dict[int, int] = {}

    def set_apart(self, posts: Sequence[Post]) -> list[Post]:
        """The posts, with a `-- ` line above each such signature."""
        endings = [_ending(post.body or "") for post in posts]
        counted: set[tuple[int, str]] = set()
        for post, ending in zip(posts, endings, strict=True):
            thread = post.parent_id or post.id
            self._names[post.author].update(_words(post.author_name or ""))
            self._threads[post.author].add(thread)
            counted.update((_key(post, line), thread) for line in ending.values())
        for key, _ in counted:
            self._uses[key] = self._uses.get(key, 0) + 1
        marked = [self._marked(post, ending) for post, ending in zip(posts, endings, strict=True)]
        # Most lines never recur, and would fill the memory of a large import.
        self._uses = {key: uses for key, uses in self._uses.items() if uses > 1}
        return marked

    def _marked(self, post: Post, ending: dict[int, str]) -> Post:
        lines = (post.body or "").split("\n")
        starts = [*self._from_name(post, ending), *self._from_habit(post, ending, lines)]
        if not starts:
            return post
        below = [line for line in lines[min(starts) :] if line != "-- "]
        return post._replace(body="\n".join(["\n".join(lines[: min(starts)]).rstrip(), "", "-- ", *below]))

    def _from_name(self, post: Post, ending: dict[int, str]) -> list[int]:
        """Lines with the sender's name, and under it only what is usual there, or titles and places."""
        names, starts, unusual = self._names[post.author], [], 0
        for place, line in reversed(ending.items()):
            words = _words(line)
            known = sum(word in names for word in words)
            if known > len(words) / 2 and not PROSE_OR_CODE.search(line) and (known > 1 or not unusual):
                starts.append(place)
            elif words and self._uses[_key(post, line)] == 1:
                unusual += 1
                if unusual > _LINES_BELOW_A_NAME or len(words) > 8 or PROSE_OR_CODE.search(line[:200]):
                    break
        return starts

    def _from_habit(self, post: Post, ending: dict[int, str], lines: list[str]) -> list[int]:
        """First lines of last paragraphs that the sender writes under many messages."""
        needed = max(_HABIT_THREADS, _HABIT_SHARE * len(self._threads[post.author]))
        starts, block = [], []
        for place, line in reversed(ending.items()):
            if _words(line) and self._uses[_key(post, line)] < needed:
                break
            block.append(line)
            text = "".join(block)
            is_long = len(block) > _LONGEST_FAREWELL_LINES or len(text) > _LONGEST_FAREWELL_LETTERS
            is_announced = "".join(lines[max(place - 2, 0) : place]).rstrip().endswith(":")
            if not lines[place - 1].strip() and not is_announced and (is_long or _LINK.search(text)):
                starts.append(place)
        return starts


def _ending(body: str) -> dict[int, str]:
    """The sender's last run of lines, by their places. The very first line is never part of it."""
    lines = body.partition("\n-- \n")[0].split("\n")
    own = [place for place, line in enumerate(lines) if line.strip() and not line.startswith(">")]
    last = own[1:][-_LINES_COMPARED:]
    quoted = next((place for place in range(last[-1] if last else 0, 0, -1) if lines[place][:1] == ">"), 0)
    return {place: lines[place] for place in last if place > quoted}


def _words(line: str) -> list[str]:
    return _WORD.findall(line.casefold())


def _key(post: Post, line: str) -> int:
    return hash((post.author, *_words(line)))

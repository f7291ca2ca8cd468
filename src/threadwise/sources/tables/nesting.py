"""Finding the posts in a JSON value, however it wraps them and nests their replies."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from threadwise.errors import ThreadwiseError
from threadwise.sources.subjects import title_of
from threadwise.sources.tables.columns import FIELDS, in_order, plain_name
from threadwise.sources.tables.objects import Object, as_records, flattened, is_aside, objects_in
from threadwise.sources.unread import refuse_chat_json

# Columns: a post's number in its file, that of the post that it stands inside, and its list's name.
ROW, ABOVE, LEVEL = "row", "above", "level"
MAX_DEPTH = 200


_THREADS = {"threads", "topics", "questions", "discussions", "issues", "forums", "categories", "boards"}
_WHOLE_THREAD = {"posts", "messages"}
_REPLY_LISTS = {"replies", "answers", "comments", "children", "responses", *_WHOLE_THREAD}
_REPLIES = {"reply", "answer", "acceptedanswer", "bestanswer", "suggestedanswer", *_REPLY_LISTS}
_QUESTION = ("question", "topic", "thread", "discussion", "issue", "post", "submission")
_ENOUGH = [{"id", "title"}, {"id", "body"}, {"id", "parent_id"}, {"created", "body"}]
_INHERITED = ("title", "tags", "category", "closed", "url", "accepted_reply")


class Entry(NamedTuple):
    place: int
    row: int
    above: int | None
    level: str
    cells: Object


class PostFinder:
    def __init__(self, chosen: Mapping[str, str], name: str) -> None:
        self._name = name
        self._rows = count(1)
        self._place = 0
        self._field_of = {key: field for field, keys in reversed(FIELDS.items()) for key in keys} | {
            plain_name(key): field for field, key in in_order(chosen).items()
        }
        self._keys = cache(self._keys_of_fields)

    def posts_in(self, value: Any, place: int) -> list[Entry]:
        """Each post, before those inside it. Failing any, the likeliest objects, for an error to describe."""
        self._place = place
        value = as_records(value)
        found: list[Entry] = []
        others: list[Object] = []
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and self._is_plain_row(item):
                found.append(self._entry(None, "", item))
                continue
            refuse_chat_json(item, self._name)
            before = len(found)
            found += self._within(item, None, "", 0)
            if len(found) == before and isinstance(item, dict):
                if self._fields(item).keys() & {"id", "created"} and not self._wraps(item):
                    found.append(self._entry(None, "", flattened(item)))
                else:
                    longest = max([[], *map(objects_in, item.values())], key=len)
                    others += longest or [item]
        return found or [self._entry(None, "", flattened(item)) for item in others]

    def _is_plain_row(self, item: Object) -> bool:
        """Most files hold nothing else, and need no search."""
        keys = self._keys(tuple(item))
        if not ("id" in keys and "created" in keys):
            return False
        kinds = list(map(type, item.values()))
        return dict not in kinds and kinds.count(list) == isinstance(item.get(keys.get("tags", "")), list)

    def _wraps(self, item: Object) -> bool:
        return any(
            plain_name(key) in _THREADS | _WHOLE_THREAD and objects_in(part) for key, part in item.items()
        )

    def _within(self, value: Any, above: int | None, level: str, depth: int) -> Iterator[Entry]:
        if depth > MAX_DEPTH:
            raise ThreadwiseError(f"{self._name} is nested too deeply, over {MAX_DEPTH} levels. Flatten it.")
        if isinstance(value, list):
            for item in value:
                yield from self._within(item, above, level, depth + 1)
        elif isinstance(value, dict):
            value = self._with_question_outermost(value) if above is None else value
            inner = {key: part for key, part in value.items() if isinstance(part, dict | list) and part}
            cells = flattened(value) if inner else value
            if inner and above is None and (posts := self._as_whole_thread(cells, inner)):
                yield from self._post(*posts, None, "", depth)
            elif self._is_post(cells, level) and not any(self._lists(inner, _THREADS)):
                yield from self._post(cells, inner, above, level, depth)
            else:
                for key, part in inner.items():
                    is_named = above is None and plain_name(key) in _REPLIES
                    if not is_aside(key):
                        yield from self._within(part, above, key if is_named else level, depth + 1)

    def _post(
        self, cells: Object, inner: Object, above: int | None, level: str, depth: int
    ) -> Iterator[Entry]:
        yield (entry := self._entry(above, level, cells))
        for key, part in inner.items():
            is_field = plain_name(key) in self._field_of
            if plain_name(key) in _REPLIES or (isinstance(part, list) and not is_field and not is_aside(key)):
                found = list(self._within(part, entry.row, f".{key}", depth + 1))
                # Replies with no key that is known are counted as skipped, and not passed over.
                unknown = objects_in(part) if plain_name(key) in _REPLIES else []
                yield from found or (self._entry(entry.row, f".{key}", flattened(item)) for item in unknown)

    def _with_question_outermost(self, item: Object) -> Object:
        """{"question": {...}, "answers": [...]} as the question with its answers inside it."""
        question = next((item[key] for key in _QUESTION if isinstance(item.get(key), dict)), None)
        replies = {key: part for key, part in item.items() if plain_name(key) in _REPLIES} if question else {}
        return replies | question if question and replies and "body" not in self._fields(item) else item

    def _as_whole_thread(self, cells: Object, inner: Object) -> tuple[Object, Object] | None:
        """The question and its replies, where the thread's own object has no text but lists all its posts."""
        own = self._fields(cells)
        if "body" in own or not own.keys() & {"id", "title", "thread"}:
            return None
        for key, posts in self._lists(inner, _WHOLE_THREAD if "created" in own else _REPLY_LISTS):
            fields = [self._fields(flattened(post)) for post in posts]
            titles = {title_of(str(post["title"])) for post in fields if post.get("title")}
            threads = {str(post["thread"]) for post in fields if post.get("thread")}
            if len(titles) < 2 and len(threads) < 2:
                keys = self._keys(tuple(cells))
                inherited = {keys[field]: own[field] for field in _INHERITED if field in own}
                if "id" not in fields[0]:
                    inherited["id"] = own.get("id") or own.get("thread")
                stated = {name: cell for name, cell in flattened(posts[0]).items() if cell not in (None, "")}
                below = {name: part for name, part in posts[0].items() if isinstance(part, dict | list)}
                return inherited | stated, below | {key: posts[1:]}
        return None

    def _lists(self, inner: Object, names: set[str]) -> Iterator[tuple[str, list[Object]]]:
        """The lists with one of these names whose objects have a title or a body."""
        for key, part in inner.items():
            objects = objects_in(part) if plain_name(key) in names else []
            if objects and self._fields(objects[0]).keys() & {"title", "body"}:
                yield key, objects

    def _is_post(self, cells: Object, level: str) -> bool:
        fields = self._keys(tuple(cells))
        has = fields.keys()
        if plain_name(level) in _REPLIES:
            return "body" in has or "created" in has or has >= {"id", "author"}
        if level:
            return has >= {"created", "body"}
        return any(has >= needed for needed in _ENOUGH)

    def _entry(self, above: int | None, level: str, cells: Object) -> Entry:
        return Entry(self._place, next(self._rows), above, level, cells)

    def _fields(self, cells: Object) -> Object:
        return {field: cells[key] for field, key in self._keys(tuple(cells)).items()}

    def _keys_of_fields(self, keys: tuple[str, ...]) -> dict[str, str]:
        return {field: key for key in reversed(keys) if (field := self._field_of.get(plain_name(key)))}

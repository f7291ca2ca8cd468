"""Discourse threads saved as the API's JSON, a file each."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from threadwise import progress
from threadwise.errors import ThreadwiseError
from threadwise.sources.discourse.payloads import Category, Forum, Payload, read_categories, to_thread
from threadwise.sources.discourse.tags import hidden_tags
from threadwise.sources.protocol import Batch, Cursor, Source
from threadwise.sources.sync import MALFORMED, FetchedThread, to_batch

_CATEGORY_FILES = ("categories.json", "site.json")
_NUMBERS = {
    "id",
    "user_id",
    "category_id",
    "post_number",
    "reply_to_post_number",
    "post_type",
    "count",
    "stream",
}
_WHOLE = re.compile(r"-?[0-9]{1,18}")
_FILES_PER_BATCH = 1000
_FILES_TO_LOOK_AT = 50
_UNCHECKED = "in a category that may be restricted"
_TAGS_FILE = "tag_groups.json"
_CATEGORY_DOUBT = (
    "Nothing shows whether the category is restricted for {{:,}} of the threads, which were {}. "
    "Save the forum's /site.json beside the threads, logged in as when they were saved."
)
_TAG_DOUBT = (
    "The tags of {:,} of the threads were left out, because whoever saved them was logged in, and may have "
    f"seen tags that are only for staff. Save the forum's /{_TAGS_FILE} beside the threads."
)


def saved_discourse_source(path: Path, *, include_private: bool = False) -> Source | None:
    """None unless this is a saved thread, or a folder with some at any depth."""
    files = [path] if path.is_file() else sorted(path.rglob("*.json"), key=_numbered_first)
    if not any(map(_is_thread, files[:_FILES_TO_LOOK_AT])):
        return None
    return SavedThreads(path, files, include_private)


@dataclass(frozen=True)
class SavedThreads:
    path: Path
    files: Sequence[Path]
    include_private: bool
    site = None

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        forum = Forum(include_private=self.include_private)
        folder = self.path if self.path.is_dir() else self.path.parent
        for file in filter(Path.is_file, (folder / name for name in _CATEGORY_FILES)):
            try:
                forum.categories.update(read_categories(_load(file)))
            except MALFORMED:
                raise ThreadwiseError(f"{file} does not list Discourse categories. Save it again.") from None
        if (file := folder / _TAGS_FILE).is_file():
            try:
                hidden = hidden_tags(_load(file))
            except MALFORMED:
                raise ThreadwiseError(f"{file} does not list groups of tags. Save it again.") from None
            forum = replace(forum, is_public_tag=lambda tag: tag not in hidden)
        screen = _Screen(forum, knows_tags=file.is_file())
        with progress.task(f"Reading {self.path.name}", len(self.files)) as advance:
            for start in range(0, len(self.files), _FILES_PER_BATCH):
                files = self.files[start : start + _FILES_PER_BATCH]
                yield to_batch([thread for file in files if (thread := self._read(file, screen))])
                advance(len(files))
        if screen.doubts:
            yield replace(to_batch([]), problems=[one.format(count) for one, count in screen.doubts.items()])

    def _read(self, file: Path, screen: "_Screen") -> FetchedThread | None:
        try:
            topic = _load(file)
            return screen.read(topic) if "post_stream" in topic else None
        except (*MALFORMED, RecursionError):
            problem = f"{file} is damaged or is not a Discourse thread. Save it again from /t/ID.json."
            if file == self.path:
                raise ThreadwiseError(problem) from None
            return FetchedThread(file.name, whole=False, problem=problem)


@dataclass
class _Screen:
    """A thread does not say whether its category and tags are public, but all that a visitor sees is."""

    forum: Forum
    knows_tags: bool
    # How many threads each note is about.
    doubts: Counter[str] = field(default_factory=Counter)

    def read(self, topic: Payload) -> FetchedThread:
        forum, number, logged_in = self.forum, topic.get("category_id"), _was_logged_in(topic)
        if logged_in and topic.get("tags") and not self.knows_tags:
            self.doubts[_TAG_DOUBT] += 1
            topic = {**topic, "tags": []}
        if number is None or number in forum.categories or logged_in is False:
            return to_thread(topic, forum)
        # A list of categories that was saved by a visitor lacks just the restricted ones.
        is_suspect = bool(logged_in or forum.categories)
        category = Category.unnamed(number)._replace(restricted=is_suspect)
        thread = to_thread(topic, replace(forum, categories={number: category}))
        if forum.include_private:
            return thread
        self.doubts[_CATEGORY_DOUBT.format("left out" if is_suspect else "imported")] += 1
        if is_suspect:
            thread = FetchedThread(thread.id, [], Counter({_UNCHECKED: thread.skipped.total()}), whole=False)
        return thread


def _was_logged_in(topic: Payload) -> bool | None:
    """Whether whoever saved a thread had an account or a key. Discourse counts drafts only for those."""
    if topic.get("draft_sequence") is not None or (topic.get("details") or {}).get("can_create_post"):
        return True
    return False if "draft_sequence" in topic else None


def _load(file: Path) -> Any:
    return json.loads(file.read_bytes(), object_hook=_with_numbers)


def _with_numbers(entry: dict[str, Any]) -> dict[str, Any]:
    """Some tools save every number as text."""
    for key in _NUMBERS.intersection(entry):
        value = entry[key]
        if isinstance(value, str):
            entry[key] = int(value) if _WHOLE.fullmatch(value) else value
        elif isinstance(value, list):
            entry[key] = [int(item) for item in value]
    return entry


def _numbered_first(file: Path) -> tuple[bool, int, Path]:
    return not file.stem.isdecimal(), len(file.stem), file


def _is_thread(file: Path) -> bool:
    if file.suffix.lower() != ".json":
        return False
    with file.open("rb") as stream:
        head = stream.read(2**18)
    text = head.decode(json.detect_encoding(head), errors="ignore")
    return text.lstrip().startswith("{") and '"post_stream"' in text

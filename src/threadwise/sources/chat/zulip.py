"""Zulip's export of an organisation, and the JSON of the zulip-archive tool."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from threadwise import progress
from threadwise.posts import to_time
from threadwise.sources.chat.messages import DIRECT, PRIVATE, Channel, Message, Remarks
from threadwise.sources.chat.zulip_topics import as_notice, to_html, with_threads
from threadwise.sources.json_files import as_written_by, read_json
from threadwise.text.mentions import markdown_mention

_INDEX, _REALM, _MESSAGES = "stream_index.json", "realm.json", "messages-*.json"
_SYSTEM = ("Notification Bot", "Welcome Bot")
_TO_A_CHANNEL = 2
Item = Mapping[str, Any]


def zulip_export(path: Path, include_private: bool) -> "Zulip | None":
    for folder in (path, path / "zulip_json"):
        if (folder / _INDEX).is_file() or ((folder / _REALM).is_file() and any(folder.glob(_MESSAGES))):
            return Zulip(folder, include_private)
    return None


@dataclass
class Zulip:
    folder: Path
    include_private: bool

    @property
    def site(self) -> str:
        """Each server counts its own ids, and an archive names none. Its first day tells it from others."""
        times = [one.sent for channel in self._read[0] for one in channel.messages]
        return f"zulip-{min(times):%Y%m%d}" if times else "zulip"

    def channels(self, remarks: Remarks) -> Iterator[Channel]:
        channels, skipped = self._read
        remarks.skipped += skipped
        return map(with_threads, channels)

    @cached_property
    def _read(self) -> tuple[list[Channel], Counter[str]]:
        channels, skipped = dict[str, Channel](), Counter[str]()
        is_archive = (self.folder / _INDEX).is_file()
        for found in _archived(self.folder) if is_archive else _exported(self.folder, self.include_private):
            if isinstance(found, str):
                skipped[found] += 1
            else:
                channels.setdefault(found[0], Channel(found[0])).messages.append(found[1])
        # A later export is known for the same site's by its first posts, so the oldest channel leads.
        return sorted(channels.values(), key=lambda channel: channel.messages[0].sent), skipped


def _archived(folder: Path) -> Iterator[tuple[str, Message]]:
    """Each message with its channel's name."""
    with as_written_by("zulip-archive", folder / _INDEX):
        names = {str(about["id"]): name for name, about in read_json(folder / _INDEX)["streams"].items()}
    files = sorted(folder.glob("[0-9]*-*/*.json"))
    with progress.task("Reading Zulip's topics", len(files)) as advance:
        for file in files:
            number, _, spelt = file.parent.name.partition("-")
            channel, topic = names.get(number) or _decoded(spelt), _decoded(file.name.removesuffix(".json"))
            with as_written_by("zulip-archive", file):
                for item in read_json(file):
                    name = item["sender_full_name"].strip()
                    message = _message(item, item["timestamp"], name, name, to_html(item["content"], {}))
                    message.title, message.is_bot = topic, name.endswith(" Bot")
                    yield channel, (as_notice(message) if name in _SYSTEM else message)
            advance(1)


def _exported(folder: Path, include_private: bool) -> Iterator[tuple[str, Message] | str]:
    """The same, or why a message is left out."""
    with as_written_by("Zulip", folder / _REALM):
        realm = read_json(folder / _REALM)
        users = [*realm["zerver_userprofile"], *realm.get("zerver_userprofile_mirrordummy", ())]
        names = {_id(user): user["full_name"].strip() for user in users}
        bots = {_id(user) for user in users if user.get("is_bot")}
        system = {_id(user) for user in realm.get("zerver_userprofile_crossrealm", ())}
        streams = {_id(one): (str(one["name"]), bool(one["invite_only"])) for one in realm["zerver_stream"]}
        recipients = (one for one in realm["zerver_recipient"] if int(one["type"]) == _TO_A_CHANNEL)
        channels = {_id(one): streams[of] for one in recipients if (of := _id(one, "type_id")) in streams}
        reactions = Counter(_id(one, "message") for one in realm.get("zerver_reaction", ()))
    files = sorted(folder.glob(_MESSAGES))
    with progress.task("Reading Zulip's messages", len(files)) as advance:
        for file in files:
            with as_written_by("Zulip", file):
                for item in read_json(file)["zerver_message"]:
                    channel, is_private = channels.get(_id(item, "recipient"), (None, True))
                    sender = _id(item, "sender")
                    if channel is None or (is_private and not include_private):
                        yield DIRECT if channel is None else PRIVATE
                        continue
                    body = to_html(item["rendered_content"], names) if item.get("rendered_content") else None
                    sent = item.get("date_sent") or item["pub_date"]
                    message = _message(item, sent, sender, names.get(sender), body or _typed(item["content"]))
                    message.title, message.reactions = str(item["subject"]), reactions[message.id]
                    message.is_bot, message.is_private = sender in bots, is_private
                    yield channel, (as_notice(message) if sender in system else message)
            advance(1)


def _message(item: Item, sent: float | str, author: str, name: str | None, body: str) -> Message:
    time = to_time(
        datetime.fromisoformat(sent) if isinstance(sent, str) else datetime.fromtimestamp(sent, UTC)
    )
    return Message(_id(item), time, author or None, name or None, body)


def _id(item: Item, field: str = "id") -> str:
    """Other tools may have saved a number as text, or with a decimal point."""
    return str(int(item[field]))


def _typed(content: str) -> str:
    """A message that came from another service has no HTML until a server has made it."""
    return re.sub(r"@_?\*\*([^*|\n]{1,100})(?:\|\d+)?\*\*", lambda found: markdown_mention(found[1]), content)


def _decoded(name: str) -> str:
    return unquote(re.sub(r"\.(?=[0-9A-F]{2})", "%", name))

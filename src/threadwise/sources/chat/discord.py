"""DiscordChatExporter's JSON: a file for each channel or thread, or for each part of one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from threadwise import progress
from threadwise.posts import to_time
from threadwise.sources.chat.messages import DIRECT, NOTICE, PRIVATE, Channel, Message, Remarks, with_files
from threadwise.sources.files import first_bytes, suffix_of
from threadwise.sources.json_files import as_written_by, read_json
from threadwise.text.mentions import NOBODY, markdown_mention

_OPENING = re.compile(rb'[^\[{]*\{(?=.*"guild"\s*:\s*\{)(?=.*"channel"\s*:\s*\{)', re.S)
# Discord gives the messages of every deleted account to this one.
_DELETED_USER = "456226577798135808"
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
# An id begins with the milliseconds since this time.
_EPOCH_SECONDS = 1_420_070_400
Item = Mapping[str, Any]


def discord_export(path: Path, include_private: bool) -> "Discord | None":
    named = [file for file in sorted(path.rglob("[!.]*")) if suffix_of(file) == ".json"]
    # What the exporter downloads is in folders of its own.
    named = [file for file in named or [path] if file.is_file() and not file.parent.name.endswith("_Files")]
    files = [file for file in named if _OPENING.match(first_bytes(file).replace(b"\0", b""))]
    return Discord(files, include_private, sorted({*named} - {*files})) if files else None


class _Part(NamedTuple):
    exported: datetime
    # Of the channel itself, or of the one that the thread is in.
    channel: str
    name: str
    messages: list[Message]


@dataclass(frozen=True)
class Discord:
    files: Sequence[Path]
    include_private: bool
    unread: Sequence[Path] = ()
    # Ids are unique across servers.
    site: str = "discord.com"

    def channels(self, remarks: Remarks) -> Iterator[Channel]:
        parts: list[_Part] = []
        with progress.task("Reading Discord's channels", len(self.files)) as advance:
            for file in self.files:
                with as_written_by("DiscordChatExporter", file):
                    parts += self._read(file, remarks)
                advance(1)
        channels: dict[str, Channel] = {}
        for part in sorted(parts, key=lambda part: part.exported):
            channel = channels.setdefault(part.channel, Channel(part.name))
            channel.name = part.name
            channel.messages += part.messages
        remarks.notes += [f"{file} is not a Discord export, so it was not read." for file in self.unread]
        if names := sorted(f"#{channel.name}" for channel in channels.values()):
            remarks.notes.append(
                f"Discord's files do not say which channels are public. These were read: {', '.join(names)}."
            )
        return map(_with_titles, channels.values())

    def _read(self, file: Path, remarks: Remarks) -> Iterator[_Part]:
        export = read_json(file)
        guild, about, items = str(export["guild"]["id"]), export["channel"], export["messages"]
        id, kind = str(about["id"]), str(about["type"])
        if not kind.startswith(("Guild", "Direct")):
            raise ValueError(f"{kind!r} is no kind of channel")
        is_private, is_thread = "Private" in kind, kind.endswith("Thread")
        if (is_direct := kind.startswith("Direct")) or (is_private and not self.include_private):
            remarks.skipped[DIRECT if is_direct else PRIVATE] += len(items)
            return
        written = [item for item in items if item["type"] in ("Default", "Reply")]
        remarks.skipped.update([NOTICE] * (len(items) - len(written)))
        shared: dict[str, Any] = {"file": file, "is_private": is_private}
        if is_thread:
            after = (export.get("dateRange") or {}).get("after")
            began = _EPOCH_SECONDS + (int(id) >> 22) / 1000
            is_whole = not after or to_time(after).timestamp() <= began
            # A thread has the id of the message that it began with, here or in its channel.
            shared |= {"thread": id, "title": str(about["name"]), "may_lead": is_whole}
        yield _Part(
            to_time(export.get("exportedAt") or datetime.min),
            str(about.get("categoryId") or about["category"]) if is_thread else id,
            str(about["category" if is_thread else "name"]),
            [_message(item, f"https://discord.com/channels/{guild}/{id}", shared) for item in written],
        )


def _with_titles(channel: Channel) -> Channel:
    titles = {one.thread: one.title for one in channel.messages if one.thread}
    channel.messages = [
        replace(one, thread=one.id, title=titles[one.id]) if one.id in titles else one
        for one in channel.messages
    ]
    return channel


def _message(item: Item, address: str, shared: Mapping[str, Any]) -> Message:
    author, is_gone = item["author"], str(item["author"]["id"]) == _DELETED_USER
    text = _with_mentions(item["content"] or "", item.get("mentions") or ())
    stickers = [f":{sticker['name']}:" for sticker in item.get("stickers") or ()]
    files = [file.get("fileName") or "" for file in item.get("attachments") or ()]
    above = (item.get("reference") or {}).get("messageId") if item["type"] == "Reply" else None
    return Message(
        id=str(int(item["id"])),
        sent=to_time(datetime.fromisoformat(item["timestamp"])),
        author=None if is_gone else str(author["id"]),
        name=None if is_gone else _name(author),
        body=with_files(text or " ".join(stickers), files),
        reactions=sum(int(reaction["count"]) for reaction in item.get("reactions") or ()),
        is_bot=bool(author.get("isBot")),
        reply_to=str(above) if above else None,
        url=f"{address}/{item['id']}",
        **shared,
    )


def _with_mentions(text: str, users: Sequence[Item]) -> str:
    """The exporter writes a mention as `@Name` or, if told to leave markup alone, as `<@123>`."""
    if "<" in text:
        names = {str(user["id"]): markdown_mention(_name(user)) for user in users}
        text = re.sub(r"<@!?(\d+)>", lambda found: names.get(found[1], NOBODY), text)
        text = _CUSTOM_EMOJI.sub(r"\1", text)
    if users and "@" in text:
        spelt = "|".join(map(re.escape, sorted(map(_name, users), key=len, reverse=True)))
        text = re.sub(rf"(?<!\w)(?<!\*\*)@({spelt})(?!\w)", lambda found: markdown_mention(found[1]), text)
    return text.strip()


def _name(user: Item) -> str:
    return str(user.get("nickname") or user["name"]).strip()

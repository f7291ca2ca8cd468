"""Slack's export: a list of channels, and for each a folder with a file a day."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from threadwise import progress
from threadwise.sources.chat.messages import NOTICE, Channel, Message, Remarks, with_files
from threadwise.sources.chat.slack_markup import to_markdown
from threadwise.sources.json_files import as_written_by, read_json

DAYS = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].json"
_WRITTEN = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message", "bot_message")
# The folders of direct messages, between two people or more.
_DIRECT = re.compile(r"D[A-Z0-9]+$|mpdm-")
Item = Mapping[str, Any]


def slack_export(path: Path, include_private: bool) -> "Slack | None":
    is_export = (path / "channels.json").is_file() and any(path.glob(f"*/{DAYS}"))
    return Slack(path, include_private) if is_export else None


@dataclass(frozen=True)
class Slack:
    folder: Path
    include_private: bool
    # Ids are unique across workspaces.
    site: str = "slack.com"

    def channels(self, remarks: Remarks) -> Iterator[Channel]:
        """Folders that neither list names, as those of direct messages, are never opened."""
        listed = self._listed("channels.json")
        listed += [group | {"is_private": True} for group in self._listed("groups.json")]
        folders = {_composed(day.parent.name): day.parent for day in self.folder.glob(f"*/{DAYS}")}
        named = {spelt for one in listed for spelt in _spellings(one["name"])}
        if unnamed := sorted(name for name in folders.keys() - named if not _DIRECT.match(name)):
            remarks.notes.append(
                f"channels.json does not list {', '.join(unnamed)}, so no message there was read."
            )
        listed = [one for one in listed if not (one.get("is_im") or one.get("is_mpim"))]
        wanted = [one for one in listed if self.include_private or not one.get("is_private")]
        if left_out := len(listed) - len(wanted):
            remarks.notes.append(f"Private channels left out: {left_out:,}. --include-private reads them.")
        users = {user["id"]: user for user in self._listed("org_users.json") + self._listed("users.json")}
        with as_written_by("Slack", self.folder / "users.json"):
            names = {id: _name(user, user.get("profile") or {}) or id for id, user in users.items()}
        names |= {one["id"]: one["name"] for one in wanted}
        with progress.task("Reading Slack's channels", len(wanted)) as advance:
            for one in wanted:
                channel = Channel(one["name"])
                folder = next(filter(None, map(folders.get, _spellings(channel.name))), None)
                for file in sorted(folder.glob(DAYS)) if folder else ():
                    with as_written_by("Slack", file):
                        found = [_message(item, one, users, names) for item in read_json(file)]
                    channel.messages += filter(None, found)
                    remarks.skipped.update(NOTICE for message in found if not message)
                yield channel
                advance(1)

    def _listed(self, name: str) -> list[dict[str, Any]]:
        if not (file := self.folder / name).is_file():
            return []
        with as_written_by("Slack", file):
            return [one | {"id": str(one["id"]), "name": str(one["name"])} for one in read_json(file)]


def _message(item: Item, channel: Item, users: Mapping[str, Item], names: dict[str, str]) -> Message | None:
    ts, thread, subtype = item["ts"], item.get("thread_ts"), item.get("subtype")
    if subtype not in (*_WRITTEN, "tombstone"):
        return None
    message = Message(
        id=f"{channel['id']}-{_stamp(ts)}",
        sent=datetime.fromtimestamp(float(ts), UTC),
        author=None,
        name=None,
        body="",
        thread=f"{channel['id']}-{_stamp(thread)}" if thread else None,
        url=f"https://slack.com/archives/{channel['id']}/p{_stamp(ts).replace('.', '')}",
        is_private=bool(channel.get("is_private")),
    )
    if subtype == "tombstone":
        return message
    author = message.author = str(item.get("user") or item.get("bot_id") or "") or None
    if author and author not in names and (profile := item.get("user_profile")):
        # A guest from another workspace is in no list.
        names[author] = _name(profile, profile) or author
    message.name = names.get(author or "") or str(item.get("username") or "") or None
    # What a person sends through an app has the app's id too.
    user = users.get(author or "", {"is_bot": "bot_id" in item})
    message.is_bot = bool(user.get("is_bot")) or subtype == "bot_message" or author == "USLACKBOT"
    text, files = item.get("text") or "", [file.get("name") or "" for file in item.get("files") or ()]
    # A person cannot send nothing, so a message with no text was a file.
    message.body = with_files(to_markdown(text, names), files if text else files or [""])
    message.reactions = sum(int(reaction["count"]) for reaction in item.get("reactions") or ())
    return message


def _spellings(channel: str) -> list[str]:
    """What a channel's folder may be called. A zip may not say that its names are UTF-8."""
    return [_composed(channel), channel.encode().decode("cp437")]


def _composed(name: str) -> str:
    """macOS may save an accent apart from its letter."""
    return unicodedata.normalize("NFC", name.strip())


def _stamp(ts: str | float) -> str:
    return f"{float(ts):.6f}"


def _name(user: Item, profile: Item) -> str:
    return str(profile.get("display_name") or profile.get("real_name") or user.get("name") or "").strip()

"""Synthetic exports, laid out as each service's are."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

START = datetime(2024, 3, 1, 10, tzinfo=UTC)
NAMES = {"ann": "Ann Lee", "bob": "Bob", "cy": "Cy", "deploy": "Deploy"}
NUMBERS = {user: number for number, user in enumerate(NAMES, 11)}


class Said(NamedTuple):
    """A message is known by its `minute`."""

    minute: int
    user: str
    text: str
    thread: int | None = None
    fields: dict | None = None

    @property
    def time(self):
        return START + timedelta(minutes=self.minute)


def stamp(minute):
    return f"{START.timestamp() + 60 * minute:.6f}"


def slack(write, folder, messages, **others):
    """`others` has the messages of further folders."""
    users = [
        {"id": f"U{user}", "name": user, "is_bot": user == "deploy"}
        | {"profile": {"real_name": name, "email": f"{user}@example.org"}}
        for user, name in NAMES.items()
    ]
    write(f"{folder}/users.json", users)
    write(f"{folder}/groups.json", [{"id": "G1", "name": "staff"}])
    write(f"{folder}/mpims.json", [{"id": "G2", "name": "mpdm-ann--bob-1"}])
    write(f"{folder}/dms.json", [{"id": "D1"}])
    for channel, some in {"help": messages, **others}.items():
        days = {}
        for one in some:
            item = {"type": "message", "ts": stamp(one.minute), "user": f"U{one.user}", "text": one.text}
            item |= {} if one.thread is None else {"thread_ts": stamp(one.thread)}
            days.setdefault(one.time.date(), []).append(item | (one.fields or {}))
        for day, items in days.items():
            write(f"{folder}/{channel}/{day}.json", items)
    return write(f"{folder}/channels.json", [{"id": "C1", "name": "help"}]).parent


def snowflake(minute):
    return str(int((START.timestamp() + 60 * minute - 1_420_070_400) * 1000) << 22)


def discord_user(user):
    return {"id": str(NUMBERS[user]), "name": user, "nickname": NAMES[user], "isBot": user == "deploy"}


def discord(messages, kind="GuildTextChat", thread=None, after=None):
    """A message's `thread` is the one that it replies to. With `thread`, the file is that thread's."""
    channel = {"id": "7", "type": kind, "categoryId": "6", "category": "Support", "name": "help"}
    if thread is not None:
        channel |= {"id": snowflake(thread), "categoryId": "7", "category": "help", "name": "Export fails"}
    items = [
        {
            "id": snowflake(one.minute),
            "type": "Default" if one.thread is None else "Reply",
            "timestamp": one.time.isoformat(),
            "content": one.text,
            "author": discord_user(one.user),
            "reference": None if one.thread is None else {"messageId": snowflake(one.thread)},
        }
        | (one.fields or {})
        for one in messages
    ]
    return {"guild": {"id": "1"}, "channel": channel, "dateRange": {"after": after}, "messages": items}


def zulip_export(write, folder, messages):
    """Recipient 1 is a public channel, 2 a private one, 3 a person and 4 a group."""
    realm = {
        "zerver_realm": [{"string_id": "synthetic"}],
        "zerver_userprofile": [
            {"id": NUMBERS[user], "full_name": name, "is_bot": user == "deploy", "api_key": "SECRET"}
            for user, name in NAMES.items()
        ],
        "zerver_userprofile_crossrealm": [{"id": 1}],
        "zerver_stream": [
            {"id": 5, "name": "help", "invite_only": False},
            {"id": 6, "name": "staff", "invite_only": True},
        ],
        "zerver_recipient": [
            {"id": id, "type": kind, "type_id": of}
            for id, kind, of in [(1, 2, 5), (2, 2, 6), (3, 1, 5), (4, 3, 5)]
        ],
        "zerver_reaction": [{"message": 100}, {"message": 100}],
    }
    items = [
        {"id": 100 + one.minute, "sender": NUMBERS[one.user], "recipient": 1, "subject": "Export fails"}
        | {"content": one.text, "rendered_content": f"<p>{one.text}</p>", "date_sent": one.time.timestamp()}
        | (one.fields or {})
        for one in messages
    ]
    write(f"{folder}/messages-000001.json", {"zerver_message": items})
    return write(f"{folder}/realm.json", realm).parent


def zulip_archive(write, folder, topics):
    for topic, messages in topics.items():
        items = [
            {"id": 100 + one.minute, "sender_full_name": NAMES.get(one.user, one.user)}
            | {"content": f"<p>{one.text}</p>", "timestamp": int(one.time.timestamp())}
            for one in messages
        ]
        write(f"{folder}/zulip_json/5-help/{topic}.json", items)
    return write(f"{folder}/zulip_json/stream_index.json", {"streams": {"help": {"id": 5}}}).parents[1]

"""Files that people bring and that Threadwise does not read, so that each is refused for its true reason."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from threadwise.errors import ThreadwiseError
from threadwise.sources.files import suffix_of

_AS_TABLE = "a table of posts with id, parent_id, author, created and body"
_ADVICE = {
    (".pst", ".ost", ".msg", ".olm"): "is in Outlook's own format. Save the mail as mbox or as .eml files.",
    (
        ".zst",
        ".bz2",
        ".xz",
        ".rar",
    ): "is packed in a way that is not read. Unpack it and import what it holds.",
    (".sql",): "is a database's dump. Load it, and export its table of posts as CSV.",
}


def refuse_by_name(path: Path) -> None:
    for suffixes, advice in _ADVICE.items():
        if suffix_of(path) in suffixes and path.is_file():
            raise ThreadwiseError(f"{path} {advice}")


def refuse_chat_table(header: Sequence[str], name: str) -> None:
    if list(header[:4]) == ["AuthorID", "Author", "Date", "Content"]:
        raise ThreadwiseError(
            f"{name} is a Discord export in CSV, which has no message ids and does not say what replies to "
            "what. Export the channel as JSON, and import that."
        )
    if set(header) == {"id", "sender_full_name", "timestamp", "content"}:
        raise _only_a_part(name, "a Zulip archive", "stream_index.json")


def refuse_issue_comments(header: Sequence[str], fields: Collection[str], name: str) -> None:
    """Read as a table, each would be a question. `fields` are those of ours that it has."""
    if "issue_url" in header and not {"title", "thread", "parent_id"}.intersection(fields):
        raise ThreadwiseError(
            f"{name} has comments as GitHub's REST API lists them, without their issues. Import "
            "https://github.com/OWNER/NAME/issues instead, or a file from `gh issue list --json`."
        )


def refuse_chat_json(item: Any, name: str) -> None:
    """Read as a table, a part of an export would lose its threads, and might be of direct messages."""
    if not isinstance(item, dict):
        return
    if "guild" in item and "messages" in item:
        raise ThreadwiseError(f"{name} is not as DiscordChatExporter writes it. Export it again, as JSON.")
    if "zerver_message" in item or "zerver_realm" in item:
        raise _only_a_part(name, "a Zulip export", "realm.json and its messages")
    if "ts" in item and item.get("type") == "message" and "id" not in item:
        raise _only_a_part(name, "a Slack export", "channels.json")
    if "chats" in item or (
        "messages" in item and str(item.get("type")).endswith(("group", "_chat", "channel"))
    ):
        raise ThreadwiseError(
            f"{name} is a Telegram export, which Threadwise does not read. Turn it into {_AS_TABLE}."
        )


def _only_a_part(name: str, export: str, mark: str) -> ThreadwiseError:
    return ThreadwiseError(
        f"{name} is only a part of {export}. Import the whole archive, or the folder that holds {mark}."
    )

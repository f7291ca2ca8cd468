"""The source of a chat export, whichever service's it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from threadwise.posts import Post, to_table
from threadwise.sources.chat.discord import Discord, discord_export
from threadwise.sources.chat.messages import Export, Remarks
from threadwise.sources.chat.slack import slack_export
from threadwise.sources.chat.threads import in_threads
from threadwise.sources.chat.zulip import zulip_export
from threadwise.sources.protocol import Batch, Cursor, Source


@dataclass(frozen=True)
class Chat:
    export: Export

    @property
    def site(self) -> str:
        return self.export.site

    @property
    def is_whole(self) -> bool:
        return not (isinstance(self.export, Discord) and self.export.unread)

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        remarks = Remarks()
        for channel in self.export.channels(remarks):
            threaded = in_threads(channel, remarks.skipped)
            yield Batch(to_table(threaded.posts), maybe_replies=threaded.doubts)
        yield Batch(to_table([]), remarks.skipped, problems=remarks.notes)


def chat_source(path: Path, *, include_private: bool) -> Chat | None:
    exports = (read(path, include_private) for read in (slack_export, zulip_export, discord_export))
    return next((Chat(export) for export in exports if export), None)


def read_together(sources: Sequence[Source]) -> list[Source]:
    """Discord's threads are in files apart from their channel's, so all of an import's are read as one."""
    exports = {
        place: source.export
        for place, source in enumerate(sources)
        if isinstance(source, Chat) and isinstance(source.export, Discord)
    }
    if len(exports) < 2:
        return list(sources)
    whole = _Together(list(exports.values()))
    return [_Share(exports[place], whole) if place in exports else one for place, one in enumerate(sources)]


@dataclass
class _Together:
    exports: list[Discord]

    @cached_property
    def read(self) -> tuple[dict[Path | None, list[Post]], dict[str, str], Remarks]:
        """The posts of each file, the doubts of all, and the remarks."""
        files = [file for export in self.exports for file in export.files]
        unread = [file for export in self.exports for file in export.unread]
        posts, doubts, remarks = dict[Path | None, list[Post]](), dict[str, str](), Remarks()
        for channel in Discord(files, self.exports[0].include_private, unread).channels(remarks):
            threaded, origins = in_threads(channel, remarks.skipped), {m.id: m.file for m in channel.messages}
            doubts |= threaded.doubts
            for post in threaded.posts:
                posts.setdefault(origins[post.id], []).append(post)
        return posts, doubts, remarks


@dataclass(frozen=True)
class _Share(Chat):
    export: Discord
    whole: _Together

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        posts, doubts, remarks = self.whole.read
        own = to_table(post for file in self.export.files for post in posts.get(file, ()))
        remarks = remarks if self.export is self.whole.exports[0] else Remarks()
        yield Batch(
            own, remarks.skipped, problems=remarks.notes, maybe_replies=doubts, may_be_empty=bool(posts)
        )

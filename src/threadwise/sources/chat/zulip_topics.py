"""Zulip's topics as threads, and its HTML as a post's body."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import timedelta

from threadwise.sources.chat.messages import Channel, Message
from threadwise.sources.chat.wording import asks, title_from, words_of
from threadwise.text.mentions import html_mention

_RESOLVED = "✔ "
_NO_TOPIC = ("", "(no topic)", "general chat")
_SILENCE = timedelta(days=14)
_MENTION = r'<span class="user-mention(?: silent)?" data-user-id="(?P<id>\d+)">@?(?P<name>[^<>]*)</span>'
_MENTIONS = re.compile(_MENTION)
_QUOTATIONS = re.compile(rf"<p>{_MENTION} <a [^<>]*>[^<>]*</a>:</p>\s*<blockquote>")
_EMOJI = re.compile(r'<span [^<>]*class="emoji emoji-([0-9a-f-]{4,60})"[^<>]*>[^<>]*</span>')
# The link above it stays, and the picture would need a log-in.
_PREVIEW = re.compile(r'<div class="[^"<>]*message_inline_image[^"<>]*"><a [^<>]*><img [^<>]*></a></div>')
_HIGHLIGHT = re.compile(r'<span class="[a-z]{1,3}">([^<>]*)</span>|<span></span>')


def with_threads(channel: Channel) -> Channel:
    """Each message's `title` is its topic. Those of no topic stay loose."""
    topics: dict[str, list[Message]] = {}
    for one in sorted(channel.messages, key=lambda one: (one.sent, int(one.id))):
        topics.setdefault((one.title or "").removeprefix(_RESOLVED).casefold(), []).append(one)
    messages = [replace(one, title=None) for name in _NO_TOPIC for one in topics.pop(name, ())]
    for topic in topics.values():
        name, notices = topic[-1].title or "", [one for one in topic if _is_notice(one)]
        messages += notices
        written = [one for one in topic if not _is_notice(one)]
        for place, thread in enumerate(_threads(written) if written else ()):
            first, title = thread[0], name.removeprefix(_RESOLVED)
            title += f": {title_from(first.body) or '…'}" if place else ""
            # A topic keeps its mark when a new question comes. A notice tells when it was set.
            is_resolved = name.startswith(_RESOLVED) and (
                not place or (notices and first.sent <= notices[-1].sent)
            )
            title = _RESOLVED + title if is_resolved else title
            messages += (replace(one, thread=first.id, title=title) for one in thread)
    return Channel(channel.name, messages)


def as_notice(message: Message) -> Message:
    """Zulip's own, which is no part of a thread."""
    return replace(message, author=None, is_bot=True)


def _is_notice(message: Message) -> bool:
    return message.is_bot and message.author is None


def _threads(topic: list[Message]) -> Iterator[list[Message]]:
    """People bring new questions to an old topic, where they would be taken for answered."""
    thread, authors = [topic[0]], {topic[0].author}
    for one in topic[1:]:
        is_late = one.sent - thread[-1].sent >= _SILENCE
        if is_late and one.author not in authors and not one.is_bot and asks(words_of(one.body)):
            yield thread
            thread, authors = [], set()
        thread.append(one)
        authors.add(one.author)
    yield thread


def to_html(content: str, names: Mapping[str, str]) -> str:
    """`names` has users' present names by id, where they are known."""

    def name(found: re.Match[str]) -> str:
        return names.get(found["id"]) or html.unescape(found["name"])

    if "<span" in content:
        content = _QUOTATIONS.sub(
            lambda found: f'<blockquote data-author="{html.escape(name(found))}">', content
        )
        content = _MENTIONS.sub(lambda found: html_mention(name(found)), content)
        content = _EMOJI.sub(lambda found: "".join(chr(int(c, 16)) for c in found[1].split("-")), content)
        content = _HIGHLIGHT.sub(r"\1", content)
    return _PREVIEW.sub("", content).strip()

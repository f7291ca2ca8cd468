"""A channel's messages as threads. What the service does not say is guessed from earlier messages only."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from threadwise.posts import Post
from threadwise.sources.chat.messages import Channel, Message
from threadwise.sources.chat.wording import (
    LEAST_TITLE,
    OPENING_CHARACTERS,
    asks,
    is_small_talk,
    only_greets,
    seeks_help,
    title_from,
    words_of,
)
from threadwise.sources.json_files import whole_characters
from threadwise.sources.screening import BY_A_BOT
from threadwise.text.mentions import first_mentioned

SMALL_TALK, NO_TEXT = "only a greeting or thanks", "no text"
# A loose message goes on from one that is this recent, or from one within the hour that it clearly answers.
_MOMENTS, _HOUR = timedelta(minutes=10), timedelta(hours=1)


@dataclass
class Threaded:
    posts: list[Post] = field(default_factory=list)
    # For each question that may be a reply after all, the post whose thread it is in, if that is stored.
    doubts: dict[str, str] = field(default_factory=dict)


def in_threads(channel: Channel, skipped: Counter[str]) -> Threaded:
    """Of a message that is given twice, the later copy counts."""
    messages = sorted({one.id: one for one in channel.messages}.values(), key=lambda one: one.sent)
    return _Threading(channel.name, messages, skipped).run()


class _Threading:
    def __init__(self, category: str, messages: list[Message], skipped: Counter[str]) -> None:
        self._category, self._messages, self._skipped = category, messages, skipped
        self._given = {one.id for one in messages}
        # The first messages of the threads that people have replied in, and who has.
        self._repliers: dict[str, set[str | None]] = {}
        for one in messages:
            if one.thread not in (None, one.id) and not one.is_bot:
                self._repliers.setdefault(one.thread or "", set()).add(one.author)
        self._done = Threaded()
        # The question of each message so far, and the questions under which the service has a thread.
        self._questions: dict[str, str] = {}
        self._have_threads: set[str] = set()
        self._askers: dict[str, str | None] = {}
        # The place among the posts, and the text so far, of each question whose title may still grow.
        self._openings: dict[str, tuple[int, str]] = {}
        # The latest message that stood in the channel itself: of anyone, and by each author and name.
        self._last: Message | None = None
        self._last_by: dict[str | None, Message] = {}

    def run(self) -> Threaded:
        for one in self._messages:
            if one.id in self._repliers:
                self._add_first(one)
            elif one.is_bot or not one.body:
                self._skipped[BY_A_BOT if one.is_bot else NO_TEXT] += 1
            elif one.thread not in (None, one.id):
                self._add_within(one, one.thread or "")
            else:
                self._add_loose(one)
        return self._done

    def _add_first(self, one: Message) -> None:
        """People have replied under it, so it stays, whoever sent it and whatever it says."""
        is_loose = not (one.title or one.is_bot)
        question = self._own_run(one) if is_loose else None
        # Two messages that each have replies are two matters.
        if question and (question in self._have_threads or self._askers[question] != one.author):
            question = None
        is_idle = not one.title and one.author not in self._repliers[one.id] and _says_nothing(one)
        self._add(one, question, closed=is_idle or not one.body)
        self._have_threads.add(question or one.id)
        if is_loose:
            self._note(one)

    def _add_within(self, one: Message, thread: str) -> None:
        if thread not in self._given and thread not in self._questions and one.may_lead:
            self._done.doubts[one.id], self._questions[thread] = thread, one.id
            self._add(one, None)
        else:
            self._add(one, self._questions.get(thread, thread))

    def _add_loose(self, one: Message) -> None:
        if one.title:
            self._add(one, None)
            return
        if not (question := self._questions.get(one.reply_to or "")):
            words = words_of(one.body)
            is_idle = is_small_talk(one.body, words)
            question = None if is_idle and only_greets(words) else self._guess(one, words, is_idle)
            if is_idle and not question:
                self._skipped[SMALL_TALK] += 1
                return
        self._add(one, question)
        self._note(one)

    def _guess(self, one: Message, words: str, is_idle: bool) -> str | None:
        addressed = self._recent(one, self._last_by.get(first_mentioned(one.body) or ""), _HOUR)
        for question in filter(None, (addressed, self._own_run(one))):
            # In someone else's thread, a new question would pass for answered.
            if self._askers[question] == one.author or not seeks_help(words):
                return question
        if asks(words) and not is_idle:
            return None
        own = self._recent(one, self._last_by.get(one.author), _HOUR)
        latest = self._recent(one, self._last, _MOMENTS)
        # A bystander's thanks are not for the question above, and one that has a thread is answered there.
        return own if is_idle or not latest or latest in self._have_threads else latest

    def _own_run(self, one: Message) -> str | None:
        return self._recent(one, self._last_by.get(one.author), _MOMENTS)

    def _recent(self, one: Message, earlier: Message | None, within: timedelta) -> str | None:
        return self._questions[earlier.id] if earlier and one.sent - earlier.sent <= within else None

    def _note(self, one: Message) -> None:
        self._last = one
        self._last_by |= dict.fromkeys(filter(None, (one.author, one.name)), one)
        if self._questions[one.id] != one.id:
            return
        if one.reply_to and one.reply_to not in self._given:
            self._done.doubts[one.id] = one.reply_to
        elif one.sent - self._messages[0].sent <= _HOUR:
            # An earlier export may have had what came just before it.
            self._done.doubts[one.id] = one.id

    def _add(self, one: Message, question: str | None, *, closed: bool = False) -> None:
        self._questions[one.id] = question or one.id
        self._askers.setdefault(question or one.id, None if question else one.author)
        body, name = whole_characters(one.body), whole_characters(one.name)
        title = None if question else whole_characters(one.title) or title_from(body or "")
        self._done.posts.append(
            Post(
                id=one.id,
                parent_id=question,
                author=whole_characters(one.author),
                created=one.sent,
                score=one.reactions,
                title=title,
                body=body or None,
                category=None if question else whole_characters(self._category),
                closed=None if question else closed,
                # By that name, statuses know that its thread asks nothing.
                author_name=f"{name or ''} (bot)" if one.is_bot else name,
                url=one.url,
                reply_to=one.reply_to if question and one.reply_to != question else None,
                private=one.is_private,
            )
        )
        if not question and not one.title:
            self._openings[one.id] = len(self._done.posts) - 1, body or ""
        elif question in self._openings:
            self._lengthen_title(one, *self._openings.pop(question))

    def _lengthen_title(self, one: Message, place: int, opening: str) -> None:
        """A first message such as "Has anyone seen this?" names nothing, and its sender's next does."""
        question = self._done.posts[place]
        is_run = one.author == question.author and one.sent - question.created <= _MOMENTS
        if is_run and len(words_of(opening)) < LEAST_TITLE:
            opening += f"\n\n{self._done.posts[-1].body}"
            self._done.posts[place] = question._replace(title=title_from(opening))
            self._openings[question.id] = place, opening[:OPENING_CHARACTERS]


def _says_nothing(one: Message) -> bool:
    return is_small_talk(one.body, words_of(one.body))

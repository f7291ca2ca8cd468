"""What there is to write to each user and team, and its words."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from threadwise.insights.marks import Marks
from threadwise.insights.queue import triage
from threadwise.outreach.addresses import channel
from threadwise.outreach.availability import absences
from threadwise.outreach.delivery.outlets import Outlet
from threadwise.outreach.delivery.timing import usual_hours
from threadwise.posts import TimeLike
from threadwise.present.letters import Letter, Link, OpenQuestion, Pen, track_record
from threadwise.present.words import who
from threadwise.services.activity import Activities
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels
from threadwise.services.queue import Queues
from threadwise.services.recurring import RecurringQuestions
from threadwise.services.similar import Similar
from threadwise.store.database import Store
from threadwise.store.outbox import Asked, Entry
from threadwise.store.sites import UNNAMED
from threadwise.threads.status import Status

CONTACT_VARIABLE = "THREADWISE_CONTACT"
_MOST_FOR_A_USER, _MOST_FOR_A_TEAM, _MOST_BURSTS, _MOST_SIMILAR = 5, 10, 3, 2
_SIMILAR_READ = 5


@dataclass(frozen=True)
class Draft:
    """A message before its questions are checked once more, and put in words."""

    # None for a team.
    user: str | None
    address: str
    questions: Asked
    # The message that it repeats.
    earlier: Entry | None = None

    @property
    def is_whisper(self) -> bool:
        return channel(self.address) == "whisper"

    def without(self, questions: Collection[str]) -> "Draft":
        return replace(self, questions={id: why for id, why in self.questions.items() if id not in questions})


@dataclass(frozen=True)
class Written:
    letter: Letter
    # Those of the draft's that it names.
    questions: Asked


@dataclass(frozen=True)
class Drafting:
    store: Store
    clock: Clock
    labels: Labels
    activities: Activities
    queues: Queues
    similar: Similar
    recurring: RecurringQuestions

    def addresses(self) -> dict[str, str]:
        """Of the users who have agreed to be messaged."""
        return {user: one.address for user, one in self.store.roster.members().items() if one.address}

    def drafts(self, addresses: Mapping[str, str], at: TimeLike | None) -> tuple[list[Draft], list[str]]:
        """A digest for each of these users who is to be asked, and the due questions that none gets."""
        queue = self.queues.to_ask(addresses, at=at)
        theirs: dict[str, dict[str, Mapping[str, Any] | None]] = {}
        for id, users in queue.questions["id", "users"].iter_rows():
            for one in users:
                theirs.setdefault(one["user"], {})[id] = track_record(one["facts"])
        drafts = []
        for user, asked in theirs.items():
            draft = Draft(user, addresses[user], asked)
            singles = [replace(draft, questions={id: why}) for id, why in asked.items()]
            drafts += singles if draft.is_whisper else [draft]
        return drafts, queue.questions.filter(pl.col("users").list.len() == 0)["id"].to_list()

    def hours(self, user: str | None, now: datetime) -> frozenset[int]:
        """A team is about when the community is."""
        store = self.store
        posts = (
            store.posts_by([user], ["created"])
            if user
            else store.posts(["created"], since=now - timedelta(90))
        )
        return usual_hours(posts["created"])

    def written(self, draft: Draft, outlet: Outlet | None, at: TimeLike | None) -> Written | None:
        """The fullest wording that fits in one message. None if nothing is left to say."""
        first, *others = self.store.sites.all()
        pen = Pen(
            bool(outlet and outlet.reads_markdown),
            None if others or first.name == UNNAMED else first.name,
            os.environ.get(CONTACT_VARIABLE, "").strip() or None,
            bool(outlet and outlet.takes_replies),
        )
        wordings = self._for_user(draft.user, draft, pen, at) if draft.user else self._for_team(pen, at)
        written = None
        for written in wordings:
            if outlet is None or outlet.holds(*written.letter):
                break
        return written

    def still_wanted(self, user: str, draft: Draft, at: TimeLike | None) -> list[str]:
        """Those of its questions that nobody's decision, and no other message, has ruled out."""
        store, clock = self.store, self.clock.real(at)
        member = store.roster.members().get(user)
        if not member or member.address != draft.address or user in absences(store, clock):
            return []
        marks = store.decisions.marks().filter(pl.col("id").is_in(list(draft.questions)))
        if draft.earlier:
            gone = {*Marks(marks.filter(pl.col("user").ne_missing(user)), clock).set_aside()}
        else:
            gone = {
                *Marks(marks, clock).set_aside(),
                *store.outbox.already_sent(user, draft.questions, clock),
            }
        return [id for id in draft.questions if id not in gone]

    def _for_user(self, user: str, draft: Draft, pen: Pen, at: TimeLike | None) -> Iterator[Written]:
        if draft.is_whisper:
            # It goes under the first, though it may repeat a digest of several.
            draft = draft.without(list(draft.questions)[1:])
        questions = self._open(self.still_wanted(user, draft, at), at)[:_MOST_FOR_A_USER]
        bare = [replace(one, record=draft.questions[one.link.id]) for one in questions]
        full = [replace(one, similar=self._similar(one.link.id)) for one in bare]
        name = self.store.users.names([user]).get(user)
        for some in filter(None, [full, *(bare[:count] for count in range(len(bare), 0, -1))]):
            letter = pen.whisper(some[0]) if draft.is_whisper else pen.digest(name, some)
            yield Written(letter, {one.link.id: draft.questions[one.link.id] for one in some})

    def _for_team(self, pen: Pen, at: TimeLike | None) -> Iterator[Written]:
        queue = self.queues.queue(at=at)
        # To show a question that is held out would be to ask about it.
        shown = queue.questions.filter(private=False, held_out=False)
        questions = [
            replace(OpenQuestion.of(row), suggested=[who(one["user"], one["name"]) for one in row["users"]])
            for row in shown.head(_MOST_FOR_A_TEAM).to_dicts()
        ]
        resting = self._open(queue.left_out_ids.get("asked", []), at)
        questions += map(self._with_asked, resting[: _MOST_FOR_A_TEAM - len(questions)])
        bursts = self.recurring.current_bursts(only_public=True).head(_MOST_BURSTS).to_dicts()
        for count in range(len(questions), -1, -1) if questions or bursts else ():
            listed = dict.fromkeys(one.link.id for one in questions[:count])
            yield Written(pen.team(questions[:count], shown.height + len(resting), bursts), listed)

    def _with_asked(self, question: OpenQuestion) -> OpenQuestion:
        asks = self.store.decisions.marks().filter(id=question.link.id).drop_nulls("user")
        return replace(
            question, asked=[who(*one) for one in self.labels.with_names(asks)["user", "name"].rows()]
        )

    def _open(self, ids: Sequence[str], at: TimeLike | None) -> list[OpenQuestion]:
        """Those that are public and still open, by every post that is stored."""
        posts = self.store.get({*ids} - {*self.store.private_among(ids)}, ["id", "title", "url"])
        if posts.is_empty():
            return []
        now = self.clock.queue_end(1, at)
        threads = triage(self.activities.of(posts["id"], max(now, self.store.require_newest())).threads, {})
        threads = threads.filter(pl.col("left_out").is_null()).select(
            "state", id="thread", waiting_days=(now - pl.col("asked")) / timedelta(1)
        )
        found = self.labels.with_titles(posts, "id").join(threads, on="id")
        return list(map(OpenQuestion.of, found.sort("waiting_days", "id", descending=True).to_dicts()))

    def _similar(self, question: str) -> list[Link]:
        found = self.similar.similar(question=question, n=_SIMILAR_READ, wait=False).threads
        private = self.store.private_among(one.id for one in found)
        useful = (one for one in found if one.status in (Status.answered, Status.solved))
        return [Link(one.id, one.title, one.url) for one in useful if one.id not in private][:_MOST_SIMILAR]

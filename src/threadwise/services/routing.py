"""Who will answer a question, and who will answer it best."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from threadwise.derived.baselines import BASELINES
from threadwise.derived.registry import Registry
from threadwise.derived.router import ROUTER
from threadwise.derived.topics import TOPICS
from threadwise.errors import NotFittedError, NotFoundError, ThreadwiseError
from threadwise.posts import TimeLike
from threadwise.routing import topic_reasons
from threadwise.routing.live.adviser import Advice, Adviser
from threadwise.routing.methods import check_method
from threadwise.routing.paper import TopicRouter, ttea_router
from threadwise.routing.protocol import Goal, Question, Ranking, Router
from threadwise.services.clock import Clock
from threadwise.services.labels import Labels, topic_index
from threadwise.services.statuses import Statuses
from threadwise.services.suggestions import Suggestions, presented
from threadwise.store.database import Store

MOST_USERS = 1_000
LONGEST_TEXT = 1_000_000
# Of this many similar threads that have had an answer, the first few that it did not fail are shown.
_SIMILAR_CONSIDERED, _SIMILAR_SHOWN = 8, 3


class Routing:
    def __init__(
        self, store: Store, derived: Registry, clock: Clock, labels: Labels, statuses: Statuses
    ) -> None:
        self._store, self._derived, self._clock = store, derived, clock
        self._labels, self._statuses = labels, statuses

    def route(
        self,
        text: str = "",
        *,
        tags: Sequence[str] = (),
        asker: str | None = None,
        question: str | None = None,
        n: int = 10,
        method: str = "live",
        at: TimeLike | None = None,
    ) -> Suggestions:
        """Who will answer this text, or the stored `question` with this id.

        The asker, bots, excluded users and those already in the thread are never suggested.
        """
        return self._suggest("answer", text, tags, asker, question, None, n, method, at)

    def experts(
        self,
        text: str = "",
        *,
        topic: int | None = None,
        tags: Sequence[str] = (),
        asker: str | None = None,
        question: str | None = None,
        n: int = 10,
        method: str = "live",
        at: TimeLike | None = None,
    ) -> Suggestions:
        """Who will answer a question best or, with no question, who answers best in a topic or tags."""
        if topic is not None and (text or question):
            raise ThreadwiseError("Give either a question or --topic, not both.")
        return self._suggest("best", text, tags, asker, question, topic, n, method, at)

    def _suggest(
        self,
        goal: Goal,
        text: str,
        tags: Sequence[str],
        asker: str | None,
        stored: str | None,
        topic: int | None,
        n: int,
        method: str,
        at: TimeLike | None,
    ) -> Suggestions:
        check_method(method)
        if not 1 <= n <= MOST_USERS:
            raise ThreadwiseError(f"-n is {n}, but must be from 1 to {MOST_USERS:,}.")
        now = self._clock.now(at)
        question, present = self._to_route(
            text, [tags] if isinstance(tags, str) else tags, asker, stored, now
        )
        skip = self._store.users.excluded() | present | {*self._store.roster.suspended(self._clock.real())}
        index, parts = None, None
        if topic is not None:
            model = self._derived.get(TOPICS).model
            index = topic_index(model, topic)
            parts = model.parts_of(index)
        by_subject = goal == "best" and not text.strip() and stored is None

        def advise() -> Advice:
            if method != "live":
                return self._advice_of(method, goal, question, index, by_subject, n, skip, at is not None)
            adviser = Adviser(self._derived.get(ROUTER), now)
            if by_subject:
                return Advice(adviser.experts(n, topic=parts, tags=question.tags, skip=skip), [], [])
            return adviser.advise(question, n, goal, skip=skip, similar=_SIMILAR_CONSIDERED)

        advice = advise()
        while bots := self._labels.bots_among(one.user for one in advice.suggestions):
            skip |= bots
            advice = advise()
        # The topics know of every post, but are far slower to load.
        if method == "live" and not self._derived.get(ROUTER).memory.history.helps.any():
            self._check_has_answers()
        statuses = self._statuses.with_an_answer([one.id for one in advice.similar], now)
        return presented(self._store, advice, dict(list(statuses.items())[:_SIMILAR_SHOWN]), now)

    def _to_route(
        self, text: str, tags: Sequence[str], asker: str | None, stored: str | None, now: datetime
    ) -> tuple[Question, set[str]]:
        """The question, and the users who are in its thread."""
        if stored is None:
            (title, body), user = title_and_body(text), self._asker(asker)
            return Question(now, title, body, tags, asker=user), {user} if user else set()
        if text:
            raise ThreadwiseError("Give either a question's text or --question, not both.")
        thread = self._store.threads([str(stored)])
        asked = [post for post in thread.to_dicts() if post["parent_id"] is None]
        if not asked:
            raise NotFoundError(f"No question has the id {stored!r}. `threadwise queue` lists open ones.")
        (post,) = asked
        question = Question(
            now,
            post["title"],
            post["body"],
            [*post["tags"], *tags],
            post["category"],
            post["author"],
            post["id"],
        )
        present = thread.filter(thread["created"] <= now)["author"]
        return question, {*present, post["author"]} - {None}

    def _asker(self, asker: str | None) -> str | None:
        """Someone's first question is no mistake, so an unknown asker is taken as a newcomer."""
        try:
            return None if asker is None else self._store.users.find(str(asker))
        except NotFoundError:
            return None

    def _advice_of(
        self,
        method: str,
        goal: Goal,
        question: Question,
        topic: int | None,
        by_subject: bool,
        n: int,
        skip: Collection[str],
        has_moment: bool,
    ) -> Advice:
        """From any method but `live`. Its reasons are counted from the community's own topics."""
        self._check_has_answers()
        users = self._derived.get(TOPICS).users
        model = users.model
        is_past = has_moment and question.asked < self._clock.now()
        if method in ("ttea", "ttea-act") and not is_past:
            router: Router = ttea_router(users, with_activity=method == "ttea-act")
        elif is_past:
            router = BASELINES[method].as_of(self._derived, question.asked)
        else:
            router = self._derived.get(BASELINES[method])
        words, tags = model.encoder.encode_one(
            question.title, question.body, [*question.tags, question.category]
        )
        shares, ranking = model.post_topics(words, tags)[0], None
        if topic is not None:
            if not isinstance(router, TopicRouter) or router.encoder is not model.encoder:
                raise ThreadwiseError(
                    "--topic needs the community's own topics: use --method live, or ttea without --at."
                )
            shares = np.eye(model.topic_count, dtype=np.float32)[topic]
            ranking = router.rank_for(shares, n + len(skip), goal)
        elif by_subject and question.tags and not len(tags.items):
            raise NotFoundError(
                f"No question has the tag {question.tags[0]!r}. `threadwise topics` lists the main tags."
            )
        ranking = ranking or router.rank(_just_after(question), n + len(skip), goal)
        kept = [place for place, user in enumerate(ranking.users) if user not in skip][:n]
        ranking = Ranking([ranking.users[place] for place in kept], ranking.scores[kept])

        is_known = topic is not None or len(words.items) + len(tags.items) > 0
        main = int(shares.argmax()) if is_known else None
        label = "" if main is None else self._labels.topic_labels().get(main + 1, "")
        return topic_reasons.advice(users, ranking, goal, main, label, question.asked)

    def _check_has_answers(self) -> None:
        if not self._derived.get(TOPICS).users.answer_counts.any():
            raise NotFittedError(
                "Nobody can be suggested, because no known user has replied to anyone else's question here. "
                "Import the replies too, with their authors."
            )


def title_and_body(text: str) -> tuple[str | None, str | None]:
    """A question as it is typed, with its title on the first line."""
    if len(text) > LONGEST_TEXT:
        raise ThreadwiseError(f"The question is over {LONGEST_TEXT:,} characters. Shorten it.")
    title, _, body = text.strip().partition("\n")
    if len(title) > 200 or title.startswith("<"):
        title, body = "", text
    return title or None, body or None


def _just_after(question: Question) -> Question:
    """Routers see only strictly earlier posts, but "now" is the time of the newest, which should count."""
    return replace(question, asked=question.asked + timedelta(milliseconds=1))

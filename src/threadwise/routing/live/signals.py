"""What speaks for each candidate as the one who will answer. Training and serving share this."""

import numpy as np

from threadwise.routing.live.history import NOBODY
from threadwise.routing.live.lexicon import MOST_TAGS, TAGS
from threadwise.routing.live.matching import Matches, Matching, Places
from threadwise.routing.live.tallies import Floats, faded
from threadwise.text.bags import Ids

# By "group.name": (questions, candidates, columns), or (questions, candidates) for one column.
Signals = dict[str, Floats]

# Candidates are compared with the first so many, whom training never leaves out.
FRONT = 16
# Columns of the "answers" habit, by half-life.
FORTNIGHT, TWO_MONTHS, YEAR = 3, 4, 5
_LONGEST_AWAY = 10_000
_OVERLAP_LEVELS = 0xFFFF


def _hour_windows() -> Floats:
    """(quarter hours, hours, windows): weights for around now, the next hours, later on, and just past."""
    ahead = np.arange(24)[None, :, None] + 0.5 - (np.arange(96)[:, None, None] + 0.5) / 4
    bells = np.exp(-0.5 * (((ahead - [0, 2, 6, -3] + 12) % 24 - 12) / [1, 2, 3, 2]) ** 2)
    return np.asarray(bells / bells.sum(axis=1, keepdims=True), np.float32)


_HOUR_WINDOWS = _hour_windows()


class Reading:
    """The habits of (questions, candidates) `users`, each as they stood at that question's moment."""

    def __init__(self, matching: Matching, users: Ids) -> None:
        self.matching, self.users = matching, users
        everyone = np.column_stack([users, matching.askers])
        habits, last_post = matching.memory.habits.read(everyone, matching.now, matching.counted)
        self.habits = {name: sums[:, :-1] for name, sums in habits.items()}
        self._askers = {name: sums[:, -1] for name, sums in habits.items()}
        self.away = np.minimum(matching.now[:, None] - last_post[:, :-1], _LONGEST_AWAY)
        self._places = Places(len(matching.memory.history.users), users)
        # For each question and user, their place among all the candidates, or -1.
        self._slots = np.full(len(users) * len(self._places.users), -1, np.int32)
        slots = np.flatnonzero(users != NOBODY)
        self._slots[self._places.cells(slots // users.shape[1], users.ravel()[slots])] = slots

    def signals(self) -> Signals:
        return self.activity() | self._timing() | self._asker() | self._subject()

    def recent_answers(self) -> Floats:
        """Answers at a half-life of two weeks, with a little for any post."""
        return self.habits["answers"][..., FORTNIGHT] + 0.01 * self.habits["posts"][..., -1] + 1e-9

    def activity(self) -> Signals:
        names = ("answers", "posts", "questions", "follow_ups", "visits", "fresh_answers")
        signals = {f"activity.{name}": np.log(self.habits[name] + 0.05) for name in names}
        return signals | {"activity.away": np.log(self.away + 0.003)}

    def in_topic(self, sums: Floats) -> Floats:
        """The columns for each question's topic, of a measure that has some for every topic."""
        by_topic = sums.reshape(*self.users.shape, -1, self.matching.memory.lexicon.model.topic_count)
        return np.asarray(by_topic[np.arange(len(sums)), ..., self.matching.topics])

    def _timing(self) -> Signals:
        now, weekdays = self.matching.now, self.habits["weekdays"]
        lately, usually = self.habits["hours"][..., :24], self.habits["hours"][..., 24:]
        windows = _HOUR_WINDOWS[(now % 1 * 96).astype(np.intp)] * (not self.matching.memory.daily)
        days = np.take_along_axis(weekdays, (now[:, None, None] + [0, 1]).astype(np.intp) % 7, axis=2)
        posts = np.einsum("qcd->qc", weekdays)[..., None]
        return {
            "timing.usual_hours": np.log((usually @ windows + 0.1) / (posts + 2.4) * 24),
            "timing.recent_hours": np.log(lately @ windows[..., :2] + 0.02),
            "timing.weekday": np.log((days + 1) / (posts + 7) * 7),
        }

    def _asker(self) -> Signals:
        found, slots = self._of_candidates(self.matching.asker)
        age = self.matching.ages(found.questions, found.rows)
        helped = self._sums(slots, halved(age, 3), halved(age, 60), np.ones(len(age)))
        answered, interests = self.habits["answered_direction"], self._askers["written_direction"]
        shared = _along(answered, interests) / (_sizes(answered) + 1) / (_sizes(interests)[:, None] + 1)
        return {"asker.interests": shared, "asker.helped": np.log1p(10 * helped)}

    def _subject(self) -> Signals:
        matching, habits = self.matching, self.habits
        answers = habits["answers"][..., YEAR]
        tagged = self._of_candidates(matching.tags)
        signals = {
            "words.answered": self._likeness(*self._of_candidates(matching.words)),
            "own_words.written": self._likeness(*self._of_candidates(matching.written)),
            "tags.answered": self._likeness(*tagged),
            "tags.lift": self._tag_lift(*tagged, answers),
        }
        directions = matching.memory.lexicon.directions(matching.terms)
        for name, posts in (("answered", answers), ("written", answers + habits["questions"][..., -1])):
            sums = habits[f"{name}_direction"]
            along, size = _along(sums, directions), _sizes(sums)
            signals[f"related.{name}"] = np.stack(
                [along / (posts + 3), along / (size + 1), size / (posts + 3)], axis=2
            )
        # TTEA's trend and activity, then its interest.
        counts = self.in_topic(habits["topics"])
        usual = (front_total(counts[..., 1]) + 0.1) / (front_total(answers) + 1)
        signals["topics.activity"] = np.log(counts + 0.1)
        signals["topics.interest"] = np.log((counts[..., 1] + 1) / (answers * usual + 1))
        return signals

    def _of_candidates(self, found: Matches) -> tuple[Matches, Ids]:
        """The matches that a candidate of their question wrote, and that candidate's slot."""
        slots = self._slots.take(self._places.cells(found.questions, found.users))
        theirs = np.flatnonzero(slots >= 0)
        return found.take(theirs), slots.take(theirs).astype(np.int64)

    def _sums(self, slots: Ids, *weights: Floats) -> Floats:
        sums = [np.bincount(slots, weight, self.users.size) for weight in weights]
        return np.stack(sums, axis=1, dtype=np.float32).reshape(*self.users.shape, -1)

    def _likeness(self, found: Matches, slots: Ids) -> Floats:
        """Each user's part of all the overlap, and of that in the closest posts, over several spans."""
        # One sort of packed integers brings together the terms that a post shares with a question.
        packed = np.sort(slots << 44 | found.rows << 16 | (found.overlap * _OVERLAP_LEVELS).astype(np.int64))
        posts = packed >> 16
        lasts = np.flatnonzero(posts != np.append(posts[1:], -1))
        overlap = np.diff((packed & _OVERLAP_LEVELS).cumsum().take(lasts), prepend=0)
        cosine, posts = (overlap / _OVERLAP_LEVELS).astype(np.float32), posts.take(lasts)
        slots = posts >> 28
        age = self.matching.ages(slots // self.users.shape[1], posts & (1 << 28) - 1)
        year, month, squared = cosine * halved(age, 365), cosine * halved(age, 21), cosine * cosine
        sums = self._sums(slots, year, month, year * squared, month * squared, cosine * halved(age, 2))
        units = 2.5e-3 * (_with_front(sums) + 1e-9)
        units[..., 3:] = 0.003, 0.02
        return np.asarray(np.log1p(sums / units))

    def _tag_lift(self, found: Matches, slots: Ids, answers: Floats) -> Floats:
        """How much more than their share of all answers each user has in the question's tags."""
        weights = halved(self.matching.ages(found.questions, found.rows), 365)
        sums = np.bincount(found.places * answers.size + slots, weights, MOST_TAGS * answers.size)
        counts = sums.astype(np.float32).reshape(MOST_TAGS, *answers.shape)
        expected = (
            _with_front(counts.transpose(1, 2, 0)).transpose(2, 0, 1)
            * answers
            / (_with_front(answers) + 1e-6)
        )
        lift = np.log((counts + 0.5) / (expected + 0.5))
        smooth = np.log(((counts + 1e-6) / (expected + 1e-6) * answers + 15) / (answers + 15))
        # Both are zero for the tags that a question lacks, which come last.
        tags = np.count_nonzero(self.matching.terms[:, TAGS], axis=1).clip(1)[:, None]
        means = [values.sum(axis=0) / tags for values in (lift, smooth, counts > 0)]
        lift = np.where(np.arange(MOST_TAGS)[:, None, None] < tags, lift, lift[0])
        return np.stack([*means, lift.max(axis=0), lift.min(axis=0)], axis=2)


def front_total(values: Floats) -> Floats:
    """Over the first candidates of each question."""
    return np.asarray(values[:, :FRONT].sum(axis=1, keepdims=True))


def _with_front(values: Floats) -> Floats:
    """For each candidate, the total over the first ones and them, so that their share is at most 1."""
    totals = values + front_total(values)
    totals[:, :FRONT] = front_total(values)
    return np.asarray(totals)


def halved(age: Floats, half_life: float) -> Floats:
    return faded(age * np.float32(-0.693147 / half_life))


def _along(vectors: Floats, directions: Floats) -> Floats:
    return np.asarray((vectors @ directions[..., None])[..., 0])


def _sizes(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))

"""One thread followed post by post: the model's belief, and what people did that overrules it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from threadwise.threads.model import STATES
from threadwise.threads.status import Status
from threadwise.threads.steps import ANSWERS, Moves, Step

# A thread is open from this chance on, whatever else is likelier: a hidden stuck asker is worse than a
# spare entry.
OPEN_FROM = 0.35
_OPEN, _WAITING, _ANSWERED, _SOLVED = range(4)
_UNANSWERED = (Status.open, Status.waiting)


class Facts(NamedTuple):
    """What is known of a post without reading it."""

    id: str
    is_question: bool
    by_asker: bool
    bot: bool
    aside: bool
    announces: bool
    # An accepted reply, or a question that its title or its site says is solved.
    marked: bool
    label: bool | None
    # The status that someone gave the thread while this was its last post.
    corrected: str | None


@dataclass(slots=True)
class Course:
    question: Facts
    # The chance of each of `STATES`, if the thread seeks help, and the chance that it seeks none.
    belief: Sequence[float] = (1, 0, 0, 0)
    tells: float = 0.0
    # Someone has shown that it does seek help.
    asks: bool = False
    marked_by: str | None = None
    # Whether every reply is labelled as no answer. None before the first.
    all_refused: bool | None = None
    status: Status = Status.open
    confidence: float = 1.0
    decided_by: str = ""
    # The `belief` and `status` from before the present turn, and the post of it that is an answer.
    before_turn: tuple[Sequence[float], Status] = ((1, 0, 0, 0), Status.open)
    answered_in_turn: str | None = None

    def take(self, post: Facts, step: Step) -> bool:
        """Move on by one post, and say whether it is an answer. A turn has at most one."""
        if step.run_moves is None:
            self.before_turn, self.answered_in_turn = (self.belief, self.status), None
        answers = self._take(post, step) and not self.answered_in_turn
        if answers:
            self.answered_in_turn = post.id
        if self.answered_in_turn and self.status == Status.answered:
            self.decided_by = self.answered_in_turn
        return answers

    def _take(self, post: Facts, step: Step) -> bool:
        before = self.before_turn[1]
        if not post.aside or post.marked or post.label:
            self._believe(post, step)
            self._conclude(post)
        if post.corrected:
            self._correct(post.id, Status(post.corrected))
        if post.is_question or post.by_asker or post.bot or self.status == Status.not_a_question:
            return False
        if post.label is not None or post.marked:
            answers = post.label is not False
        elif post.aside or self.status in _UNANSWERED:
            answers = False
        else:
            # The reply that gets a thread its first answer is one, whatever its words alone suggest.
            answers = step.attempts or (before in _UNANSWERED and self.status == Status.answered)
        return answers

    def _believe(self, post: Facts, step: Step) -> None:
        if post.marked:
            self.marked_by = post.id
        self.asks |= post.marked or bool(post.label)
        if step.tells is not None:
            self.tells = step.tells
        if post.is_question:
            return
        self.all_refused = post.label is False and self.all_refused is not False
        moves = _without_answering(step.moves) if post.label is False else step.moves
        self.belief = _moved(self.belief, moves)
        if step.run_moves is not None:
            # "Thanks!" must hide neither the trouble before it nor the question after it.
            as_one = _moved(self.before_turn[0], step.run_moves)
            self.belief = max(as_one, self.belief, key=lambda belief: belief[_OPEN])
        if post.label:
            self.belief = _moved(self.belief, ANSWERS)
        if self.all_refused:
            self.belief = (1 - self.belief[_WAITING], self.belief[_WAITING], 0, 0)

    def _conclude(self, post: Facts) -> None:
        if self.marked_by and not self.all_refused:
            self.status, self.confidence, self.decided_by = Status.solved, 1.0, self.marked_by
            return
        tells = 0.0 if self.asks else 1.0 if self.question.bot or self.question.announces else self.tells
        belief, seeks_help = self.belief, 1 - tells
        is_open = seeks_help * belief[_OPEN] >= OPEN_FROM
        state = _OPEN if is_open else belief.index(max(belief))
        if not is_open and tells >= 0.5:
            self.status, self.confidence, self.decided_by = Status.not_a_question, tells, self.question.id
            return
        status = STATES[state]
        if post.is_question or (post.by_asker and status == Status.open) or status != self.status:
            self.decided_by = post.id
        self.status, self.confidence = status, seeks_help * belief[state]

    def _correct(self, after: str, status: Status) -> None:
        self.asks = status != Status.not_a_question
        if self.asks:
            self.belief = [float(state == status) for state in STATES]
        if status != self.status:
            self.decided_by = after if self.asks else self.question.id
        self.status, self.confidence = status, 1.0


def _moved(belief: Sequence[float], moves: Moves) -> list[float]:
    a, b, c, d = belief
    return [
        a * moves[0] + b * moves[4] + c * moves[8] + d * moves[12],
        a * moves[1] + b * moves[5] + c * moves[9] + d * moves[13],
        a * moves[2] + b * moves[6] + c * moves[10] + d * moves[14],
        a * moves[3] + b * moves[7] + c * moves[11] + d * moves[15],
    ]


def _without_answering(moves: Moves) -> Moves:
    """The moves of a reply that is no answer: where it would have answered, the thread stays as it was."""
    left = list(moves)
    for state in (_OPEN, _WAITING):
        row = state * len(STATES)
        left[row + state] += left[row + _ANSWERED]
        left[row + _ANSWERED] = 0
    return left

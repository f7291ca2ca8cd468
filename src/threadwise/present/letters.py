"""The words of the messages that ask for help: to a user, under a question, and to a team."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from threadwise.present.escaping import as_address, as_link, as_plain, as_text
from threadwise.present.faq import burst_text
from threadwise.present.reasons import reason_text
from threadwise.present.words import counted, excerpt, sentence, waited
from threadwise.routing.reasons import TRACK_RECORD, Reason, ReasonKind

_LONGEST_TITLE = 150
_LONGEST_NAME = 60
_TOLD = ("kind", "count", "days", "subject")


class Letter(NamedTuple):
    subject: str
    text: str


@dataclass(frozen=True)
class Link:
    id: str
    title: str | None
    url: str | None


@dataclass(frozen=True)
class OpenQuestion:
    link: Link
    waiting_days: float
    state: str
    # For a user: their `track_record`, and the threads that may hold the answer.
    record: Mapping[str, Any] | None = None
    similar: Sequence[Link] = ()
    # For a team: the names of those who could be asked, and of those who just were.
    suggested: Sequence[str] = ()
    asked: Sequence[str] = ()

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "OpenQuestion":
        """From a row of a `Queue`'s questions."""
        return cls(Link(row["id"], row["title"], row["url"]), row["waiting_days"], row["state"])


def track_record(facts: Iterable[Mapping[str, Any]]) -> dict[str, Any] | None:
    """The reason that a user is given. When they are online, or last posted, is only for the manager."""
    records = ({name: fact[name] for name in _TOLD} for fact in facts if fact["kind"] in TRACK_RECORD)
    return next(records, None)


@dataclass(frozen=True)
class Pen:
    is_markdown: bool
    # The community's site, where that has a name.
    site: str | None
    # Whom to tell in order to stop, and otherwise whether a reply would be read.
    contact: str | None
    takes_replies: bool
    # False for a message that the manager sends by hand, to anyone.
    has_agreed: bool = True

    def digest(self, name: str | None, questions: Sequence[OpenQuestion]) -> Letter:
        these = "This question is" if len(questions) == 1 else f"These {len(questions)} questions are"
        greeting = f"Hello {self._name(name)}," if name else "Hello,"
        blocks = [
            f"{greeting}\n\n{these} still open, and you may be able to help.",
            *(f"{self._heading(one.link)}\n{_standing(one)} {self._case(one)}".rstrip() for one in questions),
            "Only if you have the time. Thank you!" + f"\n{self._stopping()}" * self.has_agreed,
        ]
        return Letter(self._subject(len(questions)), "\n\n".join(blocks))

    def whisper(self, question: OpenQuestion) -> Letter:
        """It follows a mention."""
        text = f"could you take a look at this question? {self._case(question)}\n\n{self._stopping()}"
        return Letter(f"A whisper under {self._link(replace(question.link, url=None), '')}", text)

    def team(
        self, questions: Sequence[OpenQuestion], total: int, bursts: Sequence[Mapping[str, Any]]
    ) -> Letter:
        """`questions` are the first of the `total` that are open, and `bursts` rows of `recurring`."""
        blocks = [
            f"Suddenly asked a lot: {self._heading(Link(newest['id'], row['label'], newest['url']))}\n"
            f"{sentence(burst_text(row['burst']))}."
            for row in bursts
            for newest in row["members"][:1]
        ]
        blocks.append(f"{counted(total, 'question')} {'is' if total == 1 else 'are'} open.")
        blocks += [f"{self._heading(one.link)}\n{_standing(one)}{self._people(one)}" for one in questions]
        if questions and (more := total - len(questions)):
            blocks.append(f"The queue has {more:,} more.")
        return Letter(self._subject(total), "\n\n".join(blocks))

    def _subject(self, count: int) -> str:
        return counted(count, "open question") + (f" on {as_plain(self.site)}" if self.site else "")

    def _case(self, question: OpenQuestion) -> str:
        if record := question.record:
            reason = reason_text(Reason(**{**record, "kind": ReasonKind(record["kind"])}))
            why = [f"Why you: you {self._text(reason)}."]
        else:
            why = ["Why you: you offered to help."] * self.has_agreed
        return "\n".join([*why, *(f"This may help: {self._link(link, ' ')}" for link in question.similar)])

    def _people(self, question: OpenQuestion) -> str:
        if question.asked:
            return f" We asked {' and '.join(map(self._name, question.asked))}."
        names = " or ".join(map(self._name, question.suggested))
        return f" You could ask {names}." * bool(names)

    def _stopping(self) -> str:
        if self.contact:
            how = f"tell {self._text(self.contact)}"
        else:
            how = "reply to this message" if self.takes_replies else "tell the community's manager"
        return f"You agreed to be asked now and then. To get fewer of these, or none, {how}."

    def _heading(self, link: Link) -> str:
        return f"**{self._link(link, '')}**" if self.is_markdown else self._link(link, "\n")

    def _link(self, link: Link, before_address: str) -> str:
        title, address = excerpt(link.title or "Untitled", _LONGEST_TITLE), as_address(link.url)
        if not address:
            return f"“{self._text(title)}” (question {self._text(link.id)})"
        return (
            as_link(title, link.url) if self.is_markdown else f"“{as_plain(title)}”{before_address}{address}"
        )

    def _name(self, name: str) -> str:
        return self._text(excerpt(name, _LONGEST_NAME))

    def _text(self, text: str) -> str:
        return as_text(text) if self.is_markdown else as_plain(text)


def _standing(question: OpenQuestion) -> str:
    return f"{sentence(waited(question.waiting_days))}: {question.state}."

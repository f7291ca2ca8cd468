"""Sentences whose counts know their threads, so that a page can link each one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from threadwise.period import Period


@dataclass(frozen=True)
class Count:
    # Its first number is how many threads pass the `filters`, which are those of `Community.threads`.
    text: str
    filters: Mapping[str, object]

    def __str__(self) -> str:
        return self.text


Sentence = Sequence[str | Count]


def count_in(period: Period, text: str, **filters: object) -> Count:
    return Count(text, {**filters, "since": period.since, "until": period.until})


def plain(sentence: Sentence) -> str:
    return "".join(map(str, sentence))

"""Posts, read into the words and the forms that tell what each is doing."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from threadwise.text.hashes import Rows
from threadwise.text.markup import read_body
from threadwise.text.word_stream import WordStream, as_bytes, keeping

# What a post is doing shows in its opening and its close. The middle of a long one only costs time.
_OPENING, _CLOSE = 600, 400
_OTHER_MARKS = re.compile(r"[^\x00-\x7f\w]")
# Once the other marks are gone, all that is not ASCII is part of a word.
_LETTER = rb"\w\x80-\xfe"
_MENTION = re.compile(rb"@(?<![%b.]@)[%b][%b.-]*" % (_LETTER, _LETTER, _LETTER))
_SMILEY = re.compile(rb":-?[()dp](?![%b])" % _LETTER)
_IN_WORD = np.array([re.match(rb"[%b]" % _LETTER, bytes([code])) is not None for code in range(256)])
_LOWER = bytes(range(256)).lower()
# A zero stands for a sentence's end until the dots inside words are gone.
_SPACED = {b"\n\n": b" \0", b"\0": b" \0 ", b"?": b" ? ", b"!": b" ! ", b",": b" , ", b"+1": b"plusone"}
_ONLY_TOKENS = b"." + keeping("?!,@")[1:]
_PICTURE, _EMOJI = r"<img |!\[|\[img", r"<img [^>]*emoji"
_LIST_FOOTER = re.compile(r"\[\[alternative HTML[^\]]*\]\]")
_LONGEST_SIGN_OFF = 300
# A farewell on a line of its own. Only a name and an address follow it.
_SIGN_OFF = re.compile(
    r"\n[ \t]*(?:(?:best|kind|warm|with)\s)?(?:regards|wishes|sincerely|best|cheers)[,.!]?[ \t]*\n",
    re.I,
)


class Forms(NamedTuple):
    """How much a post has of each. Prose and code are in characters."""

    prose: int
    mentions: int
    code: int
    quotes: int
    links: int
    pictures: int


@dataclass(frozen=True)
class PostTexts:
    """A row a post."""

    # The author's own prose.
    prose: list[str]
    # As much of it as is read.
    read: list[str]
    # (posts, `Forms`).
    forms: Rows

    @classmethod
    def of(cls, bodies: pl.Series) -> Self:
        prose, counts = [], list[int]()
        for body in map(read_body, bodies.to_list()):
            prose.append(_before_sign_off(body.text))
            counts += sum(map(len, body.code)), len(body.quotes), len(body.links)
        texts = cls.of_prose(prose)
        texts.forms[:, 2:5] = np.reshape(counts, (-1, 3))
        texts.forms[:, 5] = _has_picture(bodies)
        return texts

    @classmethod
    def of_prose(cls, prose: list[str]) -> Self:
        read, forms = list(map(_skimmed, prose)), np.zeros((len(prose), len(Forms._fields)), np.intp)
        forms[:, 0] = list(map(len, prose))
        if rows := [row for row, text in enumerate(read) if "@" in text]:
            said = tokens([read[row] for row in rows])
            forms[rows, 1] = np.bincount(said.text, said.is_one_of({"@"}), len(rows))
        return cls(prose, read, forms)

    def with_titles(self, titles: list[str | None]) -> Self:
        prose, read = self.prose.copy(), self.read.copy()
        for row, title in enumerate(titles):
            if title:
                prose[row], read[row] = f"{title}\n\n{prose[row]}", f"{title} . {read[row]}"
        return type(self)(prose, read, self.forms)

    def with_runs(self, continuing: list[int]) -> Self:
        """With a further row for each of these posts: it and those before it in its run, as if one post."""
        runs: dict[int, tuple[str, Rows]] = {}
        for row in continuing:
            earlier, forms = runs.get(row - 1) or (self.prose[row - 1], self.forms[row - 1])
            # The middle is never read, and would make a long run quadratic.
            ends = earlier[:_OPENING] + earlier[_OPENING:][-_CLOSE:]
            runs[row] = f"{ends}\n\n{self.prose[row]}".strip(), forms + self.forms[row]
        prose = [text for text, _ in runs.values()]
        all_forms = np.vstack([self.forms, *(forms for _, forms in runs.values())])
        return type(self)(self.prose + prose, [*self.read, *map(_skimmed, prose)], all_forms)


def own_prose(source: str | None) -> str:
    return _before_sign_off(read_body(source).text)


def _before_sign_off(text: str) -> str:
    if "[[" in text:
        text = _LIST_FOOTER.sub("", text)
    if sign_off := _SIGN_OFF.search(text, len(text) - _LONGEST_SIGN_OFF):
        text = text[: sign_off.start()]
    return text.rstrip()


def _has_picture(bodies: pl.Series) -> list[bool]:
    """Forums draw emoji as images, which do not count."""
    found = bodies.str.count_matches(_PICTURE) > bodies.str.count_matches(_EMOJI)
    return found.fill_null(False).to_list()


def _skimmed(text: str) -> str:
    return text if len(text) <= _OPENING + _CLOSE else f"{text[:_OPENING]}\n\n{text[-_CLOSE:]}"


def tokens(texts: list[str]) -> WordStream:
    """Lower-case words without apostrophes, and the marks that part sentences. A mention is a bare `@`."""
    plain = as_bytes(text if text.isascii() else _without_other_marks(text) for text in texts)
    plain = _SMILEY.sub(b" smiley ", _MENTION.sub(b" @ ", plain.translate(_LOWER, b"'")))
    codes = np.frombuffer(plain, np.uint8).copy()
    dots = np.flatnonzero(codes == ord("."))
    codes[dots[~_IN_WORD.take(codes.take(dots + 1))]] = 0
    plain = codes.tobytes()
    for mark, spaced in _SPACED.items():
        plain = plain.replace(mark, spaced)
    return WordStream.split(plain.translate(_ONLY_TOKENS))


def _without_other_marks(text: str) -> str:
    text = text.replace("’", "")
    return text if text.isascii() else _OTHER_MARKS.sub(" ", text.lower())

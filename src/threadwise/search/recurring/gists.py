"""What a question is compared by: the words of its title and opening, and its errors, each as a number."""

from collections.abc import Iterable
from zlib import crc32

import polars as pl

from threadwise.search.errors import error_keys, error_lines
from threadwise.search.terms import Analyser
from threadwise.text.language import stop_words
from threadwise.text.markup import read_body
from threadwise.text.tokens import words

_KEYS = pl.List(pl.UInt32)
GIST = pl.Schema(
    {
        "id": pl.String(),
        # The question's own id, if its author is not known.
        "asker": pl.String(),
        **dict.fromkeys(("title", "body", "errors"), _KEYS),
        # Changes with its text.
        "digest": pl.UInt32(),
    }
)
_OPENING = 1_200
_TITLE_FROM_BODY = 120


def gists_of(questions: pl.DataFrame) -> pl.DataFrame:
    """Of questions that have `id`, `author`, `title` and `body`. They are read alike in every language."""
    analyser, rows = Analyser("en"), []
    for id, author, title, source in questions["id", "author", "title", "body"].rows():
        body = read_body(source)
        opening = "\n".join([body.text, *body.quotes, *body.code])[:_OPENING]
        errors = {key for line in error_lines(title, body) for key in error_keys(line, analyser)}
        terms = (_terms(text, analyser) for text in (title or opening[:_TITLE_FROM_BODY], opening))
        rows.append((id, author or id, *map(numbered, (*terms, errors)), crc32(f"{title}{source}".encode())))
    return pl.DataFrame(rows, GIST, orient="row")


def common_words(language: str) -> list[int]:
    """The numbers of the words that say nothing of a subject."""
    return numbered(map(Analyser("en").term, stop_words(language) - stop_words("en")))


def error_shown(questions: Iterable[tuple[str | None, str | None]], keys: Iterable[int]) -> str | None:
    """Of the lines of these titles and bodies, the shortest that has the most of these keys."""
    analyser, wanted = Analyser("en"), set(keys)
    lines = [line for title, body in questions for line in error_lines(title, read_body(body))]
    held = {line: len(wanted.intersection(numbered(error_keys(line, analyser)))) for line in lines}
    return max(filter(held.get, lines), key=lambda line: (held[line], -len(line)), default=None)


def numbered(terms: Iterable[str]) -> list[int]:
    return sorted({crc32(term.encode()) for term in terms})


def _terms(text: str, analyser: Analyser) -> Iterable[str]:
    return map(analyser.term, set(words(text)) - stop_words("en"))

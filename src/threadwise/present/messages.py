"""What a manager sends: a mention to paste into a thread, and a Markdown digest for each user."""

import re
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from threadwise.present.escaping import as_text
from threadwise.present.letters import OpenQuestion, Pen, track_record

_BY_HAND = Pen(is_markdown=True, site=None, contact=None, takes_replies=False, has_agreed=False)
_NOT_IN_HANDLE = re.compile(r"[^\w.-]")
# A forum may end a mention at any mark, so a handle that only starts with one of these calls a group too.
_CROWD = re.compile(
    r"[_.-]*(?:all|everyone|here|channel|group|room|online|staff|admins|moderators|trust_level_\d"
    r"|anonymous(?:_users)?|logged_in_users)(?:_*$|_*[.-])",
    re.IGNORECASE,
)


def mention(names: Iterable[str]) -> str | None:
    """Forums match a mention to a name with its spaces left out."""
    handles = [handle for name in names if (handle := _NOT_IN_HANDLE.sub("", name.rpartition(":")[2]))]
    called = " ".join(handle if _CROWD.match(handle) else f"@{handle}" for handle in handles)
    return f"{called} could you take a look at this question?" if called else None


def digests(questions: pl.DataFrame) -> pl.DataFrame:
    """From a `Queue`'s questions: each `user`, their `name`, the `questions`' ids, and the `markdown`."""
    theirs: dict[tuple[str, str | None], list[OpenQuestion]] = {}
    for row in questions.iter_rows(named=True):
        for one in row["users"]:
            question = replace(OpenQuestion.of(row), record=track_record(one["facts"]))
            theirs.setdefault((one["user"], one["name"]), []).append(question)
    rows = [
        (
            user,
            name,
            [one.link.id for one in some],
            f"## For {as_text(name or user)}\n\n{_BY_HAND.digest(name, some).text}",
        )
        for (user, name), some in sorted(theirs.items(), key=lambda entry: -len(entry[1]))
    ]
    schema = {"user": pl.String, "name": pl.String, "questions": pl.List(pl.String), "markdown": pl.String}
    return pl.DataFrame(rows, pl.Schema(schema), orient="row")  # type: ignore[arg-type]

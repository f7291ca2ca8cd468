"""What a manager sends: a mention to paste into a thread, and a Markdown digest for each user."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from threadwise.present.escaping import as_link, as_text
from threadwise.present.words import web_address
from threadwise.routing.reasons import TRACK_RECORD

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
    theirs: dict[tuple[str, str | None], list[tuple[dict[str, Any], str | None]]] = {}
    for question in questions.iter_rows(named=True):
        for one in question["users"]:
            theirs.setdefault((one["user"], one["name"]), []).append((question, _track_record(one)))
    rows = [
        (user, name, [question["id"] for question, _ in found], _digest(name or user, found))
        for (user, name), found in sorted(theirs.items(), key=lambda entry: -len(entry[1]))
    ]
    schema = {"user": pl.String, "name": pl.String, "questions": pl.List(pl.String), "markdown": pl.String}
    return pl.DataFrame(rows, pl.Schema(schema), orient="row")  # type: ignore[arg-type]


def _track_record(user: dict[str, Any]) -> str | None:
    """When someone is online, or last posted, is for the manager to know and not to tell them."""
    reasons = zip(user["facts"], user["reasons"], strict=True)
    return next((text for fact, text in reasons if fact["kind"] in TRACK_RECORD), None)


def _digest(name: str, found: list[tuple[dict[str, Any], str | None]]) -> str:
    these = "This question is" if len(found) == 1 else f"These {len(found)} questions are"
    lines = [f"## For {as_text(name)}", "", f"{these} still open, and you may be able to help:", ""]
    for question, record in found:
        title, url = question["title"] or "Untitled", web_address(question["url"])
        heading = as_link(title, url) if url else f"“{as_text(title)}” (question {as_text(question['id'])})"
        why = f" You {as_text(record)}." if record else ""
        lines.append(f"- {heading}, asked {question['asked']:%F}: {question['state']}.{why}")
    return "\n".join([*lines, "", "Only if you have the time. Thank you!"])

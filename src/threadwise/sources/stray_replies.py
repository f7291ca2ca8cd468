"""Why most of a source's replies may have joined no question."""

import re
from collections.abc import Collection, Sequence

_BEFORE_AN_ID = re.compile(r"^.*[_/#:=-]|^[a-z]{1,5}(?=\d+$)")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.I)


def stray_replies_note(
    source: str,
    strays: int,
    replies: int,
    parents: Sequence[str],
    questions: Collection[str],
    users: Collection[str],
) -> str:
    """`parents` are some of the missing ids, and `questions` and `users` ids from the same community."""
    return (
        f"{strays:,} of the {replies:,} replies in {source} join no question, there or in the community. "
        f"{_cause(parents, strays, questions, users)} They are kept, and count once their questions arrive."
    )


def _cause(parents: Sequence[str], strays: int, questions: Collection[str], users: Collection[str]) -> str:
    def most(found: Sequence[object]) -> bool:
        return 2 * len(found) > len(parents)

    spelled = {_core(question): question for question in questions}
    if most(alike := [parent for parent in parents if _core(parent) in spelled]):
        return f"They write {alike[0]!r} for the id {spelled[_core(alike[0])]!r}: write both alike."
    if most(rounded := list(filter(_ROUNDED.fullmatch, parents))):
        return f"A spreadsheet has rounded their ids, as in {rounded[0]!r}: export them again as text."
    if most(named := [parent for parent in parents if parent in users and not parent.isdecimal()]):
        return f"Their parent is a user, such as {named[0]!r}: give the right --column parent_id=NAME."
    if len(parents) == 1 and strays > 2:
        return (
            f"All name {parents[0]!r}. If that is a forum, or stands for no parent, leave those cells empty."
        )
    return (
        f"Their questions, such as {parents[0]!r}, may be in another file: import that too. If these are a "
        "table's ids of threads and not of posts, give --column thread=NAME."
    )


def _core(id: str) -> str:
    """The id without a prefix, an address, leading zeros or a decimal point around it."""
    return _BEFORE_AN_ID.sub("", id.casefold().rstrip("/").removesuffix(".0")).lstrip("0")

"""Synthetic threads for the tests of statuses."""

from datetime import timedelta

import polars as pl

from threadwise.posts import Post, in_threads, to_table, to_time
from threadwise.threads.model import StatusModel
from threadwise.threads.turns import judge_turns

QUESTION = ("ann", "My scanner is not found since the update. What can I do?")
ADVICE = ("bob", "Remove the old driver and install the new one from the maker's site, then restart.")
MORE_ADVICE = (
    "dee",
    "You can also add it by its address under Settings, because discovery is off by default.",
)
DETAILS = ("bob", "Which model is it, and what version are you running?")
ME_TOO = ("cy", "Same problem here. Did you ever find a solution?")
FAILED = ("ann", "Thanks, but I tried that and it is still not found. Any other ideas?")
WORKED = ("ann", "That fixed it, thank you!")


def thread(*posts, id="0", **question):
    """From each post's author, body and perhaps other fields. Replies are numbered from 1."""
    rows = []
    for place, (author, body, *fields) in enumerate(posts):
        own = {"id": f"{id}.{place}", "parent_id": id} if place else {"id": id, "parent_id": None, **question}
        created = to_time("2024-03-01") + timedelta(hours=place)
        rows.append(Post(author=author, created=created, body=body, **own, **(fields[0] if fields else {})))
    return in_threads(to_table(rows))


def judged(*posts, corrected=None, answers_only=(), **question):
    rows = [("0", after, status) for after, status in (corrected or {}).items()]
    corrections = pl.DataFrame(rows, dict.fromkeys(["thread", "after", "status"], pl.String), orient="row")
    return judge_turns(
        StatusModel.bundled(), thread(*posts, **question), answers_only=answers_only, corrections=corrections
    )


def statuses(*posts, **options):
    return judged(*posts, **options)["status"].to_list()

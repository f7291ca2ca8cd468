"""Each command as a Python call, a command line and an HTTP request, where it has them."""

import re
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode

from real_data import DATA

from threadwise import Community
from threadwise.web.pages.report import write_report

# `serve` is timed as the server starts. `mark-solution` is one request to a live site, so it is not timed.
ELSEWHERE = {"import", "fit", "serve", "mark-solution"}


class Feature(NamedTuple):
    call: Callable[[Community], object] | None
    # A list, or what makes one when it is needed.
    command: list | Callable[[], list] | None
    # An address to get, or what makes a method, an address and a body.
    request: str | Callable[[], tuple] | None = None
    # It is slow, or it changes the community, so it is not repeated.
    once: bool = False


def reading(community: Community, scratch: Path) -> dict[str, Feature]:
    """On the community's busiest user and longest thread."""
    posts = community.store.posts(["id", "parent_id", "author", "title"])
    user, thread = (posts[name].drop_nulls().mode().min() for name in ("author", "parent_id"))
    text, out, report = posts["title"].drop_nulls()[-1], scratch / "out.parquet", scratch / "report.html"
    word, asked = max(re.findall(r"\w+", text), key=len), urlencode({"text": text})
    page, url = next((DATA / "pages" / "smf").glob("*topic=293382.0.html")), "https://forum.example.org/t/1"
    rows = {
        "status": (lambda c: c.status(), ["status"], "/api/status"),
        "queue": (lambda c: c.queue(), ["queue"], "/api/queue"),
        "health": (lambda c: c.health(), ["health"], "/api/health"),
        "overview": (lambda c: c.overview(), ["start", "--no-serve"], "/"),
        "roster": (lambda c: c.roster(), ["roster", "--format", "json"], "/api/roster"),
        "proposals": (lambda c: c.roster_proposals(), ["roster", "--propose"], "/api/proposals"),
        "notify": (lambda c: c.notify(), ["notify"], "/api/notify"),
        "outbox": (lambda c: c.outbox(), ["outbox"], "/api/outbox"),
        "impact": (lambda c: c.impact(), ["impact"], "/api/impact"),
        "threads": (lambda c: c.threads(n=25), ["threads", "-n", 25], "/api/threads"),
        "search": (lambda c: c.search(word), ["search", word], f"/api/search?{urlencode({'q': word})}"),
        "recurring": (lambda c: c.recurring(), ["recurring"], "/api/recurring"),
        "similar": (
            lambda c: c.similar(text),
            ["similar", text],
            lambda: ("POST", "/api/similar", {"text": text}),
        ),
        "route": (lambda c: c.route(text), ["route", text], f"/api/route?{asked}"),
        "route ttea-act": (
            lambda c: c.route(text, method="ttea-act"),
            ["route", text, "--method", "ttea-act"],
        ),
        "experts": (lambda c: c.experts(topic=1), ["experts", "--topic", 1], "/api/experts?topic=1"),
        "sort": (lambda c: c.sort(thread), ["sort", thread], f"/api/sort?thread={thread}"),
        "label": (lambda c: c.uncertain_replies(), ["label"]),
        "unmarked": (lambda c: c.unmarked_solutions(20), ["unmarked"], "/api/reviews/solved"),
        "buried": (lambda c: c.buried_answers(20), ["buried"], "/api/reviews/buried"),
        "topics": (lambda c: c.topics(), ["topics"], "/api/topics"),
        "one topic": (lambda c: c.topic(1), ["topics", 1], "/api/topics/1"),
        "trends": (lambda c: c.trends(), ["trends"], "/api/trends"),
        "user": (lambda c: c.user(user), ["user", user], f"/api/users/{quote(user)}"),
        "report": (lambda c: write_report(c, report), ["report", report], "/report"),
        "export": (lambda c: c.export(out), ["export", out]),
        "extract": (lambda c: c.extract(page, url), ["extract", page, "--url", url]),
    }
    return {name: Feature(*row) for name, row in rows.items()}


def changing(community: Community, scratch: Path) -> dict[str, Feature]:
    """Each use has a post or a user of its own."""
    posts = community.store.posts(["id", "parent_id", "author"]).drop_nulls()
    replies, threads = iter(posts["id"]), iter(posts["parent_id"].unique(maintain_order=True).reverse())
    users, numbers = iter(posts["author"].unique(maintain_order=True).reverse()), count()
    backup = scratch / "community.backup"

    def new_post() -> list[dict]:
        return [{"id": f"new{next(numbers)}", "created": community.now().isoformat(), "title": "How fast?"}]

    rows = {
        "add a post": (lambda c: c.add_posts(new_post()), None, lambda: ("POST", "/api/posts", new_post())),
        "set a status": (
            lambda c: c.set_status(next(threads), "solved"),
            lambda: ["threads", next(threads), "--set-status", "solved"],
            lambda: ("POST", "/api/statuses", {"id": next(threads), "status": "solved"}),
        ),
        "exclude": (lambda c: c.exclude(next(users)), lambda: ["exclude", next(users)], None),
        "delete": (
            lambda c: c.delete_post(next(replies)),
            lambda: ["delete", next(replies), "--yes"],
            lambda: ("DELETE", f"/api/posts/{next(replies)}", None),
        ),
        "backup": (lambda c: c.backup(backup), ["backup", backup], None),
        "restore": (
            lambda c: Community(scratch / "restored").restore_backup(backup),
            ["restore", backup, "-C", scratch / "restored again"],
            None,
        ),
        "forget": (lambda c: c.forget(next(users)), lambda: ["forget", next(users), "--yes"], None),
    }
    return {name: Feature(*row, once=True) for name, row in rows.items()}


def evaluating(community: Community, scratch: Path) -> dict[str, Feature]:
    """One method each. The labels are arbitrary, since only the time matters."""
    replies = community.store.posts(["id", "parent_id"]).drop_nulls().head(60)
    for place, id in enumerate(replies["id"]):
        community.label(id, place % 2 == 0)
    for thread in replies["parent_id"].unique():
        community.set_status(thread, "answered")
    rows = {
        "routing": (lambda c: c.evaluate_routing(["live"]), "--method", "live"),
        "experts": (lambda c: c.evaluate_experts(["ttea"]), "--method", "ttea"),
        "topics": (lambda c: c.evaluate_topics(["ttea"]), "--method", "ttea"),
        "replies": (lambda c: c.evaluate_replies(methods=["nb"]), "--method", "nb"),
        "statuses": (lambda c: c.evaluate_statuses(),),
        "similar": (lambda c: c.evaluate_similar(vectors=False), "--no-vectors"),
    }
    return {
        f"evaluate {name}": Feature(call, ["evaluate", name, *options], once=True)
        for name, (call, *options) in rows.items()
    }


PARTS = {"reading": reading, "changing": changing, "evaluating": evaluating}


def missing(names: set[str]) -> set[str]:
    """The commands that are not among these features."""
    reference = (Path(__file__).parents[1] / "docs" / "commands.md").read_text("utf-8")
    # The overview's command is `start`.
    return {*re.findall(r"^## threadwise (.+)", reference, re.M)} - names - ELSEWHERE - {"start"}

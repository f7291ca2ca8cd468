"""Issues as `gh issue list --json` writes them."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from threadwise.errors import ThreadwiseError
from threadwise.posts import to_table
from threadwise.sources.files import open_bytes
from threadwise.sources.github.payloads import Payload, to_issue_thread
from threadwise.sources.json_files import as_written_by, read_json, whole_characters
from threadwise.sources.protocol import Batch, Cursor

FIELDS = "number,url,title,body,author,createdAt,labels,state,stateReason,reactionGroups,comments"
# An issue's own fields follow its comments, of which there may be many.
_SEARCHED_BYTES = 1 << 23
_SIGNS = (rb'"number"\s*:', rb'"is_bot"|"url"\s*:\s*"https://[^"]+/(?:issues|pull)/\d')
_ADDRESS = re.compile(r"https://([^/]+/[^/]+/[^/]+)/(issues|pull)/\d+")
_DEFAULT_LIMIT, _COMMENTS_LISTED = 30, 100
# A comment's author is only a login here, so the usual bots are known by theirs.
_BOTS = {"github-actions", "dependabot", "renovate", "stale", "codecov", "dosubot", "coderabbitai", "linear"}
# The columns that come from each field, and that keep their stored values if it was not asked for.
_COLUMNS = {
    ("body",): ["body"],
    ("url",): ["url"],
    ("title",): ["title"],
    ("author",): ["author", "author_name"],
    ("labels",): ["tags"],
    ("state", "closed"): ["closed"],
    ("stateReason",): ["accepted"],
    ("reactionGroups",): ["score"],
}


def saved_issues_source(path: Path) -> "SavedIssues | None":
    if not path.is_file():
        return None
    with open_bytes(path) as file:
        start = file.read(_SEARCHED_BYTES).replace(b"\0", b"")
    # `gh api` writes the REST API's names, and that is a table like any other.
    if b'"created_at":' in start or not all(re.search(sign, start) for sign in _SIGNS):
        return None
    # So is a document that wraps its issues, as a GraphQL answer does.
    if not re.match(rb"[^{]*\[\s*\{", start):
        return None
    return SavedIssues(path)


class SavedIssues:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._issues: list[Payload] = read_json(path)
        with as_written_by("gh", path):
            found = (_ADDRESS.match(issue.get("url") or "") for issue in self._issues)
            sites = sorted({match[1].lower() for match in found if match})
        if len(sites) > 1:
            raise ThreadwiseError(f"{path} has issues of {sites[0]} and {sites[1]}. Give each a file.")
        self.site = sites[0] if sites else None

    def batches(self, cursor: Cursor | None) -> Iterator[Batch]:
        with as_written_by("gh", self.path):
            given = {field for issue in self._issues for field in issue}
            if not given >= {"createdAt", "title"}:
                raise ThreadwiseError(f"{self.path} lacks createdAt or title. List with `--json {FIELDS}`.")
            issues = [issue for issue in self._issues if "/pull/" not in (issue.get("url") or "")]
            logins = {(issue.get("author") or {}).get("login") or "" for issue in issues}
            bots = _BOTS | {login.removeprefix("app/") for login in logins if login.startswith("app/")}
            threads = [
                to_issue_thread(
                    _as_fetched(issue, bots), (_as_fetched(one, bots) for one in _comments(issue))
                )
                for issue in issues
            ]
            posts = to_table(post for thread in threads for post in thread.posts)
        skipped = sum((thread.skipped for thread in threads), Counter[str]())
        skipped += Counter({"a pull request": len(self._issues) - len(issues)})
        unknown = [name for fields, names in _COLUMNS.items() if given.isdisjoint(fields) for name in names]
        is_question = posts["parent_id"].is_null()
        yield Batch(posts.filter(is_question).drop(unknown), skipped, problems=self._notes(given))
        yield Batch(posts.filter(~is_question))

    def _notes(self, given: set[str]) -> list[str]:
        notes = []
        has_closed = any(issue.get("closed") or issue.get("state") == "CLOSED" for issue in self._issues)
        needed = [
            "author",
            "body",
            "comments",
            *["stateReason"] * has_closed,
            *["state"] * ("closed" not in given),
        ]
        if missing := [field for field in needed if field not in given]:
            notes.append(f"{self.path} lacks {', '.join(missing)}. List the issues with `--json {FIELDS}`.")
        if len(self._issues) == _DEFAULT_LIMIT:
            notes.append(f"{self.path} has 30 issues, where gh stops by itself. For more, give gh `--limit`.")
        if long := sum(len(_comments(issue)) == _COMMENTS_LISTED for issue in self._issues):
            notes.append(
                f"gh lists only an issue's first 100 comments, so {long:,} may lack some. "
                "Import the repository's address for the rest."
            )
        return notes


def _comments(issue: Payload) -> list[Payload]:
    return issue.get("comments") or []


def _as_fetched(post: Payload, bots: set[str]) -> Payload:
    """In the form that our own queries give."""
    author, url = post.get("author") or {}, post.get("url")
    login = author.get("login") or None
    # A deleted account is listed as an app with no name.
    login = None if login == "app/" else login
    is_bot = login and (author.get("is_bot") or login.removeprefix("app/") in bots or login.endswith("[bot]"))
    return {
        **post,
        "author": {"login": login, "__typename": "Bot" if is_bot else "User"},
        "title": whole_characters(post.get("title")),
        "body": whole_characters(post.get("body")),
        "url": url,
        "fullDatabaseId": (url or "").partition("#issuecomment-")[2],
        "closed": post.get("closed", post.get("state") == "CLOSED"),
        "labels": {"nodes": post.get("labels")},
        "reactionGroups": [
            group | {"reactors": group["users"]} for group in post.get("reactionGroups") or ()
        ],
    }

"""A synthetic GitHub that gives only the fields that a query selects, a page at a time."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

from graphql import parse
from graphql.language import InlineFragmentNode
from graphql.utilities import value_from_ast_untyped

from tests.sources.services.loopback import Reply, Server

TOKEN = "synthetic-github-token"
REPOSITORY = "https://github.com/synthetic/project/discussions"
ISSUES = "https://github.com/synthetic/project/issues"
TIMED_OUT = {
    "data": None,
    "errors": [{"message": "Something went wrong while executing your query. This may be a timeout."}],
}


class MockGitHub(Server):
    def __init__(self):
        super().__init__()
        self.discussions, self._comments, self._clock = {}, {}, count(1)
        self.issues, self.has_discussions = {}, True
        # The repository's own number, and the most nodes that a query can give before it is cut off.
        self.number, self.most_nodes, self.cut_off = 77, float("inf"), Reply(TIMED_OUT, 502)

    def add_discussion(self, comments=1, **fields):
        number = len(self.discussions) + len(self.issues) + 1
        discussion = self.discussions[number] = (
            self._post(f"{REPOSITORY}/{number}")
            | {
                "number": number,
                "title": f"Question {number}",
                "closed": False,
                "locked": False,
                "answerChosenAt": None,
                "category": {"name": "Q&A", "slug": "q-a", "isAnswerable": True},
                "labels": [],
                "comments": [],
            }
            | fields
        )
        discussion["updatedAt"] = discussion["createdAt"]
        for _ in range(comments):
            self.add_comment(number)
        return number

    def add_comment(self, number, under=None, **fields):
        id = len(self._comments) + 1
        comment = self._comments[f"DC_{id}"] = (
            self._post(f"{REPOSITORY}/{number}#discussioncomment-{id}")
            | {
                "id": f"DC_{id}",
                "databaseId": id,
                "isAnswer": False,
                "isMinimized": False,
                "deletedAt": None,
                "replies": [],
            }
            | fields
        )
        (under["replies"] if under else self.discussions[number]["comments"]).append(comment)
        self.discussions[number]["updatedAt"] = comment["createdAt"]
        return comment

    def add_issue(self, comments=1, **fields):
        number = len(self.discussions) + len(self.issues) + 1
        about = {
            "number": number,
            "title": f"Issue {number}",
            "labels": [],
            "reactionGroups": [],
            "comments": [],
        }
        state = {"closed": False, "locked": False} | dict.fromkeys(["closedAt", "stateReason", "duplicateOf"])
        issue = self.issues[number] = self._post(f"{ISSUES}/{number}") | about | state | fields
        issue["updatedAt"] = issue["createdAt"]
        for _ in range(comments):
            self.add_issue_comment(number)
        return number

    def add_issue_comment(self, number, **fields):
        id = 5_000_000_000 + next(self._clock)
        about = {"id": f"IC_{id}", "fullDatabaseId": str(id), "isMinimized": False, "reactionGroups": []}
        comment = self._post(f"{ISSUES}/{number}#issuecomment-{id}") | about | fields
        self.issues[number]["comments"].append(comment)
        self.issues[number]["updatedAt"] = comment["createdAt"]
        return comment

    def close_issue(self, number, reason, duplicate_of=None):
        time = self._post("")["createdAt"]
        original = duplicate_of and {"number": duplicate_of, "repository": {"databaseId": self.number}}
        self.issues[number].update(
            closed=True, closedAt=time, updatedAt=time, stateReason=reason, duplicateOf=original
        )

    def _post(self, url):
        tick = next(self._clock)
        created = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=6 * tick)
        author = {"__typename": "User", "login": f"user{tick % 5}", "databaseId": 500 + tick % 5}
        return {
            "url": url,
            "body": f"Text {tick}",
            "createdAt": created.isoformat(),
            "upvoteCount": 1,
            "author": author,
        }

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Reply({"message": "Bad credentials"}, 401)
        asked, errors = json.loads(request.body), []
        repository = {
            "databaseId": self.number,
            "hasDiscussionsEnabled": self.has_discussions,
            "hasIssuesEnabled": True,
            "issues": sorted(self.issues.values(), key=lambda found: found["updatedAt"], reverse=True),
            "issue": lambda number: self.issues.get(number),
            "discussions": sorted(
                self.discussions.values(), key=lambda found: found["updatedAt"], reverse=True
            ),
            "discussion": lambda number: self.discussions.get(number),
        }
        root = {
            "repository": lambda owner, name: (
                repository if (owner, name) == ("synthetic", "project") else None
            ),
            "node": lambda id: self._comments.get(id),
        }
        data = _select(root, parse(asked["query"]).definitions[0].selection_set, asked["variables"], errors)
        if json.dumps(data).count('"upvoteCount"') > self.most_nodes:
            return self.cut_off
        return {"data": data} | ({"errors": errors} if errors else {})


def _select(value, selections, variables, errors):
    if value is None or not selections:
        return value
    if isinstance(value, list):
        return [_select(item, selections, variables, errors) for item in value]
    result = {}
    for field in selections.selections:
        if isinstance(field, InlineFragmentNode):
            if value.get("__typename") in (None, field.type_condition.name.value):
                result |= _select(value, field.selection_set, variables, errors)
            continue
        given = {
            item.name.value: value_from_ast_untyped(item.value, variables) for item in field.arguments or ()
        }
        found = value[field.name.value]
        if callable(found) and (found := found(**given)) is None:
            errors.append({"type": "NOT_FOUND", "message": "Could not resolve it."})
        if isinstance(found, list) and field.name.value not in ("nodes", "reactionGroups"):
            assert given.get("first", 0) <= 100
            start = int(given.get("after") or 0)
            end = start + given.get("first", 0)
            page = {"hasNextPage": end < len(found), "endCursor": str(end)}
            found = {"nodes": found[start:end], "pageInfo": page, "totalCount": len(found)}
        result[field.name.value] = _select(found, field.selection_set, variables, errors)
    return result

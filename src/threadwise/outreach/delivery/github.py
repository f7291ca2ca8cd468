"""Marking a discussion's answer on GitHub, with a token that is kept for that."""

import os
from typing import Any

from threadwise.errors import ThreadwiseError
from threadwise.outreach.delivery.outlets import NotSentError, UnsureError
from threadwise.outreach.delivery.writing import answer_to
from threadwise.sources.github.graphql import api_url, nodes
from threadwise.sources.http import Client

TOKEN_VARIABLE = "THREADWISE_GITHUB_WRITE_TOKEN"

_PAGE = "pageInfo { hasNextPage endCursor } nodes { id databaseId isAnswer viewerCanMarkAsAnswer }"
COMMENTS = f"""query Comments($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    discussion(number: $number) {{ answerChosenAt comments(first: 100, after: $after) {{ {_PAGE} }} }}
  }}
}}"""
REPLIES = f"""query Replies($id: ID!, $after: String) {{
  node(id: $id) {{ ... on DiscussionComment {{ replies(first: 100, after: $after) {{ {_PAGE} }} }} }}
}}"""
MARK = """mutation Mark($id: ID!) {
  markDiscussionCommentAsAnswer(input: {id: $id}) { discussion { answerChosenAt } }
}"""


def has_write_token() -> bool:
    return bool(os.environ.get(TOKEN_VARIABLE, "").strip())


class Discussion:
    def __init__(self, owner: str, name: str, number: int) -> None:
        if not has_write_token():
            raise NotSentError(f"Writing to GitHub is off. Set {TOKEN_VARIABLE}.")
        self._client, self._which = Client(), {"owner": owner, "name": name, "number": number}
        self._client.authorise(api_url(), {"Authorization": f"Bearer {os.environ[TOKEN_VARIABLE].strip()}"})

    def mark_answer(self, reply: str, under: str | None) -> None:
        """`reply`, and the comment that it is `under`, are ids as an import gives them."""
        discussion = self._discussion(None)
        comments = nodes(discussion["comments"], lambda after: self._discussion(after)["comments"])
        comment = _among(comments, under or reply)
        if under:
            id = comment["id"]
            comment = _among(nodes(self._replies(id, None), lambda after: self._replies(id, after)), reply)
        if comment["isAnswer"]:
            return
        if discussion["answerChosenAt"]:
            raise NotSentError("That discussion has an answer on GitHub already. Sync to see it.")
        if not comment["viewerCanMarkAsAnswer"]:
            raise NotSentError(
                f"GitHub does not let {TOKEN_VARIABLE} mark that. Its user needs the triage role, and the "
                "discussion's category must take answers."
            )
        if not self._ask(MARK, id=comment["id"]).get("markDiscussionCommentAsAnswer"):
            raise UnsureError("GitHub did not say that it was marked.")

    def _discussion(self, after: str | None) -> Any:
        repository = self._ask(COMMENTS, **self._which, after=after).get("repository")
        if not (found := repository and repository["discussion"]):
            raise NotSentError(f"GitHub does not show that discussion to {TOKEN_VARIABLE}.")
        return found

    def _replies(self, id: str, after: str | None) -> Any:
        return self._ask(REPLIES, id=id, after=after)["node"]["replies"]

    def _ask(self, query: str, **variables: object) -> dict[str, Any]:
        payload = {"query": query, "variables": variables}
        response = answer_to("GitHub", lambda: self._client.submit(api_url(), json=payload))
        answer = response.fields()
        if response.status == 401:
            raise NotSentError(f"GitHub refused the token. Set {TOKEN_VARIABLE} to a valid one.")
        if answer.get("errors") or response.status != 200:
            said = (answer.get("errors") or [answer])[0].get("message", response.status)
            raise NotSentError(f"GitHub answered: {self._client.without_keys(str(said))}")
        return answer.get("data") or {}


def _among(comments: Any, id: str) -> Any:
    for comment in comments:
        if id == f"c{comment['databaseId'] or comment['id']}":
            return comment
    raise ThreadwiseError("That reply is no longer in its discussion on GitHub.")

"""Marking a solution on its own site."""

import json
import os
from pathlib import Path

import graphql
import pytest

from tests.sources.services import mock_github
from tests.sources.services.loopback import DROP, Reply
from tests.sources.services.mock_discourse import KEY
from threadwise import Community
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.outreach.delivery import github as writing

WRITE_TOKEN = "synthetic-write-token"


class WritableGitHub(mock_github.MockGitHub):
    def add_comment(self, number, under=None, **fields):
        return super().add_comment(number, under, **{"viewerCanMarkAsAnswer": True} | fields)

    def answer(self, request):
        may_write, asked = (
            request.headers["Authorization"] == f"Bearer {WRITE_TOKEN}",
            json.loads(request.body),
        )
        if not asked["query"].startswith("mutation"):
            request.headers |= {"Authorization": f"Bearer {mock_github.TOKEN}"} if may_write else {}
            return super().answer(request)
        assert may_write
        self._comments[asked["variables"]["id"]]["isAnswer"] = True
        return {"data": {"markDiscussionCommentAsAnswer": {"discussion": {"answerChosenAt": "2024-01-01"}}}}


@pytest.fixture
def github(monkeypatch):
    with WritableGitHub() as github:
        monkeypatch.setenv("THREADWISE_GITHUB_API", f"{github.url}/graphql")
        monkeypatch.setenv("GITHUB_TOKEN", mock_github.TOKEN)
        monkeypatch.setenv("THREADWISE_GITHUB_WRITE_TOKEN", WRITE_TOKEN)
        yield github


@pytest.fixture
def solved(forum, community, ask, answer):
    """A reply that its asker has confirmed."""
    reply = answer(question := ask())
    forum.reply(int(question[1:]), "ann", "Thanks, that fixed it! It works now.")
    community.import_(f"{forum.url}/t/{question[1:]}")
    assert reply in community.unmarked_solutions()["reply"]
    return reply


def imported(tmp_path):
    community = Community(tmp_path / "discussions")
    community.import_(mock_github.REPOSITORY)
    return community


def test_one_click_marks_it_on_discourse_and_here(community, forum, solved, serve):
    client, before = serve(community), community.store.get([solved]).drop("accepted")
    assert 'action="/solutions"' in client.get("/threads/solved").text
    assert client.post("/solutions", data={"reply": solved, "back": "/threads/solved"}).status_code == 303
    assert client.post("/api/solutions", json={"reply": solved}).json()["reply"] == solved
    assert forum.written == [{"id": solved}] and solved not in community.unmarked_solutions()["reply"]
    assert community.store.get([solved]).drop("accepted").equals(before)


def test_it_is_off_with_only_the_key_for_reading(community, forum, solved, serve, monkeypatch):
    monkeypatch.setenv("THREADWISE_DISCOURSE_KEY", KEY)
    monkeypatch.delenv("THREADWISE_DISCOURSE_WRITE_KEY")
    client = serve(community)
    forum.requests.clear()
    assert 'action="/solutions"' not in client.get("/threads/solved").text
    assert (
        "THREADWISE_DISCOURSE_WRITE_KEY"
        in client.post("/api/solutions", json={"reply": solved}).json()["detail"]
    )
    assert forum.requests == []


def test_a_mark_made_meanwhile_is_not_replaced(community, forum, solved):
    forum.reply(len(forum.topics), "cora", accepted_answer=True)
    with pytest.raises(ThreadwiseError, match="has a solution"):
        community.mark_solution(solved)
    assert forum.written == []


@pytest.mark.parametrize("fault", [DROP, Reply({"errors": ["No."]}, 403)])
def test_it_is_marked_here_only_if_the_site_says_so(community, forum, solved, fault):
    forum.fail("/solution/", fault)
    with pytest.raises(ThreadwiseError):
        community.mark_solution(solved)
    assert len(forum.asked("/solution/")) == 1 and solved in community.unmarked_solutions()["reply"]


def test_a_question_is_no_solution(community, forum):
    with pytest.raises(NotFoundError):
        community.mark_solution("t1")


def test_a_reply_deep_in_a_discussion_is_marked(github, tmp_path):
    number = github.add_discussion(comments=101)
    reply = github.add_comment(number, under=github.discussions[number]["comments"][-1])
    community, id = imported(tmp_path), f"c{reply['databaseId']}"
    assert community.markable([id, "1"]) == {id} and community.mark_solution(id) == "1"
    assert reply["isAnswer"] and community.store.get([id])["accepted"].item()
    assert community.store.get([id], ["reply_to"]).item() == "c101"


@pytest.mark.parametrize(
    ("discussion", "comment", "token", "cause"),
    [
        ({"answerChosenAt": "2024-01-02T00:00:00Z"}, {}, WRITE_TOKEN, "has an answer"),
        ({}, {"viewerCanMarkAsAnswer": False}, WRITE_TOKEN, "triage role"),
        ({}, {}, "wrong", "refused the token"),
        ({}, {}, "", "is off"),
    ],
)
def test_github_is_left_alone(github, tmp_path, monkeypatch, discussion, comment, token, cause):
    github.add_comment(github.add_discussion(comments=0, **discussion), **comment)
    monkeypatch.setenv("THREADWISE_GITHUB_WRITE_TOKEN", token)
    with pytest.raises(ThreadwiseError, match=cause):
        imported(tmp_path).mark_solution("c1")
    assert github.asked("mutation") == []


def test_the_queries_fit_githubs_schema():
    if not (path := os.environ.get("THREADWISE_GITHUB_SCHEMA")):
        pytest.skip(
            "set THREADWISE_GITHUB_SCHEMA to schema.graphql of the npm package @octokit/graphql-schema"
        )
    schema = graphql.build_schema(Path(path).read_text("utf-8"), assume_valid=True)
    for query in (writing.COMMENTS, writing.REPLIES, writing.MARK):
        assert graphql.validate(schema, graphql.parse(query)) == []

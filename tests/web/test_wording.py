"""The same mistake, made in each interface."""

import pytest

from threadwise.errors import ThreadwiseError


def test_a_missing_user(sample, client, cli):
    with pytest.raises(ThreadwiseError, match=r"`Community\.users` lists some"):
        sample.user("nobody")
    assert "`GET /api/users` lists some" in client.get("/api/users/nobody").json()["detail"]
    assert "The People page lists some" in client.get("/people/user?id=nobody").text
    assert "`threadwise experts` lists some" in cli("user", "nobody", "-C", sample.folder, fails=True).stderr


def test_no_refusal_names_an_option_or_a_command_that_a_request_can_replace(client):
    for address, cause in {
        "/api/route?text=fern&question=1": "text or `question`, not both",
        "/api/route?question=none": "`GET /api/queue` lists",
        "/api/experts?tags=none": "`GET /api/topics` lists",
        "/api/statuses/none": "`GET /api/threads` lists",
        "/threads?category=none": "The Queue page lists",
        "/threads?user=nobody": "The People page lists",
        "/threads?page=0": "“page” cannot be used. It should be greater than",
    }.items():
        text = client.get(address).text.rpartition("<main")[2].partition("</main>")[0]
        assert cause in text, address
        assert " --" not in text and "threadwise " not in text.replace("threadwise start", ""), address

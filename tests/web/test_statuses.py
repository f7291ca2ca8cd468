"""Every command, endpoint and page says the same of a thread, and one correction changes them all."""

import json
import re
from collections import Counter

import polars as pl
import pytest

from tests.community.forums import ANSWER, ME_TOO, question, queued, reply, table
from threadwise import Community

DAYS = 36_500


@pytest.fixture(params=["sample", "redash"])
def forum(request, tmp_path):
    if request.param == "sample":
        return request.getfixturevalue("sample")
    posts = request.getfixturevalue("real_posts")("redash").filter(pl.col("created").dt.year() == 2022)
    community = Community(tmp_path / "redash")
    community.import_(posts)
    community.fit(topics=8, sweeps=10)
    return community


def test_nothing_disagrees_about_a_thread(forum, serve, cli):
    corrected = forum.threads(status="answered", n=6)["id"]
    for id, status in zip(corrected, ["open", "waiting", "not_a_question"] * 2, strict=True):
        forum.set_status(id, status)
    for category in forum.question_categories()["category"]:
        forum.set_question_category(category)
    client, listed = serve(forum), json.loads(cli("threads", "--format", "json", "-C", forum.folder).stdout)
    statuses = {thread["id"]: thread["status"] for thread in listed}
    assert len(set(statuses.values())) == 5

    def having(*wanted):
        return {id for id, status in statuses.items() if status in wanted}

    queue, closed = forum.queue(DAYS), set(forum.store.questions().filter(closed=True)["id"])
    assert set(queue.questions["id"]) == having("open") - closed
    assert set(queue.waiting["id"]) == having("waiting") - closed
    counts = Counter(statuses.values())
    assert [queue.left_out[key] for key in ("solved", "answered")] == [counts["solved"], counts["answered"]]

    health = forum.health(DAYS).overall
    assert health.questions == len(statuses) - counts["not_a_question"]
    reopened = queue.questions.filter(state="asker still stuck").height
    assert (
        0 <= health.answered - len(having("answered", "solved")) - reopened <= counts["waiting"] + len(closed)
    )
    assert {*forum.unmarked_solutions()["thread"]} < having("solved")
    verdicts = forum.reply_standing().threads
    assert {*verdicts.filter("looks_solved")["thread"]} <= having("solved")
    assert {*verdicts.filter("stuck")["thread"]} <= having("open")

    similar = []
    for thread in listed[:: len(listed) // 20] + [
        {"id": id, "title": forum.thread(id).title} for id in corrected
    ]:
        id = thread["id"]
        assert client.get(f"/api/statuses/{id}").json()["status"] == statuses[id]
        assert f'data-status="{statuses[id]}"' in client.get("/threads/thread", params={"id": id}).text
        similar += forum.route(thread["title"]).similar
    assert similar and all(one.status == statuses[one.thread] in ("answered", "solved") for one in similar)
    for status, count in counts.items():
        assert client.get("/api/threads", params={"status": status}).json()["total"] == count
        assert set(re.findall(r'data-status="(\w+)"', client.get(f"/threads?status={status}").text)) == {
            status
        }


def test_a_correction_holds_until_the_next_post_and_teaches_the_next_fit(serve, cli, tmp_path):
    community = Community(tmp_path / "community")
    community.import_(table(question("q"), reply("r", "q", body=ME_TOO)))
    client = serve(community)
    assert "No status has been corrected" in cli("evaluate", "statuses", fails=True).stderr
    client.post("/threads/status", data={"id": "q", "status": "solved", "back": "/queue"})
    assert queued(community) == [] and community.thread_status("r").corrected
    assert "Open" in cli("threads", "q", "--set-status", "auto").stdout
    assert client.post("/api/statuses", json={"id": "r", "status": "waiting"}).json()["status"] == "waiting"
    assert json.loads(cli("queue", "--waiting", "--format", "json").stdout)[0]["id"] == "q"
    assert community.evaluate_statuses().figures["threads", "accuracy"].rows() == [(1, 0)]

    community.add_posts([reply("s", "q", 1, "cy", ANSWER)._asdict()])
    assert (community.thread_status("q").status, community.thread_status("q").decided_by) == ("answered", "s")
    assert any("1 of your corrections" in note for note in community.fit(topics=2, sweeps=2).notes)
    assert "is not a status" in cli("threads", "q", "--set-status", "done", fails=True).stderr

"""A first import that goes on behind the dashboard."""

import json

from tests.sources.services.loopback import STALL
from tests.sources.services.mock_discourse import MockDiscourse
from tests.web.test_serve import until
from threadwise.community import Community
from threadwise.present.fetching import PARTIAL, how_far
from threadwise.web import job_progress
from threadwise.web.jobs import Jobs


def test_the_rest_is_fetched_with_its_progress_shown_and_then_fitted(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("THREADWISE_REQUESTS_PER_SECOND", "1000")
    with MockDiscourse() as forum:
        forum.page_size = 100
        for _ in range(120):
            forum.add_topic(4)
        community = Community(tmp_path / "live")
        assert community.import_(forum.url, only_recent=True).has_more
        recent = community.store.counts().questions
        assert 92 * 4 / 5 <= recent < 100
        forum.fail("before=51", STALL)
        jobs = Jobs(is_finishing=True, tell=(told := []).append)
        client = serve(community, jobs=jobs)
        assert forum.stalled.wait(60)
        until(lambda: jobs.sync.progress)
        assert client.get("/api/status").json()["sync"]["progress"]["share"] >= recent / 120
        for page in ("/threads", "/fetching"):
            text = client.get(page).text
            assert PARTIAL in text and "<progress" in text and "Fetching the threads of 127.0.0.1" in text
        forum.release()
        until(lambda: not jobs.is_finishing, 180)
    assert community.store.counts().questions == 120 and community.is_fitted()
    assert told[-1].startswith("Fitted") and "600 posts" in told[-1]
    assert PARTIAL not in client.get("/threads").text


def test_the_time_left_goes_by_the_pace_of_this_run(monkeypatch, capsys):
    monkeypatch.setattr(job_progress, "monotonic", iter([0, 100, 160, 170]).__next__)
    with job_progress.printing("Fetching", 1000) as advance:
        for steps in (300, 50, 50, 700):
            advance(steps)
    assert [how_far(**json.loads(line)) for line in capsys.readouterr().out.splitlines()] == [
        "Fetching: 30%.",
        "Fetching: 35%.",
        "Fetching: 40%, about 12 minutes left.",
        "Fetching: 99%.",
    ]

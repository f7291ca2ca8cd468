from datetime import timedelta
from threading import Event, Semaphore, Thread

from threadwise import Community
from threadwise.derived.statuses import TURNS_TABLE
from threadwise.web.pages.warming import keep_warm


def test_the_overview_catches_up_with_a_post_while_the_index_is_still_being_built(own_sample, monkeypatch):
    stopping, indexing, caught_up, seen = Event(), Event(), Semaphore(0), []
    overview = own_sample.overview
    monkeypatch.setattr(Community, "search", lambda *_: (indexing.set(), stopping.wait()))
    monkeypatch.setattr(Community, "overview", lambda _: (seen.append(overview()), caught_up.release()))
    warming = Thread(target=keep_warm, args=(own_sample, stopping, {}))
    warming.start()
    try:
        assert indexing.wait(60) and caught_up.acquire(timeout=60)
        asked = own_sample.now() + timedelta(hours=1)
        own_sample.add_posts([{"id": "new", "title": "Why is my radiator cold?", "created": asked}])
        assert caught_up.acquire(timeout=120)
    finally:
        stopping.set()
        warming.join()
    assert ["new" in one.queue.questions["id"] for one in seen] == [False, True]


def test_suggestions_need_judge_no_thread_once_the_server_is_warm(own_sample, monkeypatch):
    stopping, done = Event(), Event()
    own_sample.store.catalogue.remove([TURNS_TABLE.name])
    fresh = Community(own_sample.folder)
    monkeypatch.setattr(Community, "overview", lambda _: None)
    monkeypatch.setattr(Community, "recurring", lambda *_, **__: None)
    monkeypatch.setattr(Community, "prepare_similar", lambda _: done.set())
    warming = Thread(target=keep_warm, args=(fresh, stopping, {}))
    warming.start()
    try:
        assert done.wait(120)
    finally:
        stopping.set()
        warming.join()
    monkeypatch.setattr(TURNS_TABLE, "compute", None)
    assert fresh.route("Why is my radiator cold?").similar

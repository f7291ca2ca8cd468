"""The crawler against a synthetic forum on loopback."""

import json
import re
import time
from datetime import UTC, datetime, timedelta
from itertools import count

import polars as pl
import pytest

from threadwise.errors import ThreadwiseError
from threadwise.sources.crawl import crawl_source, fetch_thread_pages
from threadwise.sources.crawl.threads import thread_id
from threadwise.sources.http import Client
from threadwise.text.markup import read_body

PER_PAGE = 3
WORDS = ["kettle", "gasket", "valve", "spout", "filter", "handle", "lid", "cord", "fuse", "scale"]
FAMILIAR = {"board": "/viewforum.php?f={}", "thread": "/viewtopic.php?t={}", "page": "{}&page={}"}
UNFAMILIAR = {"board": "/talk/room{}", "thread": "/talk/room/chat{}x", "page": "{}?page={}"}


class Forum:
    """Two boards. Every link carries a new session id, and views rise with each request."""

    def __init__(self, threads=8, urls=FAMILIAR):
        self.urls, self.numbers, self.ticks = urls, count(1000), count(500)
        self.threads = {thread: [] for thread in range(1, threads + 1)}
        self.overrides = {}
        for thread in self.threads:
            for _ in range(7 if thread == 1 else 2):
                self.post(thread)

    def post(self, thread):
        self.threads.setdefault(thread, []).append(next(self.numbers))

    def link(self, kind, number, text, page=1):
        url = self.urls[kind].format(number)
        url = self.urls["page"].format(url, page) if page > 1 else url
        return f'<a href="{url}{"&" if "?" in url else "?"}sid={next(self.ticks):032x}">{text}</a>'

    def __call__(self, target, origin):
        if target in self.overrides:
            return self.overrides[target]
        if target == "/":
            return "".join(f"<p>{self.link('board', board, f'Board {board}')}</p>" for board in (1, 2))
        page = int((re.findall(r"page=(\d+)", target) or [1])[0])
        for kind, render in (("board", self.board), ("thread", self.thread)):
            if found := re.match(re.escape(self.urls[kind]).replace(r"\{\}", r"(\d+)"), target):
                return render(int(found[1]), page)
        return None

    def paged(self, kind, number, items, page):
        pages = range(1, (len(items) - 1) // PER_PAGE + 2)
        links = " ".join(self.link(kind, number, other, other) for other in pages if abs(other - page) == 1)
        joint = "&" if self.urls is FAMILIAR else "?"
        traps = "".join(
            f'<a href="{self.urls[kind].format(number)}{joint}{trap}">{trap}</a>'
            for trap in ("view=print", "sort=views", "action=reply")
        )
        return items[
            (page - 1) * PER_PAGE : page * PER_PAGE
        ], f"<div>{links}</div>{traps}<a href=/login>Log in</a>"

    def board(self, board, page):
        threads = [thread for thread in self.threads if thread % 2 == board % 2]
        shown, links = self.paged("board", board, sorted(threads, key=lambda t: -self.threads[t][-1]), page)
        rows = "".join(
            f"<tr><td>{self.link('thread', thread, f'Trouble with part {thread}')}"
            f"<td>{len(self.threads[thread])}"
            f"<td>{next(self.ticks)}<td>{next(self.ticks) % 50 + 2} minutes ago"
            for thread in shown
        )
        return f"<nav>{self.link('board', 3 - board, 'The other board')}</nav><table>{rows}</table>{links}"

    def thread(self, thread, page):
        if thread not in self.threads:
            return None
        numbers = self.threads[thread]
        shown, links = self.paged("thread", thread, numbers, page)
        posts = "".join(
            f"""<div class=item id=p{n}><div><a href="/user/u{n % 5}">user{n % 5}</a>
            {datetime(2023, 1, 1, tzinfo=UTC) + timedelta(hours=n):%d %b %Y %H:%M}</div><div class=text>
            <blockquote>Somebody else’s words</blockquote>
            The {WORDS[n % 10]} and the {WORDS[n // 10 % 10]} are post
            {n}, as <a href="https://example.org/{n}">the manual</a> says.</div></div>"""
            for n in dict.fromkeys([numbers[0], *shown])
        )
        trail = (
            f"<div class=breadcrumbs>{self.link('board', 2 - thread % 2, f'Board {2 - thread % 2}')}</div>"
        )
        title = f"Trouble with part {thread}"
        return f"<title>{title}</title>{trail}<h1>{title}</h1>{posts}{links}"


class Run:
    def __init__(self, server, start="/", cursor=None, **options):
        server.requests.clear()
        self.batches = list(
            crawl_source(server.origin + start, Client(interval=0), **options).batches(cursor)
        )
        self.posts = pl.concat(batch.posts for batch in self.batches)
        self.cursor = json.loads(json.dumps(self.batches[-1].cursor))
        self.problems = [problem for batch in self.batches for problem in batch.problems]
        self.whole = [thread for batch in self.batches for thread in batch.whole_threads]
        self.requests = list(server.requests)
        self.questions = self.posts.filter(pl.col("parent_id").is_null())["id"].to_list()


@pytest.mark.parametrize("urls", [FAMILIAR, UNFAMILIAR], ids=["familiar URLs", "unfamiliar URLs"])
def test_a_forum_yields_every_post_once_and_no_variant_is_fetched(serve, urls):
    run = Run(serve(Forum(urls=urls)))
    assert (run.posts.height, run.posts["id"].n_unique(), len(run.questions)) == (21, 21, 8)
    assert not run.problems
    assert not [target for target in run.requests if re.search("sid=|print|sort|reply|login|/user/", target)]


def test_a_post_has_its_thread_link_and_own_words(serve):
    server = serve(Forum(), charset="cp1252")
    question, reply = Run(server, "/viewtopic.php?t=2").posts.to_dicts()
    assert (question["id"], question["title"], question["category"]) == (
        "2",
        "Trouble with part 2",
        "Board 2",
    )
    assert (reply["id"], reply["parent_id"], reply["author"]) == ("2-1008", "2", "user3")
    assert reply["url"] == f"{server.origin}/viewtopic.php?t=2#p1008"
    body = read_body(reply["body"])
    assert body.text == "The fuse and the kettle are post 1008, as the manual says."
    assert (body.quotes, body.links) == (["Somebody else’s words"], ["https://example.org/1008"])


def test_a_crawl_heeds_the_order_of_dates_and_the_time_zone(serve, imported, monkeypatch):
    monkeypatch.setenv("THREADWISE_REQUESTS_PER_SECOND", "1000")
    forum = Forum()
    forum.overrides["/viewtopic.php?t=2"] = re.sub(r"1\d Feb 2023", "03/04/2023", forum.thread(2, 1))
    url = f"{serve(forum).origin}/viewtopic.php?t=2"
    assert imported(url)["created"][0] == datetime(2023, 3, 4, 0, tzinfo=UTC)
    told = imported(url, date_order="dmy", timezone="Europe/London")
    assert (told.height, told["created"][0]) == (2, datetime(2023, 4, 2, 23, tzinfo=UTC))


def test_a_board_keeps_to_its_own_threads(serve):
    assert sorted(Run(serve(Forum()), "/viewforum.php?f=2").questions) == ["2", "4", "6", "8"]


def test_a_thread_is_read_from_any_of_its_pages_and_nothing_else_is(serve):
    server = serve(Forum())
    posts = fetch_thread_pages(f"{server.origin}/viewtopic.php?t=1&page=3", Client(interval=0))
    assert posts["id"].to_list() == ["1", *(f"1-{number}" for number in range(1001, 1007))]
    assert len(server.requests) == 4
    assert all(target == "/robots.txt" or "t=1" in target for target in server.requests)


@pytest.mark.parametrize("urls", [FAMILIAR, UNFAMILIAR], ids=["familiar URLs", "unfamiliar URLs"])
def test_a_second_run_fetches_only_what_is_new(serve, urls, no_rotation):
    forum = Forum(threads=20, urls=urls)
    server = serve(forum)
    first = Run(server)
    quiet = Run(server, cursor=first.cursor)
    assert quiet.posts.is_empty()
    assert not [target for target in quiet.requests if "page=" in target]
    forum.post(3)
    forum.post(21)
    second = Run(server, cursor=quiet.cursor)
    assert len(second.questions) == 2
    assert len(set(second.posts["id"]) - set(first.posts["id"])) == 2


def test_max_threads_stops_a_run_and_the_next_goes_on(serve, no_rotation):
    server, cursor, found = serve(Forum(threads=20)), None, []
    for expected in (7, 7, 6, 0):
        run = Run(server, cursor=cursor, max_threads=7)
        assert len(run.questions) == expected
        cursor, found = run.cursor, found + run.questions
    assert len(set(found)) == 20


def test_a_run_resumes_from_any_batch(serve):
    server = serve(Forum(threads=14))
    whole = Run(server)
    for stop in range(1, len(whole.batches), 3):
        before = [post for batch in whole.batches[:stop] for post in batch.posts["id"]]
        rest = Run(server, cursor=whole.batches[stop - 1].cursor)
        assert sorted([*before, *rest.posts["id"]]) == sorted(whole.posts["id"])


def test_cursors_saved_grow_with_the_forum_and_not_its_square(serve):
    known = {"marks": {f"old{number}": "0" for number in range(5_000)}}
    assert len(Run(serve(Forum(threads=60)), cursor=known).batches) == 2


def test_a_failing_page_is_reported_and_tried_again(serve, no_rotation):
    forum = Forum()
    forum.overrides = {"/viewtopic.php?t=1&page=2": 503, "/viewtopic.php?t=4": 403}
    server = serve(forum)
    first = Run(server)
    assert len(first.problems) == 2
    assert "1" in first.questions
    assert "1" not in first.whole
    forum.overrides = {}
    second = Run(server, cursor=first.cursor)
    assert (second.posts.height, second.whole) == (7, ["1"])


def test_robots_txt_is_obeyed_also_through_a_redirect(serve):
    forum = Forum(threads=4)
    forum.overrides = {
        "/robots.txt": "User-agent: *\nDisallow: /*t=2\nDisallow: /secret\nCrawl-delay: 0.05",
        "/viewtopic.php?t=4": (302, {"Location": "/secret"}),
    }
    started = time.monotonic()
    run = Run(serve(forum))
    assert time.monotonic() - started >= 0.05 * (len(run.requests) - 1)
    assert sorted(run.questions) == ["1", "3"]
    assert not [target for target in run.requests if "t=2" in target or "secret" in target]
    assert any("robots.txt" in problem for problem in run.problems)


def test_links_and_redirects_to_another_server_are_not_followed(serve):
    other, forum = serve(Forum()), Forum(threads=2)
    forum.overrides["/viewtopic.php?t=2"] = (302, {"Location": f"{other.origin}/viewtopic.php?t=2"})
    forum.overrides["/"] = forum("/", "") + f'<a href="{other.origin}/viewforum.php?f=7">Our friends</a>'
    assert Run(serve(forum)).questions == ["1"]
    assert other.requests == []


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"/robots.txt": 503}, "Without its robots.txt"),
        ({"/robots.txt": "User-agent: Threadwise\nDisallow: /"}, "forbids"),
        ({"/": "<p>Welcome</p>"}, "lists no threads"),
    ],
)
def test_a_site_that_cannot_be_crawled_says_why(serve, overrides, cause):
    forum = Forum()
    forum.overrides = overrides
    with pytest.raises(ThreadwiseError, match=cause):
        Run(serve(forum))


def test_an_interrupted_second_run_still_reaches_news_on_later_pages(serve, no_rotation):
    forum = Forum(threads=14)
    server = serve(forum)
    cursor = Run(server, "/viewforum.php?f=2").cursor
    for thread in (2, 4, 6, 8):
        forum.post(thread)
    first_page_done = Run(server, "/viewforum.php?f=2", cursor).batches[PER_PAGE - 1].cursor
    assert Run(server, "/viewforum.php?f=2", first_page_done).questions == ["2"]


def test_what_no_row_shows_is_found_in_rotation_newest_first(serve):
    forum = Forum(threads=60)
    server = serve(forum)
    cursor = Run(server).cursor
    for thread in (2, 60):
        page = forum(f"/viewtopic.php?t={thread}", "")
        forum.overrides[f"/viewtopic.php?t={thread}"] = page.replace("the manual", "an edit")
    second = Run(server, cursor=cursor)
    assert second.questions == [str(60 - place) for place in range(50)]
    third = Run(server, cursor=second.cursor)
    for run, thread in ((second, "60"), (third, "2")):
        assert set(run.posts.filter(pl.col("body").str.contains("an edit"))["id"]) >= {thread}


@pytest.mark.parametrize(
    "refusal",
    [404, 403, "<h1>You may not see this</h1>", (302, {"Location": "/login"})],
    ids=["deleted", "forbidden", "a notice", "a log-in"],
)
def test_a_thread_that_is_gone_or_private_leaves_unless_all_are_refused(serve, refusal):
    forum = Forum(threads=4)
    server = serve(forum)
    cursor = Run(server).cursor
    log_in = {"/login": "<form><input type=password></form>"}
    forum.overrides = log_in | {f"/viewtopic.php?t={thread}": refusal for thread in forum.threads}
    blocked = Run(server, cursor=cursor)
    assert (blocked.whole, len(blocked.problems)) == ([], 4)
    del forum.threads[2]
    forum.overrides = log_in | {"/viewtopic.php?t=2": refusal}
    run = Run(server, cursor=blocked.cursor)
    assert (set(run.whole) - set(run.questions), run.problems) == ({"2"}, [])
    assert "/viewtopic.php?t=2" not in Run(server, cursor=run.cursor).requests


def test_a_thread_that_was_merged_into_another_leaves(serve):
    forum = Forum(threads=4)
    server = serve(forum)
    cursor = Run(server).cursor
    forum.threads[4] += forum.threads.pop(2)
    forum.overrides["/viewtopic.php?t=2"] = (301, {"Location": "/viewtopic.php?t=4"})
    run = Run(server, cursor=cursor)
    assert (sorted(run.questions), sorted(run.whole)) == (["1", "3", "4"], ["1", "2", "3", "4"])


def test_a_thread_imported_alone_leaves_when_it_is_deleted(serve):
    forum = Forum()
    server = serve(forum)
    cursor = Run(server, "/viewtopic.php?t=2").cursor
    del forum.threads[2]
    run = Run(server, "/viewtopic.php?t=2", cursor)
    assert (run.whole, run.posts.height) == (["2"], 0)


def test_a_list_page_that_a_firewall_refused_is_tried_again(serve, no_rotation):
    forum = Forum(threads=14)
    forum.overrides = {"/viewforum.php?f=2&page=2": 403}
    server = serve(forum)
    first = Run(server, "/viewforum.php?f=2")
    forum.overrides = {}
    assert (len(first.questions), len(Run(server, "/viewforum.php?f=2", first.cursor).questions)) == (3, 4)


def test_a_list_whose_rows_are_signed_and_dated_is_no_thread(serve):
    forum = Forum(threads=6)
    forum.overrides["/questions/"] = "<title>Questions</title>" + "".join(
        f"""<div class=row><div class=counts><div>no views</div><div>2 answers</div><div>no votes</div></div>
        <div><abbr>2023-01-0{thread} 11:00</abbr> <a href="/users/{thread}/">user{thread}</a></div>
        <h2><a href="/viewtopic.php?t={thread}">Trouble with part {thread}</a></h2></div>"""
        for thread in forum.threads
    )
    server = serve(forum)
    assert sorted(Run(server, "/questions/").questions) == list("123456")
    took_it_for_one = {"marks": {}, "walked": [], "lists": {}, "traces": {}, "boards": ["/questions"]}
    assert thread_id("/questions") in Run(server, "/questions/", took_it_for_one).whole


def test_a_format_1_cursor_reads_nothing_again_but_joins_the_rotation(serve):
    forum = Forum(threads=60)
    server = serve(forum)
    first = Run(server).cursor
    old = {name: first[name] for name in ("marks", "walked", "lists", "boards")} | {"traces": {}}
    second = Run(server, cursor=old)
    assert len(second.questions) == 50
    assert len({*second.questions, *Run(server, cursor=second.cursor).questions}) == 60

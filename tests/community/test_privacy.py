import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tests.community.forums import question, reply, rows, table, traces
from threadwise import Community, ThreadwiseError
from threadwise.derived.registry import Registry
from threadwise.posts import Post, to_table
from threadwise.services.fitting import Fitting
from threadwise.sources.crawl.threads import thread_id
from threadwise.sources.protocol import TRACES, Batch
from threadwise.sources.sample import sample_posts
from threadwise.store.database import Store
from threadwise.store.erasures import Erasures
from threadwise.store.merging import Tally
from threadwise.store.pulling import Pull
from threadwise.store.sources import Remembered
from threadwise.store.topics import Arrangement
from threadwise.text.markup import read_body
from threadwise.text.quotations import blocks, phrases

MARKER = "zqxmark"
USER, NAME = f"{MARKER}id", f"{MARKER} Name"
WHEN = datetime(2020, 1, 1, 10, tzinfo=UTC)
pytestmark = pytest.mark.usefixtures("quick_fits")


def thread(number):
    """Their question, another's reply whose link and title repeat it, and their own reply."""
    when, url = WHEN + timedelta(number), f"https://example.org/t/{MARKER}-title/{number}"
    theirs = Post(f"q{number}", None, USER, when, 3, body=f"{MARKER} " * 9, author_name=NAME, url=url)
    question = theirs._replace(title=f"{MARKER} title", tags=[f"{MARKER}tag"], category=f"{MARKER}s")
    other = Post(
        f"o{number}", question.id, "other", when, title=f"Re: {MARKER}", body="Restart.", url=f"{url}/2"
    )
    return [question, other, theirs._replace(id=f"r{number}", parent_id=question.id)]


POSTS = to_table(post for number in range(30) for post in thread(number))


def holders(folder):
    return traces(folder, MARKER)


@pytest.fixture
def small(tmp_path):
    community = Community(tmp_path / "community")
    community.import_(POSTS)
    return community


@pytest.fixture
def fitted(small):
    small.import_(sample_posts().head(900))
    small.fit(topics=5, sweeps=10, seed=4)
    return small


def test_no_file_holds_a_trace_and_the_community_still_works(fitted):
    store, folder = fitted.store, fitted.folder
    store.add(POSTS.with_columns(body=pl.col("body") + " Edited."))
    fitted.exclude(USER)
    fitted.label("r1", True)
    store.topics.arrange(Arrangement({"Theirs": None}, {"Theirs": [MARKER, f"{MARKER}tag", "restart"]}))
    for user in (USER, "other"):
        fitted.mark_asked("q1", user)
    elsewhere = Store(folder)
    assert len(holders(folder)) >= 3

    done = fitted.forget(NAME)

    assert (done.questions, done.replies, done.refitted, holders(folder)) == (30, 30, True, set())
    assert elsewhere.threads(["q1"], ["id", "author", "closed", "body"]).rows() == [
        ("q1", None, True, None),
        ("o1", "other", None, "Restart. Edited."),
    ]
    assert fitted.queue_marks()["user"].to_list() == ["other"]
    assert (fitted.is_fitted(), len(fitted.topics())) == (True, 5)
    assert fitted.route("restart").users and len(fitted.sort("q1")) == 1


def test_it_holds_through_every_way_back_in(small):
    small.forget(USER)
    before, change = small.store.posts(), small.store.last_change()
    assert small.import_(POSTS).skipped == {"by a forgotten user": 60}
    assert small.import_(POSTS.filter(author=USER)).added == 0
    small.store.add(POSTS.with_columns(author=pl.col("author").replace(USER, None)))
    small.store.add(POSTS.select("id", "created", "body"))
    assert small.store.posts().equals(before) and small.store.last_change() == change

    small.add_posts([post._asdict() for post in thread(99)])
    assert small.store.threads(["q99"], ["id", "author"]).rows() == [("q99", None), ("o99", "other")]
    assert holders(small.folder) == set()


def test_cursors_keep_no_trace(small):
    class Site:
        site = None

        def batches(self, cursor):
            yield Batch(POSTS, cursor={TRACES: {"q1": MARKER, "o1": "kept"}})

    small.store.pull([Pull("site", Site())], Tally())
    small.store.sources.remember(Remembered(f"https://example.org/t/{MARKER}-title/1", {}))
    small.forget(USER)
    assert holders(small.folder) == set()
    small.store.pull([Pull("site", Site())], Tally())
    assert small.store.sources.cursor("site") == {TRACES: {"o1": "kept"}}


@pytest.mark.parametrize("step", [(Erasures, "erase_quotations"), (Registry, "erase"), (Fitting, "refit")])
def test_an_interrupted_forget_finishes_when_run_again(fitted, monkeypatch, step):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    fitted.add_posts([Post("n", "q1", "namesake", WHEN, body="Hi.", author_name=NAME.upper())._asdict()])
    with monkeypatch.context() as patches, pytest.raises(KeyboardInterrupt):
        patches.setattr(*step, interrupt)
        fitted.forget(USER)
    again = Community(fitted.folder)
    assert again.forget(USER).refitted
    assert (holders(again.folder), len(again.topics())) == (set(), 5)
    assert again.footprint("namesake").replies == 1


def test_the_command_asks_first(small, cli):
    assert "Nothing was erased" in cli("forget", USER, stdin="", fails=True).stderr
    assert "No user" in cli("forget", "nobody", "--yes", fails=True).stderr
    assert f"{NAME} [{USER}]: 30 questions and 30 replies" in cli("forget", NAME, stdin="y\n").stdout
    assert json.loads(cli("forget", "other", "--yes", "--format", "json").stdout)["replies"] == 30


def test_a_webhook_brings_nothing_back(tmp_path):
    small = Community(tmp_path)
    small.store.create()

    def deliver(number):
        discussion = {"number": number, "title": MARKER, "body": MARKER, "user": {"login": USER}}
        discussion |= {"created_at": WHEN.isoformat(), "category": {"name": "Help", "is_answerable": True}}
        repository = {"full_name": "example/tool", "html_url": "https://github.com/example/tool"}
        payload = {"action": "created", "discussion": discussion, "repository": repository}
        return small.receive_github("discussion", payload)

    assert deliver(1).added == 1
    small.forget(USER)
    assert [deliver(number).skipped for number in (1, 2)] == [{"by a forgotten user": 1}] * 2
    assert holders(small.folder) == set()


def test_a_crawled_threads_id_never_spells_its_title():
    assert (thread_id("71"), MARKER in thread_id(f"{MARKER}-title")) == ("71", False)


@pytest.fixture
def namesakes(tmp_path):
    community = Community(tmp_path / "community")
    names = {"1": "Steve", "2": "steve", "3": "Ann"}
    posts = [reply(user, "q", by=user, author_name=name) for user, name in names.items()]
    community.import_(table(question("q", by="9"), *posts, reply("guest", "q", by=None, author_name="Dee")))
    return community


def test_an_ambiguous_name_is_refused_and_a_repeat_erases_nobody_else(namesakes, cli):
    assert "(1, 2)" in cli("forget", "Steve", "--yes", fails=True).stderr
    assert "Erased Steve [1]" in cli("forget", "1", "--yes").stdout
    assert "erased already" in cli("forget", "1", "--yes").stdout
    for name in ("Steve", "steve"):
        with pytest.raises(ThreadwiseError, match=r"erased already.*give an id \(2\)"):
            namesakes.forget(name)
    assert [namesakes.forget("ann").was_erased_already for _ in range(2)] == [False, True]
    assert rows(namesakes, "id") == [("q",), ("2",), ("guest",)]


def test_posts_with_a_name_and_no_id_are_erased_and_stay_out(namesakes):
    # Ann's account is deleted, and the source goes on giving her name.
    namesakes.import_(table(reply("3", "q", by=None, author_name="Ann")))
    assert [namesakes.forget(name).replies for name in ("Ann", "dee")] == [1, 1]
    namesakes.forget("2")
    again = [
        reply(id, "q", by=None, author_name=name) for id, name in (("3", "Ann"), ("x", "Dee"), ("y", "steve"))
    ]
    assert namesakes.import_(table(*again)).skipped == {"by a forgotten user": 3}
    assert rows(namesakes, "id") == [("q",), ("1",)] and traces(namesakes.folder, "Dee") == set()


def test_a_user_and_posts_that_only_bear_their_name_are_told_apart(namesakes):
    guest = table(reply("other", "q", by=None, author_name="Ann"))
    namesakes.import_(guest)
    with pytest.raises(ThreadwiseError, match="`no_id`"):
        namesakes.forget("Ann")
    assert "`no_id`" in namesakes.forget("3").notes[0]
    assert namesakes.import_(guest).unchanged == 1
    assert namesakes.forget("Ann", no_id=True).replies == 1


def test_quotations_of_them_go_and_do_not_come_back(namesakes):
    quoting = table(reply("c", "q", by="9", body='[quote="Ann, post:2"]My secret[/quote] Agreed.'))
    namesakes.import_(quoting)
    assert namesakes.forget("3").quotations == 1
    assert namesakes.import_(quoting).unchanged == 1
    assert namesakes.store.get(["c"])["body"].item() == "Agreed." and not traces(namesakes.folder, "secret")


def test_steve_on_a_real_site(data, tmp_path):
    community = Community(tmp_path)
    community.import_(next((data / "dumps").glob("beer*")))
    before = community.store.counts()
    for _ in range(2):
        with pytest.raises(ThreadwiseError, match="several people"):
            community.forget("Steve")
    assert community.store.counts() == before


def test_mail_keeps_no_quotation_of_them(data, tmp_path):
    community, months = Community(tmp_path), sorted((data / "mail").iterdir())
    everything = Community(tmp_path.with_name("everything"))
    everything.import_(*months)
    user = everything.users()["user"][0]
    theirs = everything.store.posts_by([user])["body"]
    written = set().union(*(phrases(read_body(body).text) for body in theirs))

    def quoting(one):
        others = one.store.posts().filter(pl.col("author") != user).drop_nulls("body")["body"]
        return sum(len(written & phrases(block)) > 10 for body in others for block in blocks(body))

    community.import_(*months[:3])
    assert community.forget(user).quotations > 0
    community.import_(*months)
    assert quoting(everything) > 20 and quoting(community) == 0
    assert community.import_(*months).updated == 0

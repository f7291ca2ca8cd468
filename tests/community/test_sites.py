"""Sites are kept apart, and what is true of one is not taken of another."""

import polars as pl
import pytest

from tests.community.forums import ME_TOO, question, queued, reply, rows, saved, table
from threadwise import Community, ThreadwiseError

BEER = question("1", by="7", title="Which yeast suits a stout?", body="Mine tastes sour.", author_name="Ann")
BIKES = question("1", by="7", title="Chain skips uphill", body="Only under heavy load.", author_name="Bob")


def linked(host, *posts):
    return table(*(post._replace(url=f"https://{host}/t/{post.id}") for post in posts))


@pytest.fixture
def community(tmp_path):
    return Community(tmp_path / "community")


@pytest.mark.parametrize("how", ["with the forum", "after it", "before it", "as an edit", "as a reply"])
def test_one_link_to_stack_overflow_makes_no_chatter_an_answer(community, how):
    forum = table(question("q"), reply("r", "q", body=ME_TOO), question("p", 1), reply("s", "p", 1.1))
    stray = {"as an edit": question("p", 1), "as a reply": reply("t", "p", 1.2)}.get(how, question("x", -99))
    stray = linked("stackoverflow.com", stray)
    imports = {"with the forum": [pl.concat([forum, stray])], "before it": [stray, forum]}
    for posts in imports.get(how, [forum, stray]):
        community.import_(posts)
    assert queued(community) == ["q"] and not community.replies_are_all_answers()


def test_each_site_says_for_itself_whether_replies_are_answers(community):
    posts = question("q"), reply("r", "q", body=ME_TOO)
    community.import_(linked("forum.example.org", *posts))
    community.import_(linked("beer.stackexchange.com", BEER, reply("2", "1", body=ME_TOO)))
    assert dict(community.threads()["id", "status"].rows()) == {
        "q": "open",
        "beer.stackexchange.com:1": "answered",
    }


def test_sites_with_addresses_are_kept_apart_and_each_is_updated_in_place(community):
    for _ in range(2):
        community.import_(linked("beer.example.org", BEER))
        tally = community.import_(linked("bikes.example.org", BIKES, reply("2", "1", by="7")))
    assert (tally.added, tally.updated, tally.unchanged) == (0, 0, 2)
    assert rows(community, "id", "parent_id", "author", "author_name") == [
        ("1", None, "7", "Ann"),
        ("bikes.example.org:1", None, "bikes.example.org:7", "Bob"),
        ("bikes.example.org:2", "bikes.example.org:1", "bikes.example.org:7", "Bob"),
    ]
    community.forget("7")
    community.import_(linked("bikes.example.org", BIKES, question("3", by="7")))
    assert community.person("Bob").questions == 2


def test_files_that_name_no_site_and_disagree_are_refused_until_one_is_named(community, cli, tmp_path):
    beer, bikes = saved(tmp_path / "beer.csv", BEER), saved(tmp_path / "bikes.csv", BIKES)
    cli("import", beer)
    assert "--site NAME" in cli("import", bikes, fails=True).stderr
    assert rows(community, "title") == [(BEER.title,)]
    cli("import", bikes, "--site", "Bikes")
    saved(bikes, BIKES, reply("2", "1"))
    assert "Added 1 " in cli("import").stdout
    assert rows(community, "id", "parent_id") == [("1", None), ("bikes:1", None), ("bikes:2", "bikes:1")]


def test_users_who_mostly_go_by_other_names_are_another_sites(community):
    def posts(prefix, names):
        return table(*(question(f"{prefix}{n}", by=str(n), author_name=name) for n, name in enumerate(names)))

    community.import_(posts("a", ["Ann", "Bob", "Cy"]))
    assert community.import_(posts("b", ["Ann", "Rob", "Cy"])).added == 3
    with pytest.raises(ThreadwiseError, match="`site=NAME`"):
        community.import_(posts("c", ["Dee", "Eve", "Fay"]))


def test_a_rewritten_post_is_taken_once_its_site_is_named(community):
    community.import_(table(BEER))
    with pytest.raises(ThreadwiseError, match="`site='main'`"):
        community.import_(table(BIKES))
    assert community.import_(table(BIKES), site="main").updated == 1


def test_a_sites_files_and_addresses_share_its_ids(community):
    community.import_(table(BEER))
    community.import_(linked("old.example.org", question("2", 1)))
    community.import_(linked("www.new.example.org", question("2", 1), question("3", 2)))
    community.import_(linked("new.example.org", question("4", 3)))
    community.import_(table(reply("5", "4", 4)))
    assert rows(community, "id") == [(id,) for id in "12345"] and len(community.store.sites.all()) == 1


def test_an_export_of_two_sites_reads_back_the_same(community, tmp_path):
    community.import_(linked("beer.example.org", BEER), linked("bikes.example.org", BIKES))
    community.export(tmp_path / "out.csv")
    assert community.import_(tmp_path / "out.csv").unchanged == 2
    Community(tmp_path / "again").import_(tmp_path / "out.csv")
    assert Community(tmp_path / "again").store.posts().equals(community.store.posts())


def test_two_real_dumps_stay_apart(community, data):
    dumps = [path for path in sorted((data / "dumps").iterdir()) if path.is_dir() or path.suffix == ".7z"][:2]
    sizes = []
    for number, dump in enumerate(dumps):
        sizes.append(Community(community.folder.with_name(str(number))).import_(dump).added)
        tally = community.import_(dump, site=f"site{number}")
        assert (tally.added, tally.updated) == (sizes[-1], 0)
    assert community.store.counts().orphans == 0 and community.replies_are_all_answers()

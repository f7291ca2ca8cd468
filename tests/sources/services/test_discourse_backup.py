"""A real pg_dump of a synthetic forum gives what that forum's API gives."""

import gzip
import io
import re
import tarfile
from datetime import UTC, datetime

import pytest

from tests.sources.services.discourse_database import PLANTED, SYNTHETIC_BACKUP, URL, fill
from tests.sources.services.mock_discourse import PUBLIC, STAFF
from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.sources.postgres import copy_blocks, files
from threadwise.sources.recognise import read_posts
from threadwise.store.rows import COLUMNS

DUMP = gzip.decompress(SYNTHETIC_BACKUP.read_bytes())


def stored(community, url=URL):
    posts = community.store.posts(list(COLUMNS)).sort("id").to_dicts()
    return [post | {"url": post["url"] and post["url"].removeprefix(url)} for post in posts]


def archive(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tape:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tape.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def without_table(name, dump=DUMP):
    return re.sub(rb"COPY public\.%s .*?^\\\.\n" % name.encode(), b"", dump, count=1, flags=re.S | re.M)


def table(name, columns, *rows):
    return "\n".join([f"COPY {name} ({columns}) FROM stdin;", *rows, "\\.\n"]).encode()


@pytest.fixture
def live(forum):
    fill(forum)
    return forum


def test_it_gives_the_posts_of_the_api_and_nothing_private(live, community, tmp_path):
    (fetched := Community(tmp_path / "fetched")).import_(live.url)
    tally = community.import_(SYNTHETIC_BACKUP)
    assert stored(community) == stored(fetched, live.url)
    assert tally.skipped == {
        "moderator's note": 2,
        "whisper": 1,
        "hidden": 1,
        "deleted": 4,
        "in a restricted category": 2,
        "in an unlisted thread": 2,
        "private message": 2,
    }
    kept = [file.read_bytes() for file in community.folder.rglob("*") if file.is_file()]
    assert any(b"Synthetic Name" in one for one in kept) and not any(PLANTED.encode() in one for one in kept)
    assert community.store.sites.all()[0].name == "forum.example.org"
    suspended = community.store.roster.suspended
    assert sorted(suspended(datetime.now(UTC))) == ["user1", "user2"]
    assert suspended(datetime(2100, 1, 1, tzinfo=UTC)) == ["user1"]
    again = community.import_(SYNTHETIC_BACKUP)
    assert (again.unchanged, again.posts_met()) == (tally.added, tally.added)


def test_private_posts_come_only_when_asked_for_and_messages_never(community):
    community.import_(SYNTHETIC_BACKUP, include_private=True)
    private = {post["body"] for post in stored(community) if post["private"]}
    assert private == {PLANTED, f"{PLANTED} category_id", f"{PLANTED} visible"}
    assert community.import_(SYNTHETIC_BACKUP).deleted == 5


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("forum.tar.gz", archive({"dump.sql.gz": gzip.compress(DUMP), "uploads/default/a.csv": b"id"})),
        (
            "old.tar.gz",
            archive({"meta.json": b"{}", "./dump.sql": DUMP.replace(b"\nCOPY public.", b"\nCOPY ")}),
        ),
        ("unpacked/dump.sql.gz", gzip.compress(DUMP)),
        ("windows.sql", b"\xef\xbb\xbf" + DUMP.replace(b"\n", b"\r\n")),
        ("restored.sql", DUMP + table("backup.posts", "id", "1")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_ways_that_a_backup_is_packed(write, tmp_path, name, content):
    write(name, content)
    assert read_posts(tmp_path / name.split("/")[0]).equals(read_posts(SYNTHETIC_BACKUP))


def test_rows_and_tables_may_straddle_blocks(monkeypatch):
    whole = read_posts(SYNTHETIC_BACKUP)
    monkeypatch.setattr(files, "_BLOCK_BYTES", 997)
    assert read_posts(SYNTHETIC_BACKUP).equals(whole)
    wanted = {"posts": ["id", "cooked"], "tags": ["name"]}

    def rows(size):
        blocks = (DUMP[at : at + size] for at in range(0, len(DUMP), size))
        return [row for _, part in copy_blocks.read_tables("", blocks, wanted) for row in part.rows()]

    assert rows(1) == rows(len(DUMP))


@pytest.mark.parametrize(
    ("dump", "accepted"),
    [
        (without_table("discourse_solved_solved_topics"), ["2"]),
        (
            DUMP + table("public.discourse_solved_topic_answers", "id, answer_post_id", "1\t3", "2\t5"),
            ["3", "5"],
        ),
    ],
    ids=["a custom field", "several answers"],
)
def test_accepted_marks_are_read_from_the_newest_table_of_them(write, dump, accepted):
    assert read_posts(write("dump.sql", dump)).filter("accepted")["id"].to_list() == accepted


def test_names_that_the_forum_hides_stay_hidden(write):
    dump = without_table("site_settings") + table("public.site_settings", "name, value", "enable_names\tf")
    assert read_posts(write("dump.sql", dump)).filter(author="ada")["author_name"].to_list() == ["ada"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(DUMP)[:-200], "cut short"),
        (archive({"dump.sql.gz": gzip.compress(DUMP)[:-200]}), "cut short"),
        (DUMP[: DUMP.index(b"\tada\t")], "cut short"),
        (without_table("categories"), "not a whole Discourse backup.*categories"),
        (DUMP.replace(b"read_restricted) FROM", b"other) FROM"), "no column read_restricted"),
        (DUMP.replace(b"\tStaff\t", b"\t"), "categories is misshapen"),
        (DUMP.replace(b"\tStaff\t", b"\t\t\t"), "categories is misshapen"),
        (DUMP.replace(b"\tstaff\tt", b"\tstaff\tyes"), "categories has a number, time or flag"),
        (DUMP.replace("é".encode(), b"\xe9"), "not UTF-8"),
        (DUMP.replace(b"tag_id) FROM stdin;", b"tag_id) FROM stdin; "), "a COPY line"),
        (DUMP + DUMP, "more than one forum"),
        (b"PGDMP\1\16", "pg_restore"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_backup_is_refused_whole(community, write, content, message):
    with pytest.raises(ThreadwiseError, match=message) as refusal:
        community.import_(write("backup", content))
    assert PLANTED not in str(refusal.value) and not community.folder.exists()


def test_a_row_past_the_limit_is_refused(monkeypatch, write):
    monkeypatch.setattr(copy_blocks, "MAX_ROW_BYTES", 2000)
    monkeypatch.setattr(files, "_BLOCK_BYTES", 1000)
    with pytest.raises(ThreadwiseError, match="a row of over"):
        read_posts(write("dump.sql", DUMP.replace(b"Text 1<", b"x" * 5000)))


def fetched(forum):
    return {int(found[1]) for one in forum.requests if (found := re.fullmatch(r"/t/(\d+)\.json", one.path))}


@pytest.mark.parametrize("names_its_address", [True, False])
def test_a_sync_goes_on_from_it(live, community, write, tmp_path, no_rotation, names_its_address):
    community.import_(write("dump.sql", DUMP if names_its_address else without_table("backup_metadata")))
    live.add_post(7)
    new = live.add_topic()
    live.topics[28]["posts"][1]["accepted_answer"] = True
    live.topics[27]["gone"] = live.topics[29]["gone"] = True
    tally = community.import_(live.url)
    assert (tally.added, tally.deleted, tally.problems) == (3, 8, [])
    # Those of the backup's last week may have had a mark or a like since.
    assert fetched(live) == {7, new, *range(22, 30)}
    assert len(community.store.sites.all()) == 1
    live.requests.clear()
    assert community.import_().posts_met() == 0 and not fetched(live)
    (whole := Community(tmp_path / "whole")).import_(live.url)
    assert [post | {"url": None} for post in stored(community)] == [
        post | {"url": None} for post in stored(whole)
    ]


def test_what_became_private_after_the_backup_leaves(keyed_forum, community, no_rotation):
    fill(keyed_forum)
    community.import_(SYNTHETIC_BACKUP)
    keyed_forum.topics[7]["visible"], keyed_forum.topics[8]["category_id"] = False, STAFF
    assert community.import_(keyed_forum.url).deleted == 8
    keyed_forum.categories[PUBLIC]["read_restricted"] = True
    community.import_()
    assert not stored(community)


def test_an_older_backup_after_a_sync_is_put_right_by_the_next(live, community, no_rotation):
    live.topics[9]["gone"], live.categories[STAFF]["read_restricted"] = True, False
    community.import_(live.url)
    older = community.import_(SYNTHETIC_BACKUP)
    synced = community.import_()
    assert (older.added, older.deleted) == (synced.deleted, synced.added) == (4, 2)


def test_another_forum_does_not_go_on_from_it(forum, community):
    community.import_(SYNTHETIC_BACKUP)
    for _ in range(30):
        forum.add_post(forum.add_topic(0, title="Elsewhere"), cooked="Other words")
    tally = community.import_(forum.url)
    assert (tally.added, tally.deleted) == (60, 0)

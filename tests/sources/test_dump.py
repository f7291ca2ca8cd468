import py7zr
import pytest

from threadwise import Community, ThreadwiseError
from threadwise.sources.dump.xml_rows import read_rows
from threadwise.sources.recognise import read_posts

WHEN = 'CreationDate="2020-01-01T10:00:00.123"'
POSTS = f"""<?xml version="1.0" encoding="utf-8"?>
<!-- A synthetic dump. -->
<posts>
<row Id="2" PostTypeId="2" ParentId="1" {WHEN} OwnerUserId="5" Body="a&#xE;b&#x0;c&#xA;&amp;&#233;" />
<row Id="1" PostTypeId="1" ParentId="" AcceptedAnswerId="2" {WHEN} Title="Why?" Tags="|c++|a|" />
<row Id="3" PostTypeId="2" ParentId="1" {WHEN} OwnerUserId="-1" Body="No." />
<row Id="4" PostTypeId="5" {WHEN} Body="A wiki" />
<row Id="1000000010" PostTypeId="2" {WHEN} OwnerUserId="-1" Body="Invented" />
</posts>"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("packed", [False, True])
def test_a_dump_with_every_quirk(tmp_path, encoding, packed):
    (tmp_path / "posts.xml").write_text(POSTS, encoding)
    (tmp_path / "users.xml").write_text('<users><row Id="5" DisplayName="Five" /></users>')
    source = tmp_path / "dump.7z" if packed else tmp_path
    if packed:
        with py7zr.SevenZipFile(source, "w") as archive:
            for name in ("users.xml", "posts.xml"):
                archive.write(tmp_path / name, name)
    community = Community(tmp_path / "c")
    assert sum(community.import_(source).skipped.values()) == 2
    assert community.store.posts(["id", "author", "author_name", "accepted", "body", "tags"]).rows() == [
        ("2", "5", "Five", True, "abc\n&é", []),
        ("1", None, None, None, None, ["c++", "a"]),
        ("3", None, None, False, "No.", []),
    ]
    assert read_posts(source).equals(community.store.posts())
    assert community.store.sites.all()[0].is_stack_exchange
    assert (community.import_(source).unchanged, community.store.last_change()) == (3, 1)


def test_a_forbidden_reference_is_removed_wherever_a_chunk_ends():
    data = POSTS.encode()
    for size in range(1, 40):
        chunks = [data[start : start + size] for start in range(0, len(data), size)]
        bodies = [row.get("Body") for rows in read_rows(chunks, "dump", ("posts",)) for row in rows]
        assert (bodies[0], len(bodies)) == ("abc\n&é", 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POSTS[:-60], "cut short"),
        ("<users><row Id='1' /></users>", "not a Stack Exchange dump"),
        ("<!DOCTYPE posts [<!ENTITY a 'b'>]><posts />", "DOCTYPE"),
        (POSTS.replace("2020-01-01", "soon"), "post 2 on line 4"),
    ],
    ids=["cut", "users", "entities", "date"],
)
def test_bad_dumps_are_explained(tmp_path, text, message):
    (tmp_path / "Posts.xml").write_text(text)
    with pytest.raises(ThreadwiseError, match=message):
        read_posts(tmp_path)


def test_every_real_dump_imports_once_and_no_other_site_overwrites_it(data, tmp_path):
    for dump in sorted((data / "dumps").iterdir()):
        community = Community(tmp_path / dump.name)
        added = community.import_(dump).added
        assert (community.import_(dump).unchanged, community.store.last_change()) == (added, 1)
    with pytest.raises(ThreadwiseError, match="from another site"):
        Community(tmp_path / "ai-2017").import_(data / "dumps" / "cardano-2021")


def test_a_truncated_archive_is_refused(data, tmp_path):
    (tmp_path / "cut.7z").write_bytes((data / "dumps" / "beer.stackexchange.com.7z").read_bytes()[:900_000])
    with pytest.raises(ThreadwiseError, match="cut short"):
        read_posts(tmp_path / "cut.7z")


@pytest.mark.parametrize("emoji", [b"&#xD83D;&#xDE00;", b"&#55357;&#56832;", b"&#xDE00;&#x1F600;&#xD83D;"])
def test_an_emoji_in_two_halves_survives_wherever_a_chunk_ends(emoji):
    xml = b'<posts><row Body="a' + emoji + b'b"/></posts>'
    for cut in range(1, len(xml)):
        bodies = [
            row.get("Body") for rows in read_rows([xml[:cut], xml[cut:]], "", ("posts",)) for row in rows
        ]
        assert bodies == ["a😀b"]

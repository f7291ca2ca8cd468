"""Zip and tar archives of every kind of source, and the options that each kind heeds."""

import gzip
import shutil
import tempfile
import zipfile
from datetime import UTC, datetime

import pytest

from tests.sources.mail.synthetic import message
from threadwise import ThreadwiseError
from threadwise.sources import files, packed
from threadwise.sources.recognise import read_posts

TABLE = "id,created,title,body\n1,{date},Help,{text}\n"
DUMP = '<posts><row Id="1" PostTypeId="1" CreationDate="{date}" Title="Help" Body="{text}"/></posts>'
MAIL = "From: Ann <ann@example.org>\nDate: {date}\nSubject: Help\nMessage-ID: <1@example.org>\n\n{text}\n"
PAGE = (
    "<html><title>Help</title><link rel=canonical href=https://forum.example.org/topic/41><h1>Help</h1>"
    "<div class=entry><a href=/u/ann>ann</a> <i>{date}</i><div class=text>{text}</div></div>"
    "<div class=entry><a href=/u/bob>bob</a> <i>5 June 2024 10:00</i><div class=text>A seal.</div></div>"
)
KINDS = {"posts.csv": TABLE, "Posts.xml": DUMP, "1.eml": MAIL, "page.html": PAGE}
TEXT = "The kettle leaks and costs 5 € to mend."


def source(name, date="2024-03-04T10:00:00", text=TEXT):
    return KINDS[name].format(date=date.replace("T", " ") if name != "Posts.xml" else date, text=text)


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("scratch")))
    return folder


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize("name", KINDS)
def test_an_archive_reads_like_its_folder_and_leaves_nothing(write, tmp_path, scratch, name, kind):
    file = write(f"in/export/{name}", source(name))
    write("in/export/README.txt", "Made by a program")
    write(f"in/__MACOSX/export/._{name}", b"\0\5\26\7")
    posts = read_posts(shutil.make_archive(tmp_path / "out", kind, tmp_path / "in"))
    assert posts.equals(read_posts(file)) and posts["body"][0] == TEXT
    assert not list(scratch.iterdir())


def test_no_member_is_written_outside_the_temporary_folder(tmp_path, scratch):
    members = {"../../a.mbox": message("a", "A"), str(tmp_path / "b.mbox"): message("b", "B")}
    assert read_posts(zipped(tmp_path / "mail.zip", members)).height == 2
    assert [file.name for file in tmp_path.iterdir()] == ["mail.zip"] and not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"a.mbox": b" " * 2_000_000}, "200 times"),
        ({f"{n}.mbox.gz": gzip.compress(message(n, "A", body=" " * 90_000)) for n in range(9)}, "200 times"),
        ({f"{n}.txt": "x" for n in range(11)}, "over 10 files"),
        ({"inner.zip": b"PK\5\6" + bytes(18)}, "another archive"),
        ({"posts.csv": "id,created,title\n1,2020-02-31,A\n"}, r"out\.zip.posts\.csv, line 2"),
        ({}, "out.zip is not"),
    ],
    ids=range(6),
)
def test_bad_archives_are_refused_under_their_own_name(tmp_path, scratch, monkeypatch, members, complaint):
    monkeypatch.setattr(files, "_HARMLESS_BYTES", 100_000)
    monkeypatch.setattr(packed, "MAX_MEMBERS", 10)
    with pytest.raises(ThreadwiseError, match=complaint):
        read_posts(zipped(tmp_path / "out.zip", members))
    assert not list(scratch.iterdir())


def test_a_zip_that_is_cut_short_says_so(write, tmp_path):
    whole = zipped(tmp_path / "a.zip", {"a.mbox": message("a", "A")}).read_bytes()
    with pytest.raises(ThreadwiseError, match="cut short"):
        read_posts(write("b.zip", whole[:-30]))


@pytest.mark.parametrize("name", KINDS)
def test_encoding_and_time_zone_take_effect(write, imported, name):
    file = write(name, source(name).encode("iso8859-15"))
    first = imported(file, encoding="iso8859-15")
    again = imported(file, encoding="iso8859-15", timezone="Europe/Berlin")
    assert again["id"].equals(first["id"])
    assert again.select("body", "created").row(0) == (TEXT, datetime(2024, 3, 4, 9, tzinfo=UTC))


@pytest.mark.parametrize(
    ("order", "day"), [("dmy", (2021, 3, 4)), ("mdy", (2021, 4, 3)), ("ymd", (2004, 3, 21))]
)
@pytest.mark.parametrize("name", ["posts.csv", "1.eml", "page.html"])
def test_date_order_takes_effect(write, imported, name, order, day):
    posts = imported(write(name, source(name, "04/03/21 10:00")), date_order=order)
    assert posts["created"][0] == datetime(*day, 10, tzinfo=UTC)


@pytest.mark.parametrize("name", ["posts.csv", "1.eml", "page.html"])
def test_text_that_names_no_encoding_needs_no_option(write, name):
    text = "Не печатает принтер, что мне делать в этом случае?"
    assert (
        read_posts(write(name, source(name, text=f'"{text}"').encode("koi8-r")))["body"][0].strip('"') == text
    )


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("Posts.xml", {"date_order": "dmy"}),
        ("1.eml", {"columns": {"body": "x"}}),
        ("page.html", {"tag_separator": ","}),
    ],
)
def test_an_option_is_refused_unless_some_source_heeds_it_but_still_synced_with(
    write, community, name, option
):
    file = write(name, source(name))
    with pytest.raises(ThreadwiseError, match="would change nothing"):
        community.import_(file, **option)
    table = write("posts.csv", "id,created,title,x\n900,2024-03-04,Other,Text\n")
    community.import_(file, table, **option)
    write(name, source(name) + "\n")
    assert community.import_().unchanged

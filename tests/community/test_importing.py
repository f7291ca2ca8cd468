import csv
import json
from datetime import UTC, datetime
from itertools import permutations

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sources.mail.synthetic import message, threads_of
from threadwise import Community, ThreadwiseError
from threadwise.posts import Post, to_table
from threadwise.sources.recognise import name_of, read_posts
from threadwise.sources.writing import ENDINGS

WHEN = datetime(2020, 1, 1, 10, 0, 0, 123000, tzinfo=UTC)
TEXTS = st.text("a1 =+-@'\",;|\t\r\né", min_size=1, max_size=8)


@settings(max_examples=12, suppress_health_check=[HealthCheck.too_slow])
@given(text=TEXTS, tags=st.lists(TEXTS, max_size=3))
@pytest.mark.parametrize("ending", ["csv", "jsonl.gz", "parquet"])
def test_export_then_import_gives_the_same_posts(tmp_path_factory, ending, text, tags):
    folder = tmp_path_factory.mktemp("trip")
    name = text.strip() or None
    posts = to_table(
        [
            Post("1.10", None, "007", WHEN, -3, None, name, "=1+1", tags, name, True, None, name),
            Post("12.0", "1.10", None, WHEN, None, True, None, text, is_answer=False, author_name="None"),
        ]
    )
    first, second, out = Community(folder / "a"), Community(folder / "b"), folder / f"out.{ending}"
    first.import_(posts)
    first.export(out)
    second.import_(out)
    assert second.store.posts().equals(posts)
    if ending == "csv":
        with out.open(newline="", encoding="utf-8") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))} == {"-3"}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("is_stack_exchange", [True, False])
def test_export_then_import_keeps_the_origin_and_a_forgotten_users_stub(tmp_path, ending, is_stack_exchange):
    posts = to_table([Post("1", None, "a", WHEN, title="Why?"), Post("2", "1", "b", WHEN, body="So.")])
    first, second = Community(tmp_path / "a"), Community(tmp_path / "b")
    first.import_(posts.with_columns(PostTypeId=pl.Series([1, 2])) if is_stack_exchange else posts)
    first.forget("a")
    first.export(tmp_path / f"out{ending}")
    second.import_(tmp_path / f"out{ending}")
    assert second.store.posts().equals(first.store.posts())
    assert (second.store.counts().questions, second.store.sites.all()[0].is_stack_exchange) == (
        1,
        is_stack_exchange,
    )


def test_spaces_around_titles_categories_and_names_are_dropped(tmp_path):
    post = Post("1", None, "a", WHEN, title=" Why? ", body="    code", category="Help ", author_name=" Ay")
    community = Community(tmp_path)
    community.import_(to_table([post]))
    expected = to_table([post._replace(title="Why?", category="Help", author_name="Ay")])
    assert community.store.posts().equals(expected) and read_posts(to_table([post])).equals(expected)


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf\r\n"])
@pytest.mark.parametrize("name", ["posts.csv", "posts.jsonl", "Posts.xml", "posts"])
def test_an_empty_file_is_called_empty(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ThreadwiseError, match="is empty"):
        Community(tmp_path / "c").import_(tmp_path / name)


def test_mail_with_lone_carriage_returns_reads_the_same(tmp_path):
    mail = message("question", "Reading files") + message("reply", "Re: Reading files", "question", day=1)
    (tmp_path / "unix.mbox").write_bytes(mail)
    (tmp_path / "mac.mbox").write_bytes(mail.replace(b"\n", b"\r"))
    assert read_posts(tmp_path / "mac.mbox").equals(read_posts(tmp_path / "unix.mbox"))


@pytest.mark.parametrize("order", list(permutations("abc")))
def test_a_mail_reply_to_a_reply_finds_its_question_across_imports(tmp_path, order):
    (tmp_path / "a").write_bytes(message("question", "Reading files"))
    (tmp_path / "b").write_bytes(message("reply", "Re: Reading files", "question", day=1))
    (tmp_path / "c").write_bytes(message("nested", "Re: Reading files", "reply", day=2))
    community = Community(tmp_path / "community")
    for name in order:
        community.import_(tmp_path / name)
    assert set(threads_of(community.store.posts()).values()) == {"question"}
    assert community.import_(tmp_path / "c").unchanged == 1


def test_discourse_numbers_saved_as_text_read_the_same(tmp_path):
    post = {"user_id": 3, "username": "7", "created_at": WHEN.isoformat(), "post_type": 1, "cooked": "12"}
    posts = [
        post | {"id": n, "post_number": n, "actions_summary": [{"id": 2, "count": 4}]} for n in (1, 2, 10)
    ]
    text = json.dumps({"id": 5, "title": "Why?", "post_stream": {"posts": posts, "stream": [1, 2, 10]}})
    (tmp_path / "numbers.json").write_text(text)
    (tmp_path / "text.json").write_text(json.dumps(json.loads(text, parse_int=str)))
    assert read_posts(tmp_path / "text.json").equals(read_posts(tmp_path / "numbers.json"))


def test_extract_needs_no_community(tmp_path):
    post = {"@type": "DiscussionForumPosting", "author": {"name": "Ay"}, "datePublished": "2020-01-01"}
    described = json.dumps(post | {"text": "How do I descale a kettle?"})
    (tmp_path / "page.html").write_text(f'<script type="application/ld+json">{described}</script>')
    posts = Community(tmp_path / "none").extract(str(tmp_path / "page.html"), "https://example.org/t/1")
    assert [(post.author, post.body) for post in posts] == [("Ay", "How do I descale a kettle?")]
    assert not (tmp_path / "none").exists()


def test_a_sync_keeps_options_and_names_a_source_that_has_gone(cli, tmp_path):
    table = tmp_path / "posts.csv"
    table.write_text("id,created,Words\n1,2020-01-01,Why?\n")
    assert "Added 1 " in cli("import", "posts.csv", "--column", "body=Words").stdout
    table.write_text("id,created,Words\n1,2020-01-01,Why not?\n2,2020-01-02,How?\n3,,When?\n")
    report = json.loads(cli("import", "--format", "json").stdout)
    assert (report["added"], report["updated"], report["skipped"]) == (1, 1, {"no date": 1})
    table.unlink()
    assert "--drop" in cli("import").stderr


def test_an_address_is_remembered_without_credentials():
    assert name_of("https://me:pw@example.org/f?api_key=k&board=6") == "https://example.org/f?board=6"


def test_a_list_of_rows_may_have_its_first_reply_after_many_questions(tmp_path):
    questions = [{"id": number, "created": "2024-01-01", "body": "Why?"} for number in range(150)]
    reply = {"id": "reply", "parent_id": 7, "created": "2024-01-02", "body": "Because."}
    community = Community(tmp_path)
    community.import_([*questions, reply])
    assert community.store.threads(["7"])["id"].to_list() == ["7", "reply"]


@pytest.mark.parametrize(
    ("source", "cause"), [(42, "unsupported type 'int'"), ({"id": [1, 2], "created": [None]}, "'created'")]
)
def test_what_makes_no_table_is_refused_with_the_cause(tmp_path, source, cause):
    with pytest.raises(ThreadwiseError, match=f"no path, address or table.*{cause}"):
        Community(tmp_path).import_(source)

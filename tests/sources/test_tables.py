import gzip
from datetime import UTC, datetime

import polars as pl
import pytest

from threadwise import Community, ThreadwiseError
from threadwise.sources.recognise import read_posts

CLEAN = """id,parent_id,author,created,score,title,body,tags
1,,7,2020-03-14T10:30:00,2,Café,Why?,a|b c
2,1,,2020-03-15T00:05:00,-1,,So.,
"""


def read(tmp_path, content, name="posts.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_posts(tmp_path / name)


def test_a_clean_table_reads_as_written(tmp_path):
    posts = read(tmp_path, CLEAN)
    assert posts.select("id", "parent_id", "author", "score", "title", "tags").rows() == [
        ("1", None, "7", 2, "Café", ["a", "b c"]),
        ("2", "1", None, -1, None, []),
    ]
    assert posts["created"][0] == datetime(2020, 3, 14, 10, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        gzip.compress(CLEAN.encode()),
        "Our forum's posts\n\n" + CLEAN + ",,,,,,,\n\n",
        CLEAN.replace("id,parent_id,author,created", "Post ID,ParentId,User,Created At (UTC)"),
        CLEAN.replace(",7,", ",7.0,").replace("2,1,", "2,1.0,"),
        CLEAN.replace("1,,7", "1,NULL,7").replace("2,1,,", "2,1,NULL,"),
        CLEAN.replace("parent_id", "topic_id").replace("1,,7", "1,90,7").replace("2,1,", "2,90,"),
        *(CLEAN.replace("a|b c", tags) for tags in ["<a><b c>", "\"['a', 'b c']\"", '"a, b c"', "|a|b c|"]),
        *(CLEAN.replace("a|b c", tags) for tags in ["a，b c", "a、b c", "a؛ b c", "\"c('a', 'b c')\""]),
        CLEAN.replace(",2,", ",２,"),
        *(
            CLEAN.replace("2020-03-14T10:30:00", date)
            for date in [
                "14.03.2020 10:30",
                "3/14/20 10:30 AM",
                "2020-03-14 12:30:00+02:00",
                '"Sat, 14 Mar 2020 10:30:00 GMT"',
                "14 mars 2020 10:30",
                '"14.03.2020, 10:30 Uhr"',
                "14. März 2020 um 11:30 MEZ",
                "14 mars 2020 à 10h30",
                '"14 de marzo de 2020, 10:30 a. m."',
                '"14 марта 2020 г., 10:30"',
                "14. marts 2020 10.30.00",
                "2020年3月14日(土) 10時30分",
                "2020/3/14 上午10:30",
                "2020. 3. 14. 오전 10:30",
                "14 มี.ค. 2563 10:30 น.",
                "١٤/٣/٢٠٢٠ ١٠:٣٠ ص",
                "10:30 14/3/2020",
                "1584181800",
                "43904.4375",
            ]
        ),
    ],
    ids=lambda content: "",
)
def test_ordinary_variants_read_like_the_clean_table(tmp_path, content):
    assert read(tmp_path, content).equals(read(tmp_path, CLEAN))


def test_a_workbook_reads_like_the_clean_table(tmp_path):
    posts = read(tmp_path, CLEAN)
    sheet = posts.with_columns(pl.col("created").dt.replace_time_zone(None), pl.col("tags").list.join("|"))
    sheet.write_excel(tmp_path / "posts.xlsx", position="B3")
    assert read_posts(tmp_path / "posts.xlsx").equals(posts)


def test_json_numbers_keep_their_spelling_and_nested_replies_find_their_question(tmp_path):
    lines = """{"id": 1.10, "created": "2020-01-01", "title": "Why?"}
{"id": "007", "parent_id": 1.10, "created": "2020-01-02"}
{"id": 12.0, "parent_id": "007", "created": "2020-01-03"}"""
    posts = read(tmp_path, lines, "posts.jsonl")
    assert posts.select("id", "parent_id").rows() == [("1.10", None), ("007", "1.10"), ("12.0", "1.10")]


def test_an_ambiguous_date_needs_the_option(tmp_path):
    with pytest.raises(ThreadwiseError, match=r"line 2.*`date_order"):
        read(tmp_path, "id,created,title\n1,03/04/2020,Why?\n")
    community = Community(tmp_path / "c")
    community.import_(tmp_path / "posts.csv", date_order="dmy")
    assert community.now() == datetime(2020, 4, 3, tzinfo=UTC)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("created", "when"), "no created column.*`columns="),
        (CLEAN.replace("parent_id", "above"), "no parent_id column"),
        (CLEAN.replace("2020-03-15", "2020-02-31"), "line 3: created"),
        (CLEAN.replace("-1,", "many,"), "line 3: score 'many'"),
        (CLEAN + '3,1,,2020-03-16,0,,"cut sho', "line 4"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        ("id,created,title\n", "no posts"),
    ],
    ids=lambda content: "",
)
def test_bad_tables_are_explained_and_leave_no_community(tmp_path, content, message):
    (tmp_path / "posts.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ThreadwiseError, match=message):
        Community(tmp_path / "new" / "c").import_(tmp_path / "posts.csv")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "date",
    [
        "2024/3/1 下午3:05",
        "2024년 3월 1일 오후 3시 5분",
        "1 Μαρτίου 2024, 3:05 μ.μ.",
        "1 maart 2024 om 15:05",
    ],
)
def test_afternoons_in_other_languages(tmp_path, date):
    posts = read(tmp_path, f'id,created,title\n1,"{date}",Why?\n')
    assert posts["created"][0] == datetime(2024, 3, 1, 15, 5, tzinfo=UTC)

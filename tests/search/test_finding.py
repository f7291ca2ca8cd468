import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from searching import six_words_found

from tests.community.forums import question, reply, table
from threadwise import Community
from threadwise.errors import ThreadwiseError
from threadwise.search.terms import Analyser

TRACE = "<pre>psycopg2.OperationalError: could not translate host name &quot;db&quot; to address</pre>"
POSTS = [
    question("1", 0, title="Ayuda con un gráfico", body="No sale.", category="Help"),
    question("2", 1, "bob", title="Otro grafico", body="Tampoco.", tags=["plots"]),
    question("3", 2, title="Scheduled queries never run", body=f"<p>It stops with this.</p>{TRACE}"),
    reply("3.1", "3", 2.1, "cy", "Set REDIS_URL, and then restart the worker.", accepted=True),
    question("4", 3, title="Worker restart", body="The url of redis is set. My query has a schedule."),
    question("5", 4, title="连接数据库失败", body="升级以后一直这样。"),
    question("6", 5, title="ログインできません", body="パスワードを忘れました。"),
    question("7", 6, title="C++ or C#?", body="`<script>alert(1)</script>` \x1b[31m shows as text"),
    question("8", 7, title="Plain C", body="Straße, Łódź and 데이터베이스를 see 7"),
    reply("lost", "gone", body="An orphan."),
]


@pytest.fixture(scope="module")
def forum(tmp_path_factory):
    community = Community(tmp_path_factory.mktemp("forum"))
    community.import_(table(*POSTS))
    return community


def found(community, text, **options):
    return "".join(community.search(text, **options)["id"])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        *[(text, "12") for text in ("grafico", "GRÁFICO", "gra\u0301fico", "ｇｒａｆｉｃｏ")],
        ("scheduling query", "34"),
        ('"restart the worker"', "3"),
        ("“worker restart”", "4"),
        ("REDIS_URL", "3"),
        ("operationalerror", "3"),
        ("scheduled REDIS_URL", "3"),
        ("plots", "2"),
        *[(text, "5") for text in ("数据库", "库", "数据库连接失败")],
        *[(text, "6") for text in ("ログイン", "ﾊﾟｽﾜｰﾄﾞ", "パスワード 忘れ")],
        *[(text, "7") for text in ("c++", "c#")],
        *[(text, "8") for text in ("c", "strasse lodz", "데이터베이스")],
        *[(text, "") for text in ("", "*", '"', "orphan", "lost", '"worker the restart"', "\ud800")],
    ],
)
def test_what_a_text_finds(forum, text, ids):
    assert "".join(sorted(found(forum, text))) == ids


def test_words_in_a_row_and_an_id_come_first(forum):
    assert found(forum, "then restart the worker") == "34"
    assert found(forum, "worker restart") == "43"
    assert found(forum, "7") == "78"


def test_a_pasted_error_is_found_though_its_details_differ(forum):
    result = forum.search('psycopg2.OperationalError: could not translate host name "pg-7" to address')
    assert result["id", "has_every_word"].rows() == [("3", False)]


def test_it_filters_as_threads_does_and_pages(forum):
    assert found(forum, "grafico", user="bob") == found(forum, "grafico", since="2024-03-02") == "2"
    assert found(forum, "grafico", category="help") == found(forum, "grafico", until="2024-03-02") == "1"
    assert found(forum, "worker", status="solved") == "3"
    assert found(forum, "worker", since="2030-01-01") == found(forum, "7", user="bob") == ""
    assert found(forum, "worker", n=1) + found(forum, "worker", offset=1) == found(forum, "worker")
    for bad in ({"n": 0}, {"offset": -1}, {"status": "odd"}):
        with pytest.raises(ThreadwiseError):
            forum.search("worker", **bad)


def test_an_excerpt_is_of_the_matching_part_of_the_best_post(tmp_path):
    community = Community(tmp_path)
    community.import_(
        table(question("1"), reply("2", "1", body="filler " * 99 + "Two Gaskets. " + "more " * 99))
    )
    ((post, text, ((start, end),)),) = community.search("gasket")["post", "excerpt", "highlights"].rows()
    assert (post, text[start:end], text[:7], text[-5:]) == ("2", "Gaskets", "…filler", "more…")
    assert len(text) <= 202


def test_stems_are_of_the_communitys_language_once_that_shows(tmp_path):
    community = Community(tmp_path)
    community.import_(table(question("0")))
    assert found(community, "radiators") == "0"
    body = "No puedo configurar la impresora de mi casa, y no sé por qué se apaga con el cable."
    community.import_(table(*(question(str(n), n, title="Una duda", body=body) for n in range(1, 9))))
    assert len(found(community, "configuración")) == len(found(community, "configuracion")) == 8


@given(
    st.text()
    | st.lists(st.sampled_from(['"', "AND", "(", "*", "title:", "库", "worker", " ", "\0"])).map("".join)
)
def test_any_text_is_a_query(forum, text):
    for excerpt, spans in forum.search(text)["excerpt", "highlights"].rows():
        edges = [0, *(edge for span in spans for edge in span), len(excerpt)]
        assert edges == sorted(edges)


def test_the_command_keeps_users_text_as_text(forum, cli):
    shown = cli("search", "alert", "shows", "-C", forum.folder).stdout
    assert "alert(1)" in shown and "\x1b" not in shown
    (row,) = json.loads(cli("search", "REDIS_URL", "--format", "json", "-C", forum.folder).stdout)
    assert (row["id"], row["status"], row["excerpt"]) == ("3", "solved", POSTS[3].body)


def test_people_are_found_whatever_the_accents_and_order(tmp_path):
    community = Community(tmp_path)
    community.import_(table(question("1", by="u1", author_name="José García"), reply("2", "1")))
    for text in ("garcia jose", "García, José", "@JOSE", "u1"):
        assert community.search_people(text)["user"].to_list() == ["u1"]
    assert (community.users("jose bob").height, community.users().height) == (0, 2)


def test_six_words_of_a_real_reply_find_its_thread(real_posts, tmp_path):
    community = Community(tmp_path)
    community.import_(posts := real_posts("redash").head(3_000))
    assert six_words_found(community, posts, 40, random.Random(0)) >= 0.95


@given(st.text(st.sampled_from("aéC+#_.1 \n\x1c\xa0\u3000语か\u3099\u0301"), max_size=30))
def test_a_post_is_indexed_under_the_terms_that_a_query_for_it_has(text):
    analyser = Analyser("en")
    assert analyser.spaced(text).split() == analyser.terms(text)

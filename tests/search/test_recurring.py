import json
import random
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from bursts import ERRORS, false_bursts_a_year, threads_until_flagged
from markdown_it import MarkdownIt
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from tests.community.forums import ANSWER, START, question, reply, table
from threadwise import Community
from threadwise.derived import recurring
from threadwise.posts import IS_QUESTION
from threadwise.search.recurring.gists import gists_of
from threadwise.search.recurring.grouping import groups_of
from threadwise.search.recurring.likeness import Likeness, by_words, with_vectors
from threadwise.services import recurring as service

HOME = "https://forum.example.org/t/"
HOSTILE = "<img src=x> ![a](http://evil.example/a.png) [b](javascript:x) @all"
COLD = [
    "Why is my radiator cold?",
    "[Solved] Radiator stays cold, why?",
    "Cold radiator",
    "My radiator is cold",
]


def background(count, seed=0):
    """Questions that have nothing in common, one a day."""
    chance = random.Random(seed)

    def words(count):
        return " ".join("".join(chance.choices("bcdfgklmnpv", k=6)) for _ in range(count))

    return [
        question(f"b{n}", n, f"u{n}", f"How do I {words(3)}?", f"How can I {words(8)}? Please help.")
        for n in range(count)
    ]


def errors(day, count=5, error="Error 7341: lease table checksum mismatch"):
    return [
        post._replace(id=f"e{n}", created=START + timedelta(day + 1.4 * n), body=f"{post.body}\n\n{error}")
        for n, post in enumerate(background(count, seed=1))
    ]


def made(folder, *posts):
    community = Community(folder)
    community.import_(table(*posts))
    return community


@pytest.fixture
def forum(tmp_path):
    pointer = f"See {HOME}cold/1 and https://docs.example.org/bleeding for the steps."
    return made(
        tmp_path / "forum",
        *background(120),
        *(question(str(n), 30 * n, f"a{n}", title, url=f"{HOME}x/{n}") for n, title in enumerate(COLD, 1)),
        reply("1.1", "1", 31, accepted=True, body=f"{ANSWER} `{HOSTILE}`\n\n- x\n\n~~~\n```\n<b>\n~~~"),
        *(reply(f"p{n}", f"b{n}", 50, body=pointer) for n in range(3)),
        *(question(f"s{n}", 40 * n, "sam", "Boiler pressure drops", "Why does it drop?") for n in range(3)),
    )


def test_a_group_has_its_label_counts_and_best_answer(forum):
    (row,) = forum.recurring().to_dicts()
    assert (row["threads"], row["open"], row["burst"]) == (["4", "3", "2", "1"], 2, None)
    assert row["label"] in {title.removeprefix("[Solved] ") for title in COLD}
    assert (row["answer_id"], row["answer_url"]) == ("1.1", f"{HOME}x/1") and row["answer"].startswith(ANSWER)
    assert [period["count"] for period in row["counts"]] == [0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1]


def test_it_follows_dates_corrections_edits_and_its_limit(forum, monkeypatch):
    def threads(**options):
        return forum.recurring(**options)["threads"].to_list()

    assert threads(since=START + timedelta(31)) == [["4", "3", "2"]]
    assert threads(until=START + timedelta(91)) == [["3", "2", "1"]]
    assert threads(since="2030-01-01") == threads(until="2001-01-01") == []
    with monkeypatch.context() as patch:
        patch.setattr(service, "MOST_THREADS", 75)
        assert threads() == [["4", "3", "2"]]
    forum.set_status("4", "not_a_question")
    assert threads() == [["3", "2", "1"]]
    forum.add_posts([{"id": "3", "title": "Which paint for a fence?", "body": "What lasts longest?"}])
    assert threads() == []


def test_a_reply_groups_nothing_again(forum, monkeypatch):
    forum.recurring()
    monkeypatch.setattr(recurring, "groups_of", None)
    forum.add_posts([reply("new", "4", 121, accepted=True)._asdict()])
    assert forum.recurring()["open"].to_list() == [1]


def test_the_most_linked(forum):
    assert forum.most_linked()["id", "url", "threads"].rows() == [
        ("1", f"{HOME}x/1", 3),
        (None, "https://docs.example.org/bleeding", 3),
    ]
    assert forum.most_linked(since=START + timedelta(60)).is_empty()


def test_users_text_stays_text_in_the_faq_and_private_threads_stay_out(forum):
    forum.add_posts([{"id": "4", "title": f"{COLD[3]} <i>"}])
    page = MarkdownIt().enable("table").render(forum.faq())
    assert "&lt;img src=x&gt;" in page and "radiator is cold &lt;i&gt;" in page and "<p>- x</p>" in page
    assert not any(part in page for part in ("<img", "<b>", "<i>", 'href="javascript', "@all"))
    forum.store.add(table(question("1", 30, "a1", COLD[0], private=True)))
    assert "thread 2" in forum.faq() and "thread 1" not in forum.faq() and "bleed the" not in forum.faq()


@pytest.mark.parametrize("error", [error.format(n=4) for error in ERRORS])
def test_five_threads_about_a_new_error_are_a_burst(tmp_path, error):
    community = made(tmp_path, *background(120), *errors(114, error=error))
    (row,) = community.overview().bursts.to_dicts()
    assert row["threads"] == ["e4", "e3", "e2", "e1", "e0"] and row["burst"]["error"] in error
    assert row["burst"]["is_current"] and community.recurring()["burst"].to_list() == [row["burst"]]


def test_an_old_burst_leaves_the_overview_and_a_usual_error_is_none(tmp_path):
    community = made(tmp_path / "old", *background(120), *errors(80))
    assert community.current_bursts().is_empty()
    assert [burst["is_current"] for burst in community.recurring(bursts=True)["burst"]] == [False]
    usual = [
        post._replace(id=f"old{n}", created=START + timedelta(3 * n)) for n, post in enumerate(errors(0, 38))
    ]
    assert made(tmp_path / "usual", *background(120), *usual, *errors(114)).recurring(bursts=True).is_empty()


def test_a_quiet_week_reads_no_history(forum):
    assert forum.current_bursts().is_empty()
    assert forum.derived.get(recurring.GISTS).rows.height < 20


def test_the_groups_are_those_of_plain_average_link(monkeypatch):
    monkeypatch.setattr("threadwise.search.recurring.grouping._SAME_CENTRE", 1)
    chance = np.random.default_rng(0)
    vectors = chance.normal(size=(30, 16))[chance.integers(30, size=600)] + chance.normal(size=(600, 16)) / 2
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    gists = gists_of(table(*background(600)))
    likeness = with_vectors(by_words(gists, []), gists, vectors, vectors)
    distances = squareform(1 - likeness.between(slice(None), slice(None)), checks=False)
    labels = fcluster(linkage(distances, "average"), 1 - likeness.enough, "distance")
    plain = {frozenset(np.flatnonzero(labels == label)) for label in labels if (labels == label).sum() >= 3}
    assert len(plain) > 20 and set(map(frozenset, groups_of(likeness))) == plain


def test_groups_with_one_centre_are_one_question_but_make_no_chain():
    def grouped(*angles):
        """Three questions around each angle, which owe half of their length to details of their own."""
        centres = np.array([[np.cos(angle), np.sin(angle)] for angle in np.radians(angles)]).repeat(3, axis=0)
        vectors = np.hstack([centres * 0.55**0.5, np.eye(len(centres)) * 0.45**0.5]).astype(np.float32)
        likeness = Likeness(sparse.csr_array((len(vectors), 1), dtype=np.float32), vectors, 0.51)
        return sorted(sorted(group) for group in groups_of(likeness))

    assert grouped(0, 25, 55) == [[0, 1, 2, 3, 4, 5], [6, 7, 8]]
    assert grouped(0, 40) == [[0, 1, 2], [3, 4, 5]]


def test_the_command(forum, cli, tmp_path):
    forum.import_(table(*errors(114)))
    rows = json.loads(cli("recurring", "--format", "json", "-C", forum.folder).stdout)
    assert [(len(row["threads"]), bool(row["answer"]), bool(row["burst"])) for row in rows] == [
        (5, False, True),
        (4, True, False),
    ]
    assert "mismatch\n" in cli("recurring", "--bursts", "-C", forum.folder).stdout
    cli("recurring", "--faq", "faq.md", "-C", forum.folder)
    assert (tmp_path / "faq.md").read_text("utf-8") == forum.faq(n=15)


def test_planted_and_false_bursts_in_a_real_forum(real_posts, tmp_path):
    community, questions = Community(tmp_path), real_posts("redash").filter(IS_QUESTION).head(1_200)
    community.import_(questions)
    assert threads_until_flagged(
        community, questions.filter(pl.col("title").str.ends_with("?")), ERRORS[3], 0
    )
    assert false_bursts_a_year(community, questions, 2) < 1

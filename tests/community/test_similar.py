import json
import shutil
import subprocess
import sys
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.community.forums import question, reply, table
from threadwise import Community
from threadwise.derived.links import LINKS
from threadwise.derived.similar import WORD_WEIGHTS
from threadwise.derived.vectors import question_vectors, words_only_because
from threadwise.errors import ThreadwiseError
from threadwise.sources.sample import sample_posts
from threadwise.text import encoder
from threadwise.text.embeddings import Embedder

FORUM = "https://forum.example.org"
ERROR = "ImportError: cannot import name soft_unicode from markupsafe"
FIX = "Hi there,\n\nYou need to patch the inner tube with rubber cement, and then pump it up to 4 bar."
IN_OTHER_WORDS = "How can I repair a deflated bike tire?"
SUBJECTS = {
    "1": ("My bicycle has a flat tyre", "How do I mend the tyre? It went flat on my way to work."),
    "2": ("The soup is too salty", "What can I add to a soup that has too much salt in it?"),
    "3": ("Server does not start after upgrade", "The server does not start, as its port is in use. Why?"),
    "4": ("Which paint for a fence?", "Is there a paint that will last on a wooden fence in the rain?"),
}


def asked(id, day, title, body, user="ann", **more):
    return question(id, day, user, title, body, url=f"{FORUM}/t/a-thread/{id}", **more)


@pytest.fixture
def forum(tmp_path):
    community = Community(tmp_path / "forum")
    posts = [asked(id, int(id), *texts, user=f"asker{id}") for id, texts in SUBJECTS.items()]
    fixes = reply("1.1", "1", 1.5, "bo", FIX), reply("3.1", "3", 3.5, "bo", "You need to set another port.")
    community.import_(table(*posts, *fixes))
    return community


def ids(found):
    return [thread.id for thread in found.threads]


def test_it_gives_the_thread_its_answer_and_a_reply_to_copy(forum):
    found = forum.similar("How to mend a flat tyre")
    (thread,) = found.threads
    assert (thread.id, thread.status, thread.answer_id) == ("1", "answered", "1.1")
    assert thread.answer.startswith("You need to patch") and 0 < thread.chance < 1
    assert thread.reply.endswith(f"{FORUM}/t/a-thread/1") and found.words_only == "turned_off"
    assert ids(forum.similar("Which telescope shows the rings of Saturn?")) == ids(forum.similar("?!")) == []
    assert ids(forum.similar(question="1")) == []


@pytest.mark.parametrize(
    "given", [{}, {"text": "x", "question": "1"}, {"question": "1.1"}, {"text": "x", "n": 0}]
)
def test_bad_requests_are_refused(forum, given):
    with pytest.raises(ThreadwiseError):
        forum.similar(**given)


def test_this_mornings_report_of_an_error_beats_an_old_lookalike(forum):
    forum.import_(table(asked("9", 900, "Broken since today", f"All that I get is this:\n\n{ERROR}")))
    assert ids(forum.similar(f"Server will not start\nIt says:\n{ERROR}"))[0] == "9"


def test_a_private_thread_has_no_reply_to_copy(forum):
    forum.store.add(table(asked("1", 1, *SUBJECTS["1"], user="asker1", private=True)))
    assert [(one.id, one.reply) for one in forum.similar("How to mend a flat tyre").threads] == [("1", None)]


def test_links_lead_to_their_threads_however_they_are_spelled(forum):
    body = (
        f'<p>See <a href="/t/1/2">this</a>, {FORUM}/t/old-title/2?u=bo, http://www.forum.example.org/t/3, '
        f'{FORUM}/t/a-thread/4, https://other.example.org/t/x/1 and <a href="{FORUM}/u/bo">@bo</a></p>'
    )
    forum.import_(table(reply("4.1", "4", 5, "bo", body, url=f"{FORUM}/t/a-thread/4/2")))
    links = forum.derived.get(LINKS).in_replies
    assert sorted(links["target"].fill_null("outside")) == ["1", "2", "3", "outside"]


def test_a_dumps_links_are_kept_once(tmp_path):
    rows = (f'<row Id="{n}" PostTypeId="1" CreationDate="2020-01-0{n}T00:00:00" Title="Q" />' for n in (1, 2))
    (tmp_path / "Posts.xml").write_text(f"<posts>{''.join(rows)}</posts>")
    community = Community(tmp_path / "community")
    community.import_(tmp_path / "Posts.xml")
    assert community.derived.get(LINKS).between_threads.is_empty()
    links = (
        f'<row PostId="2" RelatedPostId="{n}" CreationDate="2020-01-03T00:00:00.000" />' for n in (1, 1, 7)
    )
    (tmp_path / "PostLinks.xml").write_text(f"<postlinks>{''.join(links)}</postlinks>")
    community.import_(tmp_path / "Posts.xml", full=True)
    assert community.derived.get(LINKS).between_threads["thread", "target"].rows() == [("2", "1")]
    assert community.evaluate_similar().figures.questions == 1


def test_an_archive_gives_its_links_at_the_first_import(data, tmp_path):
    community = Community(tmp_path)
    community.import_(data / "dumps" / "beer.stackexchange.com.7z")
    assert community.store.given_links.of(None).height == 124


def with_links(posts):
    """Each of the sample's threads gains a reply that links the one before it with the same first tag."""
    posts = posts.with_columns(url=pl.when(pl.col("parent_id").is_null()).then(f"{FORUM}/t/" + pl.col("id")))
    pointing = (
        posts.filter(pl.col("parent_id").is_null())
        .sort("created")
        .select(
            id=pl.col("id") + ".link",
            parent_id="id",
            author=pl.lit("guide"),
            created=pl.col("created") + timedelta(days=3),
            body="See " + pl.col("url").shift().over(pl.col("tags").list.first()),
        )
    )
    return pl.concat([posts, pointing.drop_nulls("body")], how="diagonal").with_columns(
        pl.col("tags").fill_null([])
    )


def test_later_posts_and_links_change_no_earlier_ranking(tmp_path):
    posts = with_links(sample_posts().sort("created").head(450)).sort("created")
    rankings = []
    for name, some in (("early", posts.head(400)), ("all", posts)):
        community = Community(tmp_path / name)
        community.import_(some)
        community.evaluate_similar(rankings=tmp_path / "out")
        rankings.append(
            {row["question"]: row for row in map(json.loads, (tmp_path / "out").read_text().splitlines())}
        )
    early, whole = rankings
    assert 60 < len(early) < len(whole) and early == {id: whole[id] for id in early}
    # These links favour the newest thread, which the community's own weights have learned.
    assert (
        community.derived.get(WORD_WEIGHTS).adapted_to > 60
        and community.evaluate_similar().figures.found_at_3 > 0.6
    )


def test_vectors_find_other_words_and_follow_edits_deletions_and_forgetting(forum, with_vectors):
    found = forum.similar(IN_OTHER_WORDS)
    assert ids(found) == ["1"] and found.words_only is None
    kept = Embedder(forum.folder / "embeddings.sqlite", keep=False)
    before = {post: vector for post, _, vector in kept.get("question", [*"1234"])}
    forum.add_posts([{"id": "1", "title": "Which telescope?", "body": "I want to see the rings of Saturn."}])
    forum.delete_post("2")
    assert ids(forum.similar(IN_OTHER_WORDS)) == []
    forum.forget("asker3")
    assert kept.posts() == {"1", "4"}
    assert not any(before[id] in (forum.folder / "embeddings.sqlite").read_bytes() for id in "123")
    vectors = question_vectors(forum.derived, ["4", "2", "1"])
    assert vectors.ids == ["4", "1"] and np.allclose(np.linalg.norm(vectors.titles, axis=1), 1)


def test_a_folder_can_supply_the_model(forum, with_vectors, tmp_path, monkeypatch):
    shutil.copytree(
        encoder._on_disk()[0].removesuffix("tokenizer.json"),
        tmp_path / "model",
        symlinks=False,
        ignore=shutil.ignore_patterns("model.onnx"),
    )
    monkeypatch.setenv(encoder.FOLDER_VARIABLE, str(tmp_path / "model"))
    assert forum.similar(IN_OTHER_WORDS).words_only is None


def test_with_no_network_or_another_language_it_says_that_it_uses_words(forum, cli, tmp_path, monkeypatch):
    monkeypatch.delenv("THREADWISE_VECTORS")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = cli("similar", "How to mend a flat tyre", "-C", forum.folder, "--format", "json", own_process=True)
    (thread,) = json.loads(done.stdout)
    assert {
        "id",
        "title",
        "status",
        "chance",
        "answer",
    } < thread.keys() and "not be downloaded" in done.stderr
    german = Community(tmp_path / "german")
    german.import_(
        table(asked("1", 1, "Der Reifen ist platt", "Wie kann ich das mit einem Flicken beheben?"))
    )
    assert words_only_because(german.derived) == "language"


def test_only_a_fit_that_is_asked_for_downloads_and_turning_it_off_is_remembered(tmp_path, monkeypatch):
    fetched = []
    monkeypatch.delenv("THREADWISE_VECTORS")
    monkeypatch.setattr(encoder, "fetch", lambda: fetched.append(True))
    community = Community(tmp_path)
    community.import_(sample_posts().head(200))
    community.fit(topics=2, sweeps=2)
    community.forget(community.store.posts()["author"][0])
    assert fetched == [True]
    community.fit(topics=2, sweeps=2, vectors=False)
    community.fit(topics=2, sweeps=2)
    assert fetched == [True] and community.similar("My radiator is cold").words_only == "turned_off"


def test_the_sample_needs_no_encoder(sample, monkeypatch):
    monkeypatch.delenv("THREADWISE_VECTORS")
    script = (
        "import sys, threadwise; c = threadwise.Community(sys.argv[1]); c.overview(); "
        "assert c.similar(question=c.threads()['id'][0]).threads; "
        "assert not {'onnxruntime', 'huggingface_hub', 'numba', 'sklearn', 'xgboost'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, sample.folder], check=True)


def test_it_finds_the_threads_that_a_real_forum_linked(real_posts, tmp_path):
    community = Community(tmp_path)
    community.import_(real_posts("redash"))
    figures = community.evaluate_similar().figures
    assert figures.questions > 150 and figures.found_at_3 > 0.46

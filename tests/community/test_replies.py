import polars as pl
import pytest

from tests.replies.threads import ANSWER, planted, thread
from threadwise import Community, ThreadwiseError
from threadwise.posts import to_table
from threadwise.store.database import Store

KETTLE = thread("q", ("b", "Me too"), ("a", ANSWER))


def community_of(folder, *threads):
    Store(folder).create().add(to_table(post for posts in threads for post in posts))
    return Community(folder)


def test_a_frame_needs_no_community_and_stores_nothing(tmp_path):
    posts = to_table(KETTLE + thread("lonely"))
    for source in (posts, posts.select("id", "parent_id", "author", "created", "title", "body")):
        replies = Community(tmp_path / "none").sort(source)
        assert replies.columns == ["id", "parent_id", "probability", "reasons", "facts"]
        assert replies["id"].to_list() == ["q.2", "q.1"]
    assert not list(tmp_path.iterdir())


def test_a_thread_is_found_by_any_of_its_ids(tmp_path):
    community = community_of(tmp_path, KETTLE, thread("lonely"))
    assert community.sort("q").equals(community.sort("q.1"))
    assert community.sort("lonely", with_text=True).is_empty()
    with pytest.raises(ThreadwiseError, match="neither a file nor"):
        community.sort("missing")


def test_models_go_when_their_labels_do(tmp_path):
    community = community_of(tmp_path, KETTLE)
    before = community.sort("q")
    community.label("q.1", True)
    community.label("q.2", False)
    assert "2 labels" in community.fit_replies()
    assert community.sort("q", "nb")["id"][0] == "q.1"
    assert not community.sort("q").equals(before)
    community.label("q.2", None)
    community.label("q.1", None)
    community.fit_replies()
    assert community.sort("q").equals(before)
    with pytest.raises(ThreadwiseError, match=r"Community\.label"):
        community.sort("q", "nb")


def test_the_kept_standing_follows_additions_edits_and_deletions(tmp_path):
    community = community_of(tmp_path, KETTLE, thread("other", ("b", "Same here")))
    later = thread("q", ("b", "Me too"), ("a", ANSWER), ("asker", "That worked"))[-1]

    def solved_and_stuck():
        kept, fresh = community.reply_standing(), community.reply_standing(["q", "other"])
        assert kept.replies.equals(fresh.replies)
        return kept.threads.filter(thread="q").select("looks_solved", "stuck").row(0)

    assert solved_and_stuck() == (False, False)
    community.store.add(to_table([later]))
    assert solved_and_stuck() == (True, False)
    community.store.add(to_table([later._replace(body="No luck")]))
    assert solved_and_stuck() == (False, True)
    community.store.delete([later.id])
    assert solved_and_stuck() == (False, False)


def test_the_least_certain_unlabelled_replies_come_first(tmp_path):
    community = community_of(tmp_path, *planted(10, lambda answer: {"is_answer": answer or None}))
    offered = community.uncertain_replies(100)
    assert offered.height == 20
    assert (offered["probability"] - 0.5).abs().is_sorted()
    assert not offered.filter(pl.col("text").str.contains("zorp")).height


def test_embeddings_find_an_answer_that_shares_no_word_with_its_question(tmp_path, with_vectors):
    replies = ("a", "Simmer lentils with cumin"), ("b", "Patch punctured inner tubes")
    community = community_of(tmp_path, thread("q", *replies, question="My bicycle has a flat tyre"))

    def lead():
        chances = dict(community.sort("q").select("id", "probability").rows())
        return chances["q.2"] - chances["q.1"]

    without = lead()
    assert "embeddings" in community.fit_replies(embeddings=True)
    assert lead() > without + 0.1

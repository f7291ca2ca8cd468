"""A refit reads only what changed, and trains again only what has something new to learn."""

import shutil
from datetime import timedelta

import pytest

from tests.community.forums import traces
from threadwise import Community
from threadwise.sources.sample import sample_posts
from threadwise.store import kept_words
from threadwise.store.rows import clock_milliseconds
from threadwise.topics.reading.reader import Reader

SECRET = "zqxsecret"
POSTS = sample_posts().head(900)
REPLY = POSTS.drop_nulls("parent_id")["id"][5]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    community = Community(tmp_path_factory.mktemp("refits"))
    community.import_(POSTS)
    community.add_posts([{"id": REPLY, "body": f"Bleed the radiator, and the password is {SECRET}."}])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kept_words, "POSITIONS_A_FILE", 250)
        community.fit(topics=4)
        community.store.close()
        yield community


@pytest.fixture
def community(fitted, tmp_path):
    return Community(shutil.copytree(fitted.folder, tmp_path / "copy"))


@pytest.fixture
def read(monkeypatch):
    """The bodies that fits have read."""
    bodies, original = [], Reader.read
    monkeypatch.setattr(
        Reader, "read", lambda self, posts: bodies.extend(posts["body"]) or original(self, posts)
    )
    return bodies


def ask(community, count=1):
    asked = {"author": "newcomer", "created": community.now() + timedelta(hours=1), "body": "It stays cold."}
    community.add_posts(
        [asked | {"id": f"new{n}", "title": "Why is my radiator cold?"} for n in range(count)]
    )


def trained_by_refit(community):
    def files():
        return {name: entry.file for name, entry in community.derived.models().items()}

    before, notes = files(), " ".join(community.refit().notes)
    saved = {name for name, file in files().items() if before.get(name) != file}
    return saved - {"topics"} - ({"router"} if "took in the new posts" in notes else set())


def test_only_new_and_edited_posts_are_read_and_the_model_is_that_of_reading_all(community, read, tmp_path):
    ask(community)
    community.add_posts([{"id": REPLY, "body": "Open the valve."}])
    community.store.delete([POSTS.drop_nulls("parent_id")["id"][400]])
    community.store.close()
    unkept = Community(shutil.copytree(community.folder, tmp_path / "unkept"))
    shutil.rmtree(unkept.folder / "words")
    community.refit()
    assert sorted(read) == ["It stays cold.", "Open the valve."]
    assert not traces(community.folder / "words", SECRET)
    unkept.refit()
    assert len(read) == 2 + POSTS.height
    assert community.distribution("topic-word").equals(unkept.distribution("topic-word"))


def test_a_damaged_file_of_words_is_read_again(community, read):
    file = community.folder / "words" / "1.safetensors"
    file.write_bytes(file.read_bytes()[:-40] + bytes(40))
    community.refit()
    assert len(read) == 250


def test_a_post_deleted_for_good_leaves_the_kept_words_at_once_and_the_models_at_the_next_fit(community):
    assert traces(community.folder / "words", SECRET)
    community.delete_post(REPLY)
    assert not traces(community.folder / "words", SECRET)
    assert trained_by_refit(community) >= {"router", "replies-context"}


def test_bringing_one_post_back_does_not_hide_the_deletion_of_another(community):
    other = POSTS.drop_nulls("parent_id")["id", "parent_id", "author", "created", "body"].row(9, named=True)
    community.delete_post(other["id"])
    community.refit()
    assert trained_by_refit(community) == set()
    community.add_posts([other])
    community.delete_post(REPLY)
    assert trained_by_refit(community) >= {"router", "replies-context"}


def test_words_that_a_sync_removed_are_gone_from_the_folder_a_month_later(community, monkeypatch):
    def days_later(days):
        later = clock_milliseconds() + timedelta(days) // timedelta(milliseconds=1)
        monkeypatch.setattr("threadwise.derived.training.clock_milliseconds", lambda: later)

    assert community.search(SECRET).height == 1
    community.store.delete([REPLY])
    assert community.search(SECRET).is_empty()
    days_later(29)
    assert trained_by_refit(community) == set()
    assert traces(community.folder, SECRET)
    days_later(31)
    assert trained_by_refit(community) >= {"router", "replies-context"}
    assert community.search("radiator").height
    community.store.close()
    assert not traces(community.folder, SECRET)
    days_later(32)
    assert trained_by_refit(community) == set()


def test_a_few_new_posts_train_nothing_again_and_reach_the_router(community):
    ask(community)
    expected = community.route("Why is my radiator cold?").users
    assert trained_by_refit(community) == set()
    again = Community(community.folder)
    assert [one.user for one in again.route("Why is my radiator cold?").users] == [
        one.user for one in expected
    ]
    assert again.derived.models()["router"].last_change == again.store.last_change()


def test_small_changes_add_up_until_all_is_trained_again(community):
    ask(community, 30)
    assert trained_by_refit(community) == set()
    community.add_posts([{"id": id, "score": 77} for id in POSTS["id"][:30]])
    assert trained_by_refit(community) >= {"router", "replies-context"}


def test_a_label_or_a_correction_is_learned_by_the_next_refit(community):
    community.label(REPLY, False)
    assert trained_by_refit(community) == {"replies-context"}
    community.set_status(POSTS["id"][0], "waiting")
    assert trained_by_refit(community) == {"statuses"}
    assert trained_by_refit(community) == set()


def test_a_missing_model_is_made_again(community):
    next(community.folder.glob("models/router-*")).unlink()
    assert "Routing took in" not in " ".join(community.refit().notes)
    assert community.route("Why is my radiator cold?").users

from datetime import timedelta

import polars as pl
import pytest

from tests.evaluation.planted import SPLIT, TOPICS, planted_posts, topic_words
from threadwise.community import Community
from threadwise.derived.baselines import BASELINES
from threadwise.errors import NotFittedError
from threadwise.posts import Post, to_table
from threadwise.routing.protocol import Question
from threadwise.store.database import Store

TITLE = " ".join(topic_words(0))
NOW = SPLIT + timedelta(40)
THREAD = to_table(
    [Post("new", None, "asker0", NOW, title=TITLE), Post("reply", "new", "newcomer", NOW, body=TITLE)]
)


@pytest.fixture
def community(tmp_path):
    Store(tmp_path).create().add(planted_posts())
    return Community(tmp_path)


def router(community, method, at=None):
    kind, derived = BASELINES[method], community.derived
    return kind.as_of(derived, at) if at else derived.get(kind)


def file(community, method):
    return next(community.folder.glob(f"models/baseline-{method}-*"))


def suggested(community, method, at=None):
    return router(community, method, at).rank(Question(NOW + timedelta(1), TITLE), 100).users


def test_a_topic_baseline_takes_the_settings_of_the_last_fit_and_is_kept_until_the_next(community):
    with pytest.raises(NotFittedError, match=r"Community\.fit"):
        router(community, "tem")
    community.fit(topics=TOPICS)
    assert router(community, "tem").interest.shape[1] == TOPICS
    written = file(community, "tem")
    community.store.add(THREAD)
    assert "newcomer" not in suggested(Community(community.folder), "tem")
    assert file(community, "tem") == written
    community.fit(topics=TOPICS + 1)
    assert router(community, "tem").interest.shape[1] == TOPICS + 1
    assert "newcomer" in suggested(community, "tem")


@pytest.mark.parametrize("method", ["recent", "bm25", "random"])
def test_additions_edits_and_deletions_count_at_once(community, method):
    assert "newcomer" not in suggested(community, method)
    community.store.add(THREAD)
    assert "newcomer" in suggested(community, method)
    community.store.add(THREAD.with_columns(pl.col("author").replace("newcomer", "renamed")))
    for reader in (community, Community(community.folder)):
        assert {"newcomer", "renamed"} & set(suggested(reader, method)) == {"renamed"}
    community.store.delete(["reply"])
    assert "renamed" not in suggested(community, method)


@pytest.mark.parametrize("method", ["recent", "bm25", "lda"])
def test_posts_from_a_past_moment_on_do_not_count(community, method):
    community.store.add(THREAD)
    community.fit(topics=TOPICS, sweeps=20)
    assert "newcomer" in suggested(community, method)
    assert "newcomer" not in suggested(community, method, at=NOW)
    assert "newcomer" in suggested(community, method)


def test_a_damaged_file_is_fitted_again(community):
    expected, path = suggested(community, "bm25"), file(community, "bm25")
    path.write_bytes(b"not a model")
    assert suggested(Community(community.folder), "bm25") == expected

"""Names, merges and hidden topics, through refits, erasures and backups."""

import shutil

import polars as pl
import pytest

from tests.evaluation.planted import planted_posts, topic_words
from threadwise import Community, ThreadwiseError
from threadwise.present.refits import refit_lines

OPTIONS = {"topics": 4, "sweeps": 20}
pytestmark = pytest.mark.usefixtures("quick_fits")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    community = Community(tmp_path_factory.mktemp("arranging"))
    community.import_(planted_posts().head(400))
    community.fit(**OPTIONS)
    community.store.close()
    return community.folder


@pytest.fixture
def community(original, tmp_path):
    return Community(shutil.copytree(original, tmp_path / "community"))


def number_of(community, planted):
    return community.topics_of(" ".join(topic_words(planted)))["topic"][0]


def arrange(community):
    """Planted topic 0 is named, 1 is merged into it, and 2 is hidden."""
    named, merged, hidden, plain = (number_of(community, planted) for planted in range(4))
    community.rename_topic(named, "Named")
    community.merge_topics(merged, named)
    community.hide_topic(hidden)
    return named, merged, hidden, plain


def seen(community):
    threads = community.threads().filter(pl.col("id").is_in([f"q{number}" for number in range(100)]))
    return threads["id", "topic"].rows(), community.set_aside_topics()["topic", "merged_into"].rows()


def test_every_verb_sees_merges_and_hidden_topics_and_they_can_be_undone(community):
    reader = Community(community.folder)
    before, sizes = seen(reader), dict(reader.topics()["topic", "posts"].rows())
    reader.health(), reader.standing("busy1")
    named, merged, hidden, plain = arrange(community)

    assert dict(reader.topics()["topic", "posts"].rows()) == {
        named: sizes[named] + sizes[merged],
        plain: sizes[plain],
    }
    for table in (reader.trends(), reader.movers(), reader.health().topics, reader.user("anyone").topics):
        assert set(table["topic"].drop_nulls()) == {named, plain}
    assert set(reader.threads()["topic"]) == {named, plain, None}
    assert reader.threads(topic=named)["tags"].explode().unique().sort().to_list() == ["tag0", "tag1"]
    assert {"expert0", "expert1"} <= {one.user for one in reader.experts(topic=named, n=4).users}
    assert reader.standing("expert1").topics["label", "rank"].row(0) in {("Named", 1), ("Named", 2)}
    assert number_of(reader, 1) == named and reader.topics_of(" ".join(topic_words(2))).is_empty()
    interests = reader.distribution("user-topic").filter(user="anyone")
    assert merged not in interests["topic"] and interests["probability"].sum() == pytest.approx(1)

    for topic in (merged, hidden):
        community.restore_topic(topic)
    assert seen(reader) == before


def test_all_of_it_outlasts_a_refit_an_erasure_and_a_backup(community, tmp_path):
    named = arrange(community)[0]
    before, numbering = seen(community), community.topic_numbering()
    community.import_(planted_posts())
    assert (community.fit(**OPTIONS).start, seen(community)) == ("continued", before)

    assert community.forget("asker3").refitted and seen(community) == before
    community.backup(tmp_path / "backup")
    restored = Community(tmp_path / "restored")
    restored.restore_backup(tmp_path / "backup")
    assert (seen(restored), restored.topic(named).label, restored.topic_numbering()) == (
        before,
        "Named",
        numbering,
    )

    with community.store.transaction():
        community.store.erasures.erase_user("asker4")
    placed = set(community.store.topics.lineage().placements["id"])
    assert "q4" not in placed and "q5" in placed


def test_a_fresh_fit_carries_over_what_it_can_and_lists_the_rest(community):
    plain = arrange(community)[3]
    community.rename_topic(plain, "Gone")
    numbering = community.topic_numbering()
    community.store.delete(
        community.store.questions(["id", "tags"]).filter(pl.col("tags").list.contains("tag3"))["id"]
    )
    report = community.fit(topics=3, sweeps=20)
    assert (report.start, report.unplaced_names, report.dropped_choices) == ("options", ["Gone"], 0)
    assert "“Gone”" in refit_lines(report.start, report.changes, report.unplaced_names, 0)[1]
    assert community.topics()["topic", "label"].rows() == [(number_of(community, 1), "Named")]
    with pytest.raises(ThreadwiseError, match="numbered anew"):
        community.rename_topic(1, "Late", numbering=numbering)
    assert community.fit(topics=3, sweeps=20, fresh=True).start == "fresh"


def test_a_volunteers_subject_follows_its_topic(community):
    one, other = number_of(community, 0), number_of(community, 1)
    community.rename_topic(one, "Before")
    community.set_roster("busy0", subjects=["before"])
    community.rename_topic(other, "After")
    community.merge_topics(one, other)
    assert community.store.roster.members()["busy0"].subjects == ("After",)


def test_mistakes_are_explained_and_change_nothing(community):
    named, merged, hidden, plain = arrange(community)
    before = community.store.topics.arrangement()
    for change, message in (
        (lambda: community.rename_topic(plain, " NAMED "), f"Topic {named} is already called 'Named'"),
        (lambda: community.rename_topic(named, community.topic(plain).label), "already called"),
        (lambda: community.rename_topic(merged, "New"), f"merged into topic {named}"),
        (lambda: community.merge_topics(plain, plain), "into itself"),
        (lambda: community.merge_topics(named, merged), f"merged into topic {named}"),
        (lambda: community.merge_topics(plain, hidden), "is hidden"),
        (lambda: community.restore_topic(0), "no topic 0"),
    ):
        with pytest.raises(ThreadwiseError, match=message):
            change()
    assert community.store.topics.arrangement() == before
    community.merge_topics(named, plain)
    assert set(community.set_aside_topics()["merged_into"]) == {plain, None}
    with pytest.raises(ThreadwiseError, match="only one left"):
        community.hide_topic(plain)


def test_the_command_merges_hides_and_restores(community, cli):
    shown = cli("topics", 2, "--merge-into", 1, "--name", "Both", "-C", community.folder)
    assert "Topic 1: Both" in shown.stdout and "topics 2 --restore" in shown.stderr
    listed = cli("topics", 3, "--hide", "-C", community.folder, "--format", "csv").stdout.splitlines()
    assert [(line[0], line[-1]) for line in listed[1:]] == [("2", "1"), ("3", ",")]
    cli("topics", 2, "--restore", "-C", community.folder)
    assert community.topics()["topic"].to_list() == [1, 2, 4]

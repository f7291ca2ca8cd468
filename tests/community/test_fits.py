"""A fit is one generation, which knows its options and its database."""

import shutil
import subprocess
import sys

import pytest

from tests.community.forums import question
from tests.evaluation.planted import planted_posts, topic_words
from threadwise import Community, ThreadwiseError
from threadwise.errors import NotFittedError
from threadwise.topics import fitting

OLD, NEW = {"topics": 4, "sweeps": 10, "seed": 1}, {"topics": 3, "sweeps": 10, "seed": 2}
# Dies as soon as it has written so many files.
DYING = f"""
import os, pathlib, sys
from threadwise import Community
from threadwise.routing.live import training, waiting
training._MOST_QUESTIONS, waiting._USUAL_EXAMPLES = 100, 30
left, replace = int(sys.argv[2]), pathlib.Path.replace
def counted(path, target):
    global left
    replace(path, target)
    if (left := left - 1) == 0:
        os._exit(9)
pathlib.Path.replace = counted
Community(sys.argv[1]).fit(**{NEW})
"""
pytestmark = pytest.mark.usefixtures("quick_fits")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    community = Community(tmp_path_factory.mktemp("fits"))
    community.import_(planted_posts())
    community.fit(**OLD)
    community.rename_topic(1, "Named")
    community.store.close()
    return community.folder


@pytest.fixture
def community(original, tmp_path):
    return Community(shutil.copytree(original, tmp_path / "community"))


def answers(folder):
    community = Community(folder)
    topics = community.topics()
    experts = [[one.user for one in community.experts(topic=topic).users] for topic in topics["topic"]]
    routed = [(one.user, one.score) for one in community.route(" ".join(topic_words(0))).users]
    return topics.rows(), experts, routed, community.sort("q1").rows()


def during_the_next_fit(monkeypatch, work):
    def interleaved(*arguments, **options):
        monkeypatch.undo()
        work()
        return fitting.fit_topics(*arguments, **options)

    monkeypatch.setattr(fitting, "fit_topics", interleaved)


def test_a_fit_killed_after_any_file_leaves_the_old_answers_or_the_new(original, tmp_path):
    outcomes = []
    for files in range(1, 20):
        folder = shutil.copytree(original, tmp_path / str(files))
        status = subprocess.run([sys.executable, "-c", DYING, folder, str(files)]).returncode
        outcomes.append(answers(folder))
        if status != 9:
            break
    old, new = answers(original), outcomes[-1]
    assert status == 0 and len(outcomes) > 3 and old != new
    assert all(outcome in (old, new) for outcome in outcomes)


def test_start_refits_with_the_last_options(community, cli):
    community.add_posts([question("new")._asdict()])
    assert "Fitted 4 topics" in cli("start", "-C", community.folder, "--no-serve").stderr


def test_a_refit_that_fires_during_forget_keeps_the_options(community, monkeypatch):
    reports = []
    during_the_next_fit(monkeypatch, lambda: reports.append(Community(community.folder).refit()))
    assert community.forget("anyone").refitted
    assert reports[0].topics == len(community.topics()) == 4


def test_a_refit_yields_to_a_fit_that_ends_first(community, monkeypatch):
    during_the_next_fit(monkeypatch, lambda: Community(community.folder).fit(**NEW))
    with pytest.raises(ThreadwiseError, match="Another fit ended"):
        community.refit()
    assert len(community.topics()) == 3 == community.refit().topics


def test_a_fit_that_began_before_an_erasure_saves_nothing(community, monkeypatch):
    during_the_next_fit(monkeypatch, lambda: Community(community.folder).forget("busy0"))
    with pytest.raises(ThreadwiseError, match="forgotten"):
        community.fit(**NEW)
    assert len(community.topics()) == 4 and "busy0" not in str(answers(community.folder))


def test_models_are_not_trusted_beside_another_database(community, tmp_path):
    assert community.route("anything").users
    other = Community(tmp_path / "other")
    other.import_(planted_posts().head(9).with_columns(author=None))
    for one in (community, other):
        one.store.close()
    (other.folder / "community.sqlite").replace(community.folder / "community.sqlite")
    for reader in (community, Community(community.folder)):
        assert not reader.is_fitted()
        with pytest.raises(NotFittedError):
            reader.route("anything")


@pytest.mark.parametrize("harm", ["missing", "cut short", "altered"])
def test_a_missing_or_damaged_router_is_not_fitted(community, harm):
    (router,) = (community.folder / "models").glob("router*")
    content = router.read_bytes()
    router.write_bytes(content[:-9] if harm == "cut short" else content[:-9] + bytes(9 * [170]))
    if harm == "missing":
        router.unlink()
    assert not community.is_fitted() and "router" not in [model.name for model in community.models()]
    assert community.refit().topics == 4 and community.is_fitted()


def test_a_reader_that_a_fit_overtakes_sees_only_the_new_one(community):
    seen = []

    def read_both():
        topics = len(community.topics())
        if not seen:
            Community(community.folder).fit(**NEW)
        seen.append(topics)
        return topics, community.experts(topic=topics).users

    assert community.derived.read(read_both)[0] == 3 and seen == [4, 3]


def test_a_folder_with_no_community_yet_is_not_fitted(tmp_path):
    community = Community(tmp_path / "new")
    assert (community.is_fitted(), community.models()) == (False, [])
    assert not community.folder.exists()

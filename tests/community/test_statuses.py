"""What the queue and routing make of statuses."""

from pathlib import Path

import polars as pl
import pytest

from tests.community.forums import question, queued, reply, table
from threadwise import Community, ThreadwiseError


@pytest.fixture
def community(tmp_path):
    return Community(tmp_path / "community")


@pytest.mark.parametrize("language", ["en", "de", "es", "ja"])
def test_a_stuck_asker_is_listed_in_any_language(community, language):
    community.import_(Path(__file__).with_name("queue_languages") / f"{language}.csv")
    statuses = dict(community.threads()["id", "status"].rows())
    assert {"metoo", "stuck"} <= set(queued(community)) and statuses["answered"] == "answered"
    assert (statuses["detail"], statuses["solved"]) == ("waiting" if language == "en" else "open", "solved")


def test_labels_and_accepted_marks_overrule_the_model(community):
    community.import_(
        table(question("q"), reply("r", "q"), reply("s", "q", 0.2, "ann", "That worked, thanks!"))
    )
    assert community.thread_status("q").status == "solved"
    for id in "rs":
        community.label(id, False)
    assert queued(community) == ["q"]
    community.label("r", None)
    community.add_posts([{"id": "s", "body": "It still fails."}, {"id": "r", "accepted": True}])
    assert community.thread_status("q").status == "solved"


def test_only_answers_count_and_neither_a_manager_nor_a_bot_is_suggested(community):
    posts, show = [], {"title": "Showcase: my radiator art", "body": "We are happy to announce it. Enjoy!"}
    for n in range(4):
        posts += [question(f"q{n}", n), question(f"own{n}", n, "bob"), question(f"show{n}", n, "cy", **show)]
        posts += [reply(f"{kind}{n}.bob", f"{kind}{n}", n + 0.3) for kind in ("q", "own", "show")]
        posts.append(
            reply(
                f"q{n}.manager", f"q{n}", n + 0.1, "manager", "@bob could you take a look at this question?"
            )
        )
        posts.append(reply(f"q{n}.bot", f"q{n}", n + 0.2, "helper-bot"))
    community.import_(table(*posts))
    community.fit(topics=2, sweeps=5)
    for found in (
        community.route("Why is my radiator cold?"),
        community.experts("radiator"),
        community.experts(),
    ):
        assert [(one.user, one.facts[0].count) for one in found.users] == [("bob", 4)]
    assert "helper-bot" not in [one.user for one in community.route("radiator", method="recent").users]
    assert community.user("bob").topics["answers"].sum() == community.health().overall.answers == 4


def test_threads_are_filtered(sample):
    everything, user = sample.threads(), sample.users()["user"][0]
    topic, category, middle = everything["topic", "category", "created"].row(everything.height // 2)
    assert everything.height == sample.status().questions and everything["created"].is_sorted(descending=True)
    chosen = sample.threads(topic=topic, category=category.upper(), until=middle, status="Solved", n=3)
    expected = everything.filter(pl.col("created") < middle, topic=topic, category=category, status="solved")
    assert chosen.height == 3 and chosen.equals(expected.head(3))
    theirs = sample.store.posts_by([user])
    assert {*sample.threads(user=user)["id"]} == {*theirs["parent_id"].fill_null(theirs["id"])}


def test_a_file_of_known_statuses_is_read_however_it_was_saved(community, tmp_path):
    community.import_(table(question("q"), question("p"), reply("r", "p")))
    (known := tmp_path / "known.csv").write_text(
        "My labels\n\nID;Status;Hard\nq;Open;TRUE\n;;\np;solved;FALSE\n"
    )
    figures = community.evaluate_statuses(known).figures
    assert figures["sample", "threads", "accuracy"].rows() == [("all", 2, 0.5), ("hard", 1, 1.0)]
    community.import_(table(question("14")))
    known.write_text("id\tstatus\n14.0\topen\n", "utf-16")
    assert community.evaluate_statuses(known).figures["threads", "accuracy"].rows() == [(1, 1.0)]
    known.write_text("id,state\nq,open\n")
    with pytest.raises(ThreadwiseError, match="id and status"):
        community.evaluate_statuses(known)

import json
from datetime import UTC, datetime, timedelta

import pytest

from threadwise.errors import ThreadwiseError
from threadwise.services.queue import Queues

SECRET = "someone.private@example.org"


def suggested(queue):
    return [one["user"] for users in queue.questions["users"] for one in users]


def test_terms_change_one_at_a_time_and_the_address_is_never_shown(forum):
    forum.reply(forum.ask(2, category="Heating"), 1, "ann", author_name="Ann Example")
    community = forum.saved()
    community.set_roster("Ann Example", role="Volunteer", address=SECRET, subjects=["heating", " radiator "])
    community.set_roster("ann", weekly_limit=2, away_until="2999-01-01")
    (row,) = community.roster().to_dicts()
    assert (row["role"], row["weekly_limit"], row["subjects"]) == ("volunteer", 2, ["heating", "radiator"])
    assert (row["absence"], row["room"], row["answered"], row["address"]) == ("away", 0, 1, "s…@e….org")
    community.set_roster("ann", away_until=None)
    assert community.roster("ann")["absence", "room"].row(0) == (None, 1)
    community.set_roster("ann", role=None, weekly_limit=None, subjects=None, address=None)
    assert community.roster().is_empty()


def test_the_wait_is_learned_from_earlier_answers_and_can_be_set(forum):
    assert forum.ask(0) and forum.saved().asking_terms().wait_from == "default"
    for number in range(30):
        forum.reply(forum.ask(10 + number), 10 + number - (number + 0.5) / 24, "ann")
    young, old, reopened = forum.ask(0.5), forum.ask(1), forum.ask(6)
    forum.reply(reopened, 5, "ann")
    forum.reply(reopened, 0.25, "asker", "I tried that and it still doesn't work.")
    community = forum.saved()

    def due(**options):
        return set(community.queue(**options).questions.filter("due")["id"])

    assert vars(community.asking_terms()).items() >= {"wait_hours": 21, "wait_from": "learned"}.items()
    assert due() == {old} and {old, young, reopened} <= due(at=forum.end + timedelta(hours=15))
    community.set_asking_terms(wait="12h")
    assert due() == {old, young}
    assert community.set_asking_terms(wait="auto").wait_hours == 21


def test_the_few_who_carry_the_load_and_those_behind_them_are_proposed(forum):
    answers = {"dev": 30, "keen": 4, "once": 1, "excluded": 3, "helper-bot": 5}
    for user, count in answers.items():
        for number in range(count):
            forum.reply(forum.ask(2 + number), 1 + number, user)
    for number in range(3):
        forum.reply(forum.ask(120 + number), 119, "gone")
    community = forum.saved()
    community.exclude("excluded")
    assert community.roster_proposals()["user", "role", "answers"].rows() == [
        ("dev", "core", 30),
        ("keen", "volunteer", 4),
        ("once", "volunteer", 1),
    ]
    community.set_roster("dev", role="core")
    assert community.roster_proposals()["user"].to_list() == ["keen", "once"]


def test_the_roster_changes_who_the_queue_suggests(sample):
    first, *_ = before = suggested(sample.queue(n=1))
    sample.set_roster(first, role="core")
    assert first not in suggested(sample.queue())
    unlikely = next(user for user in reversed(suggested(sample.queue(n=9))) if user not in before)
    sample.set_roster(unlikely, role="volunteer", weekly_limit=50)
    queue = sample.queue(n=1)
    assert unlikely in suggested(queue) and queue.load.filter(user=unlikely)["role", "limit"].row(0) == (
        "volunteer",
        50,
    )
    sample.store.roster.suspend(unlikely, datetime.now(UTC) + timedelta(1))
    assert unlikely not in suggested(sample.queue())
    sample.set_asking_terms(least_chance="100%")
    queue = sample.queue()
    assert not suggested(queue) and "least chance, which is 100%" in queue.notes[0]


def test_no_digest_names_a_private_thread(sample_forum, cli):
    private = sample_forum.ask(4, "Why do the brakes squeal on my secret road bike?", private=True)
    community = sample_forum.saved()
    queue = community.queue(max_per_user=99)
    assert queue.questions.filter(id=private)["users"].list.len().item() > 0
    assert "secret" not in "".join(community.digests(queue)["markdown"])
    everyone = community.users()["user"].to_list()
    assert private not in community.services[Queues].to_ask(everyone).questions["id"]
    cli("queue", "--max-per-user", "99", "--format", "markdown", "--mark-asked", "-C", community.folder)
    asked = community.queue_marks()["id"]
    assert len(asked) and private not in asked


def test_the_roster_and_impact_on_the_command_line(cli, sample):
    user = sample.roster_proposals()["user"][0]
    assert "worth inviting" in cli("roster").stdout
    done = cli(
        *("roster", user, "--role", "volunteer", "--weekly-limit", "2", "--address", "-", "--format", "json"),
        stdin=f"{SECRET}\n",
    )
    (row,) = json.loads(done.stdout)
    assert (row["user"], row["role"], row["weekly_limit"]) == (user, "volunteer", 2)
    assert SECRET not in done.stdout + done.stderr and sample.store.roster.members()[user].address == SECRET
    assert "whole number" in cli("roster", user, "--weekly-limit", "many", fails=True).stderr
    sample.mark_asked(sample.queue().questions["id"][0], user)
    done = cli("impact", "--holdout", "20%")
    assert "too soon to say" in done.stdout and "20% of questions are held out" in done.stderr


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda community: community.set_roster("nobody", role="core"), "No user"),
        (lambda community: community.set_roster("asker", role="boss"), "not a role"),
        (lambda community: community.set_roster("asker", weekly_limit=-1), "whole number"),
        (lambda community: community.set_roster("asker", role="core", away_until="soon"), "not a date"),
        (lambda community: community.set_roster("asker", subjects=["radiater"]), "No thread is about"),
        (lambda community: community.set_roster("asker", address="a@b.org, c@d.org"), "not one address"),
        (lambda community: community.remove_from_roster("asker"), "not on the roster"),
        (lambda community: community.set_asking_terms(wait="12"), "its unit"),
        (lambda community: community.set_asking_terms(wait="11d"), "10 days"),
        (lambda community: community.set_asking_terms(wait="1h", least_chance=5), "from 0 to 1"),
        (lambda community: community.set_asking_terms(least_chance="nan"), "from 0 to 1"),
        (lambda community: community.set_asking_terms(holdout=0.9), "to 50%"),
    ],
)
def test_mistakes_are_explained_and_change_nothing(forum, mistake, message):
    forum.ask(1)
    community = forum.saved()
    before = community.asking_terms()
    with pytest.raises(ThreadwiseError, match=message):
        mistake(community)
    assert community.roster().is_empty() and community.asking_terms() == before

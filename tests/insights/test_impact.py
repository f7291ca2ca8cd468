import random
from datetime import timedelta

import polars as pl
import pytest

DETAILS = "Which model is it? Can you post a photo?"


@pytest.fixture(autouse=True)
def seeded_lots(monkeypatch):
    monkeypatch.setattr("threadwise.store.digests.Digests._salt", "seeded")


def ago(forum, days):
    return forum.end - timedelta(days)


def test_each_ask_has_an_outcome(forum):
    theirs, anothers, own, replied, ignored, early, recent = (forum.ask(20) for _ in range(7))
    forum.reply(theirs, 9.75, "bob")
    answer = forum.reply(theirs, 9.5, "ann")
    forum.reply(anothers, 9.75, "bob")
    forum.reply(own, 8, "asker", "Never mind, I solved it. The valve was stuck. It works now.")
    forum.reply(replied, 9, "ann", DETAILS)
    forum.reply(early, 11, "bob")
    forum.ask(0, by="ann")
    community = forum.saved()
    for question in (theirs, anothers, own, replied, ignored, early):
        community.mark_asked(question, "ann", at=ago(forum, 10))
    # Years have passed on the real clock, but their posts were not imported.
    community.mark_asked(recent, "ann", at=ago(forum, 2))

    impact = community.impact()
    assert {id: rest for id, *rest in impact.asks["id", "outcome", "hours"].rows()} == {
        theirs: ["answered_by_them", 12],
        anothers: ["answered_by_another", 6],
        own: ["answered_by_another", 48],
        replied: ["replied", 24],
        ignored: ["unanswered", None],
        early: ["already_answered", None],
        recent: ["pending", None],
    }
    assert impact.asks.filter(id=theirs)["post"].item() == answer and impact.median_hours == 12
    assert impact.users["user", "asked", "answered"].rows() == [("ann", 7, 1)]
    assert impact.comparison is None and "cannot tell" in impact.summary[1]
    assert community.impact(at=ago(forum, 9.9)).outcomes["pending"] == 5


def test_ignored_asks_slow_someone_down_but_not_those_that_another_took_at_once(forum):
    asks = {user: [forum.ask(20 + number) for number in range(3)] for user in ("ann", "bob")}
    for question in asks["bob"]:
        forum.reply(question, 9.9, "ann")
    forum.ask(0, by="bob")
    community = forum.saved()
    for user, questions in asks.items():
        community.set_roster(user, role="volunteer")
        for question in questions:
            community.mark_asked(question, user, at=ago(forum, 10))
    assert community.roster(at=forum.end)["user", "ignored", "room"].rows() == [("ann", 3, 1), ("bob", 0, 3)]


def test_a_held_out_question_goes_unasked_for_three_days(sample):
    now = sample.now()
    sample.set_asking_terms(wait="1h", holdout=0.5, at=now - timedelta(40))
    looks = [sample.queue(at=now - timedelta(days)) for days in range(0, 12, 3)]
    listed = pl.concat(queue.questions.with_columns(now=queue.now) for queue in looks)
    held = listed.filter("held_out")
    assert held.height and not held["due"].any() and not held["users"].list.len().sum()
    assert (held["now"] - held["asked"]).max() < timedelta(3, hours=1)
    assert listed.filter("due", pl.col("id").is_in(held["id"].implode())).height
    arms = dict(sample.impact().questions["id", "held_out"].rows())
    assert all(arms[id] for id in held["id"]) and not all(arms.values())

    sample.set_asking_terms(holdout=0, at=held["now"][0])
    assert not sample.queue(at=held["now"][0]).questions["held_out"].any()
    assert held["id"][0] not in sample.impact().questions["id"]


@pytest.mark.parametrize("effect", [0, 0.4])
def test_a_planted_effect_is_found_from_the_posts(forum, effect):
    chance, days = random.Random(1), {forum.ask(5 + number / 4): 5 + number / 4 for number in range(300)}
    # None of these takes part: they are too early, too late, private, or needed no ask when they fell due.
    others = [forum.ask(120), forum.ask(0), forum.ask(9, private=True), forum.ask(9), forum.ask(9)]
    forum.reply(others[-1], 8.9, "ann")
    forum.reply(others[-2], 8.9, "ann", DETAILS)
    community = forum.saved()
    community.set_asking_terms(wait="12h", holdout="50%", at=ago(forum, 100))
    arms = dict(community.impact().questions["id", "held_out"].rows())
    assert arms.keys() == days.keys()
    with community.store.transaction():
        for question, held_out in arms.items():
            if not held_out:
                community.mark_asked(question, "ann", at=ago(forum, days[question] - 0.6))
            if chance.random() < 0.3 + effect * (not held_out):
                forum.reply(question, days[question] - 1.5, "ann")

    impact = forum.saved().impact()
    found = impact.comparison
    assert found.answer_rate.low < effect < found.answer_rate.high
    assert found.wait_hours.low < -48 * effect < found.wait_hours.high
    assert (found.askable.asked, found.held_out.asked) == (found.askable.questions, 0)
    assert (found.verdict, bool(found.more_needed)) == (("helps", False) if effect else ("too_early", True))
    assert ("more questions" in impact.summary[-1]) == (not effect)


def test_a_holdout_keeps_the_wait_that_it_began_with(forum):
    forum.ask(50)
    community = forum.saved()
    community.set_asking_terms(holdout=0.2, at=ago(forum, 45))
    for number in range(30):
        forum.reply(forum.ask(10 + number), 9.9 + number, "ann")
    terms = forum.saved().set_asking_terms(least_chance=0.02)
    assert (terms.wait_hours, terms.wait_from, len(community.store.terms.holdouts())) == (24, "holdout", 1)
    assert community.set_asking_terms(holdout=0).wait_hours == 3

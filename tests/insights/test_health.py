import random
from collections import Counter
from datetime import timedelta
from itertools import accumulate
from statistics import median

import polars as pl
import pytest

from threadwise.community import Community
from threadwise.errors import ThreadwiseError
from threadwise.store.database import Store

ONE_PERSON, TOO_FEW = "rests on one person", "too few to tell"
OUTGROWN, UNDERSERVED = "demand outgrows supply", "answered less than the rest"


def fill(forum, days, each_day, answerer, category=None):
    """Questions on each of these days ago. `answerer` gives the user who answers one, or None."""
    for day in days:
        for number in range(each_day):
            question = forum.ask(day + 0.5, category=category)
            if user := answerer(day * each_day + number):
                forum.reply(question, day + 0.25, user, is_answer=True)


def test_figures_match_a_plain_count_on_physics(real_posts, tmp_path):
    posts = real_posts("physics").filter(pl.col("created").dt.date() >= pl.date(2016, 9, 1))
    Store(tmp_path).create().add(posts)
    health = Community(tmp_path).health()
    start, rows = health.now - timedelta(30), posts["id", "parent_id", "author", "created"].rows()
    asked = {id: (author, created) for id, parent, author, created in rows if parent is None}
    first, given = {}, {}
    for _, parent, author, created in sorted(rows, key=lambda row: row[3]):
        if parent in asked:
            first.setdefault(parent, created)
            if author not in (None, asked[parent][0]):
                given.setdefault((parent, author), created)
    recent = [id for id in asked if asked[id][1] > start]
    waits = [max((first[id] - asked[id][1]) / timedelta(hours=1), 0) for id in recent if id in first]
    counts = sorted(Counter(user for (_, user), time in given.items() if time > start).values(), reverse=True)

    found = health.overall
    assert (found.questions, found.answered, found.answers) == (len(recent), len(waits), sum(counts))
    assert found.median_wait == pytest.approx(median(waits))
    assert found.bus_factor == next(
        n for n, total in enumerate(accumulate(counts), 1) if total >= sum(counts) / 2
    )


def test_chatter_is_no_answer_and_earns_nothing(forum):
    for day in range(1, 25):
        question = forum.ask(day)
        forum.reply(question, day - 1 / 24, "chatty", "Me too, same problem here!")
        forum.reply(question, day - 2 / 24, "greeter-bot")
        if day % 4:
            forum.reply(question, day - 6 / 24, "expert")
    forum.ask(1, "[ANN] Version 2", "It is out.")
    found = forum.saved().health().overall
    assert (found.questions, found.answered, found.answers, found.top_user) == (24, 18, 18, "expert")
    assert found.median_wait == pytest.approx(6) and found.findings == [ONE_PERSON]
    assert found.questions_before is None
    (fact,) = found.facts
    assert (fact.kind, fact.count, fact.of, len(set(fact.threads))) == ("one_person", 18, 18, 18)


def test_the_window_before_gains_nothing_from_late_answers(forum):
    for day in range(70):
        question = forum.ask(day + 0.5)
        if day >= 10:
            forum.reply(question, day - 9.5, "slow", is_answer=True)
    found = forum.saved().health(at=forum.end).overall
    assert (found.answered, found.answered_before) == (20, 20)


def test_thin_windows_widen_and_then_give_up(forum):
    fill(forum, range(400), 1, lambda n: f"u{n % 7}", "Busy")
    fill(forum, range(0, 400, 4), 1, lambda n: "lone", "Slow")
    fill(forum, [3, 200], 1, lambda n: "lone", "Rare")
    found = forum.saved().health(at=forum.end).categories
    assert found["category", "days", "questions", "bus_factor", "share_answered", "findings"].rows() == [
        ("Busy", 30, 30, 4, 1, []),
        ("Slow", 90, 23, 1, 1, [ONE_PERSON]),
        ("Rare", 365, 2, None, None, [TOO_FEW]),
    ]


def test_planted_changes_are_found(forum):
    fill(forum, range(30, 200), 1, lambda n: "leaver" if n % 2 else "steady", "Calm")
    fill(forum, range(30), 1, lambda n: "newcomer" if n % 2 else "steady", "Calm")
    fill(forum, range(30, 200), 1, lambda n: f"u{n % 5}", "Hot")
    fill(forum, range(30), 3, lambda n: None if n % 3 else f"u{n % 5}", "Hot")
    health = forum.saved().health(at=forum.end)
    assert health.fading["user", "answers", "usual"].rows() == [("leaver", 0, 15)]
    assert health.rising["user", "answers"].rows() == [("newcomer", 15)]
    assert health.categories["category", "findings", "fading", "rising"].rows() == [
        ("Hot", [OUTGROWN, UNDERSERVED], [], []),
        ("Calm", [ONE_PERSON], ["leaver"], ["newcomer"]),
    ]


def test_chance_alone_raises_few_alarms(forum):
    chance = random.Random(0)
    for _ in range(4_000):
        day = chance.uniform(1, 130)
        question = forum.ask(day, category=str(chance.randrange(30)))
        if chance.random() < 0.75:
            forum.reply(question, day - 0.1, f"u{chance.randrange(100)}")
    health = forum.saved(stack_exchange=True).health()
    assert health.categories.height == 30
    assert health.categories["findings"].list.len().sum() + health.fading.height + health.rising.height <= 3


def test_nobody_is_new_where_history_starts(forum):
    fill(forum, range(40), 1, lambda n: "regular")
    assert forum.saved().health().rising.is_empty()


def test_bare_dates_are_reported_in_days(forum):
    forum.end = forum.end.replace(hour=0, minute=0)
    for day in range(2, 25):
        forum.reply(forum.ask(day), day - 2, "expert")
    health = forum.saved().health()
    assert (health.wait_unit, health.overall.median_wait) == ("days", 2)


def test_the_samples_rising_subject_outgrows_its_answerers(sample):
    outgrown = sample.health().topics.filter(pl.col("findings").list.contains(OUTGROWN))
    assert outgrown.height == 1 and "pump" in outgrown["label"].item()
    sample.rename_topic(outgrown["topic"].item(), "Heating")
    assert "Heating" in sample.health().topics["label"]


def test_a_lone_question_and_times_outside_history(forum):
    forum.ask(0)
    community = forum.saved()
    assert community.health().overall.findings == [TOO_FEW]
    assert "Were the replies imported?" in community.health().notes[0]
    assert community.health(at="2030-01-01").overall.questions == 0
    with pytest.raises(ThreadwiseError, match="The first is from 2024-06-30"):
        community.health(at="2020-01-01")

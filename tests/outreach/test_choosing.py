from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwise import Community
from threadwise.outreach.availability import Absence, Availability, absences
from threadwise.outreach.choosing import Shortfall, choose
from threadwise.outreach.subjects import about_any
from threadwise.posts import TIME
from threadwise.routing.live.adviser import Candidate
from threadwise.store.roster import Member, Role

NOW = datetime(2024, 6, 30, tzinfo=UTC)
VOLUNTEER, CORE = Member(Role.volunteer), Member(Role.core)
QUESTIONS = {
    "id": str,
    "title": str,
    "category": str,
    "label": str,
    "tags": list[str],
    "already_asked": list[str],
}


def questions(*titles):
    rows = [(str(id), title, "Help", "Brakes and pads", ["road-bike"], []) for id, title in enumerate(titles)]
    return pl.DataFrame(rows, QUESTIONS, orient="row")


def available(members=None, asks=(), answered=(), absences=None):
    """`asks` are a user, days ago, and whether they responded. Any other ask over 3 days old was ignored."""
    rows = [
        (f"old{id}", user, NOW - timedelta(days), responded, days >= 3 and not responded)
        for id, (user, days, responded) in enumerate(asks)
    ]
    return Availability(
        members or {},
        pl.DataFrame(
            rows, {"id": str, "user": str, "made": TIME, "responded": bool, "ignored": bool}, orient="row"
        ),
        pl.DataFrame(
            [(f"old{id}", user) for id, user in enumerate(answered)],
            {"thread": str, "user": str},
            orient="row",
        ),
        absences=absences or {},
        clock=NOW,
        default_limit=3,
    )


def chosen(chances, availability, titles=("Cold",), each=1, last_active=NOW, **more):
    candidates = [Candidate(user, chance, last_active, True) for user, chance in chances.items()]
    asked = questions(*titles)
    everyone = dict.fromkeys(asked["id"], candidates)
    choice = choose(asked, everyone, availability, now=NOW, least_chance=0.01, each=each, **more)
    return [[one.user for one in some] for some in choice.users.values()], choice.shortfalls


def test_volunteers_come_first_and_the_core_only_when_nobody_else_has_room():
    availability = available(
        {"dev": CORE, "keen": Member(Role.volunteer, weekly_limit=1)}, answered=["busy"] * 3
    )
    chances = {"dev": 0.9, "busy": 0.5, "other": 0.2, "keen": 0.02}
    assert chosen(chances, availability, each=4)[0] == [["keen", "other"]]
    for count, expected in ((4, "keen other"), (7, "keen other busy"), (8, "keen other busy dev")):
        users, _ = chosen(chances, availability, ["Cold"] * count)
        assert {user for (user,) in users} == set(expected.split())


def test_a_limit_of_ones_own_counts_unasked_answers_and_an_answer_to_an_ask_once():
    members = {"keen": Member(weekly_limit=3)}
    week = available(members, [("keen", 1, True)], ["keen", "keen"]).week("keen")
    assert (week.asked, week.answered, week.room) == (1, 1, 1)
    assert chosen({"keen": 0.5}, available(members, answered=["keen"] * 3)) == (
        [[]],
        {Shortfall.full_weeks: 1},
    )


def test_nobody_is_suggested_below_the_least_chance_or_while_absent(tmp_path):
    assert chosen({"keen": 0.009}, available({"keen": VOLUNTEER})) == ([[]], {Shortfall.unlikely: 1})
    store = Community(tmp_path).store
    store.create()
    for user, until in (("away", NOW + timedelta(1)), ("back", NOW)):
        store.roster.set(user, Member(away_until=until))
    absent = absences(store, NOW) | {"banned": Absence.suspended}
    chances = {"away": 0.5, "banned": 0.4, "back": 0.1}
    assert chosen(chances, available(absences=absent), each=3)[0] == [["back"]]


def test_a_second_user_must_be_likely_and_a_question_is_asked_about_three_times():
    assert chosen({"first": 0.3, "second": 0.1, "third": 0.09}, available(), each=3)[0] == [
        ["first", "second"]
    ]
    spent = questions("Cold").with_columns(already_asked=["a", "b", "c"])
    candidates = {"0": [Candidate("keen", 0.5, NOW, True)]}
    choice = choose(spent, candidates, available(), now=NOW, least_chance=0, each=1)
    assert (choice.users, choice.shortfalls) == ({}, {Shortfall.asked_enough: 1})


def test_only_someone_who_offered_is_asked_after_a_long_silence():
    found = chosen(
        {"gone": 0.5, "keen": 0.1}, available({"keen": VOLUNTEER}), each=2, last_active=NOW - timedelta(91)
    )
    assert found[0] == [["keen"]]


def test_messages_go_only_to_those_named():
    assert chosen({"other": 0.5, "dev": 0.1}, available({"dev": CORE}), among={"dev"})[0] == [["dev"]]


@pytest.mark.parametrize(
    ("asks", "room"),
    [
        ([(days, False) for days in (10, 20)], 3),
        ([(days, False) for days in (10, 20, 30)], 1),
        ([(days, False) for days in (5, 20, 30)], 0),
        ([(days, False) for days in (10, 20, 30, 40, 50, 60)], 0),
        ([(days, False) for days in (15, 20, 30, 40, 50, 60)], 1),
        ([(9, True), *((days, False) for days in (10, 20, 30))], 3),
    ],
)
def test_someone_who_ignores_asks_is_asked_less_until_they_respond(asks, room):
    assert available(asks=[("keen", *ask) for ask in asks]).week("keen").room == room


def test_someone_with_subjects_is_asked_about_nothing_else():
    availability = available({"keen": Member(Role.volunteer, subjects=("c++",))})
    assert chosen({"keen": 0.5}, availability, ["C++ build", "C build"])[0] == [["keen"], []]


@pytest.mark.parametrize(
    ("subject", "title", "is_about"),
    [
        ("help", None, True),
        ("ROAD-BIKE", "x", True),
        ("brakes and pads", "x", True),
        ("disc brake", "My disc-brakes rub", True),
        ("rim", "How to trim a cable", False),
        (".*", "Anything", False),
        ("ブレーキ", "ディスクブレーキの音", True),
    ],
)
def test_what_a_subject_matches(subject, title, is_about):
    assert questions(title).select(about_any([subject])).item() is is_about


@given(
    st.dictionaries(
        st.sampled_from("abcdef"),
        st.tuples(st.floats(0, 1), st.sampled_from([None, *Role]), st.integers(0, 3)),
    ),
    st.integers(1, 12),
)
def test_as_many_questions_as_possible_get_someone_with_as_few_of_the_core_as_possible(users, count):
    members = {user: Member(role, limit) for user, (_, role, limit) in users.items()}
    found, _ = chosen({user: one[0] for user, one in users.items()}, available(members), ["Cold"] * count)
    asks = [user for some in found for user in some]
    room = {user: limit for user, (chance, _, limit) in users.items() if chance >= 0.01}
    others = sum(limit for user, limit in room.items() if members[user].role is not Role.core)
    assert len(asks) == min(count, sum(room.values())) and all(
        asks.count(user) <= room[user] for user in asks
    )
    assert sum(members[user].role is Role.core for user in asks) == max(0, len(asks) - others)

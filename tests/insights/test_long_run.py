import math
import random

from threadwise.present.long_run import change_title


def fill(forum, each_day, answerer, days=800):
    """`each_day` gives the questions to expect so many days ago, and `answerer` who answers one, or None."""
    chance = random.Random(0)
    for day in range(days):
        for _ in range(int(each_day(day) + chance.random())):
            question = forum.ask(day + 0.6)
            if user := answerer(day, chance):
                forum.reply(question, day + 0.5, user)


def long_run(forum):
    return forum.saved(stack_exchange=True).health(at=forum.end).long_run


def test_slow_changes_that_no_window_shows_are_found(forum):
    def answerer(day, chance):
        if chance.random() < 0.6 + 0.35 * day / 920:
            return "founder" if chance.random() < 0.1 + 0.6 * day / 920 else f"u{chance.randrange(40)}"
        return None

    fill(forum, lambda day: 0.5 + 1.5 * day / 920, answerer, 920)
    found = long_run(forum)
    assert forum.community.health(at=forum.end).overall.findings == []
    volume, rate, share = found.changes
    assert [change.is_up for change in found.changes] == [False] * 3
    assert (volume.kind, rate.kind, share.kind, share.user) == ("volume", "answer_rate", "share", "founder")
    assert 0.3 < volume.late.count / volume.early.count < 0.4
    assert f"{volume.early.period.last:%F}" == "2022-06-30"
    assert change_title(volume).startswith("Questions have fallen by 6")
    assert change_title(share).endswith("in 2 years")


def test_seasons_chance_and_strays_from_before_an_export_are_no_change(forum):
    for day in (1_000, 1_200, 1_400):
        forum.ask(day)
    fill(
        forum,
        lambda day: 1 + 0.7 * math.sin(day * math.tau / 365),
        lambda _, chance: f"u{int(chance.expovariate(0.4))}" if chance.random() < 0.8 else None,
    )
    found = long_run(forum)
    assert found.changes == []
    assert found.stretches.height == 8


def test_the_core_teams_share_follows_the_roster_or_else_the_few_who_carry_the_load(forum):
    fill(
        forum, lambda _: 1, lambda day, _: "staff" if day % 2 else "mod" if day < 90 else f"u{day % 40}", 400
    )
    found = long_run(forum)
    assert (found.core, found.is_core_set) == (["staff", "mod"], False)
    assert found.stretches["core_share"].to_list() == [0.5, 0.5, 0.5, 1]
    forum.community.set_roster("mod", role="core")
    found = forum.community.health(at=forum.end).long_run
    assert (found.core, found.is_core_set) == (["mod"], True)
    assert found.stretches["core_share"].to_list() == [0, 0, 0, 0.5]


def test_every_newcomer_has_ninety_days_to_answer(forum):
    fill(forum, lambda _: 0.2, lambda *_: "regular", 380)
    for user, arrived, answered in [
        ("soon", 200, 150),
        ("late", 200, 50),
        ("never", 200, 0),
        ("new", 20, 10),
    ]:
        forum.ask(arrived, by=user)
        if answered:
            forum.reply(forum.ask(answered + 1), answered, user)
    assert long_run(forum).stretches["newcomers", "went_on", "is_settled"].rows() == [
        (None, None, True),
        (3, 1, True),
        (0, 0, True),
        (1, 1, False),
    ]

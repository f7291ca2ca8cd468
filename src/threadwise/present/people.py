"""A user's expertise in a topic, and a fall in their answers, in words."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from threadwise.insights.people import Expertise, baseline_days
from threadwise.period import Period
from threadwise.present.counts import Count, Sentence, count_in
from threadwise.present.words import counted, day, number, percent

_EXPERTISE = {
    Expertise.leads: "the top expert",
    Expertise.leads_on_few: "first in this topic, but on too few answers to tell",
    Expertise.above_most: "better received than most",
    Expertise.like_most: "received about as well as most",
    Expertise.below_most: "less well received than most",
    Expertise.too_few: "too few answers to tell",
    Expertise.no_votes: "no votes or likes to judge by",
    Expertise.no_answers: "no answers",
    Expertise.not_ranked: "not ranked",
}


def expertise_text(record: Mapping[str, Any], with_rank: bool = True) -> str:
    """Of a row of `Standing.topics` or `TopicPeople`."""
    level = Expertise(record["expertise"])
    if level is Expertise.leads:
        return f"{_EXPERTISE[level]}, of {record['ranked']:,} who answered"
    if with_rank and level in (Expertise.above_most, Expertise.like_most, Expertise.below_most):
        return f"number {record['rank']:,} of {record['ranked']:,} who answered: {_EXPERTISE[level]}"
    return _EXPERTISE[level]


def answers_behind(record: Mapping[str, Any], user: str, topic: int) -> Sentence:
    answers = Count(counted(record["answers"], "answer"), {"answered_by": user, "topic": topic})
    marks = [f"{record['accepted']:,} accepted"] * bool(record["accepted"])
    marks += [counted(record["votes"], "vote")] * bool(record["votes"])
    return [answers, *(f", {mark}" for mark in marks)]


def fading_figures(row: Mapping[str, Any], period: Period) -> Sentence:
    """Of a row of `Health.fading`."""
    days, user = baseline_days(period.days), row["user"]
    baseline = Period(period.since - timedelta(days), period.since)
    return [
        count_in(period, counted(row["answers"], "answer"), answered_by=user),
        f" in {period.days} days, against ",
        count_in(baseline, number(row["before"]), answered_by=user),
        f" in the {days} before. Last posted on {day(row['last_seen'])}.",
    ]


def top_answerer_figures(fact: Mapping[str, Any], period: Period, user: str, **group: object) -> Sentence:
    """What follows their name, in a finding that something rests on one person."""
    theirs = count_in(period, number(fact["count"]), **group, answered_by=user)
    share = percent(fact["count"] / fact["of"])
    return ["gave ", theirs, f" of {counted(fact['of'], 'answer')} in {period.days} days ({share})."]

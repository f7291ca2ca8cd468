import re
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.evaluation.planted import SPLIT, planted_posts, topic_words
from threadwise.errors import NotFoundError
from threadwise.posts import HELPS_ANOTHER, Post, in_threads, to_table, to_time
from threadwise.present.reasons import reason_text
from threadwise.routing.live.adviser import Adviser, Candidate
from threadwise.routing.live.replay import Moments
from threadwise.routing.live.signals import FRONT, Reading
from threadwise.routing.methods import fit_router
from threadwise.routing.protocol import Question, questions_of
from threadwise.routing.reasons import TRACK_RECORD, Caveat, Reason, ReasonKind
from threadwise.threads.answers import with_answers_when_posted
from threadwise.topics.settings import TopicSettings

START = datetime(2024, 1, 1, 9, 30, tzinfo=UTC)


def adviser_of(posts, topics=2):
    return Adviser(fit_router("live", posts, TopicSettings(topics=topics, sweeps=30)), posts["posted"][-1])


@pytest.fixture(scope="module")
def planted():
    return adviser_of(in_threads(planted_posts()), topics=4)


@pytest.fixture(scope="module")
def physics(real_posts):
    posts = in_threads(real_posts("physics")).filter(pl.col("posted") < to_time("2015-02-20"))
    return posts, adviser_of(posts, topics=10)


def threads(replies, days_later=60):
    """A question for each (user, score, body), and a last one by which their scores have settled."""
    posts = []
    for number, (user, score, body) in enumerate(replies):
        asked = START + timedelta(hours=number)
        posts.append(
            Post(f"q{number}", None, "asker", asked, title="Why is my radiator cold?", tags=["heat"])
        )
        posts.append(Post(f"a{number}", f"q{number}", user, asked + timedelta(minutes=5), score, body=body))
    last = Post("last", None, "asker", START + timedelta(days_later), title="Which boiler?", tags=["heat"])
    return in_threads(to_table([*posts, last]))


def test_the_busy_user_answers_and_the_expert_answers_best(planted):
    for topic in range(4):
        question = Question(SPLIT, " ".join(topic_words(topic)[:8]), tags=[f"tag{topic}"])
        assert planted.advise(question).suggestions[0].user == f"busy{topic}"
        assert planted.experts(tags=[f"TAG{topic}"])[0].user == f"expert{topic}"
        expert, *others = planted.advise(question, 9, "best").suggestions
        assert expert.user == f"expert{topic}" and expert.chance > 0.8
        assert next(one.chance for one in others if one.user == f"busy{topic}") < 0.4
    assert {planted.experts(topic=topic)[0].user for topic in range(4)} == {f"expert{n}" for n in range(4)}


def test_an_expert_who_has_left_is_not_the_one_to_answer_best():
    posts = planted_posts().filter(
        (pl.col("author") != "expert0") | (pl.col("created") < SPLIT - timedelta(45))
    )
    question = Question(SPLIT, " ".join(topic_words(0)[:8]), tags=["tag0"])
    adviser = adviser_of(in_threads(posts), topics=4)
    assert adviser.experts(tags=["tag0"])[0].user == "expert0"
    assert adviser.advise(question, goal="best").suggestions[0].user == "busy0"


def test_every_reason_can_be_checked_against_the_posts(physics):
    posts, adviser = physics
    checked = set()
    for question in list(questions_of(posts))[-25:]:
        for one in adviser.advise(question, 5, "best").suggestions:
            theirs = posts.filter(author=one.user)
            replies = theirs.filter(HELPS_ANOTHER)
            settled = replies.filter(pl.col("posted") < adviser.now - timedelta(30))
            assert one.last_active == theirs["posted"][-1]
            assert set(one.answers) <= set(replies["id"])
            for reason in map(reason_text, one.reasons):
                if fact := re.fullmatch(r"answered (\d+) (\S+ )?questions? (by this asker )?in (.*)", reason):
                    answers = replies.unique("thread", keep="first").filter(
                        pl.col("posted") >= adviser.now - timedelta({"30 days": 30, "a year": 365}[fact[4]]),
                        pl.col("tags").list.contains(fact[2].strip()) if fact[2] else True,
                        pl.col("asker") == question.asker if fact[3] else True,
                    )
                    assert int(fact[1]) == answers.height
                    checked.add("tag" if fact[2] else "asker" if fact[3] else "all")
                elif fact := re.fullmatch(r"(\d+) of (\d+) settled answers? accepted in a year", reason):
                    assert (int(fact[1]), int(fact[2])) == (settled["accepted"].sum(), settled.height)
                    checked.add("accepted")
                elif fact := re.match(r"mean score ([\d.]+)", reason):
                    assert float(fact[1]) == pytest.approx(settled["score"].mean(), abs=0.051)
                    checked.add("score")
                elif fact := re.fullmatch(r"last posted on (.*)", reason):
                    assert datetime.strptime(fact[1], "%d %b %Y").date() == one.last_active.date()
                    checked.add("last")
    assert checked == {"tag", "asker", "all", "accepted", "score", "last"}


def test_a_repeated_question_finds_the_first_but_a_stored_one_not_itself(physics):
    posts, adviser = physics
    answered = posts.filter(pl.col("id").is_in(posts.filter(HELPS_ANOTHER)["thread"].to_list()))
    for question in list(questions_of(answered))[::150]:
        first = adviser.advise(Question(adviser.now, question.title, tags=question.tags)).similar[0]
        assert first.id == question.id
        assert first.answers == posts.filter(HELPS_ANOTHER, thread=question.id).height
        others = {one.id for one in adviser.advise(question, similar=20).similar}
        assert others <= set(answered["id"]) - {question.id}


def test_a_late_candidate_has_at_most_all_of_the_overlap_with_a_question(physics):
    memory = physics[1].router.memory
    matching = Moments.of(memory, np.unique(memory.history.thread)[-300:]).matching(memory)
    signals = Reading(matching, matching.candidates()).signals()
    shares = 2.5e-3 * np.expm1(signals["words.answered"][:, FRONT:, :3])
    assert 0.5 < shares.max() < 1.001


def test_skipping_users_changes_no_chance_and_still_fills_the_list(physics):
    posts, adviser = physics
    question = Question(adviser.now, "Entropy of a black hole")
    first, second = adviser.advise(question, 2).suggestions
    assert adviser.advise(question, 1, skip={first.user}).suggestions == [second]
    many = {one.user for one in adviser.advise(question, 300).suggestions}
    rest = {one.user for one in adviser.advise(question, 10, skip=many).suggestions}
    assert (len(many), len(rest), many & rest) == (300, 10, set())
    assert adviser.advise(question, skip=posts["author"].to_list()).suggestions == []


def test_candidates_and_reasons_are_the_two_halves_of_advice(physics):
    posts, adviser = physics
    stored = list(questions_of(posts))[-40::8]
    questions = [*stored, Question(adviser.now, "zqx zqy"), Question(adviser.now, "What is a photon?")]
    skips = [[best.user] for (best,) in adviser.candidates(questions, 1)]
    for question, skip, together in zip(
        questions, skips, adviser.candidates(questions, 60, skips), strict=True
    ):
        advised = adviser.advise(question, 60, skip=skip).suggestions
        assert together == [
            Candidate(
                one.user,
                pytest.approx(one.chance, rel=1e-3),
                one.last_active,
                one.reasons[0].kind in TRACK_RECORD,
            )
            for one in advised
        ]
        chosen = {one.user: one.reasons for one in advised[::-20]}
        assert adviser.reasons([stored[0], question], [[], list(chosen)]) == [{}, chosen]


def test_many_questions_at_once_get_the_candidates_that_each_would_alone(physics):
    posts, adviser = physics
    questions = list(questions_of(posts))[-100:]
    questions.insert(50, Question(adviser.now, "What is a photon?"))
    for question, together in zip(questions, adviser.candidates(questions, 5), strict=True):
        (alone,) = adviser.candidates([question], 5)
        assert together == [one._replace(chance=pytest.approx(one.chance, rel=1e-3)) for one in alone]


def test_volunteers_are_scored_however_unlikely(physics):
    posts, adviser = physics
    question = list(questions_of(posts))[-1]
    (usual,) = adviser.candidates([question], 100)
    gone = next(user for user in posts.filter(HELPS_ANOTHER)["author"] if user not in {c.user for c in usual})
    also = [usual[0].user, usual[20].user, usual[30].user, gone, "lurker", question.asker]
    found, _ = adviser.candidates([question, question], 2, [[usual[30].user], also], also)
    assert [one.user for one in found] == [usual[0].user, usual[1].user, usual[20].user, gone, "lurker"]
    assert found[2].chance == pytest.approx(usual[20].chance, rel=0.05)
    assert 0 < found[3].chance < found[2].chance
    assert found[4] == Candidate("lurker", 0, None, False)
    assert adviser.reasons([question], [["lurker"]]) == [{"lurker": []}]


def test_a_question_with_no_tag_is_counted_with_related_ones_or_its_category():
    posts = threads([("often", 0, None)] * 4, days_later=1).with_columns(category=pl.lit("7"))
    adviser = adviser_of(posts)
    said = [
        reason_text(
            adviser.reasons([Question(START, "Why is my radiator cold?", **given)], [["often"]])[0]["often"][
                0
            ]
        )
        for given in ({}, {"category": "7"}, {"tags": ["heat"]})
    ]
    assert said == [
        "answered 4 related questions in 30 days",
        "answered 4 questions in this category in 30 days",
        "answered 4 heat questions in 30 days",
    ]


def test_now_and_ago_are_said_by_the_real_clock():
    def said(at):
        return [
            reason_text(Reason(kind, at=at)) for kind in (ReasonKind.usually_online, ReasonKind.last_posted)
        ]

    assert said(START) == ["usually online around 10:00 UTC", "last posted on 1 Jan 2024"]
    lately = datetime.now(UTC) - timedelta(minutes=10)
    assert said(lately) == ["usually online now", "last posted 10 minutes ago"]


@pytest.mark.parametrize("fields", [{}, {"title": "🙂 ?"}, {"title": "zorblax", "tags": ["unheard-of"]}])
def test_a_question_with_nothing_known_gets_the_recently_active_and_says_so(physics, fields):
    posts, adviser = physics
    advice = adviser.advise(Question(adviser.now, **fields), 5)
    recent = fit_router("recent", posts, TopicSettings()).rank(Question(adviser.now), 5)
    assert [one.user for one in advice.suggestions] == recent.users
    assert advice.caveats == [Caveat.recently_active]
    assert adviser.advise(Question(adviser.now, "entropy")).caveats == []


def test_one_lucky_answer_does_not_top_the_experts():
    replies = [("steady", 4, None), ("poor", 0, None)] * 10 + [("lucky", 900, None)]
    assert [one.user for one in adviser_of(threads(replies)).experts(tags=["heat"])] == [
        "steady",
        "lucky",
        "poor",
    ]


def test_votes_on_ones_own_thread_or_on_young_answers_earn_nothing():
    replies = [("asker", 900, None)] * 5 + [("busy", 0, None)] * 3 + [("liked", 50, None)] * 2
    assert [one.user for one in adviser_of(threads(replies)).experts()] == ["liked", "busy"]
    assert [one.user for one in adviser_of(threads(replies, days_later=20)).experts()] == ["busy", "liked"]


def test_chatter_earns_no_expertise():
    answer = (
        "You should bleed the radiator valve first, because trapped air stops the flow. Then set 1.5 bar."
    )
    posts = threads([("joker", 9, "lol me too!! anyone??"), ("plumber", 1, answer)] * 6)
    assert adviser_of(posts).experts()[0].user == "joker"
    assert [one.user for one in adviser_of(with_answers_when_posted(posts)).experts()] == ["plumber"]


def test_a_young_community_gets_the_fixed_blend_and_says_so():
    advice = adviser_of(threads([("often", 0, None)] * 3 + [("once", 0, None)])).advise(
        Question(START, "radiator")
    )
    assert [one.user for one in advice.suggestions][:2] == ["often", "once"]
    assert advice.caveats == [Caveat.fixed_blend]
    assert all(0 < one.chance < 1 for one in advice.suggestions)


def test_where_no_answer_was_rated_above_another_the_best_are_said_to_be_a_guess(planted):
    unrated = adviser_of(in_threads(planted_posts().with_columns(score=pl.lit(0, pl.Int64))), topics=4)
    question = Question(SPLIT, topic_words(0)[0])
    assert unrated.advise(question, goal="best").caveats == [Caveat.fixed_blend]
    assert unrated.advise(question).caveats == planted.advise(question, goal="best").caveats == []


def test_nobody_is_suggested_who_has_only_asked():
    adviser = adviser_of(threads([(None, 0, None)] * 3))
    assert adviser.advise(Question(START, "radiator")).suggestions == adviser.experts() == []


def test_a_time_before_every_post_and_an_unknown_tag_are_explained(planted):
    advice = Adviser(planted.router, to_time("1960-01-01")).advise(Question(SPLIT, topic_words(0)[0]))
    assert (advice.suggestions, advice.similar) == ([], [])
    assert advice.caveats == [Caveat.no_posts_yet]
    with pytest.raises(NotFoundError, match="'nonsense'"):
        planted.experts(tags=["tag0", "nonsense"])

import shutil
from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from threadwise.community import Community
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.store.database import Store

NEWS = {"title": "Version 2 released", "body": "We are happy to announce it. Enjoy!"}


def suggested(queue):
    return {id: [one["user"] for one in users] for id, users in queue.questions["id", "users"].rows()}


def load(queue):
    return Counter(user for users in suggested(queue).values() for user in users)


def test_only_open_questions_are_listed(forum):
    silent, chatty, stuck, bumped, greeted, answered, thanked, accepted = (
        forum.ask(9 - n / 9) for n in range(8)
    )
    forum.reply(chatty, 7, "b", "Same problem here, me too!")
    forum.reply(bumped, 7, "asker", "Bump. Anyone?")
    forum.reply(greeted, 7, "welcome-bot")
    for question in (stuck, answered, thanked):
        forum.reply(question, 7, "c")
    forum.reply(stuck, 6, "asker", "I tried that and it still doesn't work.")
    forum.reply(thanked, 6, "asker", "That worked, thanks!")
    forum.reply(accepted, 7, "c", "Me too", accepted=True)
    forum.ask(5, "[SOLVED] Cold radiator")
    forum.ask(5, closed=True)
    forum.ask(5, "[Closed] Cold radiator")
    forum.ask(0, **NEWS)
    forum.ask(15)

    queue = forum.saved().queue()
    assert queue.questions["id", "state"].rows() == [
        (silent, "no replies"),
        (chatty, "no real answer"),
        (stuck, "asker still stuck"),
        (bumped, "no real answer"),
        (greeted, "no replies"),
    ]
    assert queue.left_out == {"solved": 3, "answered": 1, "closed": 2, "not questions": 1, "older": 1}
    assert "Community.fit" in queue.notes[0]


def test_nothing_is_discounted_on_stack_exchange(forum):
    forum.reply(forum.ask(3), 2, "b", "Me too!")
    news = forum.ask(0, **NEWS)
    assert forum.saved(stack_exchange=True).queue().questions["id"].to_list() == [news]


def test_categories_are_guessed_once_and_can_be_corrected(forum):
    for day in range(10):
        forum.ask(day, category="Help")
        forum.ask(day, "My garden", "Some pictures of it in spring.", category="Gallery")
    forum.ask(1, category="New")
    community = forum.saved()
    assert community.question_categories().rows() == [
        ("Gallery", 10, False, True),
        ("Help", 10, True, True),
        ("New", 1, True, True),
    ]
    for _ in range(30):
        forum.ask(1, category="Gallery")
    assert set(forum.saved().queue().questions["category"]) == {"Help", "New"}

    community.set_question_category("gallery")
    community.set_question_category("Help", False)
    assert set(Community(community.folder).queue().questions["category"]) == {"Gallery", "New"}
    with pytest.raises(NotFoundError, match="question_categories"):
        community.set_question_category("Nowhere")


def test_urho3d_leaves_out_showcases_and_solved_titles(real_posts, tmp_path):
    posts = real_posts("urho3d").filter(pl.col("created").dt.year() == 2015)
    Store(tmp_path).create().add(posts)
    queue = Community(tmp_path).queue(90)
    assert queue.questions.height > 10 and queue.left_out["not questions"] > 10
    assert "category-10" in queue.questions["category"] and "category-13" not in queue.questions["category"]
    assert not queue.questions["title"].str.contains(r"(?i)\[solved\]").any()


def test_the_cap_spreads_the_load_and_counts_who_was_asked(sample):
    assert max(load(sample.queue(max_per_user=99)).values()) > 2
    queue = sample.queue(max_per_user=2)
    assert max(load(queue).values()) == 2
    assert queue.questions["due"].equals(queue.questions["users"].list.len() > 0)

    busiest = load(queue).most_common(1)[0][0]
    sample.mark_asked("1", busiest, at=datetime.now(UTC) - timedelta(6))
    assert load(sample.queue(max_per_user=2))[busiest] <= 1
    sample.mark_asked("2", busiest)
    queue = sample.queue(max_per_user=2)
    assert queue.load.filter(user=busiest)["asked", "suggested"].row(0) == (2, 0)
    assert busiest in load(sample.queue(max_per_user=9))


def test_an_ask_counts_from_the_instant_that_it_is_made(sample):
    user, instant = next(iter(load(sample.queue()))), sample.now() + timedelta(microseconds=300)
    sample.mark_asked("1", user, at=instant)
    assert sample.queue(at=instant).load.filter(user=user)["asked"].to_list() == [1]


def test_a_full_week_is_explained(sample):
    queue = sample.queue(200, max_per_user=1)
    assert not all(suggested(queue).values()) and "`max_per_user`" in queue.notes[0]


def test_who_is_never_suggested(sample_forum):
    forum, title = sample_forum, "How do I stop the brakes squealing on my road bike?"
    for number in range(20):
        question = forum.ask(20 - number / 2, title, by="only-asks")
        for user in ("keen", "joined-in", "asker", "helper-bot", "excluded"):
            forum.reply(question, 20 - number / 2 - 0.1, user)
        forum.reply(forum.ask(110 - number / 2, title, by="only-asks"), 100, "gone")
    question = forum.ask(1, title)
    forum.reply(question, 0.5, "joined-in", "Me too, same problem here.")
    community = forum.saved()

    def users():
        return set(suggested(community.queue(max_per_user=99, n=40))[question])

    assert {"keen", "excluded"} <= users()
    community.exclude("excluded")
    assert {user for user in users() if not user.isdigit()} == {"keen"}
    community.include("excluded")
    assert "excluded" in users()


def test_who_may_be_asked_does_not_depend_on_how_reasons_are_worded(sample, monkeypatch):
    before = suggested(sample.queue())
    monkeypatch.setattr("threadwise.services.queue_tables.reason_text", lambda reason: "in other words")
    queue = Community(sample.folder).queue()
    assert suggested(queue) == before and "you answered" in sample.digests(queue)["markdown"][0]
    fact = queue.questions["users"][0][0]["facts"][0]
    assert fact["kind"] == "answered" and 0 < len(fact["posts"]) <= fact["count"]


def test_marks_clear_the_queue_and_wear_off(sample):
    before, now = suggested(sample.queue(30)), sample.now()
    *_, dismissed, snoozed, asked = (id for id, users in before.items() if users)
    sample.dismiss(dismissed)
    sample.snooze(snoozed, 5, at=now)
    sample.mark_asked(asked, before[asked][0], at=now)

    def later(days):
        return suggested(Community(sample.folder).queue(30, at=now + timedelta(days)))

    assert {dismissed, snoozed, asked} & later(1).keys() == set()
    assert {dismissed, snoozed, asked} & later(3).keys() == {asked}
    assert {dismissed, snoozed, asked} & later(5).keys() == {snoozed, asked}
    assert later(5)[asked] and before[asked][0] not in later(5)[asked]
    assert set(sample.queue_marks()["mark"]) == {"dismissed", "snoozed", "asked"}
    assert sample.restore(dismissed) and not sample.restore(dismissed) and dismissed in later(1)


def test_one_question_can_be_taken_out_of_a_batch_of_marks(sample):
    sample.set_asking_terms(wait="0")
    queue = sample.queue()
    assert sample.mark_all_asked(queue) == sample.mark_all_asked(queue) == sample.queue_marks().height > 10
    assert sample.queue().questions.is_empty()
    question, user = queue.questions["id"][0], queue.load["user"][0]
    sample.restore(question)
    assert list(suggested(sample.queue())) == [question]
    assert user in sample.queue_marks()["user"]


def test_a_snooze_on_a_quiet_live_site_outlasts_the_next_post(forum):
    forum.end = datetime.now(UTC)
    question = forum.ask(5)
    forum.saved().snooze(question, 3)
    newer = forum.ask(-0.01)
    assert forum.saved().queue().questions["id"].to_list() == [newer]


def test_a_new_answer_takes_a_question_off(sample_forum):
    question = sample_forum.community.queue().questions["id"][0]
    sample_forum.reply(question, 0, "1")
    assert question not in sample_forum.saved().queue().questions["id"]


def test_later_posts_change_nothing(sample, tmp_path):
    at = datetime(2026, 3, 10, 9, tzinfo=UTC)
    sample.question_categories()
    sample.store.close()
    cut = Community(shutil.copytree(sample.folder, tmp_path / "cut"))
    cut.store.delete(cut.store.posts(["id"], since=at)["id"])
    whole, part = sample.queue(at=at), cut.queue(at=at)
    assert whole.questions.height > 5 and whole.left_out == part.left_out
    assert_frame_equal(whole.questions, part.questions, abs_tol=1e-3)
    assert sample.health(at=at).overall == cut.health(at=at).overall
    assert_frame_equal(sample.health(at=at).topics, cut.health(at=at).topics)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda community: community.queue(0), "`days`"),
        (lambda community: community.queue(max_per_user=0), "at least 1"),
        (lambda community: community.queue(at="soon"), "not a date"),
        (lambda community: community.queue(at="0001-01-02"), "Check the date"),
        (lambda community: community.dismiss("p9"), "No question"),
        (lambda community: community.snooze("p1", 0), "snooze lasts"),
        (lambda community: community.mark_asked("p1", "nobody"), "No user"),
        (lambda community: community.exclude("nobody"), "No user"),
        (lambda community: community.include("asker"), "not excluded"),
    ],
)
def test_mistakes_are_explained(forum, mistake, message):
    forum.ask(1)
    with pytest.raises(ThreadwiseError, match=message):
        mistake(forum.saved())

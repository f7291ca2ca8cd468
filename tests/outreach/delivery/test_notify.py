"""Who gets which message, and when."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.community.forums import traces
from tests.sources.services.mock_discourse import KEY, STAFF
from threadwise.errors import ThreadwiseError
from threadwise.services.notifying import Notifying


def states(found):
    return found.messages["user", "state"].rows()


def later(**time):
    return datetime.now(UTC) + timedelta(**time)


def test_a_question_waits_is_sent_once_is_answered_and_shows_in_impact(community, forum, mail, ask, answer):
    community.set_roster("cora", role="core", address="cora@example.org")
    community.set_roster("vera", role="volunteer", address="vera@example.org")
    question = ask(hours_ago=2)
    assert states(community.notify(send=True)) == []

    community.set_asking_terms(wait="1h")
    assert states(community.notify(send=True)) == [("vera", "sent")]
    assert states(community.notify(send=True, now=True)) == []
    assert mail.recipients == ["vera@example.org"]
    (text,) = mail.texts()
    assert "“My pump rattles”" in text and f"{forum.url}/t/question-{question[1:]}/" in text
    assert "Why you: you answered" in text and "or none, reply to this message" in text
    assert "This may help: “Trouble with the pump" in text

    answer(question, by="vera")
    assert community.impact().asks["id", "user", "outcome"].rows() == [(question, "vera", "answered_by_them")]


def test_without_send_nothing_is_sent_or_recorded(community, mail, due, hook):
    found = community.notify(to=hook.address)
    assert states(found) == [("vera", "ready"), (None, "ready")]
    assert all("My pump rattles" in text for text in found.messages["text"])
    assert mail.mails == hook.requests == community.store.outbox.runs() == []
    assert community.outbox().is_empty() and community.queue_marks().is_empty()


def test_a_role_is_no_consent(community, forum, mail, ask):
    community.set_roster("vera", role="volunteer")
    ask()
    found = community.notify(send=True)
    assert states(found) == mail.mails == forum.written == []
    assert "Nobody has an address" in found.notes[0]


def test_it_says_when_a_due_question_has_nobody(community, due):
    community.set_roster("vera", away_until=later(days=7))
    assert community.notify().notes[-1].startswith("Nobody is asked about 1 due question. Those with")


def test_one_digest_a_day_holds_all_of_a_users_questions(community, mail, due, ask):
    second = ask("The valve is stuck")
    assert community.notify(send=True).messages["questions"].to_list() == [[due, second]]
    third = ask("Another pump rattles")
    assert states(community.notify(send=True)) == [("vera", "held")]
    assert community.notify(send=True, at=later(hours=23)).messages["questions", "state"].rows() == [
        ([third], "sent")
    ]
    assert [one["Subject"][:16] for one in mail.mails] == ["2 open questions", "1 open question "]


def test_hourly_runs_wait_for_a_users_usual_hour(community, mail, due):
    for hours in range(-12, 12):
        community.store.outbox.note_run(later(hours=hours))
    assert states(community.notify(send=True, at=later(hours=12))) == [("vera", "held")]
    assert states(community.notify(send=True, at=later(hours=24))) == [("vera", "sent")]


def test_a_daily_run_at_another_hour_still_sends(community, mail, due):
    community.store.outbox.note_run(later(hours=-12))
    assert states(community.notify(send=True, at=later(hours=12))) == [("vera", "sent")]


@pytest.mark.parametrize("meanwhile", ["answered", "dismissed", "deleted", "opted out", "away"])
def test_what_changes_while_others_are_sent_is_not_sent(community, mail, ask, answer, meanwhile):
    questions = {}
    for user, part in (("vera", "pump"), ("walt", "valve")):
        community.set_roster(user, role="volunteer", subjects=[part], address=f"{user}@example.org")
        questions[user] = ask(f"The {part} is broken", text=f"How can I fix my {part}?")
    (_, _), (second, _) = states(community.notify())
    change = {
        "answered": lambda: answer(questions[second], by="cora"),
        "dismissed": lambda: community.dismiss(questions[second]),
        "deleted": lambda: community.delete_post(questions[second]),
        "opted out": lambda: community.set_roster(second, address=None),
        "away": lambda: community.set_roster(second, away_until=later(days=7)),
    }[meanwhile]
    mail.at_end = lambda _: change() and None
    community.notify(send=True)
    assert len(mail.recipients) == 1 and second not in mail.recipients[0]
    assert second not in community.queue_marks()["user"]


def test_an_answer_between_writing_and_sending_stops_it(community, mail, due, forum, monkeypatch):
    notifying, post = community.services[Notifying], forum.reply(int(due[1:]), "walt")
    claim = type(notifying)._claim

    def answered_first(*arguments):
        community.import_(f"{forum.url}/t/{post['topic_id']}")
        return claim(*arguments)

    monkeypatch.setattr(type(notifying), "_claim", answered_first)
    assert states(community.notify(send=True)) == mail.mails == []


@pytest.mark.parametrize("undo", [lambda one, id: one.restore(id), lambda one, id: one.unask(id, "vera")])
def test_restoring_a_question_sends_no_second_message(community, mail, due, undo):
    community.set_roster("cora", role="core", address="cora@example.org")
    community.notify(send=True)
    assert undo(community, due) and due in community.queue().questions["id"]
    assert states(community.notify(send=True, now=True)) == []
    assert community.impact().asks["user"].to_list() == ["vera"]
    assert states(community.notify(send=True, now=True, at=later(days=4))) == [("cora", "sent")]


def test_nor_does_restoring_an_older_backup(community, mail, due, tmp_path):
    community.backup(tmp_path / "before")
    community.notify(send=True)
    community.restore_backup(tmp_path / "before")
    assert states(community.notify(send=True, now=True)) == []
    assert community.queue_marks()["id", "user"].rows() == [(due, "vera")]


def test_no_private_thread_is_in_any_message(community, forum, mail, due, hook, monkeypatch):
    monkeypatch.setenv("THREADWISE_DISCOURSE_KEY", KEY)
    noise = "Error E77: the condenser whistles at dawn. How can I fix it?"
    solved = forum.ask("Classified: the condenser whistles", noise, 200, category_id=STAFF)
    forum.reply(solved, "vera", hours_ago=199, accepted_answer=True)
    for hours, asker in enumerate(["ann", "bob", "cora", "walt", "manager", "vera"] * 2):
        forum.ask("Classified: the condenser whistles", noise, 30 + hours, asker, category_id=STAFF)
    public = f"t{forum.ask('The condenser whistles', noise)}"
    community.import_(forum.url, include_private=True)
    assert f"t{solved}" in [one.id for one in community.similar(question=public).threads]
    assert community.current_bursts().height

    found = community.notify(send=True, to=hook.address)
    assert [sorted(ids) for ids in found.messages["questions"]] == [sorted([due, public])] * 2
    assert "Classified" not in mail.texts()[0] + hook.requests[0].body.decode()
    assert "Suddenly" not in hook.requests[0].body.decode() and b"We asked vera." in hook.requests[0].body


def test_one_that_was_taken_for_private_is_named_once_it_has_been_fetched_again(community, forum, due, hook):
    community.store._database.execute("UPDATE posts SET private = true")
    assert states(community.notify(to=hook.address)) == []
    community.import_(forum.url, full=True)
    found = community.notify(to=hook.address)
    assert found.messages["questions"].to_list() == [[due], [due]]


def test_the_team_gets_the_queue_and_bursts_once_a_day(community, forum, hook, monkeypatch):
    for hours, asker in enumerate(["ann", "bob", "cora", "walt", "manager", "vera"] * 2):
        forum.ask(
            "The condenser whistles", "Error E77: it whistles at dawn. How can I fix it?", 30 + hours, asker
        )
    community.import_(forum.url)
    monkeypatch.setenv("THREADWISE_TEAM_URL", hook.address)
    assert states(community.notify(send=True)) == [(None, "sent")]
    assert states(community.notify(send=True)) == [(None, "held")]
    (text,) = (json.loads(request.body)["message"] for request in hook.requests)
    assert "Suddenly asked a lot: “Error E77" in text and "You could ask" in text
    assert "12 questions are open." in text and "The queue has 2 more." in text
    assert community.queue_marks().is_empty() and not traces(community.folder, "/secret")


def test_the_team_is_not_told_of_what_is_held_out(community, ask, hook):
    community.set_asking_terms(holdout=0.5, at=later(days=-3))
    while not (queue := community.queue().questions)["held_out"].any() or queue["held_out"].all():
        ask(hours_ago=30)
    assert sorted(community.notify(to=hook.address).messages["questions"][0]) == sorted(
        queue.filter(held_out=False)["id"][:10]
    )


@pytest.mark.parametrize(
    "address", ["discourse:staff", "whisper:", "nonesuch://secret", "mastodon://secret@127.0.0.1"]
)
def test_what_is_no_teams_address_is_refused(community, address):
    with pytest.raises(ThreadwiseError) as refusal:
        community.notify(to=address)
    assert "secret" not in str(refusal.value)


def test_an_address_is_never_shown_logged_or_exported_and_is_forgotten(
    community, mail, due, caplog, tmp_path
):
    caplog.set_level(1)
    caplog.set_level(100, "mail.log")
    caplog.handler.setLevel(1)
    mail.at_recipient = lambda _: "550 vera.secret@example.org is unknown"
    failed = community.notify(send=True)
    mail.reset()
    sent = community.notify(send=True)
    community.export(tmp_path / "posts.csv")
    shown = failed.messages.rows(), sent.messages.rows(), community.outbox().rows(), caplog.text
    assert states(failed) + states(sent) == [("vera", "failed"), ("vera", "sent")]
    assert "vera.secret" not in str(shown) + (tmp_path / "posts.csv").read_text()

    assert traces(community.folder, "vera.secret")
    community.forget("vera")
    assert not traces(community.folder, "vera.secret") and community.outbox().is_empty()

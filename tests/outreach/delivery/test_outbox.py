"""Across failures, crashes and two senders, nothing goes twice and nothing is lost unseen."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from tests.outreach.delivery.services import free_port, hang_up
from tests.sources.services.loopback import DROP, Reply
from threadwise import Community
from threadwise.errors import NotFoundError, ThreadwiseError
from threadwise.outreach.delivery.outlets import NotSentError, UnsureError
from threadwise.outreach.delivery.urls import AppriseOutlet
from threadwise.store.connections import Connections


def kept(community):
    return community.outbox()["user", "state"].rows()


def send(community, **options):
    return community.notify(send=True, now=True, **options).messages["user", "state"].rows()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "Set THREADWISE_MAIL_URL"),
        ("json://127.0.0.1", "not a mail server"),
        (None, "refused the connection"),
    ],
)
def test_what_certainly_failed_asks_nobody_and_is_tried_again(community, mail, due, monkeypatch, url, cause):
    with monkeypatch.context() as patch:
        patch.setenv(
            "THREADWISE_MAIL_URL",
            f"mailto://127.0.0.1:{free_port()}?from=a@example.org" if url is None else url,
        )
        assert send(community) == send(community) == kept(community) == [("vera", "failed")]
    assert cause in community.outbox()["why"][0] and community.queue_marks().is_empty()
    assert send(community) == kept(community) == [("vera", "sent")]
    assert len(mail.mails) == 1 and "you answered" in mail.texts()[0]
    assert community.queue_marks()["id", "user"].rows() == [(due, "vera")]


def test_a_connection_that_breaks_as_it_opens_has_sent_nothing(mail, hook):
    for url in (f"{mail.url}&mode=ssl", hook.address.replace("json:", "jsons:")):
        with pytest.raises(NotSentError, match="No connection"):
            AppriseOutlet.to_url(url).send("Subject", "Text")


def test_a_bad_address_does_not_keep_a_question_from_others(community, mail, due, hook):
    community.set_roster("cora", role="core", address=hook.address)
    mail.at_recipient = lambda _: "550 Unknown"
    assert send(community) == [("vera", "failed")]
    assert send(community) == [("vera", "failed"), ("cora", "sent")]
    assert send(community) == [("vera", "dropped")]
    assert send(community) == []


def test_what_may_have_gone_waits_for_a_person(community, mail, due):
    mail.at_end = hang_up
    assert send(community) == [("vera", "unsure")]
    mail.at_end = lambda _: None
    assert "1 earlier message may or may not have gone" in community.notify(send=True, now=True).notes[0]
    assert len(mail.mails) == 1

    community.send_again(1)
    assert kept(community) == [("vera", "sent"), ("vera", "settled")]
    assert mail.texts()[0] == mail.texts()[1]
    for number, error in (
        (1, ThreadwiseError),
        (2, ThreadwiseError),
        (3, NotFoundError),
        (10**30, NotFoundError),
    ):
        with pytest.raises(error):
            community.send_again(number)
    assert len(mail.mails) == 2


def test_a_repeat_that_fails_keeps_the_ask_that_may_have_gone(community, mail, due):
    mail.at_end = hang_up
    send(community)
    mail.at_recipient = lambda _: "451 Later"
    assert community.send_again(1).went_wrong
    assert community.queue_marks()["id", "user"].rows() == [(due, "vera")]


def test_what_was_answered_is_not_sent_again(community, mail, due, answer):
    mail.at_end = hang_up
    send(community)
    answer(due)
    assert community.send_again(1).messages["state"].to_list() == ["dropped"]
    assert len(mail.mails) == 1


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (DROP, UnsureError),
        (Reply({}, 502), UnsureError),
        (Reply({}, 307, {"Location": "/secret"}), UnsureError),
        (Reply({}, 404), NotSentError),
    ],
)
def test_apprise_tries_once_and_logs_nothing_whatever_the_url_says(hook, caplog, fault, error):
    hook.fail("secret", fault)
    caplog.set_level(1)
    outlet = AppriseOutlet.to_url(f"{hook.address}?retry=3&wait=0&overflow=split&optional=yes&redirect=yes")
    with pytest.raises(error) as failure:
        outlet.send("Subject", "Long text. " * 10_000)
    assert len(hook.requests) == 1 and "secret" not in caplog.text + str(failure.value)


def test_a_teams_message_goes_again_only_to_its_own_address(community, ask, hook):
    ask()
    hook.fail("secret", DROP)
    assert send(community, to=hook.address) == [(None, "unsure")]
    with pytest.raises(ThreadwiseError, match="THREADWISE_TEAM_URL"):
        community.send_again(1, to=f"{hook.address}/other")
    assert community.send_again(1, to=hook.address).messages["state"].to_list() == ["sent"]
    assert len(hook.requests) == 2


def test_the_mail_servers_url_adds_no_recipient(mail, monkeypatch):
    monkeypatch.setenv(
        "THREADWISE_MAIL_URL", f"{mail.url}&to=a@example.org&cc=b@example.org&bcc=c@example.org"
    )
    AppriseOutlet.to_mailbox("vera@example.org").send("Subject", "Text")
    assert mail.recipients == ["vera@example.org"]


def test_senders_at_once_send_once(community, mail, due):
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda _: send(Community(community.folder)), range(3))
    assert sorted(results) == [[], [], [("vera", "sent")]] and len(mail.mails) == 1


def test_one_that_is_on_its_way_is_not_called_unsure(community, mail, due):
    seen = []
    mail.at_end = lambda _: seen.extend(kept(Community(community.folder)))
    send(community)
    assert seen == [("vera", "sending")]


class Died(BaseException):
    pass


def test_dying_before_or_after_any_commit_sends_nothing_twice(
    community, forum, mail, ask, tmp_path, monkeypatch
):
    for user, part, address in (("vera", "pump", "vera@example.org"), ("walt", "valve", "discourse:")):
        community.set_roster(user, role="volunteer", subjects=[part], address=address)
        ask(f"The {part} is broken", text=f"How can I fix my {part}?")
    community.notify()
    community.store.close()
    transaction, endings = Connections.transaction, set()

    def step():
        if next(steps) == fatal:
            raise Died

    @contextmanager
    def mortal(self, *arguments, **options):
        is_outermost = not self._held.writing
        with transaction(self, *arguments, **options) as connection:
            yield connection
            is_outermost and step()
        is_outermost and step()

    for fatal in count():
        steps, copy = count(), Community(shutil.copytree(community.folder, tmp_path / str(fatal)))
        mail.reset()
        forum.reset()
        with monkeypatch.context() as patch, suppress(Died):
            patch.setattr(Connections, "transaction", mortal)
            send(copy)
            break
        send(copy)
        arrived, states = {"vera": len(mail.mails), "walt": len(forum.messages())}, dict(kept(copy))
        assert len(kept(copy)) == copy.queue_marks().height == 2
        endings |= {(user, states[user], arrived[user]) for user in arrived}
    assert endings == {
        (user, *end) for user in ("vera", "walt") for end in (("sent", 1), ("unsure", 0), ("unsure", 1))
    }


def test_a_process_killed_as_its_message_is_taken_sends_nothing_twice(community, mail, due):
    command = [Path(sys.executable).with_name("threadwise"), "notify", "--send", "-C", community.folder]
    with subprocess.Popen(command) as sender:
        mail.at_end = lambda _: sender.kill()
    assert sender.returncode and kept(community) == [("vera", "unsure")]
    assert send(community) == [] and len(mail.mails) == 1

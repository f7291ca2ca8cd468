"""Private messages and whispers."""

import pytest

from tests.outreach.delivery.services import SCOPES
from tests.sources.services.loopback import DROP, Reply
from tests.sources.services.mock_discourse import KEY
from threadwise.outreach.delivery.discourse import Forum, Recipient
from threadwise.outreach.delivery.outlets import NotSentError, UnsureError

VERA = Recipient("vera", "2")


def outcome(community):
    return community.notify(send=True).messages["state", "why"].row(0)


def in_thread(forum, question):
    return forum.topics[int(question[1:])]["posts"][1:]


@pytest.fixture
def by_message(community, due):
    community.set_roster("vera", address="discourse:")
    return due


@pytest.fixture
def by_whisper(community, forum, due):
    community.set_roster("vera", address="whisper:")
    forum.users["vera"]["moderator"] = True
    return due


def test_a_private_message_goes_to_the_user_alone(community, forum, by_message):
    assert outcome(community) == ("sent", None)
    (form,) = forum.written
    assert (form["archetype"], form["target_recipients"]) == ("private_message", "vera")
    assert f"[My pump rattles]({forum.url}/t/" in form["raw"] and "@" not in form["raw"]
    assert forum.requests[-1].headers["Api-Username"] == "manager" and not in_thread(forum, by_message)


def test_the_key_for_reading_never_writes(community, forum, by_message, monkeypatch):
    monkeypatch.setenv("THREADWISE_DISCOURSE_KEY", KEY)
    monkeypatch.delenv("THREADWISE_DISCOURSE_WRITE_KEY")
    forum.requests.clear()
    why = "Writing to Discourse is off. Set THREADWISE_DISCOURSE_WRITE_KEY."
    assert community.notify().messages["state", "why"].row(0) == ("blocked", why)
    assert outcome(community) == ("failed", why) and forum.requests == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"suspended_till": "2999-01-01"}, "suspended"),
        ({"can_send_private_message_to_user": False}, "take no messages"),
        (None, "does not have a user"),
    ],
)
def test_the_recipient_is_checked_first(forum, change, cause):
    forum.users["vera"] = change and forum.users["vera"] | change
    with pytest.raises(NotSentError, match=cause):
        Forum().message(VERA, "Title", "Text")
    assert forum.written == []


def test_a_username_that_has_changed_hands_is_not_written_to(community, forum, by_message):
    forum.users["vera"]["id"] = 99
    assert "now someone else's" in outcome(community)[1] and forum.written == []


def test_a_group_is_never_written_to(community, forum, due):
    community.set_roster("vera", address="discourse:trust_level_0")
    state, why = outcome(community)
    assert state == "failed" and "trust_level" not in why and forum.written == []


@pytest.mark.parametrize("scope", ["users:show", "topics:write"])
def test_a_missing_scope_is_named(forum, scope):
    del forum.scopes[scope]
    with pytest.raises(NotSentError, match=scope):
        Forum().message(VERA, "Title", "Text")


def test_the_manual_names_the_scopes_that_these_tests_grant(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "asking.md").read_text("utf-8")
    assert all(f"`{scope}`" in manual for scope in SCOPES)


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (DROP, UnsureError),
        (Reply({}, 504), UnsureError),
        (Reply(b"<html>Log in</html>"), UnsureError),
        (Reply({"action": "enqueued"}), UnsureError),
        (Reply({"errors": ["Slow down."]}, 429), NotSentError),
        (Reply({"errors": ["Sorry, Vera is not accepting messages."]}, 422), NotSentError),
    ],
)
def test_a_post_is_tried_once(forum, reply, error):
    forum.fail("target_recipients", reply)
    with pytest.raises(error) as failure:
        Forum().message(VERA, "Title", "Text")
    assert "Vera" not in str(failure.value) and len(forum.asked("target_recipients")) == 1


def test_each_question_gets_a_whisper_that_calls_its_user(community, forum, by_whisper, ask):
    second = ask("@everyone my valve is stuck")
    assert community.notify(send=True).messages["state"].to_list() == ["sent", "sent"]
    for question in (by_whisper, second):
        (post,) = in_thread(forum, question)
        assert post["post_type"] == 4 and post["cooked"].startswith("<p>@vera could you take a look")
    assert len(forum.written) == 4 and forum.messages() == []


def test_an_imported_whisper_is_not_taken_for_an_answer(community, forum, by_whisper, monkeypatch):
    community.notify(send=True)
    monkeypatch.setenv("THREADWISE_DISCOURSE_KEY", KEY)
    community.import_(f"{forum.url}/t/{by_whisper[1:]}", include_private=True)
    assert community.store.threads([by_whisper]).height == 2
    assert community.thread_status(by_whisper).status == "open"


@pytest.mark.parametrize("whispers", ["ignored", "refused"])
def test_a_whisper_that_would_be_public_is_never_sent(forum, whispers):
    forum.whispers, forum.users["vera"]["admin"] = whispers, True
    with pytest.raises(NotSentError):
        Forum().whisper(VERA, "t1", "Text")
    assert forum.asked("whisper=true") and not forum.asked("topic_id=1&")


def test_nor_is_one_that_its_user_could_not_see(forum):
    with pytest.raises(NotSentError, match="not staff"):
        Forum().whisper(VERA, "t1", "Text")
    assert forum.written == []


@pytest.mark.parametrize("address", ["discourse:", "whisper:vera"])
def test_nothing_goes_to_a_namesake_on_another_forum(community, due, hook, monkeypatch, address):
    community.set_roster("vera", address=address)
    monkeypatch.setenv("THREADWISE_DISCOURSE_URL", hook.url)
    assert hook.url.removeprefix("http://") in outcome(community)[1] and hook.requests == []


def test_a_mention_to_paste_has_the_username_and_not_the_display_name(community, forum, due):
    forum.reply(1, "vera", name="Support Team")
    community.import_(f"{forum.url}/t/1")
    assert community.store.users.names(["vera"]) == {"vera": "Support Team"}
    assert community.queue().questions["mention"].item().startswith("@vera ")

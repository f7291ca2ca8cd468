"""What Apprise really posts for Slack, Discord, Zulip and Teams, with their hosts replaced by loopback."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from requests.adapters import HTTPAdapter

from tests.sources.services.loopback import Reply
from threadwise.present.letters import Link, OpenQuestion, Pen

ADDRESSES = {
    "slack": "https://hooks.slack.com/services/T000/B000/synthetic",
    "discord": f"https://discord.com/api/webhooks/1234567890/{'s' * 64}",
    "zulip": f"zulip://synthetic@synthetic/{'s' * 32}/help",
    "teams": "workflows://synthetic.invalid/synthetic/synthetic",
}
CALLS = ["@everyone", "@here", "<!channel>", "<@U123>", "<@&123>", "@**all**", "<at>ann</at>", "<users/all>"]
LURES = ["[x](https://evil.example)", "<https://evil.example|x>", "www.evil.example"]


@pytest.fixture
def posted(hook, monkeypatch):
    """Gives all the text of each request."""
    send = HTTPAdapter.send

    def on_loopback(adapter, request, **options):
        request.url = hook.url + urlsplit(request.url).path
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", on_loopback)
    monkeypatch.setattr(hook, "answer", lambda request: Reply(b"ok"))

    def text(body):
        fields = json.loads(body) if body.startswith(b"{") else dict(parse_qsl(body.decode()))
        return json.dumps(fields, ensure_ascii=False).replace("\\\\", "\\")

    return lambda: [text(request.body) for request in hook.requests]


@pytest.mark.parametrize("service", ADDRESSES)
def test_titles_call_nobody_and_link_nowhere(community, forum, ask, posted, service):
    community.set_roster("vera", role="volunteer", address=ADDRESSES[service])
    question = ask(" ".join(CALLS + LURES[:1]), slug="@everyone")
    assert community.notify(send=True).messages["state"].to_list() == ["sent"]
    (text,) = posted()
    assert [call for call in CALLS + LURES if call in text] == [] and "everyone" in text
    assert "allow_mentions" not in text and '"mention"' not in text and "caronc" not in text
    assert f"{forum.url}/t/%40everyone/{question[1:]}" in text


@pytest.mark.parametrize("service", ["discord", "teams"])
def test_a_long_digest_is_one_whole_message_and_asks_only_what_it_names(community, forum, posted, service):
    community.set_roster(
        "vera", role="volunteer", weekly_limit=9, address=f"{ADDRESSES[service]}?overflow=split"
    )
    for number in range(5):
        forum.ask(f"Pump number{number} {'_' * 120}", slug="s" * 150)
    community.import_(forum.url)
    community.notify(send=True)
    (text,) = posted()
    assert 0 < text.count("Pump number") == community.queue_marks().height < 5 and "or none" in text


@given(
    st.lists(st.sampled_from([*CALLS, *LURES, "\n", "\x1b", "\u202e", "\\", " ", "@", "<"]), max_size=6),
    st.booleans(),
)
def test_no_users_text_calls_or_links(pieces, is_markdown):
    text = "x" + "".join(pieces)
    question = OpenQuestion(
        Link(text, text, None), 2, "no replies", similar=[Link(text, text, None)], suggested=[text]
    )
    pen = Pen(is_markdown, None, None, False)
    for letter in (pen.digest(text, [question]), pen.whisper(question), pen.team([question], 1, [])):
        assert not re.search(
            r"@[\w*&]|(?<!\\)<[!@\w/]|(?<!\\)\]\(|(?<!\\)://|www\.|[\x1b\u202e]", letter.text
        )
        assert letter.text.count("\n") < 10

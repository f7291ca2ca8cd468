from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sources.chat.exports import Said, discord, slack
from threadwise.sources.chat.messages import Channel, Message
from threadwise.sources.chat.threads import in_threads
from threadwise.sources.chat.wording import TITLE_CHARACTERS, title_from

ASKS, ASKS_TOO = "How do I export a file?", "My import fails. Can anyone help?"


def threaded(said):
    messages = [
        Message(str(one.minute), one.time, one.user, one.user, one.text, **(one.fields or {})) for one in said
    ]
    skipped = Counter()
    return in_threads(Channel("help", messages), skipped).posts, skipped


def under(minute):
    return {"thread": str(minute)}


@pytest.mark.parametrize(
    ("said", "threads"),
    [
        ([(0, "ann", "Hi all!"), (1, "ann", ASKS), (2, "ann", "It is a big one")], [[1, 2]]),
        ([(0, "ann", ASKS), (2, "bob", "Which version do you have?"), (30, "ann", "thanks")], [[0, 2, 30]]),
        ([(0, "ann", ASKS), (1, "cy", ASKS_TOO), (40, "bob", "**@ann** use the menu")], [[0, 40], [1]]),
        ([(0, "ann", ASKS), (1, "bob", "Use the menu."), (2, "bob", ASKS_TOO)], [[0, 1], [2]]),
        ([(0, "ann", ASKS), (1, "bob", "gm"), (2, "cy", "👍"), (90, "ann", ASKS_TOO)], [[0], [90]]),
        ([(0, "ann", "> KeyError"), (90, "bob", "**@cy** thanks!")], [[0]]),
        ([(0, "ann", ASKS), (900, "bob", "Use the menu?", None, {"reply_to": "0"})], [[0, 900]]),
        ([(0, "ann", ASKS), (8, "ann", "More."), (99, "bob", "So.", None, under(8))], [[0, 8, 99]]),
        (
            [
                (0, "ann", ASKS),
                (1, "ann", ASKS_TOO),
                *((n + 5, "bob", "So.", None, under(n)) for n in (0, 1)),
            ],
            [[0, 5], [1, 6]],
        ),
        ([(0, "ann", ASKS), (2, "cy", "v2 is out."), (9, "bob", "So.", None, under(0))], [[0, 9], [2]]),
    ],
)
def test_loose_messages_find_their_thread(said, threads):
    found = {}
    for post in threaded([Said(*one) for one in said])[0]:
        found.setdefault(post.parent_id or post.id, []).append(int(post.id))
    assert list(found.values()) == threads


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("Hi team 👋\n\nhow do I export a file?", "How do I export a file?"),
        ("hey **@Ann Lee**, `pip install` fails", "Pip install fails"),
        ("It stops half way, e.g. on most Mondays. I tried.", "It stops half way, e.g. on most Mondays"),
        ("As **@Ann Lee** said, it fails", "As @… said, it fails"),
        ("High memory use", "High memory use"),
        ("```\nKeyError: 'id'\n```", "KeyError: 'id'"),
        ("word " * 40, "Word" + " word" * 15 + "…"),
        ("こんにちは。出力できません。", "出力できません。"),
    ],
)  # fmt: skip
def test_a_title_is_the_first_words_after_a_greeting(body, title):
    assert title_from(body) == title


def test_a_title_that_says_little_takes_in_the_next_message():
    said = [Said(0, "ann", "📎 a.png"), Said(1, "ann", "Anyone seen this?"), Said(2, "ann", "Export fails")]
    assert [threaded(said[:n])[0][0].title for n in (1, 3)] == ["📎 a.png", "Anyone seen this? Export fails"]


TEXTS = st.sampled_from([ASKS, ASKS_TOO, "hi", "thanks", "Use the menu.", "**@ann** see", ""]) | st.text()
LINKS = st.sampled_from([None, None, "thread", "reply_to"])


@settings(max_examples=60, derandomize=True)
@given(
    st.lists(st.tuples(st.sampled_from(["ann", "bob", None]), TEXTS, LINKS, st.integers(0, 9), st.booleans()))
)
def test_every_message_is_a_post_or_is_counted(rows):
    said = [
        Said(4 * place, user, text, None, {"is_bot": is_bot} | ({link: str(4 * to)} if link else {}))
        for place, (user, text, link, to, is_bot) in enumerate(rows)
    ]
    posts, skipped = threaded(said + said[:2])
    assert len({post.id for post in posts}) == len(posts) == len(said) - skipped.total()
    assert all(len(post.title or "") <= TITLE_CHARACTERS + 1 for post in posts)


TALK = [
    Said(0, "ann", ASKS),
    Said(3, "ann", "It says that the disk is full"),
    Said(5, "bob", "Clear the cache.", 3),
    Said(200, "cy", ASKS_TOO),
    Said(2_000, "ann", "That worked.", 3),
    Said(2_100, "bob", "Update it.", 200),
]


@pytest.mark.parametrize("service", ["slack", "discord"])
@pytest.mark.parametrize(("end", "start"), [(3, 1), (4, 2), (4, 4), (6, 1), (6, 4)])
def test_a_later_export_that_overlaps_gives_the_same_threads(write, community, imported, service, end, start):
    def export(name, messages):
        return (
            slack(write, name, messages) if service == "slack" else write(f"{name}.json", discord(messages))
        )

    community.import_(export("first", TALK[:end]))
    posts = imported(export("later", TALK[start:]))
    assert posts["title"].to_list() == [f"{ASKS} {TALK[1].text}", None, None, ASKS_TOO, None, None]
    first, second = posts["id"][0], posts["id"][3]
    assert posts["parent_id"].to_list() == [None, first, first, None, first, second]

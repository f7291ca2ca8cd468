from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from threadwise.present.messages import digests, mention

PIECES = [
    "[",
    "]",
    "(",
    ")",
    "!",
    "<b>",
    "<img src=x>",
    "*",
    "_",
    "`",
    "\\",
    "\n",
    "\n\n# ",
    "&amp;",
    "~~",
    "|",
]
texts = st.lists(st.sampled_from([*PIECES, "a", " ", "@all", "https://e.org", "1. "]), max_size=10).map(
    "".join
)


def digest(title, name="Ann", url=None, reason="answered 2 questions"):
    user = {"user": "7", "name": name, "reasons": [reason, "usually online now"]}
    user["facts"] = [{"kind": "answered"}, {"kind": "usually_online"}]
    row = {"id": "1", "title": title, "url": url, "asked": datetime(2024, 1, 2), "state": "no replies"}
    return digests(pl.DataFrame([row | {"users": [user]}]))["markdown"].item()


def inline(markdown):
    return [
        child
        for token in MarkdownIt("js-default", {"html": True}).parse(markdown)
        for child in token.children or ()
    ]


@given(texts)
def test_users_text_stays_text(text):
    text = f"x{text}"
    markdown = digest(text, name=text, reason=f"answered {text}")
    tokens = inline(markdown)
    assert [token.type for token in tokens] == ["text"] * 4
    assert "@all" not in markdown and "https://" not in markdown
    assert "".join(token.content for token in tokens).replace("\u2060", "").count(" ".join(text.split())) >= 3


@given(texts)
def test_a_link_stays_one_link(text):
    tokens = inline(digest(f"x{text}", url=f"https://example.org/t/{text}"))
    assert [token.type for token in tokens if token.type != "text"] == ["link_open", "link_close"]


def test_only_web_addresses_are_linked_and_habits_are_not_told():
    markdown = digest("Title", url="javascript:alert(1)")
    assert "javascript" not in markdown and "online" not in markdown
    assert "You answered 2 questions." in markdown


def test_mentions_name_users_and_never_a_crowd():
    assert mention(["Zoë Ann", "b](x)", "everyone"]).startswith("@ZoëAnn @bx everyone could")
    assert mention([]) is None


@pytest.mark.parametrize(
    "name", ["everyone.", "Everyone!", "trust_level_0", "_here_", "staff-", "all.of.us", "@ admins"]
)
def test_no_spelling_of_a_crowd_is_called(name):
    assert "@" not in mention([name])
    assert mention(["allan", "heretic", "staff_ann"]).count("@") == 3

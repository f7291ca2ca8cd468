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


def digest(title, name="Ann", url=None, tag="pumps", kinds=("usually_online", "answered_with_tag")):
    facts = [{"kind": kind, "count": 2, "days": 30, "subject": tag} for kind in kinds]
    user = {"user": "7", "name": name, "facts": facts}
    row = {"id": "1", "title": title, "url": url, "waiting_days": 2.5, "state": "no replies"}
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
    markdown = digest(text, name=text, tag=text)
    tokens = inline(markdown)
    marks = [token.type for token in tokens if token.type != "text"]
    assert marks == ["strong_open", "strong_close", "softbreak"]
    assert "@all" not in markdown and "https://" not in markdown
    assert "".join(token.content for token in tokens).replace("\u2060", "").count(" ".join(text.split())) >= 3


@given(texts)
def test_a_link_stays_one_link(text):
    tokens = inline(digest(f"x{text}", url=f"https://example.org/t/{text}"))
    assert [token.type for token in tokens if token.type.startswith(("link", "image", "html"))] == [
        "link_open",
        "link_close",
    ]


def test_only_web_addresses_are_linked_and_habits_are_not_told():
    markdown = digest("Title", url="javascript:alert(1)")
    assert "javascript" not in markdown and "online" not in markdown
    assert "Why you: you answered 2 " in markdown


def test_a_digest_to_send_by_hand_claims_no_consent():
    markdown = digest("Title", kinds=["usually_online"])
    assert "Title" in markdown and "agreed" not in markdown and "offered" not in markdown


def test_mentions_name_users_and_never_a_crowd():
    assert mention(["Zoë Ann", "b](x)", "everyone"]).startswith("@ZoëAnn @bx everyone could")
    assert mention([]) is None


@pytest.mark.parametrize(
    "name", ["everyone.", "Everyone!", "trust_level_0", "_here_", "staff-", "all.of.us", "@ admins"]
)
def test_no_spelling_of_a_crowd_is_called(name):
    assert "@" not in mention([name])
    assert mention(["allan", "heretic", "staff_ann"]).count("@") == 3

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwise.search.links import links_in, page_keys
from threadwise.search.similar.answers import answering_passage

PIECES = [
    "http://",
    "https://a.org",
    "[",
    "]",
    "(",
    ")",
    '<a href="',
    "/t/",
    "1",
    "/q/",
    ".",
    " ",
    "é",
    "Hi ",
    "@",
]
texts = st.lists(st.sampled_from(PIECES)).map("".join)


@pytest.mark.parametrize(
    ("body", "passage"),
    [
        ("Hey @bo Restart the worker.", "Restart the worker."),
        ("<p>Hi Ann, welcome to the forum!</p><p>Run:</p><pre>make\nclean</pre>", "Run: make clean"),
        ("History is kept for a week.", "History is kept for a week."),
        ("See https://example.org/guide", "See https://example.org/guide"),
        ("Turn it off and on. " * 50, "Turn it off and on. " * 20 + "…"),
    ],
)
def test_a_passage_starts_past_the_greeting_and_ends_with_a_sentence(body, passage):
    assert answering_passage(body) == passage


@given(texts, texts)
def test_any_text_gives_a_short_passage_and_a_key_for_each_link(body, own_url):
    assert len(answering_passage(body * 20) or "") <= 402
    links = links_in(body, own_url)
    assert len(page_keys(pl.Series(links, dtype=pl.String))) == len(links) == len(set(links))


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        ("https://a.org/questions/7/title", "http://www.a.org/q/7", "https://a.org/a/7"),
        (
            "https://a.org/viewtopic.php?t=7",
            "https://a.org/viewtopic.php?f=2&t=7&start=20",
            "https://a.org/viewtopic.php?t=8",
        ),
        (
            "https://github.com/a/b/discussions/7",
            "https://github.com/a/b/issues/7#c-1",
            "https://github.com/a/c/discussions/7",
        ),
        (
            "https://slack.com/archives/C1/p17",
            "https://team.slack.com/archives/C1/p17?cid=C1",
            "https://slack.com/archives/C1/p18",
        ),
        (
            "https://discord.com/channels/1/7/7",
            "https://discord.com/channels/1/7",
            "https://discord.com/channels/1/7/8",
        ),
    ],
)
def test_a_thread_has_one_key(one, same, other):
    keys = page_keys(pl.Series([one, same, other]))
    assert keys[0] == keys[1] != keys[2]

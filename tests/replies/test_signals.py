import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.replies.threads import ANSWER, frame, thread
from threadwise.replies.detail import in_detail
from threadwise.replies.evidence import Evidence
from threadwise.replies.forms import Letters, marks, stated
from threadwise.replies.parsed_threads import ParsedThreads, in_batches
from threadwise.replies.wording import plain_words, read_words

PIECES = [*"aZc1 ._#+'’?!\n@é？Я水,\0", "js", "net", " Al", "longer_than_sixteen_bytes", "123456", "eight888"]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=4)


@given(TEXTS)
def test_words_read_together_are_those_read_one_text_at_a_time(texts):
    said = read_words(texts)
    assert list(map(said.of_text, range(said.texts))) == [["^", *plain_words(text)] for text in texts]


@given(TEXTS)
def test_marks_counted_together_are_those_that_a_pattern_finds(texts):
    patterns = {
        "question_marks": "[?？]{1,2}",
        "trails_off": r"\.\.",
        "numbers": "[0-9]+",
        "names": r"[ZAЯ](?<=[^\W\d] .)\w",
    }
    found = marks(Letters(texts))
    for name, pattern in patterns.items():
        assert found[name].tolist() == [len(re.findall(pattern, text)) for text in texts]
    assert stated(Letters(texts)).tolist() == [len(re.sub(r"[^.!?\n]*\?", "", text)) for text in texts]


def test_an_outline_blanks_all_but_the_commonest_words():
    bags = in_detail(Evidence.of(frame(thread("q", ("a", "The kettle, Bob"), ("b", None))))).bags
    runs = {"^ the ", "the Q ", "Q , ", ", N ", "N $", "^ the Q ", "the Q , ", "Q , N ", ", N $"}
    assert bags["outline"].sets() == [set(), runs, {"^ $"}]
    assert bags["previous"].sets() == [set(), set(), {"the", "kettle", "bob"}]


def signal(name, *replies, **question):
    return Evidence.of(frame(thread("q", *replies, **question))).signals[name][1:].tolist()


@pytest.mark.parametrize(
    ("text", "solved", "stuck"),
    [
        ("That worked!", 1, 0),
        ("I haven’t solved it", 0, 1),
        ("I will see if that works", 0, 0),
        ("It still doesnt start", 0, 1),
        ("Gracias, ya funciona", 1, 0),
    ],
)
def test_success_is_told_from_its_denial(text, solved, stuck):
    assert signal("solved", ("asker", text)) + signal("stuck", ("asker", text)) == [solved, stuck]


def test_the_askers_thanks_count_most_for_the_reply_before_them():
    replies = ("a", "One"), ("b", "Two"), ("asker", "Thanks"), ("c", "Three")
    assert signal("asker_thanks", *replies) == [0.5, 1, 0, 0]


def test_thanks_go_to_whoever_is_named_or_quoted():
    replies = ("robin", "Turn it off at the wall first"), ("sam", "Shake it")
    assert signal("credited", *replies, ("asker", "Thanks @Robin")) == [1, 0, 0]
    assert signal("credited", *replies, ("asker", "> off at the wall first\n\nThat worked")) == [1, 0, 0]


def test_anonymous_posters_are_not_one_user():
    posts = [post._replace(author=None) for post in thread("q", ("a", "One"), ("b", "Two"))]
    signals = Evidence.of(frame(posts)).signals
    assert not any(signals[name][1:].any() for name in ("by_asker", "returns", "follows_self"))


def test_the_kind_of_question_sets_what_fits():
    replies = ("a", "Behind the station"), ("b", "On Monday morning")
    assert signal("fits_question", *replies, question="Where is the market?") == [1, 0]
    assert signal("fits_question", *replies, question="When is the market?") == [0, 1]


@pytest.mark.parametrize(
    ("question", "related", "other"),
    [
        ("Почему чайник протекает?", "Замените чайнику ручку", "Хорошая погода"),
        ("水壶漏水怎么办", "水壶需要换", "天气很好"),
    ],
)
def test_likeness_works_in_other_scripts(question, related, other):
    like, unlike = signal("like_question", ("a", related), ("b", other), question=question)
    assert like > 0 == unlike


def test_quotes_and_signatures_are_not_the_replys_own():
    motto = "\nFortune favours the well prepared"
    replies = ("a", f"Yes.{motto}"), ("b", f"> {ANSWER}\n\nAgreed\n________\nMy blog"), ("a", f"No!{motto}")
    assert ParsedThreads.of(frame(thread("q", *replies))).texts[1:] == ["Yes.", "Agreed", "No!"]


def test_batches_hold_every_thread_with_replies_whole():
    sizes = np.random.default_rng(0).integers(0, 9, 60)
    posts = frame(*(thread(str(id), *[("a", "x")] * size) for id, size in enumerate(sizes)))
    counts = [batch["thread"].value_counts().rows() for batch in in_batches(posts, size=20)]
    assert len(counts) > 5
    expected = [(str(id), size + 1) for id, size in enumerate(sizes) if size]
    assert sorted(row for rows in counts for row in rows) == sorted(expected)

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from threadwise.text.hashes import HashIndex
from threadwise.text.phrases import Phrases
from threadwise.text.word_stream import WordStream, as_bytes

WORDS = st.lists(st.sampled_from("abc"), max_size=6)


def test_an_index_finds_keys_that_differ_in_few_bits():
    for kind, shift in ((np.uint32, 0), (np.uint32, 19), (np.uint64, 50)):
        every = np.random.default_rng(0).permutation(6_000).astype(kind) << shift
        assert HashIndex(every[:5_000]).places(every).tolist() == [*range(5_000), *[5_000] * 1_000]


def test_long_words_that_differ_anywhere_are_told_apart():
    words = ["a" * place + "b" + "a" * (size - place) for size in range(30) for place in range(size + 1)]
    stream = WordStream.split(as_bytes([" ".join(words), "", "  é\0 "]))
    assert list(map(stream.of_text, range(3))) == [words, [], ["é\0"]]


@given(st.lists(st.lists(WORDS.filter(bool), min_size=1, max_size=3), min_size=1, max_size=3), WORDS)
def test_phrases_are_found_wherever_they_stand(kinds, words):
    place, kind, _ = Phrases(kinds).find(WordStream.split(as_bytes([" ".join(words)])))
    assert set(zip(place.tolist(), kind.tolist(), strict=True)) == {
        (start, number)
        for number, phrases in enumerate(kinds)
        for phrase in phrases
        for start in range(len(words))
        if words[start : start + len(phrase)] == phrase
    }

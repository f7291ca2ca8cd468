from collections import Counter
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwise.posts import Post, in_threads, to_table
from threadwise.text.bags import Bags
from threadwise.text.markup import own_text
from threadwise.text.tokens import words
from threadwise.text.vocabulary import Vocabulary
from threadwise.topics.corpus import Corpus


def learn(texts):
    posts = [
        Post(str(number), None, None, datetime(2025, 1, 1), body=text) for number, text in enumerate(texts)
    ]
    corpus = Corpus.learn(in_threads(to_table(posts)))
    return corpus.encoder.vocabulary, corpus.words


def learned(*texts):
    vocabulary, bags = learn(texts)
    return vocabulary, [sorted(vocabulary.words[word] for word in bags[text]) for text in range(len(texts))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# or .NET? (Node.js!)", ["c++", "c#", "or", ".net", "node.js"]),
        ("ASP.NET and c++17 in file.network", ["asp.net", "and", "c++17", "in", "file", "network"]),
        ("Café, cafe\u0301 ＣＡＦÉ", ["café"] * 3),
        ("it’s my_var", ["it's", "my_var"]),
        ("Привет, мир", ["привет", "мир"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("用C++连接数据库", ["用", "c++", "连接", "接数", "数据", "据库"]),
        ("データベースに接続する", ["データベース", "に", "接続", "する"]),
        ("🙂 ...", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@given(st.lists(st.sampled_from([*"aC7 .+#'_-\n“—", "js", "NET"])).map("".join))
def test_ascii_shortcuts_give_the_words_of_the_general_pattern(text):
    assert [*words(text), "é"] == words(f"{text} é")


def test_forms_share_a_word_that_is_shown_as_the_commonest():
    _, bags = learned("The companies are hiring", "a company hired", "one company in 2019")
    assert bags == [["company", "hiring"], ["company", "hiring"], ["company"]]


def test_quotes_markup_and_urls_are_not_words():
    body = '<blockquote>borrowed</blockquote><p class="big">[b]kettle[/b] https://example.org/descaler</p>'
    assert learned(own_text(None, body))[1] == [["kettle"]]


@pytest.mark.parametrize(
    ("text", "language", "kept", "dropped"),
    [
        ("Ich habe ein Problem mit dem Drucker, und er druckt nicht mehr.", "de", "drucker", "nicht"),
        ("Je ne peux pas ouvrir le fichier dans mon éditeur, et il est vide.", "fr", "éditeur", "dans"),
        ("No puedo abrir el archivo con la contraseña que me dieron.", "es", "contraseña", "que"),
        ("Я не могу открыть файл, и это уже не в первый раз.", "ru", "файл", "это"),
        ("我们的数据库连接失败了，因为密码不对。", "zh", "数据", "因为"),
        ("データベースに接続できません。どうすればいいですか。", "ja", "接続", "できません"),
        ("Segfault: war file deploy", "en", "war", "the"),
    ],
)
def test_stop_words_follow_the_language(text, language, kept, dropped):
    vocabulary, _ = learned(text)
    assert vocabulary.language == language
    assert kept in vocabulary.words
    assert dropped not in vocabulary.words


@given(st.lists(st.text("abcé 语言.+#'\n", max_size=30), max_size=6))
def test_encoding_repeats_learning_after_a_save(texts):
    vocabulary, bags = learn(texts)
    again = Vocabulary.from_state(vocabulary.to_state()).encode(texts)
    assert np.array_equal(again.starts, bags.starts)
    assert np.array_equal(again.items, bags.items)


@given(st.lists(st.lists(st.integers(0, 4), max_size=9), min_size=1, max_size=6))
def test_bags_count_as_counters_do(lists):
    owners = np.repeat(np.arange(len(lists)), [len(items) for items in lists])
    bags = Bags.from_pairs(owners, np.array([item for items in lists for item in items], int), len(lists))
    (once, counts), reverse = bags.distinct(), bags.take(np.arange(len(lists))[::-1])
    sums = bags.sums(np.eye(5, dtype=np.float32))
    for bag, items in enumerate(lists):
        assert reverse[len(lists) - 1 - bag].tolist() == sorted(items)
        assert dict(zip(once[bag], counts[once.owners == bag], strict=True)) == Counter(items)
        assert Counter(bags.capped(2)[bag]) == {item: min(n, 2) for item, n in Counter(items).items()}
        assert sums[bag].tolist() == [items.count(item) for item in range(5)]


def test_korean_words_lose_their_particles_and_keep_their_own_ends():
    vocabulary, _ = learn(
        ["프린터가 디스플레이의 속도를 설정합니다", "고양이가 고양이 결과는 Python에서 있나요"]
    )
    assert set(vocabulary.words) == {"프린터", "디스플레이", "속도", "설정", "고양이", "결과", "python"}
    assert vocabulary.encode(["프린터를 디스플레이 속도가 설정은 고양이를 결과와 python으로"]).lengths == [7]


def test_a_stored_vocabulary_with_particles_still_knows_its_words():
    assert Vocabulary("ko", ["프린터가"], ["프린터가"]).encode(["프린터가 느려요"])[0].tolist() == [0]


def test_japanese_nouns_in_hiragana_are_words_and_grammar_is_not():
    vocabulary, _ = learn(
        ["いちごとりんごについてです。どうすればよいですか。", "じゃがいもやにんじんがほしい"]
    )
    assert set(vocabulary.words) == {"いちご", "りんご", "じゃがいも", "にんじん"}
    assert [vocabulary.words[word] for word in vocabulary.encode(["りんごとみかんの育て方"])[0]] == ["りんご"]

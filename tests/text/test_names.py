import pytest

from threadwise.text.names import Names

POSTS = {"José García": 3, "j_doe-9": 1, "Docker": 1, "Rowan": 40, "404": 2, "田中": 2, "The Who": 1}
TITLES = [*["The Docker build fails, who knows why?"] * 6, *["Rowan's plugin", "For José García"] * 60]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Thanks to JOSE GARCIA!", "Thanks to [name]!"),
        ("garcía, shader, josé", "[name], shader, [name]"),
        ("J_Doe-9 asked, as did user 404", "[name] asked, as did [name]"),
        ("Rowan's plugin", "[name]'s plugin"),
        ("Ask @docker or ann.lee@example.org.", "Ask [name] or [name]."),
        ("田中さんの設定", "[name]さんの設定"),
        ("Docker gives 404 to the rowanberry", "Docker gives 404 to the rowanberry"),
    ],
)
def test_names_go_and_everyday_words_stay(text, masked):
    assert Names.of(POSTS, TITLES).masked(text) == masked


def test_an_everyday_word_goes_where_it_is_used_as_a_name():
    titles = ["Will it mark what the server read?", "Ash's plugin"] * 6
    names = Names.of({"Mark": 2, "Will What": 3, "Ash": 1, "The Visitor": 1}, titles)
    assert names.masked("Will's patch, by mark. Thanks, Will") == "[name]'s patch, by [name]. Thanks, [name]"
    # Titles use it often, but never as anything else.
    assert names.masked("Ash left") == "[name] left"
    plain = "What's read by the server, and will it mark Tom's?"
    assert names.masked(plain) == plain

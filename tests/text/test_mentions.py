import pytest

from threadwise.text.mentions import without_mentions


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("Thanks, @ann. Ask @Ann!", "Thanks, @someone. Ask @someone!"),
        ('<a class="mention" href="/u/ann">@ann</a> knows', "@someone knows"),
        ("<strong>@O&#x27;Hara Jr</strong> `**@Ann**`", "@someone `@someone`"),
        ("**@Ann Lee** @anna @ann.lee @ann-b bob@ann.org @ann/package", None),
        ("```\n@ann\ndef f(): ...\n``` `@ann` <pre>@ann</pre>", None),
    ],
)
def test_only_their_own_mentions_go(body, left):
    assert without_mentions(body, lambda name: name.lower() in ("ann", "o'hara jr")) == (left or body)

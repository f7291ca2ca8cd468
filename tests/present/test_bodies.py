"""Posts as safe HTML."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from threadwise.present.bodies import as_posted
from threadwise.present.bodies.showing import MOST_SHOWN
from threadwise.present.bodies.tidying import DEEPEST, TAGS
from threadwise.sources.mail.fields import digest

POST = "https://forum.example/t/ferns/7/2"
MAIL = digest("a synthetic message")


def shown(body, url=POST, id="1"):
    """Without the frame, the attributes that every post gets, and line breaks between tags."""
    markup = re.sub(r' (?:dir|target|rel|tabindex)="[^"]*"| class="typed"', "", str(as_posted(body, url, id)))
    return re.sub(r"(?<=>)\n+|\n+(?=<)", "", markup)[len('<div class="posted">') : -len("</div>")]


def image(address, label="Image"):
    return f'<a class="media" href="{address}">{label}</a>'


@pytest.mark.parametrize(
    "body",
    [
        '<p><b>Do</b> <a href="/faq">this</a>:</p><ol><li>one<li>two</ol><pre><code>a &lt; b</code></pre>',
        "**Do** [this][1]:\n\n1. one\n2. two\n\n```c\na < b\n```\n\n  [1]: /faq",
        "[b]Do[/b] [url=/faq]this[/url]:\n[list=1][*]one\n[*]two[/list]\n[code]a < b[/code]",
        "<p>[b]Do[/b] [url=/faq]this[/url]:<br>\n[ol]<br>\n[li]one[/li][li]two[/li][/ol]</p>\n"
        "<p>[code]<br>\na &lt; b[/code]</p>",
    ],
    ids=["html", "markdown", "bbcode", "bbcode left in html"],
)
def test_every_syntax_gives_the_same_post(body):
    tree = LexborHTMLParser(as_posted(body, POST))
    found = [[node.text().strip() for node in tree.css(part)] for part in ("b, strong", "ol > li", "pre")]
    assert found == [["Do"], ["one", "two"], ["a < b"]]
    assert [(a.text(), a.attrs["href"]) for a in tree.css("a")] == [("this", "https://forum.example/faq")]
    assert "".join(tree.text().split()) == "Dothis:onetwoa<b"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            '<p><img src="//cdn.example/a.png" alt="leaf"></p>',
            image("https://cdn.example/a.png", "Image: leaf"),
        ),
        ("![leaf](a.png)", image("https://forum.example/t/ferns/7/a.png", "Image: leaf")),
        ("[img]http://cdn.example/a.png[/img]", image("http://cdn.example/a.png")),
        ("[youtube]abc[/youtube]", image("https://youtu.be/abc", "Video")),
        (
            '<p><video><source src="/a.mp4"><source src="/a.webm">No</video>',
            image("https://forum.example/a.mp4", "Video"),
        ),
        ('<p><iframe src="/map"></iframe></p>', image("https://forum.example/map", "Embedded page")),
        (
            '<p><img src="data:image/png;base64,AAAA" alt="a > b"></p>',
            '<span class="media">Image: a &gt; b</span>',
        ),
        ('<p><img class="emoji" src="/e.png" alt=":smile:"><img class="avatar" src="/u.png"></p>', "😄"),
    ],
)
def test_what_would_load_is_a_labelled_link(body, expected):
    assert shown(body) == f"<p>{expected}</p>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            '<div class="lightbox-wrapper"><a href="/full.png"><img src="/small.png" alt="image">'
            '<div class="meta"><svg><use/></svg><span>800×600</span></div></a></div>',
            '<div><a href="https://forum.example/full.png"><span class="media">Image</span></a>'
            "<div></div></div>",
        ),
        (
            '<div class="lazyYT" data-youtube-id="abc" data-youtube-title="Ferns"></div>',
            image("https://www.youtube.com/watch?v=abc", "Video: Ferns"),
        ),
        (
            "<p>[quote=“ann, post:2”]One</p>\n<p>Two[/quote]<br>\nMine</p>",
            '<p></p><div class="quotation"><div class="cited">ann:</div>One<p>Two</p></div>Mine',
        ),
        (
            '<p>[video]<a href="http://v.example/1%5B/video%5D">one[/video]</a></p>',
            '<p><a href="http://v.example/1">one </a></p>',
        ),
        ('<h1>Big</h1><ol start="3"><li>c</ol>', '<h3>Big</h3><ol start="3"><li>c</li></ol>'),
        ('<p><input type="checkbox" checked> done</p>', "<p>☑ done</p>"),
        ("<!-- Describe it -->\n~~no~~", "<p><s>no</s></p>"),
        (
            "<details><summary>Log</summary>\n\n```\n<b>\n```\n</details>",
            "<details><summary>Log</summary><pre>&lt;b&gt;</pre></details>",
        ),
        (
            "a|b\n--|--\n1|2",
            "<table><thead><tr><th>a</th><th>b</th></tr></thead>"
            "<tbody><tr><td>1</td><td>2</td></tr></tbody></table>",
        ),
        (
            "See it\n\n[1]: http://a.example/",
            '<p>See it</p><p><a href="http://a.example/">http://a.example/</a></p>',
        ),
        (None, '<p class="remark">This post has no text.</p>'),
    ],
)
def test_what_forums_really_write(body, expected):
    assert shown(body) == expected


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>Use vector<int> here</p>", "Use vector<int> here"),
        ("A `map` of List<b> and <your name>", "A map of List<b> and <your name>"),
        ("<p>Put the <script> tag last</p>", "Put the <script> tag last"),
        ("items[i] and [i]this[/i] and x[*]", "items[i] and this and x[*]"),
        ("Type `[b]x[/b]` or `<br>`", "Type [b]x[/b] or <br>"),
        ("[code]<b>[i]x[/i] *y*</b>[/code]", "<b>[i]x[/i] *y*</b>"),
        ("2*3*4 in C:\\dir\\.git", "2*3*4 in C:\\dir\\.git"),
    ],
)
def test_what_only_looks_like_markup_stays(body, text):
    assert LexborHTMLParser(as_posted(body)).text().strip() == text


def test_addresses():
    def links(body, url=POST):
        return [a.attrs["href"] for a in LexborHTMLParser(as_posted(body, url)).css("a")]

    prose = "(see http://a.example/Fern_(plant)), <https://b.example/?x=1&y=2> or www.c.example."
    whole = ["http://a.example/Fern_(plant)", "https://b.example/?x=1&y=2", "https://www.c.example"]
    assert links(prose) == links(prose.replace("<", "< ")) == whole
    relative = '<p><a href="/queue">a</a><a href="#b">b</a><a href="//c.example/">c</a><a href="http:d">d</a>'
    assert links(relative) == ["https://forum.example/queue", f"{POST}#b", "https://c.example/"]
    # None may lead into the dashboard.
    assert links(relative, None) == links(relative, "javascript:0") == ["https://c.example/"]


def test_mail_is_never_markup():
    body = "> > Why?\n> So.\n# fit\nx <- a*b*c; `d` &amp; [b]e[/b]\n\n  n    mean\n  1    2.5\n-- \nAnn"
    assert shown(body, id=f"list:{MAIL}") == (
        "<blockquote><blockquote><p>Why?</p></blockquote><p>So.</p></blockquote>"
        "<p># fit\nx &lt;- a*b*c; `d` &amp;amp; [b]e[/b]</p>"
        '<p class="aligned">  n    mean\n  1    2.5</p><div class="signature"><p>Ann</p></div>'
    )
    assert shown("> old\n" * 13 + "New", id=MAIL).startswith("<details><summary>13 quoted lines")
    assert shown("# Title", id="1700000000123456") == "<h3>Title</h3>"


_PIECES = (
    *(
        "<",
        ">",
        "</",
        '"',
        "'",
        "=",
        " ",
        "\n",
        "\n\n",
        "`",
        "```\n",
        "*",
        "[",
        "]",
        "(",
        ")",
        "![",
        "&",
        "&#",
    ),
    *(
        "<p>",
        "<a href=",
        "<img src=",
        "<svg>",
        "<math>",
        "<table>",
        "<td>",
        "<pre>",
        "<style>",
        "<!--",
        "-->",
    ),
    *("[url=", "[/url]", "[img]", "[/img]", "[quote=", "[/quote]", "[code]", "[/code]", "> ", "\x00", "x"),
    *(" onclick=", " style=", " id=", " class=", "javascript:", "http://a.example/", "//", "/queue", "\\"),
)
_TEXTS = st.lists(st.sampled_from(_PIECES), max_size=30).map("".join)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(_TEXTS, st.sampled_from([POST, None, "http://["]))
def test_only_harmless_markup_comes_out(body, url):
    (frame,) = LexborHTMLParser(as_posted(body, url)).css("body > *")
    for node in frame.css("*"):
        assert node.tag in TAGS
        assert set(node.attributes) <= {"class", "dir", "href", "target", "rel", "tabindex"}
        assert re.match("https?://", node.attributes.get("href", "http://"))


@given(_TEXTS.filter(lambda text: text.strip() and not re.search("[>`\x00]", text)))
def test_mail_loses_no_character(body):
    assert "".join(LexborHTMLParser(as_posted(body, id=MAIL)).text().split()) == "".join(body.split())


@pytest.mark.parametrize("unit", ["<div>", "<b><p>x", "[quote]", "[a](", "> ", "<a b='", "*a ", "[1] "])
def test_endless_markup_gives_a_shallow_post_of_its_own_size(unit):
    body = f'[1]: http://a.example/{"x" * 3_000} "{"y" * 3_000}"\n\n<b x=y>{unit * 1_900}[/quote]'
    markup = as_posted(body)
    assert len(markup) < 6 * len(body)
    assert not LexborHTMLParser(markup).css(".posted" + " > *" * (DEEPEST + 2))


def test_a_huge_post_says_that_it_is_cut_short():
    markup = as_posted("**word** " * 100_000)
    assert len(markup) < 1.01 * MOST_SHOWN and "cut short after 200,000 characters" in markup
